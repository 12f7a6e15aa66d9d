//! word2vec's text: a line with the numbers of words and of dimensions, and then each word with its coordinates.

use nimbl_engine::parse_number;
use nimbl_engine::vector::{MAX_DENSE_DIMENSIONS, Vectors};

use crate::io::blocks::Blocks;
use crate::io::input::BYTE_ORDER_MARK;
use crate::{Error, Input};

pub(super) struct Word2vec {
    blocks: Blocks,
    line: u64,
    /// Known once the first line is read.
    dimensions: Option<usize>,
}

fn words(line: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// The dimensions that a first line states.
fn stated_dimensions(line: &[u8]) -> Option<usize> {
    let counts: Option<Vec<usize>> = words(line)
        .map(|word| str::from_utf8(word).ok()?.parse().ok())
        .collect();
    match counts?[..] {
        [_, dimensions @ 1..=MAX_DENSE_DIMENSIONS] => Some(dimensions),
        _ => None,
    }
}

/// Whether two counts stand above a longer line. With one dimension, it could as well be a table of two columns.
pub(super) fn looks_like(start: &[u8]) -> bool {
    let lines = start
        .strip_prefix(BYTE_ORDER_MARK)
        .unwrap_or(start)
        .split(|byte| b"\r\n".contains(byte));
    let mut lines = lines.filter(|line| !line.is_empty());
    let dimensions = lines.next().and_then(stated_dimensions);
    let fields = lines.next().map_or(0, |line| words(line).count());
    // The start may end within the second line.
    let is_whole = lines.next().is_some() || start.ends_with(b"\n");
    dimensions.is_some_and(|dimensions| fields > 2 && (fields == dimensions + 1 || !is_whole))
}

impl Word2vec {
    pub fn new(input: Input) -> Word2vec {
        Word2vec {
            blocks: Blocks::new(input),
            line: 0,
            dimensions: None,
        }
    }

    /// The next vectors. Their words are left out, so an id is a word's place in the file.
    pub fn read(&mut self) -> Result<Option<Vectors>, Error> {
        let mut values = Vec::new();
        while values.is_empty() {
            let Some(block) = self.blocks.next(self.line + 1)? else {
                return Ok(None);
            };
            for text in block.split_inclusive(|&byte| byte == b'\n') {
                self.line += 1;
                let outcome = self.read_line(text, &mut values);
                outcome.map_err(|problem| Error::line(self.blocks.input.name(), self.line, problem))?;
            }
        }
        let vectors = Vectors::from_f64(values, self.dimensions.unwrap_or(1));
        vectors
            .map(Some)
            .map_err(|error| Error::file(self.blocks.input.name(), error))
    }

    fn read_line(&mut self, text: &[u8], values: &mut Vec<f64>) -> Result<(), String> {
        if text.trim_ascii().is_empty() {
            return Ok(());
        }
        let Some(dimensions) = self.dimensions else {
            let problem = "the first line must hold the numbers of words and of dimensions; check the format";
            self.dimensions = Some(stated_dimensions(text).ok_or(problem)?);
            return Ok(());
        };
        // The numbers are taken from the end, since a word may hold a space, or be one.
        let first = values.len();
        let mut backwards = words(text).rev();
        values.extend(backwards.by_ref().take(dimensions).map_while(parse_number));
        values[first..].reverse();
        let has_word = backwards.next().is_some() || text[0].is_ascii_whitespace();
        if values.len() - first < dimensions || !has_word {
            return Err(format!(
                "the line is not a word and {dimensions} finite numbers; correct it"
            ));
        }
        Ok(())
    }
}
