//! Seeded properties of the framer and the session.

use std::rc::Rc;

use serde_json::{Value, json};
use shellmux_protocol::{
    Catalogue, Effect, Event, Incoming, LineFramer, MAX_MESSAGE, Message, Outgoing, Revision,
    Route, Session, Tool, ToolResult,
};

const SAMPLES: &[&str] = &[
    r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26"}}"#,
    r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}}}}"#,
    r#"{"method":"tools/call","params":{"name":"t","arguments":{"é":"\ud800"},"_meta":{"progressToken":0}},"jsonrpc":"2.0","id":"a\"b"}"#,
    r#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"a\"b"}}"#,
    r#"[{"jsonrpc":"2.0","id":1e999,"method":"ping"},{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"t"}},7]"#,
    r#"{"jsonrpc":"2.0","id":3,"method":"subscriptions/listen","params":{"notifications":{},"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}"#,
    r#"{"jsonrpc":"2.0","id":"approval-2","result":{"action":"accept"}}"#,
    " \r",
];

fn damaged_stream(rng: &mut fastrand::Rng) -> Vec<u8> {
    let mut stream = Vec::new();
    for _ in 0..rng.usize(1..12) {
        let mut line = SAMPLES[rng.usize(..SAMPLES.len())].as_bytes().to_vec();
        for _ in 0..rng.usize(..3) * rng.usize(..2) {
            let at = rng.usize(..line.len());
            match rng.u8(..3) {
                0 => line[at] = rng.u8(..),
                1 => line.insert(at, *rng.choice(b"{}[]\",:\\\n").unwrap()),
                _ => line.truncate(at + 1),
            }
        }
        stream.extend(line);
        stream.push(b'\n');
    }
    stream.truncate(stream.len() - rng.usize(..2));
    stream
}

fn frame(mut stream: &[u8], mut next_size: impl FnMut() -> usize) -> Vec<Incoming> {
    let mut framer = LineFramer::default();
    let mut messages = Vec::new();
    while !stream.is_empty() {
        let (mut piece, rest) = stream.split_at(next_size().min(stream.len()));
        messages.extend(std::iter::from_fn(|| framer.next_message(&mut piece)));
        stream = rest;
    }
    messages.extend(framer.finish());
    messages
}

fn session() -> Session {
    let tool = Tool {
        name: "t".into(),
        title: "T".into(),
        description: "A tool".into(),
        input_schema: json!({ "type": "object" }),
        effect: Effect::Reads,
    };
    let catalogue = Catalogue::new("server", "1", String::new(), vec![tool]);
    Session::new(Rc::new(catalogue), Revision::LAST_WITH_HANDSHAKE)
}

#[test]
fn any_split_gives_the_same_messages() {
    for seed in 0..3000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let stream = damaged_stream(&mut rng);
        let whole = frame(&stream, || usize::MAX);
        let split = frame(&stream, || rng.usize(1..40));
        assert_eq!(format!("{whole:?}"), format!("{split:?}"), "seed {seed}");
    }
}

#[test]
fn every_message_is_settled_exactly_once_in_one_line_of_json() {
    for seed in 0..3000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let messages = frame(&damaged_stream(&mut rng), || usize::MAX);
        let mut settled = vec![0; messages.len()];
        let mut session = session();
        let mut drain = |session: &mut Session| {
            while let Some(event) = session.poll_event() {
                match event {
                    Event::Call(ticket, _) => match rng.u8(..3) {
                        0 => session.finish(ticket, ToolResult::refusal("no".into())),
                        1 => session.ask(ticket, "may I?", "state", "cannot ask".into()),
                        _ => session.report_progress(ticket, "a\nb"),
                    },
                    Event::Cancel(ticket) => {
                        session.finish(ticket, ToolResult::refusal("late".into()))
                    }
                    Event::Send(Route(index), outgoing) => {
                        let count = &mut settled[index as usize];
                        assert_eq!(*count, 0, "seed {seed}: {outgoing:?} follows the answer");
                        *count += u8::from(matches!(
                            outgoing,
                            Outgoing::Answer { .. } | Outgoing::Nothing
                        ));
                        if let Outgoing::Answer { text, .. }
                        | Outgoing::Interim(text)
                        | Outgoing::Progress(text) = outgoing
                        {
                            assert!(!text.contains('\n'), "seed {seed}: {text}");
                            serde_json::from_str::<serde::de::IgnoredAny>(&text).unwrap();
                        }
                    }
                }
            }
        };
        for (index, message) in messages.into_iter().enumerate() {
            session.handle(Route(index as u64), message);
            drain(&mut session);
        }
        session.abandon();
        drain(&mut session);
        assert!(settled.iter().all(|&count| count == 1), "seed {seed}: {settled:?}");
    }
}

#[test]
fn random_bytes_are_invalid_messages() {
    for seed in 0..3000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let bytes: Vec<u8> = (0..rng.usize(..300)).map(|_| rng.u8(..)).collect();
        for message in frame(&bytes, || rng.usize(1..40)) {
            assert!(matches!(message, Incoming::Single(Message::Invalid { .. })), "seed {seed}");
        }
    }
}

#[test]
fn an_oversized_request_is_answered_with_the_id_at_its_end() {
    let padding = "x".repeat(MAX_MESSAGE);
    let line = format!(r#"{{"method":"m","params":{{"id":1,"s":"\"{padding}"}},"id":"last"}}"#);
    let mut session = session();
    for message in frame(line.as_bytes(), || 65536) {
        session.handle(Route::default(), message);
    }
    let Some(Event::Send(_, Outgoing::Answer { text, .. })) = session.poll_event() else {
        panic!("no answer");
    };
    let answer: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(answer["id"], "last");
    assert!(answer["error"]["message"].as_str().unwrap().contains("16 MiB"));
}
