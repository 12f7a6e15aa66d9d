//! A block of lines, cut into rows and cells.

use nimbl_engine::{Message, Span};

use super::blocks::MAX_LINE;
use super::cells::{slice, span};

/// A split stops after this many cells, since a short sparse row can stand for very many.
const MOST_CELLS: usize = 1 << 20;

/// A way of cutting lines into cells.
pub(crate) trait Dialect {
    /// Looks at a block before its lines are cut. It may append the text of values that rows only imply.
    fn begin(&mut self, _split: &mut Split) {}

    /// Adds the cells of the row that starts at `split.used`. Its first line feed stands at `end`.
    fn cut(&mut self, split: &mut Split, end: usize) -> Cut;
}

/// What a line turned out to be.
pub(crate) enum Cut {
    /// The start of a row, whose last line feed stands here.
    Row(usize),
    /// No row: an empty line, say, or a comment.
    Nothing,
    /// A row that cannot be read, with the cause and the remedy.
    Fault(Message),
    /// The start of a row that goes on in the next block.
    Unfinished,
}

/// What follows a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sequel {
    Nothing,
    More,
    /// More may come, but perhaps only once these rows are answered.
    Uncertain,
}

/// A row of a block.
pub(crate) struct Row {
    /// Its text, without the line ending.
    pub source: Span,
    /// Its first line.
    pub line: u64,
    pub first_cell: usize,
    pub fields: usize,
    /// The number of fields up to the last that is not empty.
    pub filled: usize,
    /// Why it has no fields, if it could not be read.
    pub fault: Option<Box<Message>>,
}

impl Row {
    /// Whether it has this many fields, and beyond them only trailing separators.
    pub fn fits(&self, width: usize) -> bool {
        (self.filled..=self.fields).contains(&width) && self.fault.is_none()
    }
}

/// The rows of a block.
pub(crate) struct Split {
    /// The block, and after it the cells that do not stand in it as they are.
    pub text: Vec<u8>,
    /// The length of the block.
    pub len: usize,
    pub sequel: Sequel,
    pub rows: Vec<Row>,
    pub cells: Vec<Span>,
    /// Whether a cell at [`Span::NULL`] is a null.
    pub has_nulls: bool,
    /// The bytes that were dealt with, and the number of the line after them.
    pub used: usize,
    pub next_line: u64,
    /// Whether the rest of the block starts a row that goes on in the next.
    pub unfinished: bool,
}

impl Split {
    /// Cuts whole lines, of which the first has the number `line`. Of `cells`, only the memory is used.
    pub fn new(block: Vec<u8>, line: u64, sequel: Sequel, mut cells: Vec<Span>, dialect: &mut impl Dialect) -> Split {
        let len = block.len();
        cells.clear();
        cells.reserve(len.min(MOST_CELLS) / 4);
        let mut split = Split {
            text: block,
            len,
            sequel,
            rows: Vec::new(),
            cells,
            has_nulls: false,
            used: 0,
            next_line: line,
            unfinished: false,
        };
        dialect.begin(&mut split);
        while let Some(line_end) = split.end_of_line(split.used)
            && split.cells.len() < MOST_CELLS
            && split.text.len() - len < MAX_LINE
            && !split.unfinished
        {
            let first_cell = split.cells.len();
            let cut = dialect.cut(&mut split, line_end);
            split.close(cut, first_cell, line_end);
        }
        split
    }

    /// Makes a row of the cells from `first_cell` on, if the line started one, and goes on to the next line.
    #[inline]
    fn close(&mut self, cut: Cut, first_cell: usize, line_end: usize) {
        let mut end = line_end;
        match cut {
            Cut::Row(row_end) => {
                end = row_end;
                self.push_row(first_cell, end, None);
            }
            Cut::Nothing => self.cells.truncate(first_cell),
            Cut::Fault(problem) => {
                self.cells.truncate(first_cell);
                self.push_row(first_cell, end, Some(Box::new(problem)));
            }
            Cut::Unfinished => {
                self.cells.truncate(first_cell);
                self.unfinished = true;
                return;
            }
        }
        if end > line_end {
            self.next_line += memchr::memchr_iter(b'\n', &self.text[line_end..end]).count() as u64;
        }
        self.next_line += 1;
        self.used = end + 1;
    }

    #[inline]
    fn push_row(&mut self, first_cell: usize, end: usize, fault: Option<Box<Message>>) {
        let backwards = self.text[self.used..end].iter().rev();
        let padding = backwards.take_while(|byte| b" \r".contains(byte)).count();
        self.rows.push(Row {
            source: span(self.used, end - padding),
            line: self.next_line,
            first_cell,
            fields: self.cells.len() - first_cell,
            filled: self.filled_from(first_cell),
            fault,
        });
    }

    /// The number of cells from this one up to the last that is not empty.
    #[inline]
    pub fn filled_from(&self, first_cell: usize) -> usize {
        let last = self.cells[first_cell..].iter().rposition(|cell| cell.start < cell.end);
        last.map_or(0, |last| last + 1)
    }

    /// The place of the next line feed in the block.
    #[inline]
    pub fn end_of_line(&self, start: usize) -> Option<usize> {
        memchr::memchr(b'\n', &self.text[start..self.len]).map(|len| start + len)
    }

    /// Whether the row in hand may still be finished by the next block.
    pub fn can_go_on(&self) -> bool {
        self.sequel != Sequel::Nothing && self.len - self.used <= MAX_LINE
    }

    pub fn text_of(&self, span: Span) -> &[u8] {
        slice(&self.text, span)
    }

    pub fn cell(&self, row: &Row, column: usize) -> &[u8] {
        self.text_of(self.cells[row.first_cell + column])
    }

    /// The cells of a row, up to the last that is not empty.
    pub fn cells_of(&self, row: &Row) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        self.cells[row.first_cell..][..row.filled]
            .iter()
            .map(|&span| self.text_of(span))
    }
}
