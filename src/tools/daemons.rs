//! The four tools of each configured daemon.

use std::time::Instant;

use super::answers::Purpose;
use super::report::{Body, Report};
use super::waits::Stage;
use super::{Call, Refusal, Tools};
use crate::output::Excerpt;
use crate::process::ProcessId;
use crate::settings::{ConfiguredTool, DaemonAction};

pub const DEFAULT_LOG_LINES: u64 = 50;
const STATUS_LINES: u64 = 10;

impl Tools {
    pub(super) fn daemon<'a>(
        &mut self,
        call: &mut Call<'a>,
        index: usize,
        tool: &'a ConfiguredTool,
        action: DaemonAction,
    ) -> Result<(), Refusal> {
        let latest = self.daemons.get(&index).copied();
        let live =
            latest.filter(|&id| self.supervisor.get(id).is_some_and(|process| !process.is_gone()));
        match (action, live) {
            (DaemonAction::Start, None) => {
                let (id, until) = self.start_configured(call, tool)?;
                self.runs.set_pinned(id, true);
                if let Some(earlier) = self.daemons.insert(index, id) {
                    self.runs.set_pinned(earlier, false);
                    self.tidy(earlier);
                }
                self.begin_wait(call, id, Stage::Waiting(until, Purpose::DaemonStart(index)));
            }
            (DaemonAction::Start, Some(id))
                if self
                    .supervisor
                    .get(id)
                    .is_some_and(|process| process.was_stopped() || !process.is_running()) =>
            {
                let stop = DaemonAction::Stop.tool_name(&tool.name);
                return Err(format!(
                    "{} is still stopping. Call {stop} to wait for that, then start it.",
                    tool.name
                )
                .into());
            }
            (DaemonAction::Start, Some(_)) => {
                call.arguments.ignore_rest();
                call.notes.push("it was already running, so nothing was started".into());
                self.show_daemon(call, index, STATUS_LINES);
            }
            (DaemonAction::Stop, Some(id)) => {
                self.stop_and_wait(call, id, Purpose::DaemonStop(index))
            }
            (DaemonAction::Stop, None) => {
                call.notes.push("it was not running".into());
                self.show_daemon(call, index, 0);
            }
            (DaemonAction::Status, _) => self.show_daemon(call, index, STATUS_LINES),
            (DaemonAction::Logs, _) => {
                let lines = call.arguments.count("lines", 1)?.unwrap_or(DEFAULT_LOG_LINES);
                self.show_daemon(call, index, lines);
            }
        }
        Ok(())
    }

    /// Adds the daemon's state, going by its run `id`.
    pub(super) fn describe_daemon(
        &self,
        index: usize,
        id: Option<ProcessId>,
        report: &mut Report,
        now: Instant,
    ) {
        let name = &self.settings.tools[index].name;
        let Some((process, run)) = id.and_then(|id| self.process_and_run(id)) else {
            report.set("state", "stopped");
            report.set("running", false);
            return report.note([format!("{name}: stopped, never started")]);
        };
        let state = match (process.is_running(), process.was_stopped(), process.has_failed()) {
            (true, ..) => "running",
            (_, true, _) => "stopped",
            (.., true) => "failed",
            _ => "exited",
        };
        report.set("state", state);
        report.set("running", process.is_running());
        report.set("job", run.entry.run.as_str());
        let outcome = report.set_outcome(process, run.timeout_seconds());
        let note = if process.is_running() {
            let uptime = now.saturating_duration_since(process.started).as_secs();
            report.set("pid", process.pid());
            report.set("uptime_seconds", uptime);
            let detail = match outcome {
                _ if process.was_stopped() => ", told to stop and not yet gone".into(),
                Some(outcome) => format!(", though its first process ended ({outcome})"),
                None => String::new(),
            };
            format!(
                "running as job {}, pid {}, for {uptime} s{detail}",
                run.entry.run,
                process.pid()
            )
        } else if process.was_stopped() {
            outcome.unwrap_or_else(|| state.into())
        } else {
            format!("{state}, {}", outcome.unwrap_or_default())
        };
        report.note([format!("{name}: {note}")]);
    }

    fn show_daemon(&mut self, call: &mut Call, index: usize, lines: u64) {
        let latest = self.daemons.get(&index).copied();
        let mut report = Report::default();
        self.describe_daemon(index, latest, &mut report, call.now);
        if let Some((id, process)) = latest.and_then(|id| Some((id, self.supervisor.get_mut(id)?)))
        {
            process.capture.release_open_lines();
            let log = &process.capture.log;
            let start = log.offset_of(log.last_line().saturating_sub(lines) + 1);
            report.body =
                Body::Output(Excerpt::of_log(log, start..log.end(), self.settings.max_output));
            self.disclose(id, &mut report, 0);
        }
        self.finish(call, report);
    }
}
