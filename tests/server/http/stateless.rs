//! Revision 2026-07-28: its headers and its status codes.

use serde_json::json;

use super::client::{Request, call, message};
use super::served::Served;

const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";

#[test]
fn a_call_needs_no_session_and_gets_none() {
    let served = Served::start(&[]);
    let request = Request::stateless(call(1, "echo hi")).with("Mcp-Session-Id", "stale");
    for request in [request.clone(), request.with("Mcp-Name", "=?base64?cnVuX2NvbW1hbmQ=?=")] {
        let reply = served.fetch(&request);
        assert_eq!(reply.answer().text.trim(), "hi");
        assert_eq!(reply.json()["result"]["resultType"], "complete");
        assert_eq!(reply.header("content-type"), Some("application/json"));
        assert_eq!(reply.header("mcp-session-id"), None);
    }
}

#[test]
fn headers_that_differ_from_the_body_run_nothing() {
    let served = Served::start(&[]);
    let sound = || Request::stateless(call(9, "echo ran > mark"));
    for request in [
        sound().without("MCP-Protocol-Version"),
        sound().with("MCP-Protocol-Version", "2025-11-25"),
        sound().without("MCP-Protocol-Version").with_body(format!("[{}]", sound().body)),
        sound().without("Mcp-Method"),
        sound().with("Mcp-Method", "tools/list"),
        sound().with("Mcp-Method", "TOOLS/CALL"),
        sound().without("Mcp-Name"),
        sound().with("Mcp-Name", "job_list"),
        sound().also("Mcp-Name", "job_list"),
        sound().with("Mcp-Name", "=?base64?cnVuX2NvbW1hbmQ?="),
        sound().with("Mcp-Name", "=?BASE64?cnVuX2NvbW1hbmQ=?="),
        sound().with("Mcp-Name", "rün_command"),
        Request::post(&message(9, "server/discover")),
    ] {
        let reply = served.fetch(&request);
        reply.assert_refusal(400, "Header mismatch");
        assert_eq!(reply.json()["error"]["code"], -32020);
        assert_eq!(reply.json()["id"], 9);
    }
    served.run("echo later");
    assert!(!served.scratch.has("mark"));
}

#[test]
fn each_error_has_its_status() {
    let served = Served::start(&["--ask", "echo"]);
    let mut future = message(1, "tools/list");
    future["params"]["_meta"][VERSION_KEY] = "2099-01-01".into();
    let mut mute = call(1, "echo hi");
    mute["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
    let list = message(1, "tools/list");
    for (request, status, code) in [
        (Request::stateless(future).with("MCP-Protocol-Version", "2099-01-01"), 400, -32022),
        (Request::stateless(mute), 400, -32021),
        (Request::stateless(list.clone()).with_body(list.to_string()), 400, -32602),
        (Request::stateless(message(1, "initialize")), 404, -32601),
        (Request::stateless(message(1, "prompts/list")), 404, -32601),
    ] {
        let reply = served.fetch(&request);
        assert_eq!((reply.status, &reply.json()["error"]["code"]), (status, &json!(code)));
        assert_eq!(reply.json()["id"], 1);
    }
}

#[test]
fn an_approval_comes_back_on_another_connection_and_works_once() {
    let served = Served::start(&["--ask", "echo"]);
    let mut message = call(1, "echo approved");
    let question = served.fetch(&Request::stateless(message.clone())).json();
    message["params"]["requestState"] = question["result"]["requestState"].clone();
    message["params"]["inputResponses"] = json!({ "approval": { "action": "accept" } });
    let retry = Request::stateless(message);
    assert_eq!(served.fetch(&retry).answer().text.trim(), "approved");
    served.fetch(&retry).answer().assert_error("used already");
}

#[test]
fn a_subscription_is_acknowledged_and_kept_alive() {
    let served = Served::start(&["--heartbeat", "0.05"]);
    let mut listen = message(1, "subscriptions/listen");
    listen["params"]["notifications"] = json!({});
    let mut stream = served.begin(&Request::stateless(listen));
    assert_eq!(stream.head().header("x-accel-buffering"), Some("no"));
    assert_eq!(stream.expect(|_| true)["method"], "notifications/subscriptions/acknowledged");
    assert_eq!([stream.event().unwrap(), stream.event().unwrap()], [":", ":"]);
}
