//! fish.

use super::{Pending, Scanner, is_one_of};
use crate::shell::error::{Cause, Step};
use crate::shell::word::Draft;
use crate::shell::{Event, Shape, Word};

const BEFORE_A_COMMAND: [&str; 10] =
    ["and", "or", "not", "!", "if", "else", "while", "begin", "{", "}"];
const BEFORE_DATA: [&str; 5] = ["end", "for", "function", "switch", "case"];

impl<'a> Scanner<'a, '_> {
    pub(super) fn fish_script(&mut self, in_parentheses: bool) -> Step {
        let mut command = Pending::default();
        loop {
            self.take_while(|it| matches!(it, ' ' | '\t' | '\r'));
            if self.eat("\\\n") {
                self.found.open_ended |= self.rest().is_empty();
                // Comment lines after a continuation do not end the command.
                while self.rest().trim_start_matches([' ', '\t']).starts_with('#') {
                    self.take_while(|it| it != '\n');
                    self.eat("\n");
                }
            } else if self.eat_comment("\n") {
                continue;
            } else if let Some(redirection) = self.eat_redirection() {
                command.redirection = Some(redirection);
            } else if matches!(self.peek(), None | Some('\n' | ';' | '&' | '|' | ')')) {
                self.fish_command(&command.words);
                self.clear(&mut command);
                if self.eat_pipe() || self.eat("||") {
                    continue;
                }
                match self.next() {
                    None => return self.at_end(in_parentheses),
                    Some(')') if in_parentheses => return Ok(()),
                    Some(_) => {}
                }
            } else {
                let word = self.fish_word()?;
                self.place(word, &mut command)?;
            }
        }
    }

    fn fish_command(&mut self, mut words: &[Word]) {
        while let [first, rest @ ..] = words {
            let assigned = first.source.split_once('=').map(|it| it.0);
            if let Some(name) = assigned.filter(|it| it.chars().all(in_name)) {
                self.visitor.event(Event::Assignment(name, None));
            } else if is_one_of(first, &BEFORE_DATA) {
                return;
            } else if !is_one_of(first, &BEFORE_A_COMMAND) {
                break;
            }
            words = rest;
        }
        self.run(words);
    }

    fn fish_word(&mut self) -> Step<Word<'a>> {
        let start = self.at;
        let mut draft = Draft::default();
        while let Some(next) = self.peek().filter(|it| !" \t\r\n;&|)<>".contains(*it)) {
            self.next();
            match next {
                '\'' | '"' => self.fish_quoted(next, &mut draft)?,
                '(' => {
                    self.nested(|it| it.fish_script(true))?;
                    draft.unknown(Shape::Stream);
                }
                '$' => {
                    self.take_while(in_name);
                    draft.unknown(Shape::Several);
                }
                '*' | '?' => draft.unknown(Shape::Pattern),
                '~' if draft.text.is_empty() => draft.unknown(Shape::Single),
                '{' if self.eat("}") => draft.text.push_str("{}"),
                '{' if self.peek().is_some_and(|it| !it.is_whitespace()) => {
                    draft.unknown(Shape::Several);
                }
                '}' if draft.shape >= Shape::Several => draft.unknown(Shape::Several),
                '\\' => match self.next() {
                    Some('\n') => self.found.open_ended |= self.rest().is_empty(),
                    Some('n') => draft.text.push('\n'),
                    Some('t') => draft.text.push('\t'),
                    Some('x' | 'X' | 'u' | 'U' | 'c' | '0'..='7') => draft.unknown(Shape::Single),
                    escaped => draft.text.extend(escaped),
                },
                _ => draft.text.push(next),
            }
        }
        Ok(draft.finish(self.since(start)))
    }

    fn fish_quoted(&mut self, quote: char, draft: &mut Draft) -> Step {
        let start = self.at - 1;
        loop {
            match self.next() {
                None => return Err(Cause::Unclosed("quote").at(start)),
                Some(next) if next == quote => return Ok(()),
                Some('\\') if quote == '"' && self.eat("\n") => {}
                Some('\\') => {
                    let escapes = |it| it == quote || it == '\\' || (it == '$' && quote == '"');
                    let escaped = self.peek().is_some_and(escapes).then(|| self.next());
                    draft.text.push(escaped.flatten().unwrap_or('\\'));
                }
                Some('$') if quote == '"' => {
                    if self.eat("(") {
                        self.nested(|it| it.fish_script(true))?;
                    } else {
                        self.take_while(in_name);
                    }
                    draft.unknown(Shape::Single);
                }
                Some(next) => draft.text.push(next),
            }
        }
    }
}

fn in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
