//! The shellmux server.

pub mod policy;
#[cfg(feature = "probe")]
pub mod probe;
pub mod shell;
