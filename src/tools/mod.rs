//! The tools. A call is answered at once, or waits for a process; either way it gets one reply.

mod answers;
mod approvals;
mod arguments;
mod catalogue;
mod commands;
mod daemons;
mod input;
mod jobs;
mod report;
mod runs;
mod until;
mod waits;

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::time::{Duration, Instant};

use mio::event::Event;
use shellmux_protocol::{Catalogue, Ticket, ToolCall, ToolResult};

use crate::logging::AuditLog;
use crate::process::{ProcessId, Supervisor};
use crate::settings::{Builtin, Settings};
use crate::sys::Notice;
use crate::timers::{Timers, earliest};
use crate::transport::SessionId;
use answers::Purpose;
use approvals::Approvals;
use arguments::Arguments;
use catalogue::Target;
use report::Report;
use runs::Runs;
use waits::{Stage, Wait};

pub use catalogue::offered;

/// Calls that may wait at once, beside one for each process.
const SPARE_WAITS: usize = 1024;
/// After this long, a turn leaves the calls that are due to the next one.
const TURN_LIMIT: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallId(pub SessionId, pub Ticket);

pub enum Reply {
    Finish(ToolResult),
    /// With the latest line of output.
    Progress(String),
    Ask {
        question: String,
        state: String,
        refusal: String,
    },
}

pub struct Tools {
    settings: Rc<Settings>,
    catalogue: Rc<Catalogue>,
    /// One for each tool of the catalogue.
    targets: Vec<Target>,
    supervisor: Supervisor,
    audit: AuditLog,
    runs: Runs,
    /// The latest run of each daemon, by its index in the settings.
    daemons: BTreeMap<usize, ProcessId>,
    approvals: Approvals,
    waits: BTreeMap<CallId, Wait>,
    timers: Timers<CallId>,
    replies: VecDeque<(CallId, Reply)>,
    hands_over: bool,
    shutdown_reason: Option<String>,
}

/// A call while its tool looks at it.
struct Call<'a> {
    id: CallId,
    tool: &'a str,
    request: &'a ToolCall,
    arguments: Arguments<'a>,
    notes: Vec<String>,
    now: Instant,
    /// When it first came, if it has been open since then for the user's approval.
    asked_at: Option<Instant>,
}

/// Why a call did nothing.
struct Refusal {
    message: String,
    exit_code: Option<i32>,
}

impl Tools {
    pub fn new(settings: Settings, supervisor: Supervisor, audit: AuditLog) -> Self {
        let (targets, tools) = offered(&settings, supervisor.launcher()).into_iter().unzip();
        let instructions = catalogue::instructions(&settings);
        Self {
            settings: Rc::new(settings),
            catalogue: Rc::new(Catalogue::new(
                "shellmux",
                env!("CARGO_PKG_VERSION"),
                instructions,
                tools,
            )),
            targets,
            supervisor,
            audit,
            runs: Runs::default(),
            daemons: BTreeMap::new(),
            approvals: Approvals::default(),
            waits: BTreeMap::new(),
            timers: Timers::new(),
            replies: VecDeque::new(),
            hands_over: true,
            shutdown_reason: None,
        }
    }

    pub fn catalogue(&self) -> Rc<Catalogue> {
        Rc::clone(&self.catalogue)
    }

    /// Has long calls wait for their commands, for a client that cannot come back for a job.
    pub fn never_hand_over(&mut self) {
        self.hands_over = false;
    }

    pub fn call(&mut self, id: CallId, request: &ToolCall, now: Instant) {
        let (settings, catalogue) = (Rc::clone(&self.settings), self.catalogue());
        let tool = &catalogue.tools()[request.tool].name;
        let asked_at = self.approvals.asked_at(id);
        let outcome = Arguments::parse(request.arguments.as_deref())
            .map_err(Refusal::from)
            .and_then(|arguments| {
                self.dispatch(
                    &mut Call { id, tool, request, arguments, notes: Vec::new(), now, asked_at },
                    &settings,
                )
            });
        if let Err(Refusal { message, exit_code }) = outcome {
            log::debug!("{tool}: {message}");
            let mut result = ToolResult::refusal(message);
            // The fields of any other result are there, for programs that expect them.
            let streams: &[&str] = match self.targets[request.tool] {
                Target::Builtin(Builtin::RunCommand | Builtin::Terminal) | Target::OneShot(_) => {
                    &["stdout", "stderr"]
                }
                _ => &["output"],
            };
            result.structured.extend(streams.iter().map(|&stream| (stream.into(), "".into())));
            if let Some(code) = exit_code {
                result.text += &format!("\n[exit {code}]");
                result.structured.insert("exit_code".into(), code.into());
            }
            self.replies.push_back((id, Reply::Finish(result)));
        }
    }

    /// Cancelling the call that starts a command ends it. Cancelling a wait leaves its job running.
    pub fn cancel(&mut self, id: CallId, now: Instant) {
        self.approvals.withdraw(id);
        if let Some(wait) = self.waits.remove(&id) {
            if matches!(wait.stage, Stage::Waiting(_, Purpose::Command { .. })) {
                self.supervisor.stop(wait.process, now);
            }
            self.release(id, wait.process);
        }
    }

    /// For an event whose token the supervisor owns. Returns what concerns the server itself.
    pub fn handle_event(&mut self, event: &Event, now: Instant) -> Vec<Notice> {
        self.supervisor.handle_event(event, now)
    }

    pub fn turn(&mut self, now: Instant) {
        for id in self.supervisor.turn(now) {
            self.record_end(id, now);
            for &watcher in self.runs.get(id).iter().flat_map(|run| &run.watchers) {
                self.timers.bring_forward(watcher, now);
            }
            self.tidy(id);
        }
        let began = Instant::now();
        // A search sets its timer to the present, which is after `now`, and so waits its turn.
        while let Some(id) = self.timers.pop_due(now) {
            self.advance(id, Instant::now());
            if began.elapsed() > TURN_LIMIT {
                break;
            }
        }
        self.expire_approvals(now);
    }

    pub fn poll_reply(&mut self) -> Option<(CallId, Reply)> {
        self.replies.pop_front()
    }

    pub fn next_deadline(&self, now: Instant) -> Option<Instant> {
        let replies = (!self.replies.is_empty()).then_some(now);
        earliest([
            replies,
            self.timers.next(),
            self.approvals.next_expiry(),
            self.supervisor.next_deadline(now),
        ])
    }

    pub fn has_open_calls(&self) -> bool {
        !self.waits.is_empty()
    }

    pub fn is_idle(&self) -> bool {
        !self.has_open_calls() && self.replies.is_empty() && self.supervisor.is_idle()
    }

    /// Stops every process, and has each open call answered with the reason and its output so far.
    pub fn shut_down(&mut self, reason: &str, longest_grace: Duration, now: Instant) {
        self.shutdown_reason = Some(reason.into());
        self.supervisor.stop_all(longest_grace, now);
        for (&id, wait) in &mut self.waits {
            wait.hurry(now);
            self.timers.set(id, Some(now));
        }
        self.expire_approvals(now);
    }

    fn dispatch<'a>(&mut self, call: &mut Call<'a>, settings: &'a Settings) -> Result<(), Refusal> {
        if let Some(reason) = &self.shutdown_reason {
            return Err(format!(
                "Nothing was done: the server is shutting down, because {reason}."
            )
            .into());
        }
        let limit = settings.max_processes + SPARE_WAITS;
        if self.waits.len() >= limit {
            return Err(format!("The limit of {limit} waiting calls is reached. Cancel some, or wait for their answers.").into());
        }
        match self.targets[call.request.tool] {
            Target::Builtin(Builtin::RunCommand) => self.run_command(call),
            Target::Builtin(Builtin::Terminal) => self.terminal(call),
            Target::Builtin(Builtin::JobOutput) => self.job_output(call),
            Target::Builtin(Builtin::JobInput) => self.job_input(call),
            Target::Builtin(Builtin::JobStop) => self.job_stop(call),
            Target::Builtin(Builtin::JobList) => {
                self.job_list(call);
                Ok(())
            }
            Target::OneShot(index) => self.run_configured(call, &settings.tools[index]),
            Target::Daemon(index, action) => {
                self.daemon(call, index, &settings.tools[index], action)
            }
        }
    }

    fn finish(&mut self, call: &mut Call, mut report: Report) {
        report.note(call.take_notes());
        self.replies.push_back((call.id, Reply::Finish(report.into_result())));
    }

    fn record_end(&mut self, id: ProcessId, now: Instant) {
        let (Some(process), Some(run)) = (self.supervisor.get(id), self.runs.get_mut(id)) else {
            return;
        };
        if (process.exit().is_some() || process.is_gone())
            && !std::mem::replace(&mut run.end_is_recorded, true)
        {
            let mut outcome = Report::default();
            outcome.set_outcome(process, run.timeout_seconds());
            outcome.set(
                "seconds",
                now.saturating_duration_since(process.started).as_millis() as f64 / 1000.0,
            );
            _ = self.audit.record("ended", &run.entry, outcome.into_fields().into());
        }
    }

    /// Lets go of a process that is gone, unless a call or the list of jobs still needs it.
    fn tidy(&mut self, id: ProcessId) {
        if self.supervisor.get(id).is_some_and(|process| process.is_gone())
            && self.runs.get(id).is_some_and(|run| run.end_is_recorded)
            && let Some(forgotten) = self.runs.retire(id)
        {
            self.supervisor.remove(forgotten);
        }
    }
}

impl Call<'_> {
    fn take_notes(&mut self) -> Vec<String> {
        self.notes.extend(self.arguments.ignored());
        std::mem::take(&mut self.notes)
    }
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self { message, exit_code: None }
    }
}
