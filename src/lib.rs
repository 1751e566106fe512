//! The shellmux server.

pub mod policy;
pub mod shell;
