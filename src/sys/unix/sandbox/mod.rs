//! Confines what commands may write, and whether they may use the network.
//!
//! Everything is prepared once, in the server. A child only applies it, between fork and exec.

#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod seccomp;

#[cfg(not(target_os = "linux"))]
pub use crate::sys::no_sandbox::Sandbox;
#[cfg(target_os = "linux")]
pub use linux::Sandbox;
