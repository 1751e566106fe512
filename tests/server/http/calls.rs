//! Calls that last: their progress, and what does and does not end them.

use serde_json::{Value, json};

use super::client::{Request, call, message};
use super::served::Served;
use crate::support::os::{self, assert_ends, sleeper};
use crate::support::{Answer, assert_contains, eventually};

/// A call that says `word`, writes its process id to a file of that name, and lasts until there is
/// a file `go`.
pub fn held_call(word: &str) -> Value {
    let script = format!("echo {word}; echo $$ > {word}; until [ -e go ]; do sleep 0.02; done");
    let mut message = call(1, &script);
    message["params"]["_meta"] = json!({ "progressToken": 1 });
    message
}

fn cancellation() -> Value {
    json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 1 } })
}

#[test]
fn clients_with_the_same_ids_keep_their_own_progress_cancellations_and_answers() {
    let served = Served::start(&[]);
    let [kept, cancelled] = [(); 2].map(|()| served.initialize("2025-11-25"));
    let (sse, endpoint) = served.open_sse();
    served.fetch(&Request::post_to(&endpoint, &super::served::initialize("2025-11-25")));
    served.fetch(&Request::post_to(&endpoint, &held_call("sse")));
    let mut streams = vec![("sse", sse)];
    for (word, request) in [
        ("session", Request::in_session(&kept, &held_call("session"))),
        ("alone", Request::post(&held_call("alone"))),
        ("modern", Request::stateless(held_call("modern"))),
        ("modern2", Request::stateless(held_call("modern2"))),
        ("cancelled", Request::in_session(&cancelled, &held_call("cancelled"))),
    ] {
        let mut stream = served.begin(&request);
        stream.expect_stream();
        streams.push((word, stream));
    }
    for (word, stream) in &mut streams {
        let progress = stream.expect(|message| message["params"]["message"].is_string());
        assert_eq!(progress["params"]["message"], *word);
    }

    let pid = served.scratch.pid("cancelled");
    for request in [
        Request::post(&cancellation()),
        Request::stateless(cancellation()),
        Request::in_session(&cancelled, &cancellation()),
    ] {
        assert_eq!(served.fetch(&request).status, 202);
    }
    assert_ends(pid);
    let (_, mut ended) = streams.pop().unwrap();
    while let Some(event) = ended.event() {
        assert!(!event.contains("result"), "{event}");
    }

    served.scratch.write("go", "");
    for (word, mut stream) in streams {
        let answer = stream.expect(|message| message["params"]["message"] != word);
        assert_eq!(Answer::of(&answer).text, format!("{word}\n"));
    }
}

#[test]
fn hanging_up_cancels_a_stateless_call() {
    let served = Served::start(&[]);
    // What a client sends behind its request must not hide that it has gone.
    for (name, behind) in [("plain", 0), ("crowded", 20_000)] {
        let mut connection = served.begin(&Request::stateless(call(1, &sleeper(name))));
        let pid = served.scratch.pid(name);
        connection.send(vec![b'x'; behind]);
        drop(connection);
        assert_ends(pid);
    }
}

#[test]
fn hanging_up_leaves_an_earlier_revisions_call_running() {
    let served = Served::start(&["--max-connections", "1"]);
    let key = served.initialize("2025-11-25");
    let script = "echo $$ > pid; until [ -e go ]; do sleep 0.02; done; echo $$ > finished";
    let connection = served.begin(&Request::in_session(&key, &call(1, script)));
    served.scratch.pid("pid");
    drop(connection);
    eventually("the server to see the hang-up", || {
        (served.fetch(&Request::post(&message(1, "ping"))).status == 200).then_some(())
    });
    served.scratch.write("go", "");
    served.scratch.pid("finished");
}

#[test]
fn the_end_of_a_session_ends_its_calls_but_not_its_jobs() {
    let served = Served::start(&[]);
    let key = served.initialize("2025-11-25");
    let mut start = call(1, &sleeper("job"));
    start["params"]["arguments"]["background"] = true.into();
    let job = served.fetch(&Request::in_session(&key, &start)).answer();
    let mut open = served.begin(&Request::in_session(&key, &call(2, &sleeper("call"))));
    let pid = served.scratch.pid("call");
    served.fetch(&Request::new("DELETE", "/mcp").with("Mcp-Session-Id", &key));
    assert_ends(pid);
    open.expect_stream();
    assert!(std::iter::from_fn(|| open.event()).all(|event| event == ":"));

    let mut list = message(1, "tools/call");
    list["params"]["name"] = "job_list".into();
    assert_contains(&served.fetch(&Request::stateless(list)).answer().text, job.field("job"));
    assert!(os::is_alive(served.scratch.pid("job")));
}

#[test]
fn closing_an_sse_stream_ends_its_session() {
    let served = Served::start(&[]);
    let (stream, endpoint) = served.open_sse();
    let request = Request::post_to(&endpoint, &call(1, &sleeper("pid")));
    served.fetch(&request);
    let pid = served.scratch.pid("pid");
    drop(stream);
    assert_ends(pid);
    assert_eq!(served.fetch(&request).status, 404);
}

#[test]
fn a_silent_call_turns_into_a_stream_of_heartbeats_and_the_connection_lives_on() {
    let served = Served::start(&["--heartbeat", "0.05"]);
    let script = "until [ -e go ]; do sleep 0.02; done; echo done";
    let plain = Request::post(&held_call("plain")).with("Accept", "application/json");
    let mut plain = served.begin(&plain);
    let mut old = served.connect();
    old.send(Request::post(&call(1, script)).bytes().replacen("HTTP/1.1", "HTTP/1.0", 1));
    assert_eq!(old.head().header("transfer-encoding"), None);
    let mut stream = served.begin(&Request::stateless(call(1, script)));
    stream.expect_stream();
    assert_eq!([stream.event().unwrap(), stream.event().unwrap()], [":", ":"]);

    served.scratch.write("go", "");
    assert_eq!(Answer::of(&stream.expect(|_| true)).text, "done\n");
    assert_eq!(stream.event(), None);
    assert_eq!(stream.fetch(&Request::post(&message(2, "ping"))).json()["id"], 2);
    assert_contains(&String::from_utf8(old.rest()).unwrap(), ":\n\nevent: message\ndata: {");
    assert_eq!(plain.reply().header("content-type"), Some("application/json"));
}

#[test]
fn a_stopping_server_answers_its_open_calls() {
    let mut served = Served::start(&[]);
    let mut connection = served.begin(&Request::stateless(call(1, &sleeper("pid"))));
    let pid = served.scratch.pid("pid");
    os::signal(served.child.id() as i32, libc::SIGTERM);
    connection.reply().answer().assert_error("SIGTERM");
    assert!(served.child.wait().unwrap().success());
    assert_ends(pid);
}
