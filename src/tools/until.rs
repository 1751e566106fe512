//! When a call has waited long enough for its process.

use std::time::{Duration, Instant};

use crate::output::{Needle, Sighting};
use crate::process::Process;
use crate::timers::earliest;

/// After an exit, helpers such as `>(tee log)` get this long before they count as left running.
/// After a timeout, a command gets this long for its last words.
const SETTLE: Duration = Duration::from_millis(100);
/// Silence of this length ends a reply.
const PAUSE: Duration = Duration::from_millis(300);

/// The wait is over when the whole tree is gone, or sooner by its `sign` or its `deadline`.
pub struct Until {
    pub sign: Sign,
    pub deadline: Option<Instant>,
}

pub enum Sign {
    None,
    Exit,
    Text(Needle),
    Pause(Pause),
}

/// Output that begins and then stops.
pub struct Pause {
    /// The count of bytes received when output was last seen to grow, and that moment.
    received: u64,
    grew_at: Option<Instant>,
    /// How long to wait for it to begin.
    begin_by: Instant,
}

pub enum Verdict {
    Over,
    /// With the text that was waited for in vain, if there is one.
    GaveUp(Option<String>),
    /// With the time to look again, if nothing happens first.
    Pending(Option<Instant>),
}

impl Pause {
    /// Only output past `received` bytes counts, so that a terminal's echo is not taken for a reply.
    pub fn after(received: u64, begin_by: Instant) -> Self {
        Self { received, grew_at: None, begin_by }
    }

    fn ends_at(&mut self, process: &Process, now: Instant) -> Instant {
        if process.capture.received() > self.received {
            (self.received, self.grew_at) = (process.capture.received(), Some(now));
        }
        self.grew_at.map_or(self.begin_by, |at| at + PAUSE)
    }
}

impl Until {
    pub fn check(&mut self, process: &Process, now: Instant) -> Verdict {
        let settled = |at: Option<Instant>| at.map(|at| at + SETTLE);
        let timed_out = settled(process.timed_out_at());
        let mut unseen = None;
        let (over_at, give_up_at) = match &mut self.sign {
            Sign::None => (None, None),
            Sign::Exit => (earliest([timed_out, settled(process.exited_at())]), None),
            Sign::Pause(pause) => (Some(pause.ends_at(process, now)), None),
            Sign::Text(needle) => {
                match needle.look(&process.capture) {
                    Sighting::Seen => return Verdict::Over,
                    Sighting::Searching if self.deadline.is_none_or(|at| now < at) => {
                        return Verdict::Pending(Some(now));
                    }
                    _ => unseen = Some(needle.text()),
                }
                // After `server &` the text is still to come, but not after a failure.
                (
                    None,
                    earliest([
                        timed_out,
                        settled(process.exited_at().filter(|_| process.has_failed())),
                    ]),
                )
            }
        };
        let has_come = |at: Option<Instant>| at.is_some_and(|at| at <= now);
        let give_up_at = earliest([give_up_at, self.deadline]);
        if unseen.is_none() && (process.is_gone() || has_come(over_at)) {
            Verdict::Over
        } else if process.is_gone() || has_come(give_up_at) {
            Verdict::GaveUp(unseen.map(String::from))
        } else {
            Verdict::Pending(earliest([over_at, give_up_at]))
        }
    }
}
