//! Recording a connection, and replaying it against the same server and against faulty ones.

use std::io::{BufRead, BufReader, Write};

use crate::{SERVER, Scratch, assert_has};

const INITIALIZE: &str = r#"{"method": "initialize", "params":{"protocolVersion":"2025-06-18","capabilities":{"elicitation":{}},"clientInfo":{"name":"tester","version":"1"}},"jsonrpc":"2.0","id":0}"#;
const ECHO: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"text":"hi"},"_meta":{"progressToken":0}}}"#;
const PING: &str = r#"{"jsonrpc":"2.0","id":"last","method":"ping"}"#;

fn recorded() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("marks.json", r#"{"free":["/result/serverInfo/version"]}"#);
    let args = ["record", "t.jsonl", "--marks", "marks.json", "--origin", "a test", "--", SERVER];
    let passed_on =
        scratch.run_with_input(&args, &format!("{INITIALIZE}\n{ECHO}\nnot json\n{PING}\n"), 0);
    assert_has(&passed_on, &[env!("CARGO_PKG_VERSION"), "Parse error", r#""id":"last""#]);
    scratch
}

#[test]
fn a_recording_keeps_the_clients_bytes_and_replays() {
    let scratch = recorded();
    let header = &scratch.lines("t.jsonl")[0];
    assert_eq!(
        [&header["client"], &header["revision"], &header["origin"]],
        ["tester", "2025-06-18", "a test"]
    );
    assert_has(
        &scratch.read("t.jsonl"),
        &[INITIALIZE, r#"{"client_text":"not json"}"#, r#""version":"(free)""#],
    );
    assert_has(&scratch.run(&["replay", "t.jsonl", "--", SERVER], 0), &["ok   t.jsonl"]);

    scratch.write(
        "saved.jsonl",
        format!("\u{feff}{}\r\n", scratch.read("t.jsonl").replace('\n', "\r\n")),
    );
    scratch.run(&["replay", "saved.jsonl", "--", SERVER], 0);
}

#[test]
fn a_difference_is_shown_with_its_frames() {
    let scratch = recorded();
    let report = scratch.run(&["replay", "t.jsonl", "--", SERVER, "ping"], 1);
    assert_has(
        &report,
        &["FAIL t.jsonl:", "at /result/pong: expected nothing, got true", "sent:", "expected:"],
    );

    for (fault, problem) in [
        ("progress-increases", "progress did not rise"),
        ("progress-stops", "no request in flight has this token"),
        ("stdout-only-messages", "a line is not JSON"),
        ("call-answered", "the server ended"),
    ] {
        let report = scratch.run_json(&["replay", "t.jsonl", "--json", "--", SERVER, fault], 1);
        assert_has(
            report["transcripts"][0]["failures"][0]["problem"].as_str().unwrap(),
            &[problem],
        );
    }
}

#[test]
fn a_servers_request_is_answered_under_its_new_id() {
    let scratch = Scratch::new();
    let transcript = r#"{"format":1,"client":"test","revision":"2025-06-18","origin":"written"}
{"client":INITIALIZE}
{"server":{"jsonrpc":"2.0","id":0,"result":{}},"free":["/result"]}
{"client":{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ask"}}}
{"server":{"jsonrpc":"2.0","id":77,"method":"elicitation/create","params":{}},"free":["/params"]}
{"client":{"jsonrpc":"2.0","id":77,"result":{"action":"accept"}}}
{"server":{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"accept"}]}}}"#;
    let transcript = transcript.replace("INITIALIZE", INITIALIZE);
    scratch.write("t.jsonl", &transcript);
    scratch.run(&["replay", "t.jsonl", "--", SERVER], 0);

    scratch.write("t.jsonl", transcript.rsplit_once('\n').unwrap().0);
    assert_has(&scratch.run(&["replay", "t.jsonl", "--", SERVER], 1), &["has no such frame"]);
}

#[test]
fn a_killed_recorder_leaves_a_whole_file_and_overwrites_none() {
    let scratch = Scratch::new();
    scratch.write("t.jsonl", "earlier");
    let mut recorder = scratch.command(&["record", "t.jsonl", "--", SERVER]).spawn().unwrap();
    writeln!(recorder.stdin.as_ref().unwrap(), "{INITIALIZE}\n{PING}").unwrap();
    let mut answers = BufReader::new(recorder.stdout.take().unwrap()).lines();
    assert!(answers.any(|line| line.unwrap().contains(r#""id":"last""#)));
    recorder.kill().unwrap();
    recorder.wait().unwrap();

    assert_eq!(scratch.read("t.jsonl"), "earlier");
    assert_eq!(scratch.lines("t-2.jsonl").last().unwrap()["server"]["id"], "last");
    scratch.run(&["replay", "t-2.jsonl", "--", SERVER], 0);
}
