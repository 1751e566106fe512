//! The server's hold on the system: its guard, its signals and its children.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mio::event::Event;
use mio::unix::SourceFd;
use mio::{Interest, Registry, Token};

use super::groups::Groups;
use super::guard::{self, Estate};
use super::stdio::SavedFlags;
use super::{Pid, Pipe, Survey, Tree, inherited, signals, terminal};
use crate::sys::{Notice, Spawned, Wiring, random_hex};

/// For connections, logs and the like, beside three for each child.
const SPARE_DESCRIPTORS: u64 = 4096;
const MANY_CHILDREN: usize = 32;

pub struct Host {
    estate: Estate,
    adopts: bool,
    lifeline: PipeReader,
    /// Readable after any signal.
    doorbell: UnixStream,
    stop_signal: Arc<AtomicUsize>,
    newest: Option<Pid>,
    empty_input: OwnedFd,
    /// Given up while the process table is read, so that it can be when descriptors have run out.
    reserve: Cell<Option<OwnedFd>>,
}

impl Host {
    pub fn start(max_processes: usize, keep_detached: bool) -> io::Result<Self> {
        inherited::shed(3 * max_processes as u64 + SPARE_DESCRIPTORS);
        let estate = Estate {
            groups: Rc::new(Groups::new(max_processes)?),
            keep_detached,
            scratch_folder: std::env::temp_dir().join(format!("shellmux-{}", random_hex(8))),
            flags: SavedFlags::save(),
        };
        let lifeline = guard::split(&estate)?;

        let (doorbell, button) = UnixStream::pair()?;
        doorbell.set_nonblocking(true)?;
        let stop_signal = Arc::new(AtomicUsize::new(0));
        for signal in signals::STOP {
            signal_hook::flag::register_usize(signal, Arc::clone(&stop_signal), signal as usize)?;
            signal_hook::low_level::pipe::register(signal, button.try_clone()?)?;
        }
        signal_hook::low_level::pipe::register(libc::SIGCHLD, button)?;
        // A write past the file size limit should fail, as on a full disk, and not kill the server.
        signals::absorb(libc::SIGXFSZ)?;
        signals::block_only(&[]);

        // Some tools search a piped stdin in place of the folder, so a pipe is the second choice.
        let empty_input: OwnedFd = match File::open("/dev/null") {
            Ok(null) => null.into(),
            Err(_) => io::pipe()?.0.into(),
        };
        let reserve = Cell::new(empty_input.try_clone().ok());
        let adopts = guard::adopt_orphans();
        Ok(Self {
            estate,
            adopts,
            lifeline,
            doorbell,
            stop_signal,
            newest: None,
            empty_input,
            reserve,
        })
    }

    /// Events with this token go to [`Self::notices`].
    pub fn register(&mut self, registry: &Registry, token: Token) -> io::Result<()> {
        for descriptor in [self.doorbell.as_raw_fd(), self.lifeline.as_raw_fd()] {
            registry.register(&mut SourceFd(&descriptor), token, Interest::READABLE)?;
        }
        Ok(())
    }

    pub fn notices(&mut self, event: &Event) -> Vec<Notice> {
        if event.is_read_closed() {
            return vec![Notice::Abandoned];
        }
        let mut rings = [0; 256];
        while self.doorbell.read(&mut rings).is_ok_and(|count| count == rings.len()) {}
        let exited =
            |(pid, status)| Notice::Exited { pid: pid as u32, exit: signals::exit_of(status) };
        let mut notices: Vec<Notice> = self.reap().into_iter().map(exited).collect();
        match self.stop_signal.swap(0, Ordering::SeqCst) {
            0 => {}
            signal => notices.push(Notice::Interrupted(signals::name(signal as libc::c_int))),
        }
        notices
    }

    /// To ask for any child makes the kernel walk through all of them. So if there are many, the
    /// newest, which a call most likely awaits, is asked for by its number, and the rest after its
    /// answer has gone out.
    fn reap(&mut self) -> Vec<(Pid, libc::c_int)> {
        if self.estate.groups.count() > MANY_CHILDREN
            && let Some(Ok(Some(ended))) = self.newest.map(signals::reap_child)
        {
            self.newest = None;
            _ = signal_hook::low_level::raise(libc::SIGCHLD);
            return vec![ended];
        }
        std::iter::from_fn(|| signals::reap().ok()?).collect()
    }

    /// Whether the end of what a command left running brings a [`Notice`]. If not, poll for it.
    pub fn reports_orphans(&self) -> bool {
        self.adopts
    }

    /// A private folder, not yet made, that is removed however the server ends.
    pub fn scratch_folder(&self) -> &Path {
        &self.estate.scratch_folder
    }

    pub fn spawn(&mut self, mut command: Command, wiring: Wiring) -> io::Result<Spawned> {
        // Our ends are made ready first, so that nothing can fail once the child exists.
        let (stdin, stdout, stderr) = if wiring == Wiring::Terminal {
            let ours = terminal::attach(&mut command)?;
            (Some(Pipe::new(ours.try_clone()?)?), Pipe::new(ours)?, None)
        } else {
            let (input, stdin) = if wiring == Wiring::Pipes {
                let (theirs, ours) = io::pipe()?;
                (Stdio::from(theirs), Some(Pipe::new(ours)?))
            } else {
                (self.empty_input.try_clone()?.into(), None)
            };
            let ((stdout, output), (stderr, errors)) = (io::pipe()?, io::pipe()?);
            // The loop has no terminal to lose, so a group is enough and std can use `posix_spawn`.
            command.stdin(input).stdout(output).stderr(errors).process_group(0);
            (stdin, Pipe::new(stdout)?, Some(Pipe::new(stderr)?))
        };
        let pid = command.spawn()?.id() as Pid;
        self.newest = Some(pid);
        let tree = Tree::new(pid, wiring == Wiring::Terminal, self.estate.groups.list(pid));
        Ok(Spawned { tree, stdin, stdout, stderr })
    }

    pub fn survey(&self) -> Survey {
        self.reserve.take();
        let survey = Survey::take(&self.estate.groups, self.estate.keep_detached);
        self.reserve.set(self.empty_input.try_clone().ok());
        survey
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.reserve.take();
        self.estate.wind_up(std::process::id() as Pid, self.adopts);
    }
}
