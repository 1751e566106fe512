//! The wire side of an MCP tools server: framing, JSON-RPC and five revisions of MCP.
//!
//! Nothing here reads a clock or does I/O. Bytes go into a [`LineFramer`], the messages that it
//! yields go into a [`Session`], and the session's [`Event`]s say what to send and what to run.

#![forbid(unsafe_code)]

mod catalogue;
mod envelope;
mod error;
mod framing;
mod json;
mod metadata;
mod revision;
mod session;
mod skim;

pub use catalogue::{Catalogue, Effect, Tool, ToolResult};
pub use envelope::{Id, Incoming, Message};
pub use error::{Error, code};
pub use framing::LineFramer;
pub use json::Object;
pub use metadata::VERSION_KEY;
pub use revision::Revision;
pub use session::{Consent, Decision, Event, Outgoing, Route, Session, Ticket, ToolCall};

/// The largest message that is read, in bytes.
pub const MAX_MESSAGE: usize = 16 << 20;
/// The deepest nesting of arrays and objects in a message.
pub const MAX_DEPTH: usize = 128;
