//! All that differs between platforms: ending a server together with its launcher's children.

use std::process::{Child, Command};

/// Lets [`kill`] reach a server that was started through a launcher such as `npx`.
#[cfg(unix)]
pub fn isolate(command: &mut Command) -> &mut Command {
    std::os::unix::process::CommandExt::process_group(command, 0)
}

#[cfg(not(unix))]
pub fn isolate(command: &mut Command) -> &mut Command {
    command
}

/// Kills and reaps a child, unless it has ended already.
pub fn kill(child: &mut Child) {
    // Once the child is reaped, its id may name someone else's group.
    if !matches!(child.try_wait(), Ok(None)) {
        return;
    }
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    let _ = child.kill();
    let _ = child.wait();
}
