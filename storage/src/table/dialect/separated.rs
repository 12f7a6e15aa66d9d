//! Values with a separator between them.

use nimbl_engine::{Hint, Span, message};

use super::quoted::{self, Fault};
use crate::io::cells::{split_words, trimmed};
use crate::io::split::{Cut, Dialect, Row, Sequel, Split};
use crate::table::Format;

/// What a double quote at the start of a value means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quoting {
    /// It is a character like any other.
    Never,
    /// It encloses the value.
    Always,
    /// It is a character, unless a row of so many fields shows that it must be more. Corpora hold bare quotes as words,
    /// while programs quote the few values that need it, and either may first happen far down.
    WhereNeeded { width: usize },
}

pub(crate) struct Separated {
    pub format: Format,
    pub quoting: Quoting,
    /// Whether a line with so many empty fields is a row of missing values. Otherwise it is no row.
    pub empty_row: Option<usize>,
    block_has_quotes: bool,
    edges: Vec<u32>,
}

impl Separated {
    pub fn new(format: Format, quoting: Quoting) -> Separated {
        Separated {
            format,
            quoting,
            empty_row: None,
            block_has_quotes: false,
            edges: Vec::new(),
        }
    }

    /// Adds the cells of a line in which quotes mean nothing.
    #[inline]
    fn cut_bare(&mut self, split: &mut Split, start: usize, end: usize) {
        if self.format.is_spaced() {
            split_words(&split.text, start, end, &mut split.cells);
        } else {
            split_at(
                self.format.separator(),
                &split.text[start..end],
                start,
                &mut self.edges,
                &mut split.cells,
            );
        }
    }

    /// Whether a line has `width` fields if quotes mean nothing.
    fn fits_bare(&mut self, split: &mut Split, start: usize, end: usize, width: usize) -> bool {
        let first = split.cells.len();
        self.cut_bare(split, start, end);
        let fits = has_width(split, first, width);
        split.cells.truncate(first);
        fits
    }

    fn cut_quoted(&mut self, split: &mut Split) -> Cut {
        match quoted::add_row(split, self.format) {
            Ok(end) => Cut::Row(end),
            Err(Fault::Open) if split.can_go_on() => Cut::Unfinished,
            Err(fault) => Cut::Fault(message![
                fault.problem(),
                "; close it, double it if it is part of the value, or give ",
                Hint::NoQuotes
            ]),
        }
    }

    /// Reads a row with quotes as it is written, unless only the quotes make sense of it.
    fn cut_where_needed(&mut self, split: &mut Split, end: usize, width: usize) -> Cut {
        let start = split.used;
        let first = split.cells.len();
        let is_spaced = self.format.is_spaced();
        self.cut_bare(split, start, end);
        let fits = has_width(split, first, width);
        let opens_quote = |&cell: &Span| split.text_of(cell).starts_with(b"\"");
        // A single column has no separator to show that it is CSV.
        let holds_words = is_spaced && width > 1;
        if fits && (holds_words || !split.cells[first..].iter().any(opens_quote)) {
            return Cut::Row(end);
        }
        split.cells.truncate(first);
        let next_fits = split
            .end_of_line(end + 1)
            .map(|next_end| self.fits_bare(split, end + 1, next_end, width));
        // A value may go on in the next line only if that or this one is no row by itself.
        let may_go_on = !is_spaced && (!fits || !next_fits.unwrap_or(split.sequel != Sequel::More));
        match quoted::add_row(split, self.format) {
            Ok(row_end) if has_width(split, first, width) => {
                let is_needed = if row_end > end {
                    may_go_on
                } else {
                    !fits || quoted::has_needed_quotes(split, first)
                };
                if is_needed {
                    return Cut::Row(row_end);
                }
            }
            Err(Fault::Open) if may_go_on && split.can_go_on() => return Cut::Unfinished,
            _ => {}
        }
        split.cells.truncate(first);
        self.cut_bare(split, start, end);
        Cut::Row(end)
    }
}

impl Dialect for Separated {
    fn begin(&mut self, split: &mut Split) {
        self.block_has_quotes = self.quoting != Quoting::Never && split.text.contains(&b'"');
    }

    #[inline]
    fn cut(&mut self, split: &mut Split, end: usize) -> Cut {
        let first = split.cells.len();
        let has_quotes = self.block_has_quotes && split.text[split.used..end].contains(&b'"');
        let cut = match self.quoting {
            Quoting::Always if has_quotes => self.cut_quoted(split),
            Quoting::WhereNeeded { width } if has_quotes => self.cut_where_needed(split, end, width),
            _ => {
                self.cut_bare(split, split.used, end);
                Cut::Row(end)
            }
        };
        let fields = split.cells.len() - first;
        // pandas writes a missing value that is alone in its row as `""`.
        let is_meant = self.empty_row == Some(fields.max(1)) || has_quotes && fields == 1;
        match cut {
            Cut::Row(_) if split.filled_from(first) == 0 && !is_meant => Cut::Nothing,
            // The fence of a block of code in Markdown.
            Cut::Row(_)
                if fields == 1 && self.format != Format::Columns && split.text_of(split.cells[first]) == b"```" =>
            {
                Cut::Nothing
            }
            cut => cut,
        }
    }
}

/// The text of a row, without the separators that follow its first `width` fields.
#[inline]
pub(crate) fn without_trailing(split: &Split, row: &Row, width: usize, format: Format) -> Span {
    if row.fields <= width {
        return row.source;
    }
    let separators = memchr::memrchr_iter(format.separator(), split.text_of(row.source));
    separators
        .take(row.fields - width)
        .last()
        .map_or(row.source, |len| Span {
            end: row.source.start + len as u32,
            ..row.source
        })
}

/// Whether the cells from `first` on are `width` fields, and beyond them only trailing separators.
fn has_width(split: &Split, first: usize, width: usize) -> bool {
    (split.filled_from(first)..=split.cells.len() - first).contains(&width)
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
    let first = cells.len();
    let mut next = offset as u32;
    cells.extend(ends[..=count].iter().map(|&end| Span {
        start: std::mem::replace(&mut next, end + 1),
        end,
    }));
    if memchr::memchr2(b' ', if separator == b'\t' { b' ' } else { b'\t' }, line).is_some() {
        for cell in &mut cells[first..] {
            *cell = trimmed(
                &line[cell.start as usize - offset..cell.end as usize - offset],
                cell.start as usize,
            );
        }
    }
}
