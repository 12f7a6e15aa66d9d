//! Reading whole lines, a block at a time.

use std::io::{ErrorKind, Read};

use crate::{Error, Input};

/// The longest line, in bytes.
pub const MAX_LINE: usize = 16 << 20;
const BLOCK: usize = 256 << 10;

pub(crate) struct Blocks {
    pub input: Input,
    /// What was read past the last line handed out.
    rest: Vec<u8>,
    pub ended: bool,
}

impl Blocks {
    pub fn new(input: Input) -> Blocks {
        Blocks { input, rest: Vec::new(), ended: false }
    }

    /// The next lines, each with its line feed. It waits for no more than one line, so a pipe gets prompt answers.
    /// `line` is the number of the first.
    pub fn next(&mut self, line: u64) -> Result<Option<Vec<u8>>, Error> {
        let mut block = std::mem::take(&mut self.rest);
        while !self.ended {
            if block.len() > MAX_LINE {
                let problem = format!(
                    "the row is longer than {} MiB; check for an unclosed quote, and that this is a text file",
                    MAX_LINE >> 20
                );
                return Err(Error::line(&self.input.name, line, problem));
            }
            let start = block.len();
            block.resize(start + BLOCK, 0);
            let len = loop {
                match self.input.reader.read(&mut block[start..]) {
                    Err(error) if error.kind() == ErrorKind::Interrupted => {}
                    read => break read.map_err(Error::io(&self.input.name, "read it"))?,
                }
            };
            block.truncate(start + len);
            self.ended = len == 0;
            if let Some(last) = memchr::memrchr(b'\n', &block[start..]) {
                self.rest = block.split_off(start + last + 1);
                return Ok(Some(block));
            }
        }
        if block.last().is_some_and(|&last| last != b'\n') {
            block.push(b'\n');
        }
        Ok(Some(block).filter(|block| !block.is_empty()))
    }

    /// Puts back the start of a row that goes on in the next block.
    pub fn unread(&mut self, start: &[u8]) {
        self.rest.splice(..0, start.iter().copied());
    }
}
