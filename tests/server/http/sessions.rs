//! The sessions of Streamable HTTP before 2026-07-28, and those of HTTP+SSE.

use serde_json::json;

use super::client::{Request, call, message};
use super::served::{Served, initialize};
use crate::support::Answer;

#[test]
fn a_session_keeps_its_revision_until_it_is_deleted() {
    let served = Served::start(&[]);
    for (revision, is_structured) in
        [("2025-03-26", false), ("2025-06-18", true), ("2025-11-25", true)]
    {
        let key = served.initialize(revision);
        let ready = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        let accepted = served.fetch(&Request::in_session(&key, &ready));
        assert_eq!((accepted.status, accepted.body.as_str()), (202, ""));

        let request = Request::in_session(&key, &call(1, "echo hi"));
        let answer = served.fetch(&request).answer();
        assert_eq!((answer.text.trim(), answer.fields.is_object()), ("hi", is_structured));

        let unknown = served.fetch(&Request::in_session(&key, &message(2, "prompts/list")));
        assert_eq!((unknown.status, &unknown.json()["error"]["code"]), (200, &json!(-32601)));
        let odd = request.clone().with("MCP-Protocol-Version", "1999");
        served.fetch(&odd).assert_refusal(400, "Unsupported protocol version");

        let delete = Request::new("DELETE", "/mcp").with("Mcp-Session-Id", &key);
        assert_eq!(served.fetch(&delete).status, 200);
        served.fetch(&request).assert_refusal(404, "initialize");
        assert_eq!(served.fetch(&delete).status, 404);
    }
    served.fetch(&Request::new("DELETE", "/mcp")).assert_refusal(400, "Mcp-Session-Id");
}

#[test]
fn with_no_session_and_no_version_a_request_is_of_2025_03_26() {
    let served = Served::start(&[]);
    let batch = Request::post(&json!([call(1, "echo hi"), message(2, "ping")]));
    let answers = served.fetch(&batch).json();
    assert_eq!(answers.as_array().unwrap().len(), 2);
    assert!(Answer::of(&answers[1]).fields.is_null());
    served.fetch(&batch.with("MCP-Protocol-Version", "2025-06-18")).assert_refusal(400, "batches");
}

#[test]
fn a_failed_handshake_gives_no_session() {
    let served = Served::start(&[]);
    let reply = served.fetch(&Request::post(&message(1, "initialize")));
    assert_eq!(reply.json()["error"]["code"], -32602);
    assert_eq!(reply.header("mcp-session-id"), None);
}

#[test]
fn an_approval_is_given_only_by_the_session_that_was_asked() {
    let served = Served::start(&["--ask", "echo"]);
    let [mut first, mut second] = ["first", "second"].map(|name| {
        let key = served.initialize("2025-11-25");
        let command = format!("echo ran > {name}");
        let mut stream = served.begin(&Request::in_session(&key, &call(1, &command)));
        stream.expect_stream();
        let question = stream.expect(|_| true);
        assert!(question["params"]["message"].as_str().unwrap().contains(&command));
        (key, stream, question["id"].clone())
    });
    assert_eq!(first.2, second.2, "the test needs both questions to have one id");
    let say = |action| json!({ "jsonrpc": "2.0", "id": first.2, "result": { "action": action } });

    assert_eq!(served.fetch(&Request::post(&say("accept"))).status, 202);
    assert_eq!(served.fetch(&Request::in_session(&second.0, &say("accept"))).status, 202);
    assert!(!Answer::of(&second.1.expect(|_| true)).is_error);
    served.fetch(&Request::in_session(&first.0, &say("decline")));
    Answer::of(&first.1.expect(|_| true)).assert_error("declined");
    assert_eq!((first.1.event(), second.1.event()), (None, None));
    assert!(served.scratch.has("second") && !served.scratch.has("first"));
}

#[test]
fn each_sse_stream_carries_its_own_answers() {
    let served = Served::start(&[]);
    let mut clients = ["one", "two"].map(|word| (word, served.open_sse()));
    for (word, (_, endpoint)) in &clients {
        for message in [initialize("2024-11-05"), call(1, &format!("echo {word}"))] {
            assert_eq!(served.fetch(&Request::post_to(endpoint, &message)).status, 202);
        }
    }
    for (word, (stream, _)) in &mut clients {
        assert_eq!(stream.expect(|_| true)["result"]["protocolVersion"], "2024-11-05");
        assert_eq!(Answer::of(&stream.expect(|_| true)).text.trim(), *word);
    }
}

#[test]
fn sse_refuses_what_has_no_place_on_a_stream() {
    let served = Served::start(&["--heartbeat", "0.05"]);
    let (mut stream, endpoint) = served.open_sse();
    let ping = message(1, "ping");
    let other_kind = format!("/messages?sessionId={}", served.initialize("2025-11-25"));
    for (request, status, part) in [
        (Request::post_to("/messages", &ping), 400, "endpoint"),
        (Request::post_to("/messages?sessionId=0", &ping), 404, "GET /sse"),
        (Request::post_to(&other_kind, &ping), 404, "GET /sse"),
        (Request::in_session(endpoint.split_once('=').unwrap().1, &ping), 404, "initialize"),
        (Request::post_to(&endpoint, &ping).with_body("{".into()), 400, "Parse error"),
    ] {
        served.fetch(&request).assert_refusal(status, part);
    }
    assert_eq!(stream.event().unwrap(), ":");
}
