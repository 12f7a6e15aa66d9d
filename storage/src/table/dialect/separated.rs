//! Values with a separator between them.

use nimbl_engine::{Hint, Span, message};

use super::quoted::{self, Fault};
use crate::io::cells::{span, split_at, split_words, trim};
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
}

impl Separated {
    pub fn new(format: Format, quoting: Quoting) -> Separated {
        Separated {
            format,
            quoting,
            empty_row: None,
            block_has_quotes: false,
        }
    }

    /// Adds the cells of a line in which quotes mean nothing.
    #[inline]
    fn cut_bare(&self, split: &mut Split, start: usize, end: usize) {
        if self.format.is_spaced() {
            split_words(&split.text, start, end, &mut split.cells);
        } else {
            split_trimmed(&split.text, start, end, self.format.separator(), &mut split.cells);
        }
    }

    /// Whether a line has `width` fields if quotes mean nothing.
    fn fits_bare(&self, split: &mut Split, start: usize, end: usize, width: usize) -> bool {
        let first = split.cells.len();
        self.cut_bare(split, start, end);
        let fits = has_width(split, first, width);
        split.cells.truncate(first);
        fits
    }

    /// Whether the cells from `first` on make a row, rather than an empty line or the fence of a block in Markdown.
    fn is_row(&self, split: &Split, first: usize, end: usize) -> bool {
        match split.cells[first..] {
            // pandas writes a missing value that is alone in its row as `""`.
            [_] if has_quotes(split, end) => true,
            [cell] if self.format != Format::Columns && split.text_of(cell) == b"```" => false,
            ref cells => split.filled_from(first) > 0 || self.empty_row == Some(cells.len()),
        }
    }

    fn cut_quoted(&self, split: &mut Split) -> Cut {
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

    /// Reads a row as it is written, unless only its quotes make sense of it.
    #[inline]
    fn cut_where_needed(&self, split: &mut Split, end: usize, width: usize) -> Cut {
        let first = split.cells.len();
        self.cut_bare(split, split.used, end);
        let fits = has_width(split, first, width);
        // A single column has no separator to show that it is CSV.
        let holds_words = self.format.is_spaced() && width > 1;
        let opens_quote = |&cell: &Span| split.text_of(cell).starts_with(b"\"");
        if fits && holds_words || !has_quotes(split, end) || !split.cells[first..].iter().any(opens_quote) {
            return Cut::Row(end);
        }
        split.cells.truncate(first);
        self.cut_if_quotes_help(split, end, width, fits)
    }

    /// For a line with a quote at the start of a value, which may be a row that `fits` as it is written.
    #[cold]
    fn cut_if_quotes_help(&self, split: &mut Split, end: usize, width: usize, fits: bool) -> Cut {
        let start = split.used;
        let first = split.cells.len();
        let next_fits = split
            .end_of_line(end + 1)
            .map(|next_end| self.fits_bare(split, end + 1, next_end, width));
        // A value may go on in the next line only if that or this one is no row by itself.
        let may_go_on = !self.format.is_spaced() && (!fits || !next_fits.unwrap_or(split.sequel != Sequel::More));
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
        let cut = match self.quoting {
            Quoting::Always if self.block_has_quotes && has_quotes(split, end) => self.cut_quoted(split),
            Quoting::WhereNeeded { width } if self.block_has_quotes => self.cut_where_needed(split, end, width),
            _ => {
                self.cut_bare(split, split.used, end);
                Cut::Row(end)
            }
        };
        // Between spaces an empty line has no cell at all.
        if self.empty_row == Some(1) && split.cells.len() == first {
            split.cells.push(span(end, end));
        }
        let is_usual = matches!(split.cells[first..], [_, .., last] if last.start < last.end);
        if is_usual || !matches!(cut, Cut::Row(_)) || self.is_row(split, first, end) {
            cut
        } else {
            Cut::Nothing
        }
    }
}

/// Whether the line in hand, which ends here, has a double quote.
#[inline]
fn has_quotes(split: &Split, end: usize) -> bool {
    memchr::memchr(b'"', &split.text[split.used..end]).is_some()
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

/// Adds the values between the separators of a line, without the white space around them.
#[inline]
fn split_trimmed(text: &[u8], start: usize, end: usize, separator: u8, cells: &mut Vec<Span>) {
    let len = text[start..end]
        .iter()
        .rposition(|&byte| byte != b'\r')
        .map_or(0, |last| last + 1);
    let first = cells.len();
    split_at(text, start, start + len, separator, cells);
    if memchr::memchr2(b' ', if separator == b'\t' { b' ' } else { b'\t' }, &text[start..end]).is_some() {
        for cell in &mut cells[first..] {
            *cell = trim(text, *cell);
        }
    }
}
