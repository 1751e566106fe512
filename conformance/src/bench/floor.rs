//! A command with no server: spawned from here, with its output read through a pipe and dropped.

use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// Times one run. `input` is written before any output is read, so the output must then be short.
pub fn time(command: &mut Command, input: Option<&str>) -> Result<Duration, String> {
    let started = Instant::now();
    let run = spawn(command, input.is_some()).and_then(|mut child| {
        if let (Some(input), Some(mut pipe)) = (input, child.stdin.take()) {
            pipe.write_all(input.as_bytes())?;
        }
        finish(child)
    });
    run.map(|()| started.elapsed()).map_err(|error| error.to_string())
}

/// Times `count` runs that are all started before any is waited for.
pub fn time_burst(command: &mut Command, count: usize) -> Result<Duration, String> {
    let started = Instant::now();
    let children: io::Result<Vec<_>> = (0..count).map(|_| spawn(command, false)).collect();
    let run = children.and_then(|children| children.into_iter().try_for_each(finish));
    run.map(|()| started.elapsed()).map_err(|error| error.to_string())
}

fn spawn(command: &mut Command, has_input: bool) -> io::Result<Child> {
    let stdin = if has_input { Stdio::piped() } else { Stdio::null() };
    command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()
}

fn finish(mut child: Child) -> io::Result<()> {
    let mut output = child.stdout.take().expect("stdout is piped");
    let mut buffer = [0; 1 << 16];
    while output.read(&mut buffer)? > 0 {}
    let status = child.wait()?;
    status.success().then_some(()).ok_or_else(|| io::Error::other(status.to_string()))
}
