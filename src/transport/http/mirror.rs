//! The headers that repeat parts of a message, so that a proxy can route it. A proxy must never
//! see one thing while the server runs another.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::value::RawValue;
use shellmux_protocol::{Error, Id, Incoming, Message, Object, Revision, VERSION_KEY, code};

use super::head::Head;
use super::response::{Response, Status};

const VERSION: &str = "MCP-Protocol-Version";
/// The last revision without the version header.
const UNSTATED: Revision = Revision::V2025_03_26;

/// The revision that the headers name, once they are seen to agree with the body.
pub fn check(head: &Head, incoming: Option<&Incoming>) -> Result<Revision, Response> {
    let stated = head.header("mcp-protocol-version");
    let revision = stated.map_or(Ok(UNSTATED), |name| {
        Revision::named(name).ok_or_else(|| Error::unsupported_version(name))
    });
    for message in incoming.map(Incoming::messages).unwrap_or_default() {
        if let Message::Request { id, method, params } = message {
            check_request(head, &revision, method, params.as_deref())
                .map_err(|error| refusal(&error, Some(id)))?;
        }
    }
    revision.map_err(|error| refusal(&error, None))
}

fn check_request(
    head: &Head,
    revision: &Result<Revision, Error>,
    method: &str,
    params: Option<&RawValue>,
) -> Result<(), Error> {
    let params = params.and_then(|params| Object::parse(params).ok()).unwrap_or_default();
    let stated = head.header("mcp-protocol-version");
    match params.object("_meta").and_then(|meta| meta.string(VERSION_KEY)) {
        Some(version) => compare(VERSION, stated, &version)?,
        None if method == "server/discover" && stated.is_none() => return Err(missing(VERSION)),
        None => {}
    }
    if !revision.clone()?.is_stateless() {
        return Ok(());
    }
    compare("Mcp-Method", head.header("mcp-method"), method)?;
    let name = match method {
        "tools/call" | "prompts/get" => params.string("name"),
        "resources/read" => params.string("uri"),
        _ => None,
    };
    let Some(name) = name else { return Ok(()) };
    let mirrored = head.header("mcp-name").map(decode).transpose()?;
    compare("Mcp-Name", mirrored.as_deref(), &name)
}

fn compare(header: &str, mirrored: Option<&str>, in_body: &str) -> Result<(), Error> {
    match mirrored {
        Some(value) if value == in_body => Ok(()),
        Some(value) => Err(mismatch(format!("{header} is {value:?}, but the body says otherwise"))),
        None => Err(missing(header)),
    }
}

fn decode(value: &str) -> Result<Cow<'_, str>, Error> {
    let decoded = match value.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => STANDARD
            .decode(encoded)
            .ok()
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .map(Cow::Owned),
        None => value.is_ascii().then_some(Cow::Borrowed(value)),
    };
    decoded.ok_or_else(|| mismatch("Mcp-Name must be ASCII, or UTF-8 in =?base64?...?=".into()))
}

fn missing(header: &str) -> Error {
    mismatch(format!("the request needs the header {header}"))
}

fn mismatch(cause: String) -> Error {
    Error::new(code::HEADER_MISMATCH, format!("Header mismatch: {cause}"))
}

pub fn refusal(error: &Error, id: Option<&Id>) -> Response {
    Status::BAD_REQUEST.with_json(error.response(id, Revision::LAST_WITH_HANDSHAKE))
}
