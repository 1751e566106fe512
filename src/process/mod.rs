//! Running commands. Calls, jobs and daemons are all one kind of [`Process`].

mod environment;
mod input;
mod launch;
mod life;
mod supervisor;

pub use environment::prepare_environment;
pub use launch::{Input, Launch, LaunchError, Launcher, Program};
pub use life::{GRACE, Process};
pub use supervisor::{ProcessId, Supervisor};
