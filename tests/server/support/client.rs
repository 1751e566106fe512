//! A plain MCP client over the binary's stdin and stdout.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};

use serde_json::{Value, json};

use super::{PATIENCE, eventually};

pub struct Client {
    pub child: Child,
    stdin: Option<ChildStdin>,
    lines: Receiver<String>,
    /// Messages that came while another was awaited.
    pub unclaimed: VecDeque<Value>,
    last_id: u64,
}

/// The result of a tool call.
#[derive(Debug)]
pub struct Answer {
    pub text: String,
    /// `structuredContent`.
    pub fields: Value,
    pub is_error: bool,
}

impl Client {
    /// The server's stderr is the test's own, unless `command` says otherwise.
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { stdin: child.stdin.take(), child, lines, unclaimed: VecDeque::new(), last_id: 0 }
    }

    pub fn initialize(&mut self, revision: &str, capabilities: Value) -> Value {
        let info = json!({ "name": "test", "version": "1" });
        let params = json!({ "protocolVersion": revision, "capabilities": capabilities, "clientInfo": info });
        let response = self.request("initialize", params);
        self.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        response["result"].clone()
    }

    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        self.stdin.as_ref().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    pub fn send(&mut self, message: &Value) {
        self.send_line(message.to_string());
    }

    /// Sends a request and returns its id.
    pub fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(
            &json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }),
        );
        self.last_id
    }

    pub fn begin_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.begin("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    pub fn cancel(&mut self, id: u64) {
        self.send(&json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } }));
    }

    /// The next line, or `None` at the end of the output.
    #[track_caller]
    pub fn next_line(&mut self) -> Option<String> {
        match self.lines.recv_timeout(PATIENCE) {
            Err(RecvTimeoutError::Timeout) => {
                panic!("the server is silent; unclaimed: {:?}", self.unclaimed)
            }
            other => other.ok(),
        }
    }

    /// The first message, old or new, that `is_wanted`.
    #[track_caller]
    pub fn expect(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(at) = self.unclaimed.iter().position(&is_wanted) {
            return self.unclaimed.remove(at).unwrap();
        }
        loop {
            let line = self.next_line().expect("the server closed its output");
            let message: Value = serde_json::from_str(&line).expect("stdout carries only JSON");
            if is_wanted(&message) {
                return message;
            }
            self.unclaimed.push_back(message);
        }
    }

    #[track_caller]
    pub fn response(&mut self, id: u64) -> Value {
        self.expect(|message| message["id"] == id && message.get("method").is_none())
    }

    #[track_caller]
    pub fn answer(&mut self, id: u64) -> Answer {
        Answer::of(&self.response(id))
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.response(id)
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Answer {
        let id = self.begin_call(tool, arguments);
        self.answer(id)
    }

    #[track_caller]
    pub fn run(&mut self, command: &str) -> Answer {
        self.call("run_command", json!({ "command": command }))
    }

    #[track_caller]
    pub fn ping(&mut self) {
        assert_eq!(self.request("ping", json!({}))["result"], json!({}));
    }

    pub fn tool_names(&mut self) -> Vec<String> {
        let list = self.request("tools/list", json!({}));
        let tools = list["result"]["tools"].as_array().unwrap();
        tools.iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
    }

    pub fn close_input(&mut self) {
        self.stdin = None;
    }

    pub fn wait_for_exit(&mut self) -> ExitStatus {
        eventually("the server's exit", || self.child.try_wait().unwrap())
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Answer {
    #[track_caller]
    pub fn of(response: &Value) -> Self {
        let result = &response["result"];
        let Some(text) = result["content"][0]["text"].as_str() else {
            panic!("no tool result: {response}")
        };
        Self {
            text: text.into(),
            fields: result["structuredContent"].clone(),
            is_error: result["isError"] == true,
        }
    }

    #[track_caller]
    pub fn field(&self, name: &str) -> &str {
        self.fields[name].as_str().unwrap_or_else(|| panic!("no `{name}` in {self:?}"))
    }

    /// Asserts that the call failed, and that both forms of the result say `part`.
    #[track_caller]
    pub fn assert_error(&self, part: &str) {
        assert!(
            self.is_error && self.text.contains(part),
            "expected an error with {part:?}: {self:?}"
        );
        assert!(self.field("message").contains(part), "{part:?} is not in `message`: {self:?}");
    }
}

/// The `_meta` of a request in revision 2026-07-28.
pub fn stateless_meta(capabilities: Value) -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": capabilities,
    })
}
