//! Sparse rows as svmlight and scikit-learn write them: `label index:value index:value # comment`.

use std::sync::Arc;

use nimbl_engine::vector::{SparseRows, Vectors};
use nimbl_engine::{Rows, Span, parse_number};

use crate::io::blocks::Blocks;
use crate::table::Records;
use crate::{Error, Input};

/// The words of a line, up to any comment.
fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty())
        .take_while(|word| word[0] != b'#')
}

/// Indices are taken as they stand, so files that count from 0 and from 1 both work.
fn entry(word: &[u8]) -> Option<(usize, f32)> {
    let colon = memchr::memchr(b':', word)?;
    Some((
        str::from_utf8(&word[..colon]).ok()?.parse().ok()?,
        parse_number(&word[colon + 1..])? as f32,
    ))
}

/// Whether the first line with more than a label goes on with entries.
pub(super) fn looks_like(start: &[u8]) -> bool {
    let mut lines = start.split(|&byte| byte == b'\n');
    lines
        .find_map(|line| {
            words(line)
                .take(3)
                .enumerate()
                .last()
                .filter(|&(place, word)| place > 0 || entry(word).is_some())
        })
        .is_some_and(|(_, word)| entry(word).is_some())
}

pub(super) struct Svmlight {
    blocks: Blocks,
    line: u64,
}

impl Svmlight {
    pub fn new(input: Input) -> Svmlight {
        Svmlight {
            blocks: Blocks::new(input),
            line: 1,
        }
    }

    /// The next rows. A row without a label gets an empty class.
    pub fn read(&mut self) -> Result<Option<(Vectors, Records)>, Error> {
        let Some(block) = self.blocks.next(self.line)? else {
            return Ok(None);
        };
        let span = |piece: &[u8]| {
            let start = (piece.as_ptr().addr() - block.as_ptr().addr()) as u32;
            Span {
                start,
                end: start + piece.len() as u32,
            }
        };
        let mut rows = SparseRows::default();
        let mut entries = Vec::new();
        let mut classes = Vec::new();
        let mut sources = Vec::new();
        let mut lines = Vec::new();
        for text in block.split_inclusive(|&byte| byte == b'\n') {
            let line = self.line;
            let mut words = words(text).peekable();
            self.line += 1;
            if words.peek().is_none() {
                continue;
            }
            let refuse = |problem: String| Error::line(self.blocks.input.name(), line, problem);
            classes.push(
                words
                    .next_if(|word| !word.contains(&b':'))
                    .map_or(Span::default(), span),
            );
            entries.clear();
            for word in words.filter(|word| !word.starts_with(b"qid:")) {
                let wrong = || {
                    refuse(format!(
                        "{:?} is not an index, a colon and a finite number; correct it",
                        String::from_utf8_lossy(word)
                    ))
                };
                entries.push(entry(word).ok_or_else(wrong)?);
            }
            rows.push(&mut entries).map_err(|error| refuse(error.to_string()))?;
            sources.push(span(text.trim_ascii_end()));
            lines.push(line);
        }
        let bytes = block.len() as u64;
        let source = Rows::from_spans(Arc::new(block), sources, 1);
        Ok(Some((
            rows.finish(),
            Records::of_lines(source.with_spans(classes, 1), source, lines, bytes),
        )))
    }
}
