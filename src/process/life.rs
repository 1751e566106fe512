//! One process, from its spawn until nothing of it is left.

use std::io::{ErrorKind, Read};
use std::time::{Duration, Instant};

use super::input::Feeder;
use super::launch::{Launch, Script};
use crate::output::{Capture, Stream};
use crate::sys::{Exit, Force, Pipe, Spawned, Survey, Tree};

/// The usual time between being asked to end and being killed.
pub const GRACE: Duration = Duration::from_secs(2);
/// What SIGKILL has not ended by then is stuck in the kernel, or is another user's.
const KILL_PATIENCE: Duration = Duration::from_secs(1);
/// Members of a tree that are not our children end without a notice.
const STOP_POLL: Duration = Duration::from_millis(25);
const LINGER_POLL: Duration = Duration::from_millis(500);

pub struct Process {
    pub capture: Capture,
    pub started: Instant,
    pid: u32,
    /// How and when the command itself ended. What it started may run on.
    exit: Option<(Exit, Instant)>,
    stop: Option<Stop>,
    is_terminal: bool,
    /// `None` once the whole tree has ended.
    live: Option<Live>,
}

struct Stop {
    began: Instant,
    for_timeout: bool,
}

struct Live {
    tree: Tree,
    outputs: [Option<Pipe>; 2],
    input: Feeder,
    phase: Phase,
    grace: Duration,
    _script: Option<Script>,
}

#[derive(Clone, Copy)]
enum Phase {
    Running {
        deadline: Option<Instant>,
    },
    /// To be asked to end at the next tick.
    Condemned,
    Asked {
        kill_at: Instant,
    },
    Killed {
        give_up_at: Instant,
    },
}

/// The buffers that all processes share.
pub(super) struct Buffers {
    pub raw: Vec<u8>,
    pub text: String,
}

impl Process {
    pub(super) fn new(
        spawned: Spawned,
        script: Option<Script>,
        launch: &Launch,
        capture: Capture,
        now: Instant,
    ) -> Self {
        let Spawned { tree, stdin, stdout, stderr } = spawned;
        let is_terminal = launch.input.is_terminal;
        let mut input = Feeder::new(stdin, is_terminal);
        input.send(launch.input.text.as_deref().unwrap_or_default(), !launch.input.stays_open);
        let pid = tree.pid();
        let live = Live {
            tree,
            outputs: [Some(stdout), stderr],
            input,
            phase: Phase::Running { deadline: launch.deadline },
            grace: launch.grace,
            _script: script,
        };
        Self { capture, started: now, pid, exit: None, stop: None, is_terminal, live: Some(live) }
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    pub fn exit(&self) -> Option<&Exit> {
        self.exit.as_ref().map(|(exit, _)| exit)
    }

    pub fn exited_at(&self) -> Option<Instant> {
        self.exit.as_ref().map(|(_, at)| *at)
    }

    pub fn timed_out_at(&self) -> Option<Instant> {
        self.stop.as_ref().filter(|stop| stop.for_timeout).map(|stop| stop.began)
    }

    /// Whether somebody had it stopped, as opposed to its timeout.
    pub fn was_stopped(&self) -> bool {
        self.stop.as_ref().is_some_and(|stop| !stop.for_timeout)
    }

    /// Whether it timed out, or ended badly without being asked to.
    pub fn has_failed(&self) -> bool {
        match &self.stop {
            Some(stop) => stop.for_timeout,
            None => self.exit().is_some_and(|exit| *exit != Exit::Code(0)),
        }
    }

    /// Whether any of it runs on. One that timed out is as good as gone.
    pub fn is_running(&self) -> bool {
        !self.is_gone() && self.timed_out_at().is_none()
    }

    pub fn is_gone(&self) -> bool {
        self.live.is_none()
    }

    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// The bytes that it has not yet taken, or `None` if its stdin is closed.
    pub fn input_backlog(&self) -> Option<usize> {
        let input = &self.live.as_ref()?.input;
        input.open_pipe().map(|_| input.backlog())
    }

    pub(super) fn input(&mut self) -> Option<&mut Feeder> {
        self.live.as_mut().map(|live| &mut live.input)
    }

    pub(super) fn readers(&self, survey: &Survey) -> Vec<Vec<String>> {
        let readers = |live: &Live| Some(live.tree.readers(survey, live.input.open_pipe()?));
        self.live.as_ref().and_then(readers).unwrap_or_default()
    }

    /// Reads once. `None` means that there is nothing more until the next event.
    pub(super) fn read(&mut self, stream: Stream, buffers: &mut Buffers) -> Option<usize> {
        let slot = &mut self.live.as_mut()?.outputs[stream as usize];
        match slot.as_mut()?.read(&mut buffers.raw) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => None,
            Err(error) if error.kind() == ErrorKind::Interrupted => Some(0),
            Ok(0) | Err(_) => {
                *slot = None;
                self.capture.end(stream);
                None
            }
            Ok(count) => {
                self.capture.feed(stream, &buffers.raw[..count], &mut buffers.text);
                Some(count)
            }
        }
    }

    pub(super) fn widen(&self, stream: Stream, bytes: usize) {
        self.live
            .iter()
            .flat_map(|live| &live.outputs[stream as usize])
            .for_each(|pipe| pipe.widen(bytes));
    }

    pub(super) fn record_exit(&mut self, exit: Exit, now: Instant) {
        self.exit = Some((exit, now));
        // The timeout was for the command, not for what it left running on purpose.
        if let Some(Live { phase: Phase::Running { deadline }, .. }) = &mut self.live {
            *deadline = None;
        }
    }

    /// Has the tree ended, with at most `longest_grace`.
    pub(super) fn condemn(&mut self, longest_grace: Duration, now: Instant) {
        let Some(live) = &mut self.live else { return };
        live.grace = live.grace.min(longest_grace);
        match &mut live.phase {
            Phase::Running { .. } => {
                live.phase = Phase::Condemned;
                self.stop = Some(Stop { began: now, for_timeout: false });
            }
            Phase::Asked { kill_at } => *kill_at = (*kill_at).min(now + live.grace),
            Phase::Condemned | Phase::Killed { .. } => {}
        }
    }

    /// Sends the signal that is due, if any.
    pub(super) fn enforce<'a>(&mut self, now: Instant, survey: impl FnOnce() -> &'a Survey) {
        let Some(live) = &mut self.live else { return };
        let asked = (Force::Ask, Phase::Asked { kill_at: now + live.grace });
        let (force, phase) = match live.phase {
            Phase::Running { deadline: Some(deadline) } if deadline <= now => {
                self.stop = Some(Stop { began: now, for_timeout: true });
                asked
            }
            Phase::Condemned => asked,
            Phase::Asked { kill_at } if kill_at <= now => {
                (Force::Kill, Phase::Killed { give_up_at: now + KILL_PATIENCE })
            }
            _ => return,
        };
        live.phase = phase;
        live.tree.end(force, survey(), &live.outputs.iter().flatten().collect::<Vec<_>>());
    }

    /// Whether nothing is left to wait for.
    pub(super) fn is_over(&mut self, now: Instant) -> bool {
        let Some(live) = &mut self.live else { return false };
        match live.phase {
            Phase::Killed { give_up_at } if give_up_at <= now => {
                log::warn!("part of process {} survives SIGKILL, and is left to itself", self.pid);
                true
            }
            _ if self.exit.is_none() || live.tree.is_alive() => false,
            // What left the tree but still writes to its pipes is part of the job.
            Phase::Running { .. } | Phase::Condemned => live.outputs.iter().all(Option::is_none),
            Phase::Asked { .. } | Phase::Killed { .. } => true,
        }
    }

    pub(super) fn bury(&mut self) {
        self.live = None;
        Stream::BOTH.into_iter().for_each(|stream| self.capture.end(stream));
        self.capture.release_open_lines();
    }

    /// When to look at it again, if no event comes first.
    pub(super) fn next_look(&self, now: Instant, reports_orphans: bool) -> Option<Instant> {
        match self.live.as_ref()?.phase {
            Phase::Running { .. } if self.exit.is_some() && !reports_orphans => {
                Some(now + LINGER_POLL)
            }
            Phase::Running { deadline } => deadline,
            Phase::Condemned => Some(now),
            Phase::Asked { kill_at: at } | Phase::Killed { give_up_at: at } => {
                Some(at.min(now + STOP_POLL))
            }
        }
    }
}
