//! The binary, listening on a free port.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::channel;

use serde_json::{Value, json};

use super::client::{Connection, Reply, Request, call};
use crate::support::{Answer, PATIENCE, Scratch};

pub const TOKEN: &str = "a-token-that-only-the-tests-use";

pub struct Served {
    pub child: Child,
    pub address: SocketAddr,
    /// What it printed before it listened.
    pub preamble: String,
    pub scratch: Scratch,
}

impl Served {
    pub fn start(arguments: &[&str]) -> Self {
        let scratch = Scratch::new();
        let mut command = scratch.command(&["--http", "0"]);
        Self::spawn(command.args(arguments).env("SHELLMUX_TOKEN", TOKEN), scratch)
    }

    pub fn spawn(command: &mut Command, scratch: Scratch) -> Self {
        let mut child = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let stderr = BufReader::new(child.stderr.take().unwrap());
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            for line in stderr.lines().map_while(Result::ok) {
                sender.send(line).unwrap_or_else(|unheard| eprintln!("{}", unheard.0));
            }
        });
        let mut preamble = String::new();
        loop {
            let Ok(line) = lines.recv_timeout(PATIENCE) else {
                _ = child.kill();
                panic!("no address ({:?}): {preamble}", child.wait())
            };
            if let Some(url) = line.strip_prefix("listening on http://") {
                let address = url.strip_suffix("/mcp").unwrap().parse().unwrap();
                return Self { child, address, preamble, scratch };
            }
            preamble += &(line + "\n");
        }
    }

    pub fn connect(&self) -> Connection {
        Connection::open(self.address)
    }

    /// Sends a request on a connection of its own.
    pub fn begin(&self, request: &Request) -> Connection {
        let mut connection = self.connect();
        connection.send(request.bytes());
        connection
    }

    #[track_caller]
    pub fn fetch(&self, request: &Request) -> Reply {
        self.begin(request).reply()
    }

    #[track_caller]
    pub fn run(&self, command: &str) -> Answer {
        self.fetch(&Request::stateless(call(1, command))).answer()
    }

    /// Returns the key of a new session, whose client can ask its user.
    #[track_caller]
    pub fn initialize(&self, revision: &str) -> String {
        let reply = self.fetch(&Request::post(&initialize(revision)));
        assert_eq!(reply.json()["result"]["protocolVersion"], revision);
        reply.header("mcp-session-id").unwrap().into()
    }

    /// Returns an HTTP+SSE stream and the address to post to.
    #[track_caller]
    pub fn open_sse(&self) -> (Connection, String) {
        let mut stream = self.begin(&Request::new("GET", "/sse"));
        stream.expect_stream();
        let event = stream.event().unwrap();
        (stream, event.strip_prefix("event: endpoint\ndata: ").unwrap().into())
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub fn initialize(revision: &str) -> Value {
    let params = json!({
        "protocolVersion": revision,
        "capabilities": { "elicitation": {} },
        "clientInfo": { "name": "test", "version": "1" },
    });
    json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params })
}
