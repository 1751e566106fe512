//! The server over HTTP, on loopback.

mod access;
#[cfg(unix)]
mod calls;
mod client;
mod framing;
mod limits;
#[cfg(target_os = "linux")]
mod load;
#[cfg(all(unix, feature = "host-tools"))]
mod nginx;
mod served;
mod sessions;
mod settings;
mod stateless;
