//! The one reader of rows of text, which cuts a file block by block in whatever dialect it is told.

use nimbl_engine::{Message, Span};

use super::blocks::Blocks;
use super::split::{Dialect, Sequel, Split};
use crate::Error;

pub(crate) struct Scanner {
    pub blocks: Blocks,
    /// The lines that have been read and not yet cut, and the number of the first.
    pub pending: Vec<u8>,
    pub line: u64,
    /// The cells of a batch that is done with. Fresh memory for each batch would cost as much as splitting it.
    pub spare_cells: Vec<Span>,
    /// Whether the pending lines are of no use without more.
    starved: bool,
}

impl Scanner {
    pub fn new(blocks: Blocks) -> Scanner {
        Scanner {
            blocks,
            pending: Vec::new(),
            line: 1,
            spare_cells: Vec::new(),
            starved: false,
        }
    }

    /// Adds to the pending lines, unless the file has ended.
    pub fn read_on(&mut self) -> Result<bool, Error> {
        let Some(block) = self.blocks.next(self.line + self.pending_lines())? else {
            return Ok(false);
        };
        if self.pending.is_empty() {
            self.pending = block;
        } else {
            self.pending.extend(block);
        }
        Ok(true)
    }

    pub fn pending_lines(&self) -> u64 {
        memchr::memchr_iter(b'\n', &self.pending).count() as u64
    }

    /// Drops the first pending bytes.
    pub fn discard(&mut self, len: usize) {
        self.line += self.pending.drain(..len).filter(|&byte| byte == b'\n').count() as u64;
    }

    /// Drops lines for as long as they are `unwanted`, and says whether any follows them.
    pub fn discard_while(&mut self, mut unwanted: impl FnMut(&[u8]) -> bool) -> Result<bool, Error> {
        loop {
            let lines = self.pending.split_inclusive(|&byte| byte == b'\n');
            self.discard(lines.take_while(|line| unwanted(line)).map(<[u8]>::len).sum());
            if !self.pending.is_empty() || !self.read_on()? {
                return Ok(!self.pending.is_empty());
            }
        }
    }

    pub fn sequel(&self) -> Sequel {
        match (self.blocks.ended, self.blocks.input.interactive) {
            (true, _) => Sequel::Nothing,
            (false, true) => Sequel::Uncertain,
            (false, false) => Sequel::More,
        }
    }

    /// The rows of the next lines, which may be none. At the end of the file there is no split.
    pub fn next(&mut self, dialect: &mut impl Dialect) -> Result<Option<Split>, Error> {
        if self.starved || self.pending.is_empty() {
            self.read_on()?;
        }
        if self.pending.is_empty() {
            return Ok(None);
        }
        let block = std::mem::take(&mut self.pending);
        let cells = std::mem::take(&mut self.spare_cells);
        let split = Split::new(block, self.line, self.sequel(), cells, dialect);
        self.pending = split.text[split.used..split.len].to_vec();
        self.line = split.next_line;
        self.starved = split.unfinished;
        Ok(Some(split))
    }

    pub fn name(&self) -> &str {
        &self.blocks.input.name
    }

    pub fn error(&self, line: u64, problem: impl Into<Message>) -> Error {
        Error::line(self.name(), line, problem)
    }
}
