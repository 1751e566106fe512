//! All that differs between platforms: ending a server together with its launcher's children.

use std::io;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard};

/// The servers that were started and have not been through [`kill`].
fn started() -> MutexGuard<'static, Vec<u32>> {
    static STARTED: Mutex<Vec<u32>> = Mutex::new(Vec::new());
    STARTED.lock().expect("no holder panics")
}

/// A group of its own lets [`kill`] reach a server behind a launcher such as `npx`.
pub fn spawn(command: &mut Command) -> io::Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let mut started = started();
    command.spawn().inspect(|child| started.push(child.id()))
}

/// Kills and reaps a child, unless it has ended already.
pub fn kill(child: &mut Child) {
    let mut started = started();
    started.retain(|&pid| pid != child.id());
    // Once the child is reaped, its id may name someone else's group.
    if !matches!(child.try_wait(), Ok(None)) {
        return;
    }
    #[cfg(unix)]
    signal_group(child.id(), signal_hook::consts::SIGKILL);
    let _ = child.kill();
    let _ = child.wait();
}

/// From now on, a signal that ends this process goes to its servers first. In groups of their own,
/// they would not even get a terminal's Ctrl-C.
pub fn pass_signals_on() -> io::Result<()> {
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
        let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?;
        std::thread::spawn(move || {
            for signal in &mut signals {
                let started = started();
                started.iter().for_each(|&pid| signal_group(pid, signal));
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
    Ok(())
}

#[cfg(unix)]
fn signal_group(leader: u32, signal: i32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some((pid, signal)) = Pid::from_raw(leader as i32).zip(Signal::from_named_raw(signal)) {
        let _ = kill_process_group(pid, signal);
    }
}
