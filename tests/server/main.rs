//! The real binary, driven from outside with real processes.
//!
//! A test that needs more than Rust and a POSIX system, such as git or fish, is marked
//! `#[cfg(feature = "host-tools")]`. With that feature it fails if its program is missing.

mod support;

#[cfg(all(unix, feature = "host-tools"))]
mod differential;
#[cfg(unix)]
mod policy;
#[cfg(unix)]
mod running;
#[cfg(unix)]
mod sandbox;
