//! Reading whole lines, a block at a time.

use super::not_text;
use crate::io::input::BYTE_ORDER_MARK;
use crate::{Error, Input};

/// The longest line, in bytes.
pub(crate) const MAX_LINE: usize = 16 << 20;
pub(crate) const BLOCK: usize = 256 << 10;
/// The least and the most bytes in a block that is fitted to its lines.
const FITTED: (usize, usize) = (16 << 10, 1 << 20);

pub(crate) struct Blocks {
    pub input: Input,
    /// Reused, so that a pipe which sends one row does not pay for clearing a whole block.
    buffer: Vec<u8>,
    /// What was read past the last line handed out.
    rest: Vec<u8>,
    /// Whether the last block has been handed out.
    pub ended: bool,
    /// Whether the file began with a byte-order mark, which is not handed out.
    pub marked: bool,
    /// The byte that ends a line, once the first line has shown it.
    ending: Option<u8>,
}

impl Blocks {
    pub fn new(input: Input) -> Blocks {
        Blocks::of_size(input, BLOCK)
    }

    pub fn of_size(input: Input, size: usize) -> Blocks {
        Blocks {
            input,
            buffer: vec![0; size],
            rest: Vec::new(),
            ended: false,
            marked: false,
            ending: None,
        }
    }

    /// The next lines, each with its line feed. It waits for no more than one line, so a pipe gets prompt answers.
    /// `line` is the number of the first.
    pub fn next(&mut self, line: u64) -> Result<Option<Vec<u8>>, Error> {
        let mut block = std::mem::take(&mut self.rest);
        let first = self.ending.is_none();
        while !self.ended {
            let mut start = block.len();
            self.read_onto(&mut block)?;
            if first
                && start == 0
                && let Some(problem) = not_text::problem_of(&block)
            {
                return Err(Error::file(&self.input.name, problem));
            }
            if self.ending.is_none() {
                self.ending = ending_of(&block[start.saturating_sub(1)..]);
                start = start.saturating_sub(1);
            }
            if self.ending == Some(b'\r') {
                for byte in &mut block[start..] {
                    if *byte == b'\r' {
                        *byte = b'\n';
                    }
                }
            }
            let first_line_len = memchr::memchr(b'\n', &block[start..]).map_or(block.len(), |end| start + end);
            if first_line_len > MAX_LINE {
                let problem = format!(
                    "the row is longer than {} MiB; check that this is a text file",
                    MAX_LINE >> 20
                );
                return Err(Error::line(&self.input.name, line, problem));
            }
            if !self.ended
                && let Some(last) = memchr::memrchr(b'\n', &block[start..])
            {
                self.rest = block.split_off(start + last + 1);
                break;
            }
        }
        if first && block.starts_with(BYTE_ORDER_MARK) {
            block.drain(..BYTE_ORDER_MARK.len());
            self.marked = true;
        }
        if block.last().is_some_and(|&last| last != b'\n') {
            block.push(b'\n');
        }
        Ok(Some(block).filter(|block| !block.is_empty()))
    }

    /// Sizes the next blocks to hold just under `rows` lines, given that so many lines took so many bytes.
    pub fn fit(&mut self, rows: usize, lines: u64, bytes: usize) {
        let size = bytes * (rows - rows / 16) / (lines as usize).max(1);
        self.buffer.resize(size.clamp(FITTED.0, FITTED.1), 0);
    }

    /// Reads a full block, or from a pipe whatever has come.
    fn read_onto(&mut self, block: &mut Vec<u8>) -> Result<(), Error> {
        let mut end = 0;
        while !self.ended && end < self.buffer.len() && !(self.input.interactive && end > 0) {
            let len = self.input.read(&mut self.buffer[end..])?;
            end += len;
            self.ended = len == 0;
        }
        block.extend_from_slice(&self.buffer[..end]);
        Ok(())
    }
}

/// Excel for the Mac used to end lines with a carriage return alone.
fn ending_of(text: &[u8]) -> Option<u8> {
    let within_text = |at: usize| text.get(at + 1).is_some_and(|&next| next != b'\r');
    memchr::memchr(b'\n', text)
        .map(|_| b'\n')
        .or_else(|| memchr::memchr_iter(b'\r', text).any(within_text).then_some(b'\r'))
}
