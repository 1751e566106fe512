//! Behind a real nginx, with the `location` block that the manual gives.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command};

use super::calls::held_call;
use super::client::{Connection, Request, call};
use super::served::Served;
use crate::support::os::{assert_ends, sleeper};
use crate::support::{Answer, eventually};

const MANUAL: &str = include_str!("../../../docs/http.md");
const NAME: &str = "mcp.example.com";

struct Proxy {
    nginx: Child,
    address: SocketAddr,
    served: Served,
}

impl Proxy {
    fn start() -> Self {
        let served = Served::start(&["--allow-host", NAME]);
        let location = &MANUAL[MANUAL.find("location / {").unwrap()..];
        let location = location[..=location.find('}').unwrap()]
            .replace("127.0.0.1:8080", &served.address.to_string());
        assert!(location.contains(&format!("proxy_pass http://{};", served.address)));
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {kind};"))
            .concat();
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
             http {{ access_log off; {folders} server {{ listen {address}; {location} }} }}"
        );
        let config = served.scratch.write("nginx.conf", config);
        let nginx = Command::new("nginx")
            .env("PATH", std::env::var("PATH").unwrap() + ":/usr/sbin")
            .args(["-e", "stderr", "-p"])
            .args([served.scratch.path(), "-c".as_ref(), &config])
            .spawn()
            .expect("nginx is installed");
        let proxy = Self { nginx, address, served };
        eventually("nginx", || TcpStream::connect(address).ok());
        proxy
    }

    fn begin(&self, request: Request) -> Connection {
        let mut connection = Connection::open(self.address);
        connection.send(request.with("Host", NAME).bytes());
        connection
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        _ = self.nginx.kill();
        _ = self.nginx.wait();
    }
}

#[test]
fn progress_arrives_while_the_command_runs() {
    let proxy = Proxy::start();
    let handshake = Request::post(&super::served::initialize("2025-11-25"));
    let key = proxy.begin(handshake).reply().header("mcp-session-id").unwrap().to_owned();
    let mut streams = [
        ("modern", proxy.begin(Request::stateless(held_call("modern")))),
        ("session", proxy.begin(Request::in_session(&key, &held_call("session")))),
    ];
    for (word, stream) in &mut streams {
        stream.expect_stream();
        stream.expect(|message| message["params"]["message"] == *word);
    }
    proxy.served.scratch.write("go", "");
    for (word, mut stream) in streams {
        assert_eq!(Answer::of(&stream.expect(|message| message["id"] == 1)).text.trim(), word);
    }
}

#[test]
fn the_sse_transport_works() {
    let proxy = Proxy::start();
    let mut stream = proxy.begin(Request::new("GET", "/sse"));
    stream.expect_stream();
    let event = stream.event().unwrap();
    let request = Request::post_to(event.split_once("data: ").unwrap().1, &call(1, "echo hi"));
    assert_eq!(proxy.begin(request).reply().status, 202);
    assert_eq!(Answer::of(&stream.expect(|_| true)).text, "hi\n");
}

#[test]
fn a_hang_up_a_large_body_and_the_checks_all_get_through() {
    let proxy = Proxy::start();
    let connection = proxy.begin(Request::stateless(call(1, &sleeper("pid"))));
    let pid = proxy.served.scratch.pid("pid");
    drop(connection);
    assert_ends(pid);

    let mut large = call(1, "wc -c");
    large["params"]["arguments"]["stdin"] = "x".repeat(8_000_000).into();
    assert_eq!(proxy.begin(Request::stateless(large)).reply().answer().text.trim(), "8000000");

    let request = Request::stateless(call(1, "echo hi"));
    assert_eq!(proxy.begin(request.clone().without("Authorization")).reply().status, 401);
    let foreign = request.with("Host", "site.example");
    assert_eq!(Connection::open(proxy.address).fetch(&foreign).status, 403);
}
