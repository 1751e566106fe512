//! Simple commands: assignments, words and redirections in any order.

use super::redirect::Input;
use super::{Parser, in_name};
use crate::shell::error::Step;
use crate::shell::word::Draft;
use crate::shell::{Event, Shape, Word};

struct Simple<'a> {
    words: Vec<Word<'a>>,
    input: Input<'a>,
    assigns: bool,
    redirects: bool,
}

impl<'a> Parser<'a, '_> {
    pub(super) fn simple_command(&mut self) -> Step {
        let outer = self.found.reader.take();
        let command = self.simple_parts()?;
        let words = command.words.as_slice();
        // A substitution reads the stdin from before the redirections or after, by its position.
        let substituted = std::mem::replace(&mut self.found.reader, outer);
        self.note_reader(substituted);
        self.connect(substituted, &command.input);

        let only_words = !command.assigns && !command.redirects;
        if only_words && words.is_empty() {
            return Err(self.expected("a command"));
        }
        if only_words && words.len() == 1 && self.eat_empty_parentheses() {
            self.function_body()?;
        } else if let Some(last) = words.last() {
            if last.is("exec") && !matches!(command.input, Input::Inherited) {
                self.visitor.event(Event::StdinReplaced);
            }
            let reader = self.visitor.command(words);
            self.connect(reader, &command.input);
        }
        self.visitor.allowance().release_words(words.len());
        Ok(())
    }

    /// If the whole text is one simple command with no assignments: its words, and whether there
    /// is nothing more to it in any shell.
    pub fn lone_command(&mut self) -> Option<(Vec<Word<'a>>, bool)> {
        self.skip_lines().ok()?;
        if self.eat_opener().is_some() {
            return None;
        }
        let command = self.simple_parts().ok()?;
        let alone = !command.assigns && self.skip_lines().ok()?.is_none();
        let only_words = !command.redirects && !self.found.ambiguous;
        alone.then_some((command.words, only_words))
    }

    fn simple_parts(&mut self) -> Step<Simple<'a>> {
        let mut command =
            Simple { words: Vec::new(), input: Input::Inherited, assigns: false, redirects: false };
        loop {
            if self.redirection(&mut command.input)? {
                command.redirects = true;
                continue;
            }
            let start = self.at;
            let word = if !command.words.is_empty() {
                self.next_word()?
            } else if self.assignment()? {
                command.assigns = true;
                continue;
            } else if self.at == start {
                self.next_word()?
            } else {
                // `name[...]` with no `=` after it is a pattern.
                let mut draft = Draft::default();
                draft.unknown(Shape::Several);
                self.word_parts(&mut draft)?;
                Some(draft.finish(self.since(start)))
            };
            let Some(word) = word else {
                return Ok(command);
            };
            self.hold_word()?;
            command.words.push(word);
        }
    }

    /// Reads an assignment if one is next. Otherwise the cursor stays, unless it passed a subscript.
    fn assignment(&mut self) -> Step<bool> {
        let start = self.at;

        while self.peek().is_some_and(in_name) {
            self.take_while(in_name);
        }
        let name = self.since(start);
        let subscripted = !name.is_empty() && self.peek() == Some(b'[') && self.as_bash();
        if subscripted {
            self.at += 1;
            self.nested(|it| it.arithmetic(b'[', b']'))?;
        }
        if name.is_empty() || !(self.eat(b'=') || self.eat_all("+=")) {
            if !subscripted {
                self.at = start;
            }
            return Ok(false);
        }
        let value = if self.eat(b'(') {
            self.array()?;
            self.word()?;
            None
        } else {
            self.word()?
        };
        self.visitor.event(Event::Assignment(&name.replace("\\\n", ""), value.as_ref()));
        Ok(true)
    }

    /// The elements of `name=(...)`, after the parenthesis.
    pub(super) fn array(&mut self) -> Step {
        self.nested(|it| {
            while it.skip_lines()? != Some(b')') {
                if it.eat(b'[') {
                    it.arithmetic(b'[', b']')?;
                    it.word()?;
                } else {
                    let element = it.required_word("`)`")?;
                    it.visitor.event(Event::Value(&element));
                }
            }
            it.at += 1;
            Ok(())
        })
    }
}
