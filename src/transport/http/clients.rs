//! The sessions that outlive a request, by the random keys that their clients hold.
//!
//! A session is found to have expired when it is next looked at, so none needs a timer.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use shellmux_protocol::{Revision, Route};

use super::response::{Response, Status};
use crate::sys;
use crate::transport::{SessionId, Sessions};

const KEY_BYTES: usize = 16;

pub struct Clients {
    by_key: HashMap<String, SessionId>,
    by_session: HashMap<SessionId, Client>,
    limit: usize,
    lifetime: Duration,
}

struct Client {
    key: String,
    /// Where all messages go, for a client of the HTTP+SSE transport.
    stream: Option<Route>,
    /// Messages whose last word has not come.
    unsettled: usize,
    last_used: Instant,
}

impl Clients {
    pub fn new(limit: usize, lifetime: Duration) -> Self {
        Self { by_key: HashMap::new(), by_session: HashMap::new(), limit, lifetime }
    }

    /// Many clients never end their session, so at the limit the one idle for longest gives way.
    pub fn open(
        &mut self,
        assumed: Revision,
        stream: Option<Route>,
        sessions: &mut Sessions,
        now: Instant,
    ) -> Result<(SessionId, String), Response> {
        if self.by_session.len() >= self.limit {
            let idle = self.by_session.iter().filter(|(_, client)| client.is_idle());
            let Some((&oldest, _)) = idle.min_by_key(|&(id, client)| (client.last_used, id)) else {
                return Err(Status::UNAVAILABLE.because(format_args!(
                    "all {} sessions are in use; end one, or raise --max-sessions",
                    self.limit
                )));
            };
            self.close(oldest, sessions);
        }
        let (session, key) = (sessions.open(assumed), sys::random_hex(KEY_BYTES));
        self.by_key.insert(key.clone(), session);
        self.by_session
            .insert(session, Client { key: key.clone(), stream, unsettled: 0, last_used: now });
        Ok((session, key))
    }

    /// The live session with this key, and its stream if it has one.
    pub fn find(
        &mut self,
        key: &str,
        sessions: &mut Sessions,
        now: Instant,
    ) -> Option<(SessionId, Option<Route>)> {
        let session = *self.by_key.get(key)?;
        let client = self.by_session.get(&session)?;
        if client.is_idle() && client.last_used + self.lifetime <= now {
            self.close(session, sessions);
            return None;
        }
        Some((session, client.stream))
    }

    pub fn note_message(&mut self, session: SessionId) {
        if let Some(client) = self.by_session.get_mut(&session) {
            client.unsettled += 1;
        }
    }

    /// Says whether the session is one that goes on.
    pub fn note_last_word(&mut self, session: SessionId, now: Instant) -> bool {
        let Some(client) = self.by_session.get_mut(&session) else { return false };
        (client.unsettled, client.last_used) = (client.unsettled.saturating_sub(1), now);
        true
    }

    /// Ends a session and its calls, whether or not it has a key.
    pub fn close(&mut self, session: SessionId, sessions: &mut Sessions) {
        if let Some(client) = self.by_session.remove(&session) {
            self.by_key.remove(&client.key);
        }
        sessions.close(session);
    }
}

impl Client {
    fn is_idle(&self) -> bool {
        self.stream.is_none() && self.unsettled == 0
    }
}
