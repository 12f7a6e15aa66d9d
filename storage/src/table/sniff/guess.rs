//! Recognising the separator and the quoting from the first lines.

use std::collections::BTreeMap;

use super::expected::{Expected, Known};
use crate::table::format::{Dialect, Format};
use crate::table::split::block::Split;
use crate::table::split::splitter::split_block;

/// The lines that are split in every possible way.
const LINES: usize = 200;

/// The start of a file, read in one dialect.
pub(crate) struct Sample {
    pub dialect: Dialect,
    pub split: Split,
    /// The commonest number of fields.
    pub fields: usize,
    /// That number, less the columns at the end that are empty throughout.
    pub filled: usize,
}

impl Sample {
    /// Reads the first line of the text, and at most `lines` after it.
    pub fn new(text: &[u8], lines: usize, dialect: Dialect, last: bool) -> Sample {
        let start = first_lines(text, lines);
        let split = split_block(
            start.to_vec(),
            Vec::new(),
            dialect,
            &[],
            last && start.len() == text.len(),
        );
        let mut counts = BTreeMap::new();
        let rows = || split.rows.iter().filter(|row| row.fault.is_none());
        // Remarks count only where there is nothing else.
        for row in rows() {
            let weight = if split.is_remark(row) { 1 } else { LINES };
            *counts.entry(row.fields).or_insert(0) += weight;
        }
        let fields = counts
            .into_iter()
            .max_by_key(|&(_, count)| count)
            .map_or(0, |(fields, _)| fields);
        let filled = rows()
            .filter(|row| row.fields == fields)
            .map(|row| row.filled)
            .max()
            .unwrap_or(0);
        Sample {
            dialect,
            split,
            fields,
            filled,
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

    /// The lines that hold rows of the commonest width, as a share of all that are not empty.
    fn agreement(&self) -> usize {
        let rows = self
            .split
            .rows
            .iter()
            .filter(|row| !self.split.is_remark(row) || row.fields == self.fields);
        let (agreeing, all) = rows.fold((0, 0), |(agreeing, all), row| {
            (agreeing + usize::from(row.fits(self.filled)), all + 1)
        });
        agreeing * 1000 / all.max(1)
    }

    /// How many cells of the first rows are values that training saw in their place.
    fn familiarity(&self, known: &Known) -> usize {
        let cells = self
            .split
            .rows
            .iter()
            .take(10)
            .flat_map(|row| self.split.cells_of(row).take(known.width).enumerate());
        cells.filter(|&(feature, cell)| known.has_value(feature, cell)).count()
    }

    /// Whether a program quoted the values, rather than some words being in quotes.
    fn quotes_throughout(&self) -> bool {
        let Split { rows, cells, text, .. } = &self.split;
        let is_quoted = |cell: &nimbl_engine::Span| {
            cell.end as usize > self.split.len || cell.start > 0 && text[cell.start as usize - 1] == b'"'
        };
        let quoted = rows.iter().map(|row| {
            cells[row.first_cell..][..row.fields]
                .iter()
                .filter(|cell| is_quoted(cell))
                .count()
        });
        let mut counts = quoted.clone().zip(rows);
        quoted.clone().all(|count| count > 0) || counts.any(|(count, row)| count > 1 && count == row.fields)
    }

    /// How readily this dialect is believed when another fits as well.
    fn precedence(&self) -> u8 {
        let last_cells = || self.split.rows.iter().filter_map(|row| self.split.cells_of(row).last());
        let all_cells = || self.split.rows.iter().flat_map(|row| self.split.cells_of(row));
        match self.dialect.format {
            // Words with commas in them make a column file look like CSV, but for the spaces in its last field.
            Format::Spaces
                if self.fields > 2
                    && last_cells().all(|cell| cell.len() == 1 || !cell.iter().any(|byte| b",;".contains(byte)))
                    && !all_cells()
                        .any(|cell| cell.len() > 1 && cell.last().is_some_and(|last| b",;".contains(last)))
                    && !self.split.text.contains(&b'\t') =>
            {
                2
            }
            Format::Tsv => 4,
            Format::Semicolons | Format::Csv if !last_cells().all(|cell| cell.contains(&b' ')) => 3,
            Format::Semicolons | Format::Csv => 1,
            _ => 0,
        }
    }
}

/// The first line, and at most `more` after it.
fn first_lines(text: &[u8], more: usize) -> &[u8] {
    &text[..memchr::memchr_iter(b'\n', text)
        .nth(more)
        .map_or(text.len(), |end| end + 1)]
}

/// The dialect under which most of the first rows have one number of fields, and a usable one.
pub(crate) fn guess(text: &[u8], format: Option<Format>, expected: &Expected, last: bool) -> Dialect {
    if format == Some(Format::Columns) {
        return Dialect::LITERAL;
    }
    let start = first_lines(text, LINES);
    let present = |format: &Format| *format == Format::Spaces || start.contains(&format.separator());
    // Of equals the last wins.
    let recognisable = [Format::Spaces, Format::Csv, Format::Semicolons, Format::Tsv]
        .into_iter()
        .filter(present);
    let formats: Vec<Format> = format.map_or_else(|| recognisable.collect(), |format| vec![format]);
    let read = |format| {
        let sample = |quotes| Sample::new(text, LINES, Dialect { format, quotes }, last);
        match format {
            // Corpora hold bare quotes as words, so here quoting has to prove itself.
            Format::Spaces | Format::Tsv if start.contains(&b'"') => {
                let bare = sample(false);
                let quoted = sample(true);
                let sound = quoted.split.rows.iter().all(|row| row.fault.is_none()) && !quoted.split.unfinished;
                let evident = quoted.quotes_throughout()
                    || format == Format::Tsv && sound && quoted.split.rows.len() == bare.split.rows.len();
                if (quoted.agreement(), evident) > (bare.agreement(), false) {
                    quoted
                } else {
                    bare
                }
            }
            _ => sample(format != Format::Spaces),
        }
    };
    let rank = |sample: &Sample| {
        let (named, familiar) = match expected {
            Expected::Like(known) => (sample.named_header(known).is_some(), sample.familiarity(known)),
            _ => (false, 0),
        };
        (
            named,
            sample.is_usable(expected),
            sample.fields > 1,
            sample.agreement(),
            familiar,
            sample.precedence(),
        )
    };
    formats
        .into_iter()
        .map(read)
        .max_by_key(rank)
        .map_or(Dialect::LITERAL, |sample| sample.dialect)
}
