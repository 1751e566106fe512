//! Seeded runs under load. `SOAK_CALLS`, `SOAK_KILLS` and `SOAK_SEED` make them longer or different.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::support::{Answer, Client, Scratch, eventually, os};

const IN_FLIGHT: usize = 24;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

struct Soak {
    client: Client,
    rng: fastrand::Rng,
    /// The requests that await an answer, each with its text if that is known.
    open: HashMap<u64, Option<String>>,
    /// An answer that was on its way may still come, once.
    cancelled: HashSet<u64>,
    jobs: Vec<String>,
}

impl Soak {
    fn send_one(&mut self) {
        let word = self.rng.u64(..).to_string();
        let job = self.rng.choice(&self.jobs).cloned().unwrap_or_default();
        let run = |command: &str| ("run_command", json!({ "command": command }));
        let (mut expected, mut cancels) = (None, false);
        let (tool, arguments) = match self.rng.u8(..100) {
            0..45 => {
                expected = Some(format!("{word}\n"));
                if self.rng.bool() {
                    run(&format!("expr {word}x : '\\(.*\\)x'"))
                } else {
                    ("run_command", json!({ "command": "cat", "stdin": expected }))
                }
            }
            45..55 => {
                cancels = true;
                run(self.rng.choice(["sleep 600", "sleep 600 & sleep 600", "true"]).unwrap())
            }
            55..62 => (
                "run_command",
                json!({ "command": "sleep 600 | cat", "timeout": self.rng.f64() / 50.0 + 0.001 }),
            ),
            62..65 => run("seq 40000; exit 1"),
            65..68 => {
                run(self.rng.choice(["rm nothing", "no-such-program", "sleep 0.01 &"]).unwrap())
            }
            68..74 => (
                "run_command",
                json!({ "command": "echo up; cat", "wait_for": "up", "tty": self.rng.bool() }),
            ),
            74..79 => {
                ("job_input", json!({ "job": job, "text": "x\n", "wait_for": "x", "wait": 0.1 }))
            }
            79..83 => ("job_output", json!({ "job": job, "find": self.rng.choice(["", "1"]) })),
            83..92 => ("job_stop", json!({ "job": self.jobs.pop() })),
            92..94 => ("job_list", json!({})),
            _ => (self.rng.choice(["d_start", "d_stop", "d_status"]).unwrap(), json!({})),
        };
        let id = self.client.begin_call(tool, arguments);
        if cancels {
            self.client.cancel(id);
            self.cancelled.insert(id);
        } else {
            self.open.insert(id, expected);
        }
    }

    fn receive_one(&mut self) {
        let response = self.client.expect(|_| true);
        let (id, answer) = (response["id"].as_u64().unwrap(), Answer::of(&response));
        match self.open.remove(&id) {
            Some(Some(expected)) => assert_eq!(answer.field("stdout"), expected),
            Some(None) => {}
            None => assert!(self.cancelled.remove(&id), "a second answer: {response}"),
        }
        if answer.fields["running"] == true && answer.fields.get("stdout").is_some() {
            self.jobs.push(answer.field("job").into());
        }
    }

    /// Makes `calls` calls, and then stops what they left.
    fn run(&mut self, calls: u64) {
        for _ in 0..calls {
            self.send_one();
            while self.open.len() >= IN_FLIGHT {
                self.receive_one();
            }
        }
        while !self.open.is_empty() {
            self.receive_one();
        }
        for job in std::mem::take(&mut self.jobs) {
            self.client.call("job_stop", json!({ "job": job }));
        }
        self.client.call("d_stop", json!({}));
    }
}

#[test]
fn mixed_calls_are_each_answered_once_and_leak_nothing() {
    let (calls, scratch) = (setting("SOAK_CALLS", 1000), Scratch::new());
    let daemon =
        json!({ "name": "d", "command": "echo up; sleep 600", "daemon": true, "ready": "up" });
    scratch.write(
        "tmp/config.json",
        json!({ "tools": [daemon], "builtin_tools": ["run_command", "job_input", "job_list"] })
            .to_string(),
    );
    let mut client =
        Client::spawn(scratch.command(&["@tmp/config.json"]).env("TMPDIR", scratch.join("tmp")));
    let server = os::loop_pid(&mut client);
    let descriptors = os::descriptors(server).len();
    let rng = fastrand::Rng::with_seed(setting("SOAK_SEED", 1));
    let mut soak =
        Soak { client, rng, open: HashMap::new(), cancelled: HashSet::new(), jobs: Vec::new() };

    let mut memory = Vec::new();
    for _ in 0..5 {
        soak.run(calls / 5);
        eventually("no child or zombie", || os::children(server).is_empty().then_some(()));
        // One more is the file that holds the logs of finished jobs.
        eventually("no leaked descriptor", || {
            (os::descriptors(server).len() <= descriptors + 1).then_some(())
        });
        memory.push(os::kibibytes(server, "RssAnon"));
    }
    println!("{calls} calls; KiB of heap after each fifth: {memory:?}");
    assert!(memory[4] < memory[1] + 3072, "{memory:?}");
    assert_eq!(std::fs::read_dir(scratch.join("tmp")).unwrap().count(), 1);
    soak.client.close_input();
    let rest: Vec<Value> = std::iter::from_fn(|| soak.client.next_line()?.parse().ok()).collect();
    for late in rest.iter().chain(&soak.client.unclaimed) {
        assert!(soak.cancelled.remove(&late["id"].as_u64().unwrap()), "a second answer: {late}");
    }
}

#[test]
fn sigkill_at_any_moment_leaves_no_survivor() {
    let mut rng = fastrand::Rng::with_seed(setting("SOAK_SEED", 1));
    for round in 0..setting("SOAK_KILLS", 30) {
        let scratch = Scratch::new();
        let mut client = scratch.serve(&[]);
        let targets = [client.child.id(), os::loop_pid(&mut client)];
        let commands = [
            "sleep 600",
            "setsid sleep 600 & sleep 600",
            "(sleep 600 &); timeout 600 sleep 600",
            "trap '' TERM HUP; sleep 600",
        ];
        for _ in 0..20 {
            client.begin_call(
                "run_command",
                json!({ "command": rng.choice(commands), "tty": rng.u8(..5) == 0 }),
            );
        }
        // The moment is the subject here: it falls before, among or after the spawns.
        std::thread::sleep(std::time::Duration::from_micros(rng.u64(..20_000)));
        os::signal(rng.choice(targets).unwrap() as i32, libc::SIGKILL);
        // Only the server and its commands stand in this folder.
        let is_ours = |entry: std::fs::DirEntry| {
            entry.path().join("cwd").read_link().is_ok_and(|cwd| cwd == scratch.path())
        };
        eventually(&format!("no survivor of round {round}"), || {
            (!std::fs::read_dir("/proc").unwrap().flatten().any(is_ours)).then_some(())
        });
    }
}
