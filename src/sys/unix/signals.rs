//! Sending, blocking and naming signals, and collecting the children that ended.

use std::io;
use std::mem::MaybeUninit;

use libc::c_int;

use super::{Pid, checked};
use crate::sys::Exit;

/// The signals that ask the server to stop.
pub const STOP: [c_int; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];

pub fn send(pid: Pid, signal: c_int) {
    if pid > 1 {
        // SAFETY: no memory is passed. A process that has gone is no error here.
        unsafe { libc::kill(pid, signal) };
    }
}

/// Whether the group still has a member. Signal 0 only asks.
pub fn send_to_group(group: Pid, signal: c_int) -> bool {
    // Group 0 is the caller's own, and group 1 would mean every process.
    if group <= 1 {
        return false;
    }
    // SAFETY: no memory is passed.
    match checked(unsafe { libc::kill(-group, signal) }) {
        Ok(_) => true,
        Err(error) => error.raw_os_error() == Some(libc::EPERM),
    }
}

/// Blocks exactly these signals.
pub fn block_only(signals: &[c_int]) {
    // SAFETY: the set is initialised, and the old mask is not asked for.
    unsafe { libc::sigprocmask(libc::SIG_SETMASK, &set_of(signals), std::ptr::null_mut()) };
}

/// Sleeps until one of these signals, which must be blocked, arrives.
pub fn wait_for(signals: &[c_int]) -> c_int {
    let mut signal = 0;
    // SAFETY: the set is initialised, and `signal` outlives the call.
    unsafe { libc::sigwait(&set_of(signals), &mut signal) };
    signal
}

/// Makes a signal harmless. Unlike ignoring it, this is not passed on to children.
pub fn absorb(signal: c_int) -> io::Result<()> {
    signal_hook::flag::register(signal, Default::default()).map(drop)
}

/// The next child that has ended, with its status. An error means that there are no children.
pub fn reap() -> io::Result<Option<(Pid, c_int)>> {
    reap_child(-1)
}

/// As [`reap`], for one child.
pub fn reap_child(child: Pid) -> io::Result<Option<(Pid, c_int)>> {
    let mut status = 0;
    // SAFETY: `status` outlives the call. With WNOHANG it does not sleep, so there is no EINTR.
    let pid = checked(unsafe { libc::waitpid(child, &mut status, libc::WNOHANG) })?;
    Ok((pid > 0).then_some((pid, status)))
}

pub fn exit_of(status: c_int) -> Exit {
    if libc::WIFSIGNALED(status) {
        Exit::Signal(name(libc::WTERMSIG(status)))
    } else {
        Exit::Code(libc::WEXITSTATUS(status))
    }
}

pub fn name(signal: c_int) -> String {
    signal_hook::low_level::signal_name(signal)
        .map_or_else(|| format!("signal {signal}"), String::from)
}

fn set_of(signals: &[c_int]) -> libc::sigset_t {
    let mut set = MaybeUninit::zeroed();
    // SAFETY: `sigemptyset` initialises the set before anything reads it.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for &signal in signals {
            libc::sigaddset(set.as_mut_ptr(), signal);
        }
        set.assume_init()
    }
}
