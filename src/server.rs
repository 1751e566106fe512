//! The one loop. Each turn takes the events that came, gives every part a bounded share of work,
//! and sleeps until the next event or deadline.

use std::io;
use std::time::{Duration, Instant};

use mio::{Events, Poll};
use shellmux_protocol::{Event, Outgoing};

use crate::process::Supervisor;
use crate::sys::Notice;
use crate::timers::earliest;
use crate::tools::{CallId, Reply, Tools};
use crate::transport::{Ending, Sessions, Transport};

/// What calls in flight get after the end of input, so that a piped request is answered.
const LAST_CHANCE: Duration = Duration::from_secs(1);
/// How long the last answers wait for a client that is not reading.
const FLUSH_LIMIT: Duration = Duration::from_secs(2);
/// Whoever kills the server outright means it to be gone, so its commands get little time.
const GRACE_AFTER_KILL: Duration = Duration::from_millis(250);

pub struct Server {
    poll: Poll,
    transport: Box<dyn Transport>,
    sessions: Sessions,
    tools: Tools,
    phase: Phase,
}

/// A phase with no deadline lasts as long as it takes.
#[derive(Clone, Copy)]
enum Phase {
    Serving,
    Finishing { until: Option<Instant> },
    Stopping { flush_until: Option<Instant> },
}

impl Server {
    pub fn new(poll: Poll, transport: Box<dyn Transport>, mut tools: Tools) -> Self {
        if transport.is_scripted() {
            tools.never_hand_over();
        }
        Self {
            poll,
            transport,
            sessions: Sessions::new(tools.catalogue()),
            tools,
            phase: Phase::Serving,
        }
    }

    pub fn run(mut self) -> io::Result<()> {
        let mut events = Events::with_capacity(256);
        loop {
            let now = Instant::now();
            for event in &events {
                if !Supervisor::owns(event.token()) {
                    self.transport.handle_event(event);
                    continue;
                }
                for notice in self.tools.handle_event(event, now) {
                    match notice {
                        Notice::Interrupted(signal) => {
                            self.stop(&format!("it received {signal}"), Duration::MAX, now)
                        }
                        Notice::Abandoned => self.stop("it was killed", GRACE_AFTER_KILL, now),
                        Notice::Exited { .. } => {}
                    }
                }
            }
            self.turn(now);
            let now = Instant::now();
            if self.is_done(now) {
                return Ok(());
            }
            let timeout =
                self.next_deadline(now).map(|deadline| deadline.saturating_duration_since(now));
            match self.poll.poll(&mut events, timeout) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => events.clear(),
                other => other?,
            }
        }
    }

    fn turn(&mut self, now: Instant) {
        if matches!(self.phase, Phase::Serving) {
            self.transport.receive(self.poll.registry(), &mut self.sessions, now);
        }
        self.exchange(now);
        self.tools.turn(now);
        self.exchange(now);
        self.transport.flush(self.poll.registry(), &mut self.sessions, now);
        self.follow_transport(now);
    }

    /// Passes calls to the tools and their replies to the transport, until neither has more.
    fn exchange(&mut self, now: Instant) {
        loop {
            while let Some((CallId(session, ticket), reply)) = self.tools.poll_reply() {
                self.sessions.with(session, |session| match reply {
                    Reply::Finish(result) => session.finish(ticket, result),
                    Reply::Progress(line) => session.report_progress(ticket, &line),
                    Reply::Ask { question, state, refusal } => {
                        session.ask(ticket, &question, &state, refusal)
                    }
                });
            }
            let Some((session, event)) = self.sessions.poll_event() else { return };
            match event {
                Event::Call(ticket, call) => self.tools.call(CallId(session, ticket), &call, now),
                Event::Cancel(ticket) => self.tools.cancel(CallId(session, ticket), now),
                Event::Send(route, outgoing) => {
                    if let Outgoing::Answer { text, error_code } = &outgoing {
                        log::trace!(
                            "answering with {} bytes; error code: {error_code:?}",
                            text.len()
                        );
                    }
                    self.transport.send(session, route, outgoing);
                }
            }
        }
    }

    fn follow_transport(&mut self, now: Instant) {
        match (self.phase, self.transport.ending()) {
            (_, Some(Ending::OutputClosed)) => {
                self.stop("its stdout was closed", Duration::MAX, now)
            }
            (Phase::Serving, Some(Ending::InputEnded)) => {
                let until = (!self.transport.is_scripted()).then_some(now + LAST_CHANCE);
                self.phase = Phase::Finishing { until };
            }
            _ => {}
        }
        if let Phase::Finishing { until } = self.phase
            && (!self.tools.has_open_calls() || until.is_some_and(|until| until <= now))
        {
            self.stop("its input ended", Duration::MAX, now);
            if until.is_none() {
                self.phase = Phase::Stopping { flush_until: None };
            }
        }
    }

    /// The first reason counts. A later one only stops the wait for a slow reader.
    fn stop(&mut self, reason: &str, longest_grace: Duration, now: Instant) {
        if let Phase::Stopping { flush_until } = &mut self.phase {
            flush_until.get_or_insert(now);
            return;
        }
        log::info!("stopping, because {reason}");
        self.phase = Phase::Stopping { flush_until: Some(now + FLUSH_LIMIT) };
        self.tools.shut_down(reason, longest_grace, now);
        self.sessions.end_subscriptions();
    }

    fn is_done(&self, now: Instant) -> bool {
        let Phase::Stopping { flush_until } = self.phase else { return false };
        let awaits_reader =
            self.transport.has_unsent() && flush_until.is_none_or(|until| now < until);
        self.tools.is_idle() && !self.sessions.has_events() && !awaits_reader
    }

    fn next_deadline(&self, now: Instant) -> Option<Instant> {
        let own = match self.phase {
            _ if self.sessions.has_events() => Some(now),
            Phase::Serving => self.transport.next_deadline(now),
            Phase::Finishing { until } => until,
            Phase::Stopping { flush_until } => flush_until.filter(|&until| now < until),
        };
        earliest([own, self.tools.next_deadline(now)])
    }
}
