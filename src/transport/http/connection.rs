//! The life of one connection: a request's head, its body, its response, and then the next.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use shellmux_protocol::Outgoing;

use super::body::Body;
use super::endpoints::Request;
use super::exchange::Exchange;
use super::gate::Endpoint;
use super::head::{Head, MAX_HEAD};
use super::response::{CONTINUE, Manner, Response, Status};
use super::tally::Share;
use super::wire::Wire;
use crate::settings::http::Limits;

/// Closing with input unread resets the connection, which can destroy the response on its way. So
/// input is read and dropped for this long first.
const LINGER: Duration = Duration::from_secs(5);
/// All bodies on their way in. One no larger than a head is taken even past this.
const MAX_UPLOADING: usize = 64 << 20;

pub struct Connection {
    pub wire: Wire,
    pub local: SocketAddr,
    pub peer: SocketAddr,
    /// When the present request, or the present wait, began.
    pub since: Instant,
    /// Whether it is in the queue of those with work.
    pub is_queued: bool,
    stage: Stage,
    manner: Manner,
    /// Whether input waits that came behind the last request.
    has_pipelined: bool,
}

enum Stage {
    /// Between requests. It has no deadline, and lasts until its place is needed.
    Idle,
    Head,
    Body(Box<Upload>),
    Answering(Exchange),
    /// The response is whole, and the next request waits until the client has taken it.
    Sending {
        was_admitted: bool,
    },
    Lingering,
}

struct Upload {
    endpoint: Endpoint,
    head: Head,
    body: Body,
    share: Share,
}

impl Connection {
    pub fn new(wire: Wire, local: SocketAddr, peer: SocketAddr, now: Instant) -> Self {
        Self {
            wire,
            local,
            peer,
            since: now,
            is_queued: false,
            stage: Stage::Head,
            manner: Manner::default(),
            has_pipelined: false,
        }
    }

    /// Whether it serves a request that passed the gate. Any other may be closed to make room.
    pub fn is_busy(&self) -> bool {
        matches!(
            self.stage,
            Stage::Body(_) | Stage::Answering(_) | Stage::Sending { was_admitted: true }
        )
    }

    pub fn exchange(&self) -> Option<&Exchange> {
        match &self.stage {
            Stage::Answering(exchange) => Some(exchange),
            _ => None,
        }
    }

    pub fn has_input(&self) -> bool {
        match self.stage {
            Stage::Sending { .. } => false,
            // Reading on is how a hang-up is seen, but what comes meanwhile has to be kept.
            Stage::Answering(_) if self.wire.input.len() >= MAX_HEAD => self.wire.is_read_closed,
            _ => self.has_pipelined || self.wire.may_read,
        }
    }

    pub fn read(&mut self, buffer: &mut [u8], now: Instant) {
        if !self.has_input() || std::mem::take(&mut self.has_pipelined) {
            return;
        }
        match self.stage {
            Stage::Answering(_) if self.wire.input.len() >= MAX_HEAD => self.wire.lose(),
            Stage::Body(_) | Stage::Lingering => self.wire.read(buffer),
            _ => self.wire.read(&mut buffer[..MAX_HEAD]),
        }
        match self.stage {
            Stage::Idle if !self.wire.input.is_empty() => self.enter(Stage::Head, now),
            Stage::Lingering => self.wire.consume(self.wire.input.len()),
            _ => {}
        }
    }

    /// A head must be followed by [`Self::await_body`] or [`Self::turn_away`].
    pub fn take_head(&mut self) -> Result<Option<Head>, Response> {
        if !matches!(self.stage, Stage::Head) {
            return Ok(None);
        }
        let Some((head, length)) = Head::parse(&self.wire.input)? else { return Ok(None) };
        self.wire.consume(length);
        self.manner = Manner::of(&head);
        Ok(Some(head))
    }

    pub fn allow_origin(&mut self, origin: Option<String>) {
        self.manner.origin = origin;
    }

    pub fn await_body(
        &mut self,
        endpoint: Endpoint,
        head: Head,
        share: Share,
        now: Instant,
    ) -> Result<(), Response> {
        let body = Body::new(head.framing)?;
        if head.header("expect").is_some() && head.has_body() && !head.is_http_1_0 {
            self.wire.send(CONTINUE.into(), now);
        }
        self.stage = Stage::Body(Box::new(Upload { endpoint, head, body, share }));
        Ok(())
    }

    /// A request must be followed by [`Self::respond`] or [`Self::await_answer`].
    pub fn take_request(&mut self) -> Result<Option<Request>, Response> {
        let Stage::Body(upload) = &mut self.stage else { return Ok(None) };
        let mut rest = &self.wire.input[..];
        let is_whole = upload.body.feed(&mut rest)?;
        self.wire.consume(self.wire.input.len() - rest.len());
        let size = upload.body.bytes.len();
        if upload.share.set(size) > MAX_UPLOADING && size > MAX_HEAD {
            return Err(Status::UNAVAILABLE.because(format_args!(
                "the bodies being received are past the limit of {} MiB in all; try again",
                MAX_UPLOADING >> 20
            )));
        }
        if is_whole && let Stage::Body(upload) = std::mem::replace(&mut self.stage, Stage::Idle) {
            let Upload { endpoint, head, body, .. } = *upload;
            return Ok(Some(Request { endpoint, head, body: body.bytes }));
        }
        Ok(None)
    }

    pub fn respond(&mut self, response: &Response, now: Instant) {
        self.wire.send(self.manner.whole(response), now);
        self.enter(Stage::Sending { was_admitted: true }, now);
    }

    /// Responds to a request that goes no further. Unless `is_all_read`, there is no telling where
    /// the next one would begin, so the connection ends.
    pub fn turn_away(&mut self, response: &Response, is_all_read: bool, now: Instant) {
        log::debug!("{}: {}", self.peer, response.status.0);
        self.manner.keeps_alive &= is_all_read;
        self.wire.send(self.manner.whole(response), now);
        self.enter(Stage::Sending { was_admitted: false }, now);
    }

    pub fn await_answer(&mut self, mut exchange: Exchange, now: Instant) {
        self.wire.last_sent = now;
        self.wire.send(exchange.opening(&self.manner), now);
        self.enter(Stage::Answering(exchange), now);
    }

    pub fn relay(&mut self, outgoing: Outgoing, now: Instant) {
        let Stage::Answering(exchange) = &mut self.stage else { return };
        if matches!(outgoing, Outgoing::Progress(_)) && self.wire.unsent() > 0 {
            return;
        }
        let is_end = exchange.is_ended_by(&outgoing);
        self.wire.send(exchange.encode(&self.manner, outgoing), now);
        if is_end {
            self.enter(Stage::Sending { was_admitted: true }, now);
        }
    }

    /// Writes what it can, and moves on once a response is out.
    pub fn flush(&mut self, now: Instant) {
        self.wire.flush(now);
        if !matches!(self.stage, Stage::Sending { .. }) || self.wire.unsent() > 0 {
            return;
        }
        if std::mem::take(&mut self.manner).keeps_alive {
            self.has_pipelined = !self.wire.input.is_empty();
            self.enter(if self.has_pipelined { Stage::Head } else { Stage::Idle }, now);
        } else {
            self.wire.end_output();
            self.enter(Stage::Lingering, now);
        }
    }

    pub fn deadline(&self, limits: &Limits) -> Option<Instant> {
        match &self.stage {
            _ if self.wire.unsent() > 0 => Some(self.wire.last_sent + limits.request_timeout),
            Stage::Head | Stage::Body(_) => Some(self.since + limits.request_timeout),
            Stage::Answering(exchange) if exchange.accepts_stream || exchange.is_streaming => {
                Some(self.wire.last_sent + limits.heartbeat)
            }
            Stage::Lingering => Some(self.since + LINGER),
            Stage::Idle | Stage::Answering(_) | Stage::Sending { .. } => None,
        }
    }

    pub fn handle_deadline(&mut self, limits: &Limits, now: Instant) {
        match &mut self.stage {
            _ if self.wire.unsent() > 0 => {
                log::info!("{}: closed, because it stopped reading", self.peer);
                self.wire.lose();
            }
            Stage::Answering(exchange) => self.wire.send(exchange.heartbeat(&self.manner), now),
            // A client that has sent nothing would take a 408 for the answer to its next request.
            Stage::Head if self.wire.input.is_empty() => self.wire.lose(),
            Stage::Head | Stage::Body(_) => {
                let refusal = Status::REQUEST_TIMEOUT.because(format_args!(
                    "the request did not arrive within {} s; see --request-timeout",
                    limits.request_timeout.as_secs_f64()
                ));
                self.turn_away(&refusal, false, now);
            }
            Stage::Idle | Stage::Sending { .. } | Stage::Lingering => self.wire.lose(),
        }
    }

    fn enter(&mut self, stage: Stage, now: Instant) {
        (self.stage, self.since) = (stage, now);
    }
}
