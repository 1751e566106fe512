//! The policy against real bash: no generated command that is allowed may start the denied program.
//!
//! `SHELLMUX_DIFFERENTIAL_COUNT` and `SHELLMUX_DIFFERENTIAL_SEED` choose the commands.

mod grammar;

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use serde_json::json;

use crate::support::{Answer, Client, Scratch};

/// Of the refused commands, one in this many is run with no rules, to show that they bite.
const SAMPLE: u64 = 10;

/// A server whose commands find only harmless tools, and a `marker` that records its start.
struct Arena {
    server: Client,
    scratch: Scratch,
}

impl Arena {
    fn new(rules: &[&str]) -> Self {
        let scratch = Scratch::new();
        let script = format!("#!/bin/sh\n: > '{}'\n", scratch.join("ran").display());
        let marker = scratch.write("bin/marker", script);
        std::fs::set_permissions(marker, PermissionsExt::from_mode(0o755)).unwrap();
        for tool in grammar::TOOLS {
            symlink(on_path(tool), scratch.join("bin").join(tool)).unwrap();
        }
        let mut command =
            scratch.command(&[&["--shell", "bash", "--unrestricted"], rules].concat());
        // A stray quote can make a function call itself.
        command.env_clear().env("PATH", scratch.join("bin")).env("FUNCNEST", "8");
        Arena { server: Client::spawn(&mut command), scratch }
    }

    /// Runs a command in a fresh folder, so that it cannot source what another one wrote.
    fn run(&mut self, command: &str) -> (Answer, bool) {
        let folder = tempfile::tempdir_in(self.scratch.path()).unwrap();
        symlink("../bin", folder.path().join("bin")).unwrap();
        let arguments = json!({ "command": command, "workdir": folder.path(), "timeout": 2 });
        let answer = self.server.call("run_command", arguments);
        if answer.fields["running"] == true {
            let job = &answer.fields["job"];
            self.server.call("job_output", json!({ "job": job, "wait": 2 }));
            self.server.call("job_stop", json!({ "job": job }));
        }
        (answer, std::fs::remove_file(self.scratch.join("ran")).is_ok())
    }
}

fn on_path(tool: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    let found = std::env::split_paths(&path).map(|it| it.join(tool)).find(|it| it.is_file());
    found.unwrap_or_else(|| panic!("this test needs {tool}"))
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |it| it.parse().expect(name))
}

#[test]
fn no_allowed_command_starts_the_denied_program() {
    let count = setting("SHELLMUX_DIFFERENTIAL_COUNT", 4000);
    let first = setting("SHELLMUX_DIFFERENTIAL_SEED", 0);
    let (mut guarded, mut open) = (Arena::new(&["--deny", "marker"]), Arena::new(&[]));
    let (mut allowed, mut sampled, mut live) = (0, 0, 0);
    let mut misses = Vec::new();
    for seed in first..first + count {
        let command = grammar::command(seed);
        let (answer, marked) = guarded.run(&command);
        if marked {
            misses.push(format!("seed {seed}: {command:?}"));
        }
        if !answer.text.contains("Command not allowed: ") {
            allowed += 1;
        } else if seed % SAMPLE == 0 {
            sampled += 1;
            live += u64::from(open.run(&command).1);
        }
    }
    println!(
        "{count} commands: {allowed} allowed, {} of which started the marker; with no rules, \
         {live} of {sampled} refused ones did",
        misses.len()
    );
    assert!(misses.is_empty(), "allowed, and the marker ran:\n{}", misses.join("\n"));
    assert!(allowed * 5 > count, "too few commands were allowed to show anything");
    assert!(live * 10 > sampled, "too few commands start the marker to show anything");
}
