//! A block of lines, cut into rows and cells.

use nimbl_engine::Span;

use crate::io::cells::slice;
use crate::table::format::Format;

/// A row of a block.
pub(crate) struct Row {
    /// Its text, without the line ending.
    pub source: Span,
    /// Its first line, counted from 0 at the start of the block.
    pub line: u64,
    pub first_cell: usize,
    pub fields: usize,
    /// The number of fields up to the last that is not empty.
    pub filled: usize,
    /// Why it has no fields, if it could not be read.
    pub fault: Option<&'static str>,
}

impl Row {
    /// Whether it has this many fields, and beyond them only trailing separators.
    pub fn fits(&self, width: usize) -> bool {
        (self.filled..=self.fields).contains(&width) && self.fault.is_none()
    }
}

/// The rows of a block, empty ones left out.
pub(crate) struct Split {
    /// The block, and after it the cells that do not stand in it as they are.
    pub text: Vec<u8>,
    pub rows: Vec<Row>,
    pub cells: Vec<Span>,
    /// The lines and the bytes that were dealt with.
    pub lines: u64,
    pub used: usize,
    /// Whether the rest of the block starts a row that goes on in the next.
    pub unfinished: bool,
    /// The length of the block.
    pub len: usize,
}

impl Split {
    /// The text of a row, without the separators that follow its first `width` fields.
    #[inline]
    pub fn without_trailing(&self, row: &Row, width: usize, format: Format) -> Span {
        let separators = memchr::memrchr_iter(format.separator(), self.text_of(row.source));
        let last = if row.fields > width {
            separators.take(row.fields - width).last()
        } else {
            None
        };
        last.map_or(row.source, |len| Span {
            end: row.source.start + len as u32,
            ..row.source
        })
    }

    /// Whether a row starts as a comment does. It may still be data, since `#` is also a word.
    pub fn is_remark(&self, row: &Row) -> bool {
        let text = self.text_of(row.source);
        ["#", "%", "//", "```", "sep="]
            .iter()
            .any(|mark| text.starts_with(mark.as_bytes()))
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
