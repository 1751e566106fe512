//! An HTTP client that sends exactly the bytes that it is given.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};

use serde_json::{Value, json};

use super::served::TOKEN;
use crate::support::{Answer, PATIENCE, assert_contains, stateless_meta};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub target: String,
    pub body: String,
    headers: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub body: String,
    headers: Vec<(String, String)>,
}

pub struct Connection {
    reader: BufReader<TcpStream>,
    /// Of the present stream, what has yet to be handed out as events.
    pending: String,
}

pub fn message(id: u64, method: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": {} })
}

pub fn call(id: u64, command: &str) -> Value {
    let mut message = message(id, "tools/call");
    message["params"] = json!({ "name": "run_command", "arguments": { "command": command } });
    message
}

impl Request {
    pub fn new(method: &str, target: &str) -> Self {
        Self { method: method.into(), target: target.into(), body: String::new(), headers: vec![] }
            .with("Host", "localhost")
            .with("Authorization", &format!("Bearer {TOKEN}"))
            .with("Accept", "application/json, text/event-stream")
    }

    pub fn post_to(target: &str, message: &Value) -> Self {
        Self::new("POST", target)
            .with("Content-Type", "application/json")
            .with_body(message.to_string())
    }

    pub fn post(message: &Value) -> Self {
        Self::post_to("/mcp", message)
    }

    pub fn in_session(key: &str, message: &Value) -> Self {
        Self::post(message).with("Mcp-Session-Id", key)
    }

    /// Adds the metadata and the headers of 2026-07-28, where the message has none of its own.
    pub fn stateless(mut message: Value) -> Self {
        for (key, value) in stateless_meta(json!({ "elicitation": {} })).as_object().unwrap() {
            if message["params"]["_meta"].get(key).is_none() {
                message["params"]["_meta"][key] = value.clone();
            }
        }
        let request = Self::post(&message)
            .with("MCP-Protocol-Version", "2026-07-28")
            .with("Mcp-Method", message["method"].as_str().unwrap());
        match message["params"]["name"].as_str() {
            Some(name) => request.with("Mcp-Name", name),
            None => request,
        }
    }

    pub fn with_body(self, body: String) -> Self {
        let length = body.len().to_string();
        Self { body, ..self }.with("Content-Length", &length)
    }

    pub fn with(self, name: &str, value: &str) -> Self {
        self.without(name).also(name, value)
    }

    /// Keeps any header of the same name.
    pub fn also(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(other, _)| other != name);
        self
    }

    pub fn head(&self) -> String {
        let lines = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n"));
        format!("{} {} HTTP/1.1\r\n{}\r\n", self.method, self.target, String::from_iter(lines))
    }

    pub fn bytes(&self) -> String {
        self.head() + &self.body
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    /// The body, or the last message of a stream.
    #[track_caller]
    pub fn json(&self) -> Value {
        let last_event = self.body.lines().rev().find_map(|line| line.strip_prefix("data: "));
        serde_json::from_str(last_event.unwrap_or(&self.body))
            .unwrap_or_else(|_| panic!("no JSON in {self:?}"))
    }

    #[track_caller]
    pub fn answer(&self) -> Answer {
        assert_eq!(self.status, 200, "{self:?}");
        Answer::of(&self.json())
    }

    #[track_caller]
    pub fn assert_refusal(&self, status: u16, part: &str) {
        assert_eq!(self.status, status, "{self:?}");
        assert_contains(self.json()["error"]["message"].as_str().unwrap(), part);
    }
}

impl Connection {
    pub fn open(address: SocketAddr) -> Self {
        let socket = TcpStream::connect(address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.set_write_timeout(Some(PATIENCE)).unwrap();
        socket.set_nodelay(true).unwrap();
        Self { reader: BufReader::new(socket), pending: String::new() }
    }

    #[track_caller]
    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.reader.get_mut().write_all(bytes.as_ref()).unwrap();
    }

    #[track_caller]
    pub fn fetch(&mut self, request: &Request) -> Reply {
        self.send(request.bytes());
        self.reply()
    }

    /// A response up to its body.
    #[track_caller]
    pub fn head(&mut self) -> Reply {
        let line = self.line();
        let status = line.strip_prefix("HTTP/1.1 ").and_then(|rest| rest.get(..3)?.parse().ok());
        let Some(status) = status else { panic!("no status in {line:?}") };
        let mut headers = Vec::new();
        while let Some((name, value)) = self.line().split_once(": ") {
            headers.push((name.to_ascii_lowercase(), value.into()));
        }
        Reply { status, headers, body: String::new() }
    }

    #[track_caller]
    pub fn reply(&mut self) -> Reply {
        let mut reply = self.head();
        reply.body = match (reply.header("content-length"), reply.header("transfer-encoding")) {
            (Some(length), _) => self.take(length.parse().unwrap()),
            (None, Some(_)) => std::iter::from_fn(|| self.chunk()).collect(),
            (None, None) => String::from_utf8(self.rest()).unwrap(),
        };
        reply
    }

    #[track_caller]
    pub fn expect_stream(&mut self) {
        let head = self.head();
        assert_eq!((head.status, head.header("content-type")), (200, Some("text/event-stream")));
    }

    /// The next event or comment, or `None` at the end of the stream.
    pub fn event(&mut self) -> Option<String> {
        loop {
            if let Some((event, rest)) = self.pending.clone().split_once("\n\n") {
                self.pending = rest.into();
                return Some(event.into());
            }
            let chunk = self.chunk()?;
            self.pending += &chunk;
        }
    }

    /// The next message on the stream that `is_wanted`.
    #[track_caller]
    pub fn expect(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        std::iter::from_fn(|| self.event())
            .filter(|event| !event.starts_with(':'))
            .map(|event| {
                serde_json::from_str(event.strip_prefix("event: message\ndata: ").unwrap()).unwrap()
            })
            .find(is_wanted)
            .expect("the stream ended")
    }

    /// What comes until the server closes the connection.
    #[track_caller]
    pub fn rest(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        if let Err(error) = self.reader.read_to_end(&mut bytes) {
            assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
        }
        bytes
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.reader.read_line(&mut line).unwrap();
        line.strip_suffix("\r\n").expect("the connection was closed").into()
    }

    fn take(&mut self, length: usize) -> String {
        let mut bytes = vec![0; length];
        self.reader.read_exact(&mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    }

    fn chunk(&mut self) -> Option<String> {
        let length = usize::from_str_radix(&self.line(), 16).unwrap();
        let chunk = self.take(length);
        assert_eq!(self.line(), "");
        (length > 0).then_some(chunk)
    }
}
