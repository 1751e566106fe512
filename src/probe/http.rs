//! The parsers of HTTP requests.

use shellmux_protocol::MAX_MESSAGE;

use crate::transport::http::body::Body;
use crate::transport::http::head::{Head, MAX_HEAD};

/// A stream of requests reads the same however it is split, and nothing in it grows past its limit.
/// The first byte picks the size of the pieces.
pub fn http(bytes: &[u8]) {
    let Some((&size, bytes)) = bytes.split_first() else { return };
    assert_eq!(requests(bytes, usize::from(size) + 1), requests(bytes, bytes.len().max(1)));
}

/// The whole requests, and whether a refusal ended them.
fn requests(bytes: &[u8], piece_size: usize) -> (Vec<(Head, Vec<u8>)>, bool) {
    let mut reader = Reader::default();
    let is_refused = bytes.chunks(piece_size).any(|piece| reader.feed(piece).is_none());
    (reader.whole, is_refused)
}

#[derive(Default)]
struct Reader {
    input: Vec<u8>,
    begun: Option<(Head, Body)>,
    whole: Vec<(Head, Vec<u8>)>,
}

impl Reader {
    /// `None` for a refusal.
    fn feed(&mut self, piece: &[u8]) -> Option<()> {
        self.input.extend_from_slice(piece);
        loop {
            if let Some((head, mut body)) = self.begun.take() {
                let mut rest = &self.input[..];
                let is_whole = body.feed(&mut rest).ok()?;
                assert!(body.bytes.len() <= MAX_MESSAGE);
                self.input = rest.to_vec();
                if !is_whole {
                    self.begun = Some((head, body));
                    break;
                }
                self.whole.push((head, body.bytes));
            }
            let Some((head, length)) = Head::parse(&self.input).ok()? else { break };
            self.input.drain(..length);
            let body = Body::new(head.framing).ok()?;
            self.begun = Some((head, body));
        }
        assert!(self.input.len() < MAX_HEAD);
        Some(())
    }
}
