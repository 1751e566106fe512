//! The token, and the checks of Origin and Host.

use super::client::{Request, call, message};
use super::served::{Served, TOKEN};

const MARK: &str = "echo ran > mark";

/// A request of each kind that could run or end something. `spoil` must get each refused, from its
/// head alone.
fn assert_all_refused(served: &Served, status: u16, spoil: impl Fn(Request) -> Request) {
    let key = served.initialize("2025-11-25");
    let (_stream, endpoint) = served.open_sse();
    for request in [
        Request::stateless(call(1, MARK)),
        Request::post(&call(1, MARK)),
        Request::in_session(&key, &call(1, MARK)),
        Request::post_to(&endpoint, &call(1, MARK)),
        Request::new("GET", "/sse"),
        Request::new("DELETE", "/mcp").with("Mcp-Session-Id", &key),
        Request::new("GET", "/elsewhere"),
    ] {
        let request = spoil(request);
        assert_eq!(served.fetch(&request).status, status, "{request:?}");
        let mut unfinished = served.connect();
        unfinished.send(request.clone().with("Expect", "100-continue").head());
        assert_eq!(unfinished.head().status, status, "{request:?}");
    }
    let alive = served.fetch(&Request::in_session(&key, &call(2, "echo alive"))).answer();
    assert_eq!(alive.text.trim(), "alive");
    assert!(!served.scratch.has("mark"));
}

#[test]
fn without_the_token_nothing_runs() {
    let served = Served::start(&[]);
    assert_all_refused(&served, 401, |request| request.without("Authorization"));
    for wrong in [
        "Bearer".into(),
        format!("Bearer {}", &TOKEN[..TOKEN.len() - 1]),
        format!("Bearer {TOKEN}{TOKEN}"),
        format!("Bearer {}", TOKEN.to_uppercase()),
        format!("Basic {TOKEN}"),
        TOKEN.into(),
    ] {
        assert_all_refused(&served, 401, |request| request.with("Authorization", &wrong));
    }
    let refusal = served.fetch(&Request::new("GET", "/sse").without("Authorization"));
    refusal.assert_refusal(401, "Authorization: Bearer");
    assert!(refusal.header("www-authenticate").unwrap().starts_with("Bearer"));

    let request = Request::stateless(call(1, MARK));
    served.fetch(&request.with("Authorization", &format!("bearer  {TOKEN}"))).answer();
    assert!(served.scratch.has("mark"));
}

#[test]
fn from_a_foreign_origin_or_host_nothing_runs() {
    for arguments in [&["--no-auth"][..], &[]] {
        let served = Served::start(arguments);
        let own = format!("http://localhost:{}", served.address.port());
        for origin in ["https://site.example", "null", "", "http://localhost:1"] {
            assert_all_refused(&served, 403, |request| request.with("Origin", origin));
        }
        for host in ["site.example", "localhost.example", "localhost@site.example", ""] {
            assert_all_refused(&served, 403, |request| request.with("Host", host));
        }
        assert_all_refused(&served, 403, |request| {
            request.with("Origin", &own).also("Origin", "https://site.example")
        });
        assert_all_refused(&served, 403, |mut request| {
            request.target.insert_str(0, "http://site.example");
            request
        });
        for host in ["LOCALHOST:9", "127.0.0.1", "[::1]:8080"] {
            let request = Request::post(&message(1, "ping")).with("Host", host);
            assert_eq!(served.fetch(&request.with("Origin", &own)).status, 200);
        }
    }
}

#[test]
fn the_body_of_a_refused_request_is_never_taken_for_a_request() {
    let served = Served::start(&[]);
    let hidden = Request::stateless(call(1, MARK)).bytes();
    for (outer, status) in
        [(Request::new("POST", "/mcp"), 401), (Request::new("GET", "/healthz"), 200)]
    {
        let mut connection =
            served.begin(&outer.without("Authorization").with_body(hidden.clone()));
        assert_eq!(connection.reply().status, status);
        assert_eq!(connection.rest(), b"");
    }
    assert!(!served.scratch.has("mark"));
}

#[test]
fn an_allowed_host_is_matched_by_name_and_by_port_if_it_has_one() {
    let served = Served::start(&["--allow-host", "MCP.example", "--allow-host", "box:81"]);
    for (host, status) in [
        ("mcp.example", 200),
        ("mcp.example:8443", 200),
        ("box:81", 200),
        ("box:82", 403),
        ("box", 403),
        ("a.mcp.example", 403),
    ] {
        let request = Request::post(&message(1, "ping")).with("Host", host);
        assert_eq!(served.fetch(&request).status, status, "{host}");
    }
}

#[test]
fn an_allowed_origin_gets_cors_and_still_needs_the_token() {
    let served = Served::start(&["--allow-origin", "https://App.example:443/"]);
    let from_page = |request: Request| served.fetch(&request.with("Origin", "https://app.example"));
    let preflight = Request::new("OPTIONS", "/mcp").without("Authorization");
    let permit = from_page(preflight.clone());
    assert!(permit.header("access-control-allow-headers").unwrap().contains("Mcp-Name"));
    let ping = Request::post(&message(1, "ping"));
    for (reply, status) in [
        (permit, 200),
        (from_page(ping.clone()), 200),
        (from_page(ping.clone().without("Authorization")), 401),
    ] {
        assert_eq!(reply.status, status);
        assert_eq!(reply.header("access-control-allow-origin"), Some("https://app.example"));
        assert!(reply.header("access-control-expose-headers").unwrap().contains("Mcp-Session-Id"));
    }
    let mut connection = served.connect();
    connection.fetch(&ping.with("Origin", "https://app.example"));
    let refusal = connection.fetch(&preflight.with("Origin", "http://app.example"));
    refusal.assert_refusal(403, "--allow-origin");
    assert_eq!(refusal.header("access-control-allow-origin"), None);
}

#[test]
fn health_needs_no_token() {
    let served = Served::start(&[]);
    let mut connection = served.connect();
    connection.send(Request::new("HEAD", "/healthz").without("Authorization").bytes());
    assert_eq!(connection.head().status, 200);
    let reply = connection.fetch(&Request::new("GET", "/healthz").without("Authorization"));
    assert_eq!((reply.status, reply.json()["status"].as_str()), (200, Some("ok")));
}
