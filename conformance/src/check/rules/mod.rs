//! The checks, one file for each topic of the specification.

mod calls;
mod cancellation;
mod input;
mod jsonrpc;
mod lifecycle;
mod logging;
mod progress;
mod stateless;
mod subscriptions;
mod tool_list;
mod transport;

use super::Check;

pub const TOPICS: &[&[Check]] = &[
    transport::CHECKS,
    jsonrpc::CHECKS,
    lifecycle::CHECKS,
    stateless::CHECKS,
    tool_list::CHECKS,
    calls::CHECKS,
    progress::CHECKS,
    cancellation::CHECKS,
    input::CHECKS,
    subscriptions::CHECKS,
    logging::CHECKS,
];

/// What every topic needs.
mod prelude {
    pub(super) use serde_json::{Value, json};

    pub(super) use crate::check::catalog::Level::{Must, MustFrom, Should};
    pub(super) use crate::check::catalog::Method::{Probe, Watch};
    pub(super) use crate::check::catalog::{
        ALL, Check, HANDSHAKE, Miss, Outcome, STATELESS, every, never, require, since,
    };
    pub(super) use crate::check::log::Seen;
    pub(super) use crate::check::run::{NO_CALL, Run, given};
    pub(super) use crate::message::{self, Message};
    pub(super) use crate::{Breach, Revision};
}
