//! Splits a byte stream into messages, one a line.

use crate::MAX_MESSAGE;
use crate::envelope::Incoming;
use crate::skim::Skimmer;

/// Holds at most [`MAX_MESSAGE`] bytes of an unfinished line.
#[derive(Default)]
pub struct LineFramer {
    partial: Vec<u8>,
    /// Set while the rest of a line that is too long goes by.
    overflow: Option<Skimmer>,
}

impl LineFramer {
    /// Takes bytes off the front of `input` up to the end of the next message. `None` means that
    /// all of `input` was taken and more is needed. Blank lines are passed over.
    pub fn next_message(&mut self, input: &mut &[u8]) -> Option<Incoming> {
        while let Some(end) = memchr::memchr(b'\n', input) {
            self.push(&input[..end]);
            *input = &input[end + 1..];
            if let Some(message) = self.finish() {
                return Some(message);
            }
        }
        self.push(std::mem::take(input));
        None
    }

    /// Ends the present line, as the end of the stream does.
    pub fn finish(&mut self) -> Option<Incoming> {
        if let Some(skimmer) = self.overflow.take() {
            return Some(Incoming::too_long(skimmer));
        }
        let line = std::mem::take(&mut self.partial);
        (!line.trim_ascii().is_empty()).then(|| Incoming::parse(&line))
    }

    fn push(&mut self, bytes: &[u8]) {
        if self.overflow.is_none() && self.partial.len() + bytes.len() <= MAX_MESSAGE {
            return self.partial.extend_from_slice(bytes);
        }
        let skimmer = self.overflow.get_or_insert_default();
        skimmer.feed(&std::mem::take(&mut self.partial));
        skimmer.feed(bytes);
    }
}
