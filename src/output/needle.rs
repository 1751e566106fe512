//! Text that a call waits for.
//!
//! Whoever types `make; echo done` into a terminal and waits for `done` does not mean the
//! terminal's echo of that line. An echo is told by what was typed just before the text.

use memchr::memmem;

use super::Capture;

/// More than one turn reads, so that the search keeps up with a flood.
const STEP: u64 = 1 << 20;
/// The most of a typed line, before the text, that is remembered.
const MAX_LEAD: usize = 160;
/// A line editor may show only the end of a long line, so the first echo is told by this much.
const SHORT_LEAD: usize = 12;
const MAX_ECHOES: usize = 16;
const PROMPT_ENDS: [&[u8]; 4] = [b"$ ", b"# ", b"> ", b"% "];

pub struct Needle {
    text: String,
    from: u64,
    searched: u64,
    echoes: Vec<Echo>,
}

#[derive(PartialEq, Eq)]
pub enum Sighting {
    Seen,
    NotYet,
    /// There is more log to search before that can be said.
    Searching,
}

#[derive(Clone)]
struct Echo {
    lead: Vec<u8>,
    has_come: bool,
}

impl Needle {
    /// Looks in the output from offset `from` on. `typed` is what a terminal was just sent.
    pub fn new(text: &str, from: u64, typed: &str) -> Self {
        let echo = |at: usize| {
            let before = &typed.as_bytes()[at.saturating_sub(MAX_LEAD)..at];
            let lead = before.rsplit(|byte| b"\r\n".contains(byte)).next()?;
            (!lead.is_empty()).then(|| Echo { lead: lead.into(), has_come: false })
        };
        let places = memmem::find_iter(typed.as_bytes(), text).take(MAX_ECHOES);
        Self { text: text.into(), from, searched: from, echoes: places.filter_map(echo).collect() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn look(&mut self, capture: &Capture) -> Sighting {
        let log = &capture.log;
        self.searched = self.searched.max(log.start());
        let overlap = self.text.len() + MAX_LEAD + PROMPT_ENDS[0].len();
        let start = self.searched.saturating_sub(overlap as u64).max(self.from).max(log.start());
        let end = log.end().min(self.searched + STEP);
        let bytes = log.read(start..end);
        if is_in(&self.text, &bytes, (self.searched - start) as usize, &mut self.echoes) {
            return Sighting::Seen;
        }
        self.searched = end;
        if end < log.end() {
            return Sighting::Searching;
        }
        let recent = &bytes[bytes.len().saturating_sub(overlap)..];
        // An open line is searched again once it is in the log, so an echo in it has not come yet.
        let is_in_open_line = |line: &&str| {
            let bytes = [recent, line.as_bytes()].concat();
            is_in(&self.text, &bytes, recent.len(), &mut self.echoes.clone())
        };
        if capture.open_lines().iter().any(is_in_open_line) {
            Sighting::Seen
        } else {
            Sighting::NotYet
        }
    }
}

impl Echo {
    /// The terminal echoes a line once. A shell that was busy shows it again after its prompt.
    fn explains(&mut self, before: &[u8]) -> bool {
        if !self.has_come
            && before.ends_with(&self.lead[self.lead.len().saturating_sub(SHORT_LEAD)..])
        {
            self.has_come = true;
            return true;
        }
        let prompt = before.strip_suffix(&self.lead[..]).unwrap_or_default();
        PROMPT_ENDS.iter().any(|end| prompt.ends_with(end))
    }
}

/// Whether `text` ends somewhere after the first `old` bytes, other than in an echo.
fn is_in(text: &str, bytes: &[u8], old: usize, echoes: &mut [Echo]) -> bool {
    let skipped = (old + 1).saturating_sub(text.len()).min(bytes.len());
    memmem::find_iter(&bytes[skipped..], text)
        .any(|at| !echoes.iter_mut().any(|echo| echo.explains(&bytes[..skipped + at])))
}
