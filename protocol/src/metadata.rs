//! What a client says of itself: in `initialize`, or in each request's `_meta`.

use serde_json::json;

use crate::envelope::Id;
use crate::error::{Error, clip, code};
use crate::json::Object;
use crate::revision::Revision;

/// The key in `_meta` under which a request states its revision.
pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

/// The terms on which a request is served.
#[derive(Clone, Copy)]
pub(crate) struct Terms {
    pub(crate) revision: Revision,
    /// Whether the client can show its user a form.
    pub(crate) can_ask: bool,
}

impl Terms {
    pub(crate) fn from_initialize(params: &Object) -> Result<Self, Error> {
        let asked = params
            .string("protocolVersion")
            .ok_or_else(|| Error::invalid_params("`protocolVersion` must be a string"))?;
        let revision = Revision::named(&asked)
            .filter(|revision| !revision.is_stateless())
            .unwrap_or(Revision::LAST_WITH_HANDSHAKE);
        Ok(Self::new(revision, &params.object("capabilities").unwrap_or_default()))
    }

    /// `None` if the request has none of the stateless revision's metadata.
    pub(crate) fn from_meta(meta: &Object) -> Result<Option<Self>, Error> {
        if meta.get(VERSION_KEY).is_none() && meta.get(CAPABILITIES).is_none() {
            return Ok(None);
        }
        let asked = meta.string(VERSION_KEY).ok_or_else(Self::missing)?;
        let revision = Revision::named(&asked).ok_or_else(|| Error::unsupported_version(&asked))?;
        let capabilities = meta.object(CAPABILITIES).ok_or_else(Self::missing)?;
        Ok(Some(Self::new(revision, &capabilities)))
    }

    pub(crate) fn missing() -> Error {
        Error::invalid_params(format_args!(
            "`_meta` must hold the string `{VERSION_KEY}` and the object `{CAPABILITIES}`"
        ))
    }

    fn new(revision: Revision, capabilities: &Object) -> Self {
        let has_forms = match capabilities.object("elicitation") {
            // A client that names no mode means forms.
            Some(modes) => modes.given("form").is_some() || modes.given("url").is_none(),
            None => capabilities.get("elicitation").is_some_and(|value| value.get() == "true"),
        };
        Self { revision, can_ask: has_forms && revision.has_elicitation() }
    }
}

impl Error {
    /// The refusal of a revision that is not one of [`Revision::ALL`].
    pub fn unsupported_version(requested: &str) -> Self {
        let supported = Revision::ALL.map(Revision::name);
        Self {
            code: code::UNSUPPORTED_VERSION,
            message: format!("Unsupported protocol version; use one of {}", supported.join(", ")),
            data: Some(json!({ "supported": supported, "requested": clip(requested) })),
        }
    }
}

pub(crate) fn progress_token(meta: &Object) -> Option<Id> {
    meta.get("progressToken").and_then(Id::read)
}
