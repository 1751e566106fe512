//! The promises that hold on every system, in commands that mean the same to sh and to cmd.exe.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::os::{assert_ends, is_alive};
use crate::support::stand_in::{self, command};
use crate::support::{Answer, assert_contains, finish};

fn call_line(id: u32, command: &str) -> String {
    let params = json!({ "name": "run_command", "arguments": { "command": command } });
    json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params }).to_string()
}

#[test]
fn a_command_gives_its_streams_and_its_exit_code() {
    let scratch = stand_in::scratch();
    let mut client = scratch.serve(&[]);
    assert_eq!(client.run("echo hi").text, "hi\n");
    let answer = client.run(&format!("echo out&& {}", command("fail 43")));
    assert_eq!(answer.text, "out\n[stderr]\nbad\n[exit 43]");
    assert!(answer.is_error);
}

#[test]
fn quotes_and_text_beyond_ascii_reach_the_program() {
    let scratch = stand_in::scratch();
    let answer = scratch.serve(&[]).run(&command(r#"args "a  b" "x & y" "" é€日本"#));
    assert_eq!(answer.text, "[a  b]\n[x & y]\n[]\n[é€日本]\n");
}

#[test]
fn every_line_of_a_script_runs_however_long_it_is() {
    let scratch = stand_in::scratch();
    let mut client = scratch.serve(&["--max-output", "1000000"]);
    let answer = client.run(&format!("echo one\necho two\n{}", command("fail 3")));
    assert_eq!(answer.text, "one\ntwo\n[stderr]\nbad\n[exit 3]");
    let line = "x".repeat(1000) + "\n";
    assert_eq!(client.run(&format!("echo {line}").repeat(200)).text, line.repeat(200));
}

#[test]
fn all_that_was_written_before_the_exit_is_in_the_answer() {
    let scratch = stand_in::scratch();
    let mut client = scratch.serve(&["--max-output", "1000000"]);
    let counts = [1, 900, 12_000, 25_000, 100_000].repeat(3);
    let begin = |count| json!({ "command": command(&format!("count {count}")) });
    let ids: Vec<u64> =
        counts.iter().map(|count| client.begin_call("run_command", begin(count))).collect();
    for (id, count) in ids.into_iter().zip(counts) {
        let expected: String = (1..=count).map(|number| format!("{number}\n")).collect();
        let text = client.answer(id).text;
        assert!(text == expected, "{count} lines end in {:?}", text.lines().last());
    }
}

#[test]
fn cut_output_can_be_read_from_its_job() {
    let scratch = stand_in::scratch();
    let mut client = scratch.serve(&[]);
    let answer = client.run(&command("count 500000"));
    assert!(answer.field("stdout").ends_with("\n500000\n"));
    let page = json!({ "job": answer.field("job"), "from_line": 250_000, "lines": 1 });
    assert_contains(&client.call("job_output", page).text, "250000");
}

#[test]
fn stdin_is_empty_unless_given_and_need_not_be_read() {
    let scratch = stand_in::scratch();
    let mut client = scratch.serve(&[]);
    assert_eq!(client.run(&command("cat")).text, "[exit 0, no output]");
    let text = "a line of input\n".repeat(200_000) + "last\n";
    let answer = client.call("run_command", json!({ "command": command("cat"), "stdin": text }));
    assert!(answer.field("stdout").ends_with("input\nlast\n"));
    assert_contains(&answer.text, "200001 lines");
    let answer = client.call("run_command", json!({ "command": "echo hi", "stdin": text }));
    assert_eq!(answer.text, "hi\n");
}

#[test]
fn a_command_runs_in_its_folder() {
    let scratch = stand_in::scratch();
    scratch.write("a folder/other", "");
    let mut client = scratch.serve(&[]);
    client.call("run_command", json!({ "command": "echo hi> made", "workdir": "a folder" }));
    assert!(scratch.has("a folder/made"));
    let answer = client.call("run_command", json!({ "command": "echo hi", "workdir": "nowhere" }));
    answer.assert_error("nowhere does not exist");
}

#[test]
fn a_missing_program_is_named() {
    let scratch = stand_in::scratch();
    let mut client = scratch.serve(&[]);
    for tool in ["run_command", "terminal"] {
        let answer = client.call(tool, json!({ "command": "no-such-program --version" }));
        answer.assert_error("Command not found: no-such-program");
        assert_eq!(answer.fields["exit_code"], 127);
    }
    assert_eq!(client.run("no-such-program || echo none").field("stdout"), "none\n");
}

#[test]
fn terminal_passes_shell_syntax_as_text() {
    let scratch = stand_in::scratch();
    let text = command("args $HOME %PATH% * a|b 'c \"d\"' &");
    let answer = scratch.serve(&[]).call("terminal", json!({ "command": text }));
    assert_eq!(answer.text, "[$HOME]\n[%PATH%]\n[*]\n[a|b]\n[c \"d\"]\n[&]\n");
}

#[test]
fn a_timeout_kills_a_grandchild() {
    let scratch = stand_in::scratch();
    let mut client = scratch.serve(&[]);
    // A busy machine may not get as far as the grandchild in the first time that is tried.
    let answer = [1, 4, 16, 40].into_iter().find_map(|timeout| {
        let arguments = json!({ "command": command("parent pid"), "timeout": timeout });
        let answer = client.call("run_command", arguments);
        std::fs::read(scratch.join("pid")).is_ok_and(|pid| !pid.is_empty()).then_some(answer)
    });
    let answer = answer.expect("the grandchild never started");
    answer.assert_error("timed out");
    assert_eq!(answer.field("stdout"), "ready\n");
    assert_ends(scratch.pid("pid"));
    client.ping();
}

#[test]
fn cancelling_kills_a_grandchild() {
    let scratch = stand_in::scratch();
    let mut client = scratch.serve(&[]);
    let id = client.begin_call("run_command", json!({ "command": command("parent pid") }));
    let pid = scratch.pid("pid");
    assert!(is_alive(pid));
    client.cancel(id);
    assert_ends(pid);
}

#[test]
fn what_a_command_leaves_running_is_a_job_that_can_be_stopped() {
    let scratch = stand_in::scratch();
    let mut client = scratch.serve(&[]);
    let answer = client.run(&command("leave pid"));
    assert_eq!((&answer.fields["exit_code"], &answer.fields["running"]), (&json!(0), &json!(true)));
    let pid = scratch.pid("pid");
    assert!(is_alive(pid));
    let stopped = client.call("job_stop", json!({ "job": answer.field("job") }));
    assert_eq!(stopped.fields["running"], false);
    assert_ends(pid);
}

#[test]
fn a_killed_server_leaves_nothing() {
    let scratch = stand_in::scratch();
    let mut client = scratch.serve(&[]);
    client.run(&command("leave orphan"));
    client.begin_call("run_command", json!({ "command": command("parent grandchild") }));
    let pids = ["orphan", "grandchild"].map(|file| scratch.pid(file));
    assert_eq!(pids.map(is_alive), [true, true]);
    client.child.kill().unwrap();
    pids.into_iter().for_each(assert_ends);
}

#[test]
fn the_end_of_input_answers_open_calls_and_leaves_nothing() {
    let scratch = stand_in::scratch();
    let mut client = scratch.serve(&[]);
    let id = client.begin_call("run_command", json!({ "command": command("parent pid") }));
    let pid = scratch.pid("pid");
    client.close_input();
    client.answer(id).assert_error("its input ended");
    assert!(client.wait_for_exit().success());
    assert_ends(pid);
}

#[test]
fn requests_can_come_from_a_file_and_answers_go_to_one() {
    let scratch = stand_in::scratch();
    let requests =
        scratch.write("in", call_line(1, "echo one") + "\r\n" + &call_line(2, "echo two"));
    let (input, output) = (File::open(requests).unwrap(), File::create(scratch.join("out")));
    assert_eq!(finish(scratch.command(&[]).stdin(input).stdout(output.unwrap())).code, Some(0));
    let text_of = |line| Answer::of(&serde_json::from_str::<Value>(line).unwrap()).text;
    let output = scratch.read("out");
    let mut texts: Vec<String> = output.lines().map(text_of).collect();
    texts.sort();
    assert_eq!(texts, ["one\n", "two\n"]);
}

#[test]
fn a_background_job_takes_input() {
    let scratch = stand_in::scratch();
    let mut client = scratch.serve(&[]);
    let job = client.call("run_command", json!({ "command": command("cat"), "background": true }));
    let job = job.field("job");
    let reply = client.call("job_input", json!({ "job": job, "text": "hi\n", "wait_for": "hi\n" }));
    assert_eq!(reply.field("output"), "hi\n");
    let reply = client.call("job_input", json!({ "job": job, "eof": true, "wait": 50 }));
    assert_eq!(reply.fields["exit_code"], 0);
}

#[test]
fn a_daemon_starts_reports_and_stops() {
    let scratch = stand_in::scratch();
    let tool = json!({
        "name": "web", "description": "A server", "daemon": true, "ready": "ready",
        "command": command("parent pid"),
    });
    let mut client = scratch.serve_config(&json!({ "tools": [tool] }));
    assert_eq!(client.call("web_start", json!({})).field("state"), "running");
    let pid = scratch.pid("pid");
    assert_contains(&client.call("web_logs", json!({})).text, "ready");
    assert_eq!(client.call("web_stop", json!({})).field("state"), "stopped");
    assert_ends(pid);
}

#[test]
fn logs_reach_stderr_and_files() {
    let scratch = stand_in::scratch();
    let ended = finish(&mut scratch.command(&["--log-level", "info"]));
    assert_contains(&ended.stderr, "its input ended");
    // The second server appends.
    for _ in 0..2 {
        scratch.serve(&["--log-dir", "logs", "--audit-log", "audit"]).run("echo hi");
    }
    assert_eq!(scratch.read("logs/shellmux.log").matches("runs commands with").count(), 2);
    assert_eq!(scratch.read("audit").matches(r#""started""#).count(), 2);
}
