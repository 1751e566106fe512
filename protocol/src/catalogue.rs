//! What the server offers, and how each revision spells it.

use serde_json::{Map, Value, json};

use crate::revision::Revision;

/// The tools never change while the server runs, but a restart may bring others.
const CACHE_MILLISECONDS: u64 = 60_000;

/// The server's identity and its tools.
pub struct Catalogue {
    name: String,
    version: String,
    instructions: String,
    tools: Vec<Tool>,
    /// Indexes of `tools`, in the order of their names.
    by_name: Vec<usize>,
}

pub struct Tool {
    pub name: String,
    pub title: String,
    pub description: String,
    pub input_schema: Value,
    pub effect: Effect,
}

/// What a call can do, which a tool's annotations tell the client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It only reads the server's own state.
    Reads,
    /// It ends something of the server's, and a second call does nothing more.
    Stops,
    /// It can change anything, anywhere.
    Anything,
}

/// The outcome of a call. Clients show either form, so each must be complete.
#[derive(Debug)]
pub struct ToolResult {
    pub text: String,
    pub structured: Map<String, Value>,
    pub is_error: bool,
}

impl Catalogue {
    pub fn new(name: &str, version: &str, instructions: String, tools: Vec<Tool>) -> Self {
        let mut by_name: Vec<usize> = (0..tools.len()).collect();
        by_name.sort_by_key(|&index| &tools[index].name);
        Self { name: name.into(), version: version.into(), instructions, tools, by_name }
    }

    pub fn tools(&self) -> &[Tool] {
        &self.tools
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        let found = self.by_name.binary_search_by_key(&name, |&index| &self.tools[index].name);
        found.ok().map(|rank| self.by_name[rank])
    }

    pub(crate) fn server_info(&self) -> Value {
        json!({ "name": self.name, "version": self.version })
    }

    pub(crate) fn initialize_result(&self, revision: Revision) -> Value {
        json!({
            "protocolVersion": revision.name(),
            "capabilities": { "tools": {} },
            "serverInfo": self.server_info(),
            "instructions": self.instructions,
        })
    }

    pub(crate) fn discover_result(&self) -> Value {
        cacheable(json!({
            "supportedVersions": Revision::ALL.map(Revision::name),
            "capabilities": { "tools": {} },
            "instructions": self.instructions,
        }))
    }

    pub(crate) fn list_result(&self, revision: Revision) -> Value {
        let mut result = json!({});
        result["tools"] = self.tools.iter().map(|tool| tool.describe(revision)).collect();
        if revision.is_stateless() { cacheable(result) } else { result }
    }
}

fn cacheable(mut result: Value) -> Value {
    result["ttlMs"] = CACHE_MILLISECONDS.into();
    result["cacheScope"] = "private".into();
    result
}

impl Tool {
    fn describe(&self, revision: Revision) -> Value {
        let mut tool = json!({
            "name": self.name,
            "description": self.description,
            "inputSchema": self.input_schema,
        });
        if revision.has_annotations() {
            tool["annotations"] = match self.effect {
                Effect::Reads => json!({ "readOnlyHint": true, "openWorldHint": false }),
                Effect::Stops => {
                    json!({ "destructiveHint": true, "idempotentHint": true, "openWorldHint": false })
                }
                Effect::Anything => {
                    json!({ "readOnlyHint": false, "destructiveHint": true, "openWorldHint": true })
                }
            };
        }
        if revision.has_titles() {
            tool["title"] = self.title.as_str().into();
        } else if revision.has_annotations() {
            tool["annotations"]["title"] = self.title.as_str().into();
        }
        tool
    }
}

impl ToolResult {
    /// An error that has nothing to show but its message.
    pub fn refusal(message: String) -> Self {
        let structured = Map::from_iter([("message".into(), message.as_str().into())]);
        Self { text: message, structured, is_error: true }
    }

    pub(crate) fn into_value(self, revision: Revision) -> Value {
        let mut result = json!({ "content": [{ "type": "text" }], "isError": self.is_error });
        result["content"][0]["text"] = self.text.into();
        if revision.has_structured_content() {
            result["structuredContent"] = self.structured.into();
        }
        result
    }
}
