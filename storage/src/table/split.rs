//! Cutting a block of lines into rows and cells.

use nimbl_engine::Span;

use super::arff::Attribute;
use super::format::{Dialect, Format};
use super::quoted::{Fault, Quoted};
use crate::blocks::MAX_LINE;
use crate::cut::{span, split_words};

/// A split stops after this many cells, since a short sparse row can stand for very many.
const MOST_CELLS: usize = 1 << 20;

/// A row of a block.
pub(super) struct Row {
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
pub(super) struct Split {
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
    /// Splits whole lines. `last` says that no more will follow. ARFF needs its `attributes`.
    pub fn new(block: Vec<u8>, dialect: Dialect, attributes: &[Attribute], last: bool) -> Split {
        let (len, cells) = (block.len(), Vec::with_capacity(block.len().min(MOST_CELLS) / 4));
        let mut split = Split { text: block, rows: Vec::new(), cells, lines: 0, used: 0, unfinished: false, len };
        let (mut edges, mut quoted, separator) = (Vec::new(), None, dialect.format.separator());
        let any_quotes = dialect.format != Format::Columns && split.text.contains(&b'"');
        while let Some(line_len) = memchr::memchr(b'\n', &split.text[split.used..len])
            && split.cells.len() < MOST_CELLS
            && split.text.len() - len < MAX_LINE
        {
            let (start, first_cell) = (split.used, split.cells.len());
            let (line, mut end, mut fault) = (&split.text[start..start + line_len], start + line_len, None);
            if dialect.format == Format::Arff {
                fault = split.add_arff_row(start..end, attributes).err();
            } else if any_quotes && dialect.quotes && line.contains(&b'"') {
                match quoted.get_or_insert_with(|| Quoted::new(dialect)).add_row(&mut split) {
                    Ok(row_end) => end = row_end,
                    Err(Fault::Open) if !last && len - start <= MAX_LINE => {
                        split.cells.truncate(first_cell);
                        split.unfinished = true;
                        break;
                    }
                    Err(other) => fault = Some(other.problem()),
                }
            } else if dialect.is_spaced() {
                split_words(&split.text, start, end, &mut split.cells);
            } else {
                split_at(separator, line, start, &mut edges, &mut split.cells);
            }
            split.close_row(end, first_cell, fault);
            split.lines += 1 + memchr::memchr_iter(b'\n', &split.text[start + line_len..end]).count() as u64;
            split.used = end + 1;
        }
        split
    }

    fn close_row(&mut self, end: usize, first_cell: usize, fault: Option<&'static str>) {
        let last_filled = self.cells[first_cell..].iter().rposition(|cell| cell.start < cell.end);
        if last_filled.is_none() || fault.is_some() {
            self.cells.truncate(first_cell);
        }
        if last_filled.is_some() || fault.is_some() {
            let (fields, line) = (self.cells.len() - first_cell, self.lines);
            let padding = self.text[self.used..end].iter().rev().take_while(|byte| b" \r".contains(byte)).count();
            let filled = last_filled.map_or(0, |last| last + 1).min(fields);
            self.rows.push(Row { source: span(self.used, end - padding), line, first_cell, fields, filled, fault });
        }
    }

    /// The text of a row, without the separators that follow its first `width` fields.
    #[inline]
    pub fn without_trailing(&self, row: &Row, width: usize, format: Format) -> Span {
        let separators = memchr::memrchr_iter(format.separator(), self.text_of(row.source));
        let last = if row.fields > width { separators.take(row.fields - width).last() } else { None };
        last.map_or(row.source, |len| Span { end: row.source.start + len as u32, ..row.source })
    }

    pub fn text_of(&self, span: Span) -> &[u8] {
        &self.text[span.start as usize..span.end as usize]
    }

    pub fn cell(&self, row: &Row, column: usize) -> &[u8] {
        self.text_of(self.cells[row.first_cell + column])
    }

    /// The cells of a row, up to the last that is not empty.
    pub fn cells_of(&self, row: &Row) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        self.cells[row.first_cell..][..row.filled].iter().map(|&span| self.text_of(span))
    }
}

/// The span of `cell`, which starts at `start`, without the white space around it.
#[inline]
pub(super) fn trimmed(cell: &[u8], start: usize) -> Span {
    let start = start + cell.len() - cell.trim_ascii_start().len();
    span(start, start + cell.trim_ascii().len())
}

/// Notes every separator, without a branch.
fn split_at(separator: u8, line: &[u8], offset: usize, ends: &mut Vec<u32>, cells: &mut Vec<Span>) {
    let line = &line[..line.iter().rposition(|&byte| byte != b'\r').map_or(0, |last| last + 1)];
    ends.resize(ends.len().max(line.len() + 1), 0);
    let mut count = 0;
    for (position, &byte) in (offset as u32..).zip(line) {
        ends[count] = position;
        count += usize::from(byte == separator);
    }
    ends[count] = (offset + line.len()) as u32;
    let (first, mut next) = (cells.len(), offset as u32);
    cells.extend(ends[..=count].iter().map(|&end| Span { start: std::mem::replace(&mut next, end + 1), end }));
    if memchr::memchr2(b' ', if separator == b'\t' { b' ' } else { b'\t' }, line).is_some() {
        for cell in &mut cells[first..] {
            *cell = trimmed(&line[cell.start as usize - offset..cell.end as usize - offset], cell.start as usize);
        }
    }
}
