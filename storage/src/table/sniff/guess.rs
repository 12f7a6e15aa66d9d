//! Recognising the separator and the quoting from the first lines.

use std::collections::BTreeMap;

use crate::io::split::{Row, Sequel, Split};
use crate::table::dialect::quoted::was_quoted;
use crate::table::dialect::separated::{Quoting, Separated};
use crate::table::expected::{Expected, Known};
use crate::table::{Format, ReadOptions};

/// The lines that are split in every possible way, and those from which the columns are then judged.
const TRIED_LINES: usize = 200;
const JUDGED_LINES: usize = 2000;
/// Of formats that fit equally well, the last wins.
const RECOGNISED: [Format; 5] = [
    Format::Spaces,
    Format::Pipes,
    Format::Csv,
    Format::Semicolons,
    Format::Tsv,
];

/// The start of a file, read in one dialect.
pub(super) struct Sample {
    pub format: Format,
    pub quoting: Quoting,
    pub split: Split,
    /// The commonest number of fields.
    pub fields: usize,
    /// That number, less the columns at the end that are empty throughout.
    pub filled: usize,
}

/// Whether a row starts as a comment does. It may still be data, since `#` is also a word.
pub(super) fn is_remark(split: &Split, row: &Row) -> bool {
    let text = split.text_of(row.source);
    ["#", "%", "//", "```", "sep="]
        .iter()
        .any(|mark| text.starts_with(mark.as_bytes()))
}

impl Sample {
    /// The text in the dialect under which most of its rows have one number of fields, and a usable one.
    pub fn best(text: &[u8], sequel: Sequel, expected: &Expected, options: &ReadOptions) -> Sample {
        if options.is_literal() {
            return Sample::new(text, TRIED_LINES, sequel, Format::Columns, Quoting::Never);
        }
        let start = first_lines(text, TRIED_LINES);
        // The CSV of a single column has no comma, and may have spaces.
        let may_be_single = expected.known().is_some_and(|known| known.width == 1);
        let is_present = |&format: &Format| {
            format.is_spaced() || may_be_single && format == Format::Csv || start.contains(&format.separator())
        };
        let recognised = || RECOGNISED.into_iter().filter(is_present).collect();
        let formats: Vec<Format> = options.format.map_or_else(recognised, |format| vec![format]);
        let rank = |sample: &Sample| {
            let known = expected.known();
            (
                known.is_some_and(|known| sample.named_header(known).is_some()),
                sample.is_usable(expected),
                sample.fields > 1 || may_be_single,
                sample.agreement(),
                known.map(|known| sample.familiarity(known)),
                sample.precedence(),
            )
        };
        let samples = formats
            .into_iter()
            .map(|format| Sample::quoted_as_it_seems(text, sequel, format, options.quotes));
        let (format, quoting) = samples
            .max_by_key(rank)
            .map_or((Format::Spaces, Quoting::Never), |sample| {
                (sample.format, sample.quoting)
            });
        Sample::new(text, JUDGED_LINES, sequel, format, quoting)
    }

    fn quoted_as_it_seems(text: &[u8], sequel: Sequel, format: Format, quotes: Option<bool>) -> Sample {
        let sample = |quoting| Sample::new(text, TRIED_LINES, sequel, format, quoting);
        match (quotes, format) {
            (Some(false), _) => return sample(Quoting::Never),
            (Some(true), _) | (None, Format::Csv | Format::Semicolons) => return sample(Quoting::Always),
            (None, _) => {}
        }
        let bare = sample(Quoting::Never);
        let quoted = sample(Quoting::Always);
        if quoted.agreement() >= bare.agreement() && quoted.quotes_throughout() {
            return quoted;
        }
        let better = if quoted.agreement() > bare.agreement() {
            quoted
        } else {
            bare
        };
        sample(Quoting::WhereNeeded { width: better.fields })
    }

    /// Reads the first line of the text, and at most `lines` after it.
    fn new(text: &[u8], lines: usize, sequel: Sequel, format: Format, quoting: Quoting) -> Sample {
        let start = first_lines(text, lines);
        let sequel = if start.len() < text.len() { Sequel::More } else { sequel };
        let split = Split::new(
            start.to_vec(),
            0,
            sequel,
            Vec::new(),
            &mut Separated::new(format, quoting),
        );
        let mut counts = BTreeMap::new();
        let rows = || split.rows.iter().filter(|row| row.fault.is_none());
        // Remarks count only where there is nothing else.
        for row in rows() {
            *counts.entry(row.fields).or_insert(0) += if is_remark(&split, row) { 1 } else { TRIED_LINES };
        }
        let commonest = counts.into_iter().max_by_key(|&(_, count)| count);
        let fields = commonest.map_or(0, |(fields, _)| fields);
        let filled = rows().filter(|row| row.fields == fields).map(|row| row.filled).max();
        Sample {
            format,
            quoting,
            split,
            fields,
            filled: filled.unwrap_or(0),
        }
    }

    /// Whether the rows could be those of the table that is expected.
    pub fn is_usable(&self, expected: &Expected) -> bool {
        match expected {
            Expected::Labelled => self.filled > 1,
            Expected::Numbers => self.filled > 0,
            // Besides the features there may be a class and an index.
            Expected::Like(known) => self.fields >= known.width && self.filled <= known.width + 2,
        }
    }

    /// The rows of the commonest width, in thousandths of all.
    fn agreement(&self) -> usize {
        let counts = |row: &&Row| !is_remark(&self.split, row) || row.fields == self.fields;
        let rows = self.split.rows.iter().filter(counts);
        rows.clone().filter(|row| row.fits(self.filled)).count() * 1000 / rows.count().max(1)
    }

    /// How many cells of the first rows are values that training saw in their place.
    fn familiarity(&self, known: &Known) -> usize {
        let rows = self.split.rows.iter().take(10);
        let cells = rows.flat_map(|row| self.split.cells_of(row).take(known.width).enumerate());
        cells.filter(|&(feature, cell)| known.has_value(feature, cell)).count()
    }

    /// Whether a program quoted the values, rather than some words being in quotes.
    fn quotes_throughout(&self) -> bool {
        let quoted = |row: &Row| {
            let cells = self.split.cells[row.first_cell..][..row.fields].iter();
            cells.filter(|&&cell| was_quoted(&self.split, cell)).count()
        };
        let mut rows = self.split.rows.iter();
        rows.clone().all(|row| quoted(row) > 0) || rows.any(|row| row.fields > 1 && quoted(row) == row.fields)
    }

    /// How readily this dialect is believed when another fits as well.
    fn precedence(&self) -> (u8, usize) {
        let last_cells = || self.split.rows.iter().filter_map(|row| self.split.cells_of(row).last());
        let all_cells = || self.split.rows.iter().flat_map(|row| self.split.cells_of(row));
        let is_separator = |byte: &u8| b",;|".contains(byte);
        match self.format {
            // Words with commas in them make a column file look like CSV, but for the spaces in its last field.
            Format::Spaces
                if self.fields > 2
                    && last_cells().all(|cell| cell.len() == 1 || !cell.iter().any(is_separator))
                    && !all_cells().any(|cell| cell.len() > 1 && cell.last().is_some_and(is_separator))
                    && !self
                        .split
                        .rows
                        .iter()
                        .all(|row| self.split.cells_of(row).any(|cell| cell == b"|"))
                    && !self.split.text.contains(&b'\t') =>
            {
                (2, 0)
            }
            Format::Spaces => (0, 1),
            _ if self.fields == 1 => (0, 0),
            Format::Tsv => (5, 0),
            _ if last_cells().all(|cell| cell.contains(&b' ')) => (1, 0),
            // Commas between semicolons are decimal marks, however many there are.
            Format::Semicolons => (4, 0),
            _ => (3, self.fields),
        }
    }
}

/// The first line, and at most `more` after it.
fn first_lines(text: &[u8], more: usize) -> &[u8] {
    let end = memchr::memchr_iter(b'\n', text).nth(more);
    &text[..end.map_or(text.len(), |end| end + 1)]
}
