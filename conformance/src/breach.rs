//! A failure, as both `check` and `replay` report it.

use std::fmt::{self, Display};

use serde::Serialize;

const SHOWN_CHARACTERS: usize = 600;

/// What went wrong, with the frames that show it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Breach {
    pub problem: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub got: Option<String>,
}

impl Breach {
    pub(crate) fn new(problem: impl Into<String>) -> Self {
        Self { problem: problem.into(), ..Self::default() }
    }

    pub(crate) fn sent(mut self, frame: impl Display) -> Self {
        self.sent = Some(excerpt(frame));
        self
    }

    pub(crate) fn expected(mut self, frame: impl Display) -> Self {
        self.expected = Some(excerpt(frame));
        self
    }

    pub(crate) fn got(mut self, frame: impl Display) -> Self {
        self.got = Some(excerpt(frame));
        self
    }
}

impl Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "      {}", self.problem)?;
        let frames = [("sent:", &self.sent), ("expected:", &self.expected), ("got:", &self.got)];
        for (label, frame) in frames {
            if let Some(frame) = frame {
                write!(f, "\n      {label:<9} {frame}")?;
            }
        }
        Ok(())
    }
}

/// The start of a server's text, on one line and safe to print on a terminal.
pub(crate) fn excerpt(text: impl Display) -> String {
    let text = text.to_string();
    let mut shown = String::new();
    for (count, (offset, character)) in text.char_indices().enumerate() {
        if count == SHOWN_CHARACTERS {
            return format!("{shown}... ({} more bytes)", text.len() - offset);
        } else if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
