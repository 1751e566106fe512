//! When a call has waited long enough for its process.

use std::time::{Duration, Instant};

use crate::output::{Capture, Needle, Sighting};
use crate::process::Process;
use crate::timers::earliest;

/// After an exit, helpers such as `>(tee log)` get this long before they count as left running.
/// After a timeout, a command gets this long for its last words.
const SETTLE: Duration = Duration::from_millis(100);
/// Silence of this length ends a reply.
const PAUSE: Duration = Duration::from_millis(300);
/// The echo of more text than this is told from a reply only by its length.
const MAX_ECHO: usize = 4 << 10;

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
    echo: Option<Echo>,
}

/// The last line that was typed. A line editor draws it with any number of bytes.
struct Echo {
    line: String,
    /// How often it stands in what was typed.
    count: usize,
    /// Where in the log the echo begins.
    start: u64,
}

pub enum Verdict {
    Over,
    /// With the text that was waited for in vain, if there is one.
    GaveUp(Option<String>),
    /// With the time to look again, if nothing happens first.
    Pending(Option<Instant>),
}

impl Pause {
    pub fn first(begin_by: Instant) -> Self {
        Self { received: 0, grew_at: None, begin_by, echo: None }
    }

    /// Only new output counts, and of that not a terminal's echo of `typed`.
    pub fn after(capture: &Capture, typed: &str, begin_by: Instant) -> Self {
        let line = typed.trim_end().lines().next_back().filter(|_| typed.len() <= MAX_ECHO);
        let echo = line.map(|line| Echo {
            line: line.into(),
            count: typed.matches(line).count(),
            start: capture.log.end(),
        });
        // A terminal echoes each line feed as two bytes.
        let skipped = if echo.is_some() { 0 } else { typed.len() + typed.matches('\n').count() };
        Self { received: capture.received() + skipped as u64, grew_at: None, begin_by, echo }
    }

    fn ends_at(&mut self, process: &Process, now: Instant) -> Instant {
        let capture = &process.capture;
        if capture.received() > self.received {
            let is_reply = !self.echo.as_ref().is_some_and(|echo| echo.is_all_of(capture));
            (self.received, self.grew_at) = (capture.received(), is_reply.then_some(now));
        }
        self.grew_at.map_or(self.begin_by, |at| at + PAUSE)
    }
}

impl Echo {
    fn is_all_of(&self, capture: &Capture) -> bool {
        let end = capture.log.end();
        end - self.start <= 2 * MAX_ECHO as u64 && {
            let logged = capture.log.read(self.start..end);
            let text = String::from_utf8_lossy(&logged) + capture.open_lines()[0];
            text.trim_end().ends_with(&self.line) && text.matches(&self.line).count() <= self.count
        }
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
