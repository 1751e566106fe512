//! HTTP/1.1 itself.

use super::client::{Request, call, message};
use super::served::Served;

fn ping(id: u64) -> Request {
    Request::post(&message(id, "ping"))
}

fn chunked(request: Request, body: &str) -> Request {
    request.with_body(body.into()).without("Content-Length").with("Transfer-Encoding", "chunked")
}

#[test]
fn one_connection_serves_requests_in_order_even_if_they_are_sent_at_once() {
    let served = Served::start(&[]);
    let mut connection = served.connect();
    let calls = (0..3).map(|id| Request::stateless(call(id, "echo hi")).bytes());
    connection.send(String::from_iter(calls.chain((3..200).map(|id| ping(id).bytes()))));
    for id in 0..200 {
        assert_eq!(connection.reply().json()["id"], id);
    }
    assert_eq!(connection.fetch(&ping(7).with("Connection", "close")).json()["id"], 7);
    assert_eq!(connection.rest(), b"");
}

#[test]
fn a_chunked_body_is_read_in_pieces_of_any_size() {
    let served = Served::start(&[]);
    let (first, second) = (r#"{"jsonrpc":"2.0","#, r#""id":5,"method":"ping"}"#);
    let body = format!(
        "{:X};note=1\r\n{first}\r\n{:x}\r\n{second}\r\n0\r\nTrailer: x\r\n\r\n",
        first.len(),
        second.len()
    );
    let bytes = chunked(ping(0), &body).bytes();
    let mut connection = served.connect();
    for size in [1, 2, 7, bytes.len()] {
        bytes.as_bytes().chunks(size).for_each(|piece| connection.send(piece));
        assert_eq!(connection.reply().json()["id"], 5);
    }
}

#[test]
fn a_client_that_waits_for_continue_gets_it() {
    let served = Served::start(&[]);
    let request = ping(1).with("Expect", "100-Continue");
    let mut connection = served.connect();
    connection.send(request.head());
    assert_eq!(connection.head().status, 100);
    connection.send(&request.body);
    assert_eq!(connection.reply().json()["id"], 1);
}

#[test]
fn ambiguous_framing_is_refused_and_ends_the_connection() {
    let served = Served::start(&[]);
    let length = ping(1).body.len().to_string();
    for request in [
        ping(1).also("Content-Length", &length),
        ping(1).also("Content-Length", "0"),
        ping(1).with("Content-Length", &format!("+{length}")),
        ping(1).with("Content-Length", ""),
        ping(1).with("Transfer-Encoding", "chunked"),
        ping(1).with("Content-Length ", &length),
        ping(1).with("Folded", "a\r\n b"),
        ping(1).also("Host", "localhost"),
        ping(1).without("Host"),
        chunked(ping(1), "0\r\n\r\n").also("Transfer-Encoding", "chunked"),
        chunked(ping(1), "0\r\n\r\n").with("Transfer-Encoding", "gzip, chunked"),
        chunked(ping(1), "\r\n\r\n"),
        chunked(ping(1), "2\n{}\r\n0\r\n\r\n"),
        chunked(ping(1), "1\r\n{}\r\n0\r\n\r\n"),
        chunked(ping(1), "-2\r\n{}\r\n0\r\n\r\n"),
        chunked(ping(1), "10000000000000000\r\n"),
        chunked(ping(1), &format!("2;{}", "x".repeat(5000))),
        chunked(ping(1), &format!("0\r\n{}\r\n", "a: b\r\n".repeat(101))),
    ] {
        let mut connection = served.connect();
        connection.send(request.bytes() + &ping(2).bytes());
        assert_eq!(connection.reply().status, 400, "{request:?}");
        assert_eq!(connection.rest(), b"", "{request:?}");
    }
}

#[test]
fn each_mistake_has_its_status_and_its_remedy() {
    let served = Served::start(&[]);
    for (request, status, part) in [
        (Request::new("GET", "/"), 404, "/mcp"),
        (Request::new("GET", "/mcp"), 405, "POST, DELETE"),
        (Request::post_to("/sse", &message(1, "ping")), 405, "GET"),
        (ping(1).with("Accept", "text/html"), 406, "Accept"),
        (Request::new("GET", "/sse").with("Accept", "text/html"), 406, "Accept"),
        (ping(1).with("Content-Type", "text/plain; application/json"), 415, "Content-Type"),
        (ping(1).with("Content-Encoding", "gzip"), 415, "uncompressed"),
        (ping(1).with("Expect", "more"), 417, "100-continue"),
        (ping(1).with_body("{".into()), 400, "Parse error"),
        (ping(1).with_body(String::new()), 400, "Parse error"),
    ] {
        served.fetch(&request).assert_refusal(status, part);
    }
    for (bytes, status, part) in [
        (&b"\x16\x03\x01\x02\x00"[..], 400, "no TLS"),
        (b"PRI * HTTP/2.0\r\n\r\n", 505, "HTTP/1.1"),
    ] {
        let mut connection = served.connect();
        connection.send(bytes);
        connection.reply().assert_refusal(status, part);
    }
}

#[test]
fn the_forms_that_clients_send_are_all_taken() {
    let served = Served::start(&[]);
    for request in [
        ping(1).with("Content-Type", "Application/JSON; charset=utf-8"),
        ping(1).with("Accept", "*/*"),
        ping(1).with("Accept", "application/json"),
        ping(1).without("Accept"),
        Request::post_to("/mcp/?a=b", &message(1, "ping")),
        Request::post_to("http://localhost/mcp", &message(1, "ping")),
    ] {
        assert_eq!(served.fetch(&request).json()["id"], 1, "{request:?}");
    }
}

#[test]
fn any_bytes_leave_the_server_serving() {
    let served = Served::start(&[]);
    let sound = chunked(ping(0), "2\r\n{}\r\n0\r\n\r\n").bytes() + &ping(1).bytes();
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..500 {
        let mut bytes = sound.clone().into_bytes();
        for _ in 0..random.usize(1..5) {
            let at = random.usize(..bytes.len());
            bytes[at] = random.choice([b'\r', b'\n', b':', b'f', 0, 0xff]).unwrap();
        }
        served.connect().send(&bytes[..random.usize(..=bytes.len())]);
        assert_eq!(served.fetch(&ping(1)).status, 200);
    }
}
