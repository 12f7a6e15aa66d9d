//! From a token on each line, as in CoNLL's files, to instances that hold each token's neighbours too.

use std::collections::VecDeque;
use std::io::{self, Write};

use nimbl_engine::symbolic::MAX_FEATURES;

use crate::io::blocks::Blocks;
use crate::io::cells::{slice, split_words};
use crate::{Error, Input, Output};
use nimbl_engine::{Hint, Message, message};

/// What stands in for a token beyond the ends of its sentence.
const PADDING: &[u8] = b"_";

/// Which tokens make an instance.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// The tokens before the one in focus.
    pub left: usize,
    /// The tokens after it.
    pub right: usize,
    /// Whether each line ends in a class, which is copied rather than windowed.
    pub labelled: bool,
}

/// The tokens of a sentence that are still needed, and the place among them of the next to be written.
struct Sentence {
    window: Window,
    tokens: VecDeque<Vec<Vec<u8>>>,
    focus: usize,
}

impl Window {
    /// Writes an instance for each token: the window over its first column, then over the next, and last its class.
    /// An empty line ends a sentence, and is kept. Returns the number of instances.
    pub fn write(self, input: Input, output: &mut Output) -> Result<usize, Error> {
        let mut blocks = Blocks::new(input);
        let mut sentence = Sentence {
            window: self,
            tokens: VecDeque::new(),
            focus: 0,
        };
        let mut line = 0;
        let mut instances = 0;
        let mut width = None;
        let mut tabbed = None;
        while let Some(block) = blocks.next(line + 1)? {
            let tabbed = *tabbed.get_or_insert_with(|| is_tabbed(&block));
            for text in block.split_inclusive(|&byte| byte == b'\n') {
                line += 1;
                if tabbed && is_comment(text) {
                    continue;
                }
                let cells = fields(text, tabbed);
                if cells.is_empty() {
                    output.write_with(|output| sentence.write(0, output).and_then(|()| writeln!(output)))?;
                    sentence.tokens = VecDeque::new();
                    sentence.focus = 0;
                    continue;
                }
                let checked = self.check(cells.len(), *width.get_or_insert(cells.len()));
                checked.map_err(|problem| Error::line(blocks.input.name(), line, problem))?;
                sentence.tokens.push_back(cells);
                instances += 1;
                output.write_with(|output| sentence.write(self.right, output))?;
            }
        }
        output.write_with(|output| sentence.write(0, output))?;
        Ok(instances)
    }

    fn check(self, fields: usize, expected: usize) -> Result<(), Message> {
        let size = self.left.saturating_add(self.right).saturating_add(1);
        match fields - usize::from(self.labelled) {
            _ if fields != expected => {
                Err(format!("expected {expected} fields, found {fields}; give every token the same columns").into())
            }
            0 => Err(message![
                "the token has no class; give it one, or use ",
                Hint::Unlabelled
            ]),
            columns if columns.saturating_mul(size) > MAX_FEATURES => {
                Err(format!("too many features: the limit is {MAX_FEATURES}; use a smaller window").into())
            }
            _ => Ok(()),
        }
    }
}

fn is_comment(line: &[u8]) -> bool {
    line.starts_with(b"#") && !line.contains(&b'\t')
}

/// Whether the first token's columns are separated by tabs, as in CoNLL-U.
fn is_tabbed(text: &[u8]) -> bool {
    let mut lines = text.split(|&byte| byte == b'\n');
    lines
        .find(|line| !line.trim_ascii().is_empty() && !is_comment(line))
        .is_some_and(|line| line.contains(&b'\t'))
}

/// The fields of a line. Between tabs, a field of several words or none is made one word with [`PADDING`].
fn fields(line: &[u8], tabbed: bool) -> Vec<Vec<u8>> {
    fn words(text: &[u8]) -> Vec<&[u8]> {
        let mut cells = Vec::new();
        split_words(text, 0, text.len(), &mut cells);
        cells.into_iter().map(|cell| slice(text, cell)).collect()
    }
    let one_word = |field| {
        Some(words(field).join(PADDING))
            .filter(|word| !word.is_empty())
            .unwrap_or(PADDING.to_vec())
    };
    match line.trim_ascii_end() {
        line @ [_, ..] if tabbed => line.split(|&byte| byte == b'\t').map(one_word).collect(),
        line => words(line).into_iter().map(<[u8]>::to_vec).collect(),
    }
}

impl Sentence {
    /// Writes the tokens that have at least so many after them.
    fn write(&mut self, following: usize, output: &mut Output) -> io::Result<()> {
        let Window { left, right, labelled } = self.window;
        while self.focus + following < self.tokens.len() {
            let own = &self.tokens[self.focus];
            let (columns, class) = own.split_at(own.len() - usize::from(labelled));
            let token = |place: usize| self.tokens.get((self.focus + place).checked_sub(left)?);
            let window = |column: usize| {
                (0..=left + right).map(move |place| token(place).map_or(PADDING, |token| &token[column]))
            };
            let fields: Vec<_> = (0..columns.len())
                .flat_map(window)
                .chain(class.iter().map(Vec::as_slice))
                .collect();
            output.write_all(&fields.join(&b' '))?;
            writeln!(output)?;
            if self.focus == left {
                self.tokens.pop_front();
            } else {
                self.focus += 1;
            }
        }
        Ok(())
    }
}
