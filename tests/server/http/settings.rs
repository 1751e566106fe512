//! Starting with `--http`: the address, and where the token comes from and must not go.

use super::client::{Request, message};
use super::served::{Served, TOKEN};
use crate::support::{Scratch, assert_contains, finish};

fn status_with(served: &Served, token: &str) -> u16 {
    let request = Request::post(&message(1, "ping"));
    served.fetch(&request.with("Authorization", &format!("Bearer {token}"))).status
}

#[test]
fn with_no_token_a_fresh_one_is_printed_and_not_logged() {
    let tokens = [(); 2].map(|()| {
        let scratch = Scratch::new();
        let mut command =
            scratch.command(&["--http", "0", "--log-dir", "logs", "--log-level", "trace"]);
        let served = Served::spawn(command.env("SHELLMUX_TOKEN", ""), scratch);
        assert!(served.address.ip().is_loopback());
        let token = served.preamble.trim().strip_prefix("token: ").unwrap().to_owned();
        assert_eq!([status_with(&served, &token), status_with(&served, "")], [200, 401]);
        let log = served.scratch.read("logs/shellmux.log");
        assert!(log.contains("401") && !log.contains(&token), "{log}");
        token
    });
    assert_ne!(tokens[0], tokens[1]);
}

#[test]
fn a_token_file_is_read_as_editors_save_it_and_beats_the_variable() {
    let scratch = Scratch::new();
    scratch.write("my token", "\u{feff}from-the-file-0123456789\r\n");
    let mut command = scratch.command(&["--http", "0", "--token-file", "my token"]);
    let served = Served::spawn(command.env("SHELLMUX_TOKEN", TOKEN), scratch);
    assert_eq!(status_with(&served, "from-the-file-0123456789"), 200);
    assert_eq!(status_with(&served, TOKEN), 401);
    assert_eq!(served.preamble, "");
}

#[test]
fn bad_settings_name_their_cause() {
    let scratch = Scratch::new();
    scratch.write("empty", "\n");
    scratch.write("two", "secret\nsecret");
    scratch.write("wide", b"\xff\xfes\0e\0");
    for (arguments, part) in [
        ("--http 0.0.0.0:0 --no-auth", "anyone"),
        ("--http 99999", "127.0.0.1:8080"),
        ("--no-auth", "needs --http"),
        ("--http 0 --no-auth --token-file two", "not both"),
        ("--http 0 --token-file missing", "cannot read"),
        ("--http 0 --token-file empty", "is empty"),
        ("--http 0 --token-file two", "one word"),
        ("--http 0 --token-file wide", "UTF-16"),
        ("--http 0 --allow-origin *", "one origin"),
        ("--http 0 --allow-origin app.example", "one origin"),
        ("--http 0 --allow-host https://app.example", "one name"),
        ("--http 0 --max-connections 0", "from 1 to"),
    ] {
        // `check` reads the same settings, and would not listen if it took them.
        let run = finish(scratch.command(&["check"]).args(arguments.split(' ')));
        assert_eq!(run.code, Some(2), "{arguments}: {run:?}");
        assert_contains(&run.stderr, part);
        assert!(!run.stderr.contains("secret"));
    }
}

#[test]
fn a_port_in_use_stops_the_start() {
    let served = Served::start(&[]);
    let run = finish(&mut served.scratch.command(&["--http", &served.address.to_string()]));
    assert_eq!(run.code, Some(2));
    assert_contains(&run.stderr, &format!("cannot listen on {}", served.address));
}

#[cfg(feature = "host-tools")]
#[test]
fn it_listens_on_ipv6_loopback() {
    let served = Served::start(&["--http", "[::1]:0", "--no-auth"]);
    assert!(served.address.is_ipv6());
    let request = Request::post(&message(1, "ping")).with("Host", &served.address.to_string());
    assert_eq!(served.fetch(&request.without("Authorization")).status, 200);
}

#[test]
fn commands_do_not_inherit_the_token() {
    let served = Served::start(&[]);
    let variables = served.run(if cfg!(windows) { "set" } else { "env" }).text;
    assert!(variables.contains("NO_COLOR") && !variables.contains("SHELLMUX_TOKEN"));
}

#[cfg(unix)]
#[test]
fn a_login_profile_does_not_bring_the_token_back() {
    let scratch = Scratch::new();
    scratch.write(".profile", format!("export SHELLMUX_TOKEN={TOKEN} FROM_PROFILE=yes\n"));
    let mut command = scratch.command(&["--http", "0", "--login-env"]);
    command.env("SHELLMUX_TOKEN", TOKEN).env("SHELL", "/bin/sh").env("HOME", scratch.path());
    let served = Served::spawn(&mut command, scratch);
    assert_eq!(served.run("echo $FROM_PROFILE:$SHELLMUX_TOKEN").text, "yes:\n");
}

#[cfg(target_os = "linux")]
#[test]
fn the_token_is_in_the_proc_entries_of_neither_process() {
    let served = Served::start(&[]);
    for pid in [served.child.id().to_string(), served.run("echo $PPID").text.trim().into()] {
        match std::fs::read(format!("/proc/{pid}/environ")) {
            Ok(block) => assert!(!String::from_utf8_lossy(&block).contains(TOKEN)),
            Err(error) => assert_eq!(error.kind(), std::io::ErrorKind::PermissionDenied),
        }
    }
}

#[cfg(all(target_os = "linux", feature = "host-tools"))]
#[test]
fn a_token_file_that_the_sandbox_can_write_gets_a_warning() {
    let scratch = Scratch::new();
    scratch.write("token", TOKEN);
    let mut command = scratch.command(&["--http", "0", "--sandbox", "--token-file", "token"]);
    assert_contains(&Served::spawn(&mut command, scratch).preamble, "the server's token file");
}
