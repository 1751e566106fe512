//! Finds the id and the depth of a message that cannot be parsed or kept.
//!
//! A client waits for the answer with its id, and some write the id last. So even a message that
//! is too long or broken is skimmed to its end, in constant memory.

use crate::envelope::Id;

/// Longer than any key or id that is of interest.
const MAX_TOKEN: usize = 1024;

#[derive(Default)]
pub(crate) struct Skimmer {
    depth: usize,
    deepest: usize,
    in_string: bool,
    escaped: bool,
    /// The top-level key or value being read.
    token: Vec<u8>,
    reading_id: bool,
    id: Option<Id>,
    has_method: bool,
}

impl Skimmer {
    pub(crate) fn feed(&mut self, mut bytes: &[u8]) {
        while let Some((&byte, rest)) = bytes.split_first() {
            if self.in_string && !self.escaped && byte != b'"' && byte != b'\\' {
                let run = memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len());
                self.keep(&bytes[..run]);
                bytes = &bytes[run..];
            } else {
                self.step(byte);
                bytes = rest;
            }
        }
    }

    pub(crate) fn deepest(&self) -> usize {
        self.deepest
    }

    /// The id of a request. That of a response is not ours to answer.
    pub(crate) fn request_id(self) -> Option<Id> {
        self.id.filter(|_| self.has_method)
    }

    fn step(&mut self, byte: u8) {
        if self.in_string {
            self.in_string = self.escaped || byte != b'"';
            self.escaped = !self.escaped && byte == b'\\';
            return self.keep(&[byte]);
        }
        match byte {
            b'{' | b'[' => {
                self.depth += 1;
                self.deepest = self.deepest.max(self.depth);
            }
            b'}' | b']' => {
                self.end_member();
                self.depth = self.depth.saturating_sub(1);
            }
            b',' => self.end_member(),
            b':' if self.depth == 1 => {
                let key = self.token.trim_ascii();
                self.reading_id = key == b"\"id\"";
                self.has_method |= key == b"\"method\"";
                self.token.clear();
            }
            _ => {
                self.in_string = byte == b'"';
                self.keep(&[byte]);
            }
        }
    }

    fn keep(&mut self, bytes: &[u8]) {
        if self.depth == 1 {
            let room = MAX_TOKEN - self.token.len();
            self.token.extend_from_slice(&bytes[..bytes.len().min(room)]);
        }
    }

    fn end_member(&mut self) {
        if self.depth != 1 {
            return;
        }
        if std::mem::take(&mut self.reading_id) && self.token.len() < MAX_TOKEN {
            self.id = serde_json::from_slice(&self.token).ok().and_then(Id::read);
        }
        self.token.clear();
    }
}
