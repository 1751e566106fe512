//! The server's own log, and the audit log of commands. Neither ever touches stdout.

mod audit;
mod rolling;
mod time;

use std::io::{self, Write};

use env_logger::Target;

use crate::output::abridge;
use crate::settings::LogSettings;
use crate::sys;

pub use audit::{AuditLog, Entry};

/// Below the size that one write to a pipe or an appended file keeps whole.
const MAX_LINE: usize = 3500;

pub fn start(settings: &LogSettings) -> Result<(), String> {
    let sink: Box<dyn Write + Send> = match &settings.folder {
        Some(folder) => Box::new(rolling::RollingFile::open(folder)?),
        None => Box::new(Stderr { dropped: 0 }),
    };
    env_logger::Builder::new()
        .filter_module(env!("CARGO_CRATE_NAME"), settings.level)
        .target(Target::Pipe(sink))
        .format(|line, record| {
            let text =
                abridge(&printable(&abridge(&record.args().to_string(), MAX_LINE), &[]), MAX_LINE);
            writeln!(line, "{} {} [{}] {text}", time::now(), record.level(), std::process::id())
        })
        .try_init()
        .map_err(|error| format!("cannot start the log: {error}"))
}

/// Escapes what could start a false line, steer a terminal or reorder text, but for `kept`.
pub fn printable(text: &str, kept: &[char]) -> String {
    let is_hidden = |c: char| {
        c.is_control()
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_hidden(character) && !kept.contains(&character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Drops lines while nobody reads, and then says how many.
struct Stderr {
    dropped: u64,
}

impl Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.dropped > 0 {
            let notice = format!(
                "shellmux: {} log lines were dropped while stderr was full\n",
                self.dropped
            );
            if sys::write_stderr(notice.as_bytes()) {
                self.dropped = 0;
            }
        }
        self.dropped += u64::from(!sys::write_stderr(line));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
