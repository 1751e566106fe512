//! Judges any stdio MCP server from outside.
//!
//! This crate shares no protocol code with a server and uses no MCP SDK, so that one mistake cannot
//! sit on both sides of a test.

pub mod bench;
pub mod check;
pub mod transcript;

mod breach;
mod message;
mod peer;
mod revision;
mod schema;
mod sys;

pub use breach::Breach;
pub use peer::ServerCommand;
pub use revision::Revision;
pub use schema::OfficialSchemas;
pub use sys::pass_signals_on;
