//! Turns a stream of bytes into the text that a person would see on a terminal.

/// A line stays open to be redrawn until it is this long.
const MAX_OPEN_LINE: usize = 8 << 10;
/// An escape sequence that is longer than this was not one, and stops hiding text.
const MAX_SEQUENCE: usize = 4 << 10;
const ESCAPE: char = '\x1b';

#[derive(Default)]
pub struct Cleaner {
    /// The unfinished last line.
    line: String,
    /// The first bytes of a character whose others have not come.
    carry: Vec<u8>,
    sequence: Sequence,
    sequence_length: usize,
    /// The cursor is back at the start of the line, so more text replaces it.
    returned: bool,
    /// Part of the line was given out, and cannot be taken back.
    released: bool,
    has_replaced: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Sequence {
    #[default]
    None,
    /// After ESC.
    Begun,
    /// After ESC and a byte such as `(`.
    Intermediate,
    /// After `ESC [`, with the number read so far.
    Control(u32),
    /// In a title, link or image, which BEL or `ESC \` ends.
    Payload,
}

/// The text being built, and where its last line starts.
struct Screen<'a> {
    text: &'a mut String,
    line_start: usize,
}

impl Cleaner {
    /// Appends the lines that `bytes` completes to `out`.
    pub fn feed(&mut self, bytes: &[u8], out: &mut String) {
        let mut screen = Screen { line_start: out.len(), text: out };
        screen.text.push_str(&self.line);
        self.line.clear();
        if self.carry.is_empty() {
            self.decode(bytes, &mut screen);
        } else {
            let mut joined = std::mem::take(&mut self.carry);
            joined.extend_from_slice(bytes);
            self.decode(&joined, &mut screen);
        }
        if screen.text.len() - screen.line_start > MAX_OPEN_LINE {
            self.released = true;
        } else {
            self.line.push_str(&screen.text[screen.line_start..]);
            screen.text.truncate(screen.line_start);
        }
    }

    pub fn open_line(&self) -> &str {
        &self.line
    }

    /// Appends the unfinished line to `out`, so that a prompt can be seen.
    pub fn release(&mut self, out: &mut String) {
        self.released |= !self.line.is_empty();
        out.push_str(&std::mem::take(&mut self.line));
    }

    /// At the end of the stream, half a character will stay half.
    pub fn end(&mut self) {
        if !std::mem::take(&mut self.carry).is_empty() {
            self.has_replaced = true;
            self.line.push(char::REPLACEMENT_CHARACTER);
        }
    }

    /// Whether a NUL or an invalid byte became U+FFFD.
    pub fn has_replaced(&self) -> bool {
        self.has_replaced
    }

    fn decode(&mut self, bytes: &[u8], screen: &mut Screen) {
        // Several times faster than going by chunks, and nearly always enough.
        if let Ok(text) = str::from_utf8(bytes) {
            return self.interpret(text, screen);
        }
        let mut chunks = bytes.utf8_chunks().peekable();
        while let Some(chunk) = chunks.next() {
            self.interpret(chunk.valid(), screen);
            let is_cut_short =
                || str::from_utf8(chunk.invalid()).is_err_and(|e| e.error_len().is_none());
            if chunks.peek().is_none() && is_cut_short() {
                self.carry = chunk.invalid().into();
            } else if !chunk.invalid().is_empty() {
                self.interpret("\0", screen);
            }
        }
    }

    fn interpret(&mut self, mut text: &str, screen: &mut Screen) {
        while let Some(first) = text.chars().next() {
            let mut used = first.len_utf8();
            if self.sequence != Sequence::None && self.continue_sequence(first, screen) {
                text = &text[used..];
                continue;
            }
            match first {
                ESCAPE => (self.sequence, self.sequence_length) = (Sequence::Begun, 0),
                '\r' => self.returned = true,
                '\x08' if !self.returned && screen.text.len() > screen.line_start => {
                    _ = screen.text.pop()
                }
                // Backspace with nothing to take back, the bell, and shifts of character set.
                '\x08' | '\x07' | '\x0e' | '\x0f' => {}
                '\0' => {
                    used = text.bytes().take_while(|&byte| byte == 0).count();
                    self.has_replaced = true;
                    self.write(&"\u{fffd}".repeat(used), screen);
                }
                _ => {
                    used += plain_length(&text.as_bytes()[used..]);
                    self.write(&text[..used], screen);
                }
            }
            text = &text[used..];
        }
    }

    /// Whether the character belongs to the sequence.
    fn continue_sequence(&mut self, next: char, screen: &mut Screen) -> bool {
        self.sequence_length += 1;
        let (sequence, belongs) = match (self.sequence, next) {
            (_, '\n' | ESCAPE) => (Sequence::None, false),
            _ if self.sequence_length > MAX_SEQUENCE => (Sequence::None, false),
            (Sequence::Payload, '\x07') => (Sequence::None, true),
            (Sequence::Payload, _) | (Sequence::Begun, ']' | 'P' | 'X' | '^' | '_') => {
                (Sequence::Payload, true)
            }
            (Sequence::Begun, '[') => (Sequence::Control(0), true),
            (Sequence::Control(number), ' '..='?') => {
                let digit = next.to_digit(10).unwrap_or(u32::MAX);
                (Sequence::Control(number.saturating_mul(10).saturating_add(digit)), true)
            }
            (Sequence::Control(number), '@'..='~') => {
                match (next, number) {
                    ('G', 0 | 1) => self.returned = true,
                    ('K', 2) => self.erase_line(screen),
                    ('K', 0) if self.returned => self.erase_line(screen),
                    _ => {}
                }
                (Sequence::None, true)
            }
            (_, ' '..='/') => (Sequence::Intermediate, true),
            (_, '0'..='~') => (Sequence::None, true),
            _ => (Sequence::None, false),
        };
        self.sequence = sequence;
        belongs
    }

    fn write(&mut self, run: &str, screen: &mut Screen) {
        if std::mem::take(&mut self.returned) && !run.starts_with('\n') {
            self.erase_line(screen);
        }
        if let Some(end) = memchr::memrchr(b'\n', run.as_bytes()) {
            screen.line_start = screen.text.len() + end + 1;
            self.released = false;
        }
        screen.text.push_str(run);
    }

    fn erase_line(&mut self, screen: &mut Screen) {
        screen.text.truncate(screen.line_start);
        if std::mem::take(&mut self.released) {
            screen.text.push('\n');
            screen.line_start += 1;
        }
    }
}

/// The number of bytes before the first control character other than a newline or a tab.
fn plain_length(bytes: &[u8]) -> usize {
    let is_control = |byte: u8| (byte < b' ') & (byte != b'\n') & (byte != b'\t');
    // With no early exit inside a block, the compiler tests a whole block at a time.
    let is_plain =
        |block: &&[u8; 64]| !block.iter().fold(false, |any, &byte| any | is_control(byte));
    let skipped = bytes.as_chunks().0.iter().take_while(is_plain).count() * 64;
    skipped + bytes[skipped..].iter().take_while(|&&byte| !is_control(byte)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clean<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> String {
        let (mut cleaner, mut out) = (Cleaner::default(), String::new());
        pieces.into_iter().for_each(|piece| cleaner.feed(piece, &mut out));
        cleaner.end();
        cleaner.release(&mut out);
        out
    }

    #[test]
    fn shows_what_a_terminal_would() {
        let cases: &[(&[u8], &str)] = &[
            (b"17%\r\x1b[32m100%\x1b[0m\n", "100%\n"),
            (b"a\r\nb\r\r\nlast\r", "a\nb\nlast"),
            (b"spin\r\x1b[Kdone\nx\x1b[2K\x1b[1Gy", "done\ny"),
            (b"\x1b]0;title\x07a\x1b]8;;url\x1b\\b\x1b(Bc\x1b=", "abc"),
            (b"\x1b]never ended\nseen", "\nseen"),
            (b"N\x08NA\x08A\n\x08\x07x", "NA\nx"),
            (b"a\0b\xffc\xe2\x82", "a\u{fffd}b\u{fffd}c\u{fffd}"),
            ("tab\there €\x1f".as_bytes(), "tab\there €\x1f"),
        ];
        for (bytes, expected) in cases {
            assert_eq!(clean([*bytes]), *expected);
        }
    }

    #[test]
    fn any_split_gives_the_same_text() {
        let parts: &[&[u8]] = &[
            b"\x1b", b"[", b"]", b"2", b"K", b"\r", b"\n", b"\x08", b"\0", b"\xe2", b"\x82",
            b"text", b"\x07",
        ];
        for seed in 0..5000 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let bytes: Vec<u8> =
                (0..60).flat_map(|_| parts[rng.usize(..parts.len())]).copied().collect();
            assert_eq!(clean(bytes.chunks(rng.usize(1..9))), clean([&bytes[..]]), "seed {seed}");
        }
    }

    #[test]
    fn a_line_that_was_seen_is_redrawn_below() {
        let (mut cleaner, mut out) = (Cleaner::default(), String::new());
        cleaner.feed(b"17%", &mut out);
        cleaner.release(&mut out);
        cleaner.feed(b"\r50%\r100%\n", &mut out);
        assert_eq!(out, "17%\n100%\n");
    }
}
