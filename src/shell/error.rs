//! Why text could not be read, and where.

use std::fmt;

use super::allowance::{MAX_DEPTH, MAX_WORDS};

/// Text that is not valid shell syntax, or is past a limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    cause: Cause,
    line: usize,
    column: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// The text ends inside this construct.
    Unclosed(&'static str),
    /// The text ends where this must follow.
    Missing(&'static str),
    /// Something else stands where this must.
    Expected(&'static str),
    Invalid(&'static str),
    TooDeep,
    TooManyWords,
    TooInvolved,
}

/// An error on its way up. Its line and column are counted only once, at the top.
#[derive(Clone, Copy)]
pub(super) struct Fault {
    pub cause: Cause,
    pub at: usize,
}

pub(super) type Step<T = ()> = Result<T, Fault>;

impl Cause {
    pub(super) fn at(self, at: usize) -> Fault {
        Fault { cause: self, at }
    }
}

impl Fault {
    pub fn locate(self, text: &str) -> SyntaxError {
        let before = &text[..text.floor_char_boundary(self.at)];
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        SyntaxError {
            cause: self.cause,
            line: 1 + memchr::memchr_iter(b'\n', before.as_bytes()).count(),
            column: 1 + before[line_start..].chars().count(),
        }
    }
}

impl SyntaxError {
    /// Whether further lines could make the text valid.
    pub(crate) fn wants_more(&self) -> bool {
        matches!(self.cause, Cause::Unclosed(_) | Cause::Missing(_))
    }

    /// Whether reading stopped at one of our limits, where a shell would go on.
    pub(crate) fn is_limit(&self) -> bool {
        matches!(self.cause, Cause::TooDeep | Cause::TooManyWords | Cause::TooInvolved)
    }
}

/// Shells drop a NUL or stop at it, and either could join or cut a name.
pub(super) fn reject_nul(text: &str) -> Step {
    match memchr::memchr(0, text.as_bytes()) {
        Some(at) => Err(Cause::Invalid("a NUL character").at(at)),
        None => Ok(()),
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Cause::Unclosed(what) => write!(f, "unclosed {what}"),
            Cause::Missing(what) | Cause::Expected(what) => write!(f, "expected {what}"),
            Cause::Invalid(what) => f.write_str(what),
            Cause::TooDeep => write!(f, "more than {MAX_DEPTH} levels of nesting"),
            Cause::TooManyWords => write!(f, "more than {MAX_WORDS} words in one command"),
            Cause::TooInvolved => f.write_str("too much text nested in other text"),
        }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (cause, line, column) = (self.cause, self.line, self.column);
        write!(f, "{cause} at line {line}, column {column}")
    }
}

impl std::error::Error for SyntaxError {}
