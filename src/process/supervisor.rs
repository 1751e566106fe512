//! All processes: their pipes, their exits and their deadlines, in fair turns.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::io;
use std::time::{Duration, Instant};

use mio::event::Event;
use mio::{Interest, Registry, Token};

use super::launch::{self, Launch, LaunchError, Launcher};
use super::life::{Buffers, Process};
use crate::output::{Capture, Spool, Stream};
use crate::settings::Settings;
use crate::sys::{Force, Host, Notice, Spawned};
use crate::timers::Timers;

const HOST: Token = Supervisor::FIRST_TOKEN;
const READ_SIZE: usize = 256 << 10;
/// What one turn moves through all pipes before the loop looks for other work.
const TURN_BUDGET: usize = 256 << 10;
/// What even an empty read or a write counts for.
const MIN_COST: usize = 16 << 10;
/// As much as the largest pipe holds. More than that, after an exit, comes from another writer.
const DRAIN_BUDGET: usize = 1 << 20;
/// A read of this size shows that a pipe was full.
const FULL_PIPE: usize = 64 << 10;
/// Wide pipes count against a limit for each user, past which all new pipes are tiny.
const MAX_WIDE_PIPES: usize = 8;
const WIDE_PIPE: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProcessId(usize);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Channel {
    Out,
    Err,
    In,
}

pub struct Supervisor {
    registry: Registry,
    launcher: Launcher,
    processes: BTreeMap<ProcessId, Process>,
    by_pid: HashMap<u32, ProcessId>,
    /// Those whose command has exited while the rest of their tree runs on.
    lingering: BTreeSet<ProcessId>,
    /// Pipes to serve, in turn. Events come on an edge, so a pipe stays here until it would block.
    ready: VecDeque<(ProcessId, Channel)>,
    queued: BTreeSet<(ProcessId, Channel)>,
    wide: BTreeSet<(ProcessId, Channel)>,
    changed: BTreeSet<ProcessId>,
    timers: Timers<ProcessId>,
    spool: Spool,
    buffers: Buffers,
    last_id: usize,
    live: usize,
    max_processes: usize,
    max_output: usize,
    /// Last, so that it sweeps up after the rest is dropped.
    host: Host,
}

impl Supervisor {
    /// Tokens from here up are the supervisor's. The top bit stays clear, because mio's pipes on
    /// Windows lose it.
    pub const FIRST_TOKEN: Token = Token(1 << (usize::BITS - 2));

    pub fn new(
        mut host: Host,
        registry: Registry,
        launcher: Launcher,
        settings: &Settings,
    ) -> io::Result<Self> {
        host.register(&registry, HOST)?;
        Ok(Self {
            registry,
            launcher,
            processes: BTreeMap::new(),
            by_pid: HashMap::new(),
            lingering: BTreeSet::new(),
            ready: VecDeque::new(),
            queued: BTreeSet::new(),
            wide: BTreeSet::new(),
            changed: BTreeSet::new(),
            timers: Timers::new(),
            spool: Spool::default(),
            buffers: Buffers { raw: vec![0; READ_SIZE], text: String::new() },
            last_id: 0,
            live: 0,
            max_processes: settings.max_processes,
            max_output: settings.max_output,
            host,
        })
    }

    pub fn owns(token: Token) -> bool {
        token >= Self::FIRST_TOKEN
    }

    pub fn launcher(&self) -> &Launcher {
        &self.launcher
    }

    pub fn is_idle(&self) -> bool {
        self.live == 0
    }

    pub fn spawn(&mut self, launch: &Launch, now: Instant) -> Result<ProcessId, LaunchError> {
        if self.live >= self.max_processes {
            return Err(LaunchError::Failed(format!(
                "The limit of {} commands at once is reached. Wait for one or stop a job, or start \
                 the server with a higher --max-processes.",
                self.max_processes
            )));
        }
        let (mut spawned, script) = self.launcher.spawn(&mut self.host, launch)?;
        self.last_id += 1;
        let id = ProcessId(self.last_id);
        if let Err(error) = self.register(id, &mut spawned) {
            spawned.tree.end(Force::Kill, &self.host.survey(), &[]);
            return Err(launch::failure("the command", &error));
        }
        let capture = Capture::new(self.spool.clone(), self.max_output);
        let process = Process::new(spawned, script, launch, capture, now);
        self.by_pid.insert(process.pid(), id);
        self.processes.insert(id, process);
        self.timers.set(id, launch.deadline);
        self.live += 1;
        Ok(id)
    }

    pub fn get(&self, id: ProcessId) -> Option<&Process> {
        self.processes.get(&id)
    }

    pub fn get_mut(&mut self, id: ProcessId) -> Option<&mut Process> {
        self.processes.get_mut(&id)
    }

    /// Forgets a process that is gone, and its log.
    pub fn remove(&mut self, id: ProcessId) {
        self.processes.remove(&id);
    }

    pub fn send(&mut self, id: ProcessId, text: &str, then_end: bool) {
        if let Some(input) = self.processes.get_mut(&id).and_then(Process::input) {
            input.send(text, then_end);
            self.mark_ready(id, Channel::In);
        }
    }

    /// The name and arguments of each program that waits for the process's input.
    pub fn readers(&self, id: ProcessId) -> Vec<Vec<String>> {
        self.get(id).map(|process| process.readers(&self.host.survey())).unwrap_or_default()
    }

    pub fn stop(&mut self, id: ProcessId, now: Instant) {
        self.stop_within(id, Duration::MAX, now);
    }

    pub fn stop_all(&mut self, longest_grace: Duration, now: Instant) {
        for id in self.processes.keys().copied().collect::<Vec<_>>() {
            self.stop_within(id, longest_grace, now);
        }
    }

    /// Takes an event whose token it [owns](Self::owns). Returns the notices that are not about a
    /// child.
    pub fn handle_event(&mut self, event: &Event, now: Instant) -> Vec<Notice> {
        if event.token() != HOST {
            let number = event.token().0 - HOST.0;
            let channel = [Channel::Out, Channel::Err, Channel::In][number % 3];
            self.mark_ready(ProcessId(number / 3), channel);
            return Vec::new();
        }
        let mut others = Vec::new();
        let mut orphan_ended = false;
        for notice in self.host.notices(event) {
            let Notice::Exited { pid, exit } = notice else {
                others.push(notice);
                continue;
            };
            let id = self.by_pid.remove(&pid);
            match id.and_then(|id| Some((id, self.processes.get_mut(&id)?))) {
                Some((id, process)) => {
                    process.record_exit(exit, now);
                    self.lingering.insert(id);
                    self.drain(id);
                    self.review(id, now);
                }
                None => orphan_ended = true,
            }
        }
        if orphan_ended {
            self.lingering.iter().for_each(|&id| self.timers.set(id, Some(now)));
        }
        others
    }

    /// Does a bounded share of the work that is ready. Returns the processes that changed.
    pub fn turn(&mut self, now: Instant) -> BTreeSet<ProcessId> {
        let mut spent = 0;
        while spent < TURN_BUDGET
            && let Some((id, channel)) = self.ready.pop_front()
        {
            self.queued.remove(&(id, channel));
            let moved = self.serve(id, channel);
            spent += moved.unwrap_or(0).max(MIN_COST);
            if moved.is_some() {
                self.mark_ready(id, channel);
            } else if self.lingering.contains(&id) {
                self.review(id, now);
            }
        }
        // All that are due share one look at the system's processes.
        let survey = OnceCell::new();
        let due: Vec<ProcessId> = std::iter::from_fn(|| self.timers.pop_due(now)).collect();
        for id in due {
            if let Some(process) = self.processes.get_mut(&id) {
                process.enforce(now, || survey.get_or_init(|| self.host.survey()));
                self.review(id, now);
            }
        }
        std::mem::take(&mut self.changed)
    }

    pub fn next_deadline(&self, now: Instant) -> Option<Instant> {
        if self.ready.is_empty() && self.changed.is_empty() {
            self.timers.next()
        } else {
            Some(now)
        }
    }

    fn stop_within(&mut self, id: ProcessId, longest_grace: Duration, now: Instant) {
        if let Some(process) = self.processes.get_mut(&id) {
            process.condemn(longest_grace, now);
            self.timers.set(id, Some(now));
        }
    }

    fn register(&self, id: ProcessId, spawned: &mut Spawned) -> io::Result<()> {
        let pipes = [
            (Some(&mut spawned.stdout), Channel::Out, Interest::READABLE),
            (spawned.stderr.as_mut(), Channel::Err, Interest::READABLE),
            (spawned.stdin.as_mut(), Channel::In, Interest::WRITABLE),
        ];
        for (pipe, channel, interest) in pipes {
            if let Some(pipe) = pipe {
                pipe.register(
                    &self.registry,
                    Token(HOST.0 + id.0 * 3 + channel as usize),
                    interest,
                )?;
            }
        }
        Ok(())
    }

    fn mark_ready(&mut self, id: ProcessId, channel: Channel) {
        if self.queued.insert((id, channel)) {
            self.ready.push_back((id, channel));
        }
    }

    /// Moves bytes through one pipe, once. `None` means that it has no more for now.
    fn serve(&mut self, id: ProcessId, channel: Channel) -> Option<usize> {
        let stream = match channel {
            Channel::In => {
                return self.processes.get_mut(&id)?.input()?.write().then_some(FULL_PIPE);
            }
            Channel::Out => Stream::Out,
            Channel::Err => Stream::Err,
        };
        self.make_room();
        let process = self.processes.get_mut(&id)?;
        let count = process.read(stream, &mut self.buffers)?;
        if count >= FULL_PIPE && self.wide.len() < MAX_WIDE_PIPES && self.wide.insert((id, channel))
        {
            process.widen(stream, WIDE_PIPE);
        }
        self.changed.insert(id);
        Some(count)
    }

    /// When the logs together are at their limit, the largest gives way.
    fn make_room(&mut self) {
        // Cleaning can make three bytes of one.
        let needed = 4 * READ_SIZE;
        if !self.spool.has_room(needed) {
            let logs = self.processes.values_mut().map(|process| &mut process.capture.log);
            logs.max_by_key(|log| log.bytes_on_disk()).into_iter().for_each(|log| log.shed(needed));
        }
    }

    /// Reads what the pipes hold now.
    fn drain(&mut self, id: ProcessId) {
        for channel in [Channel::Out, Channel::Err] {
            let mut spent = 0;
            while let Some(count) = self.serve(id, channel) {
                spent += count.max(1 << 10);
                if spent > DRAIN_BUDGET {
                    self.mark_ready(id, channel);
                    break;
                }
            }
        }
    }

    /// Buries a process of which nothing is left, or sets the time of the next look at it.
    fn review(&mut self, id: ProcessId, now: Instant) {
        if self.processes.get_mut(&id).is_some_and(|process| process.is_over(now)) {
            self.drain(id);
            self.processes.get_mut(&id).into_iter().for_each(Process::bury);
            self.lingering.remove(&id);
            self.wide.retain(|(owner, _)| *owner != id);
            self.live -= 1;
        }
        let next =
            self.get(id).and_then(|process| process.next_look(now, self.host.reports_orphans()));
        self.timers.set(id, next);
        self.changed.insert(id);
    }
}
