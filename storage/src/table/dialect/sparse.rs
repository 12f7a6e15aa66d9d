//! svmlight's rows as a table, with a column for each index and then the label.

use std::ops::RangeInclusive;

use nimbl_engine::symbolic::MAX_FEATURES;
use nimbl_engine::{ColumnType, Hint, Message, Span, message};

use crate::io::cells::{span, span_within};
use crate::io::split::{Cut, Dialect, Split};
use crate::svmlight::{self, Line};
use crate::table::expected::{Expected, Known};
use crate::{Error, Input};

/// The most cells that the rows of a training file may stand for, which take 4 GiB.
const MOST_CELLS: usize = 1 << 30;
/// Past this many columns, rows that are almost all zeros are refused too.
const WIDE: usize = 2000;

pub(crate) struct Sparse {
    /// The indexes that are columns. Training saw only zeros at any others, so they would have no weight.
    pub indexes: RangeInclusive<usize>,
    has_labels: bool,
}

impl Sparse {
    /// Whether a file that starts so is meant as svmlight rows. Times of day look like entries too.
    pub fn suits(start: &[u8], expected: &Expected) -> bool {
        let whole_lines = memchr::memrchr(b'\n', start).map_or(start, |last| &start[..last]);
        let mut lines = svmlight::lines(whole_lines);
        let is_possible = match expected.known() {
            Some(known) => (0..known.width).all(|feature| !is_other_than_number(known, feature)),
            None => svmlight::has_labels(start),
        };
        is_possible && svmlight::looks_like(start) && (whole_lines == start || lines.all(|line| rises(&line)))
    }

    /// Finds the columns: those of the earlier data, or else all that the file has, for which it is read whole.
    pub fn new(input: &mut Input, start: &[u8], expected: &Expected) -> Result<Sparse, Error> {
        let indexes = match expected.known() {
            Some(known) => known_indexes(start, known),
            None => {
                let text = input.read_all()?;
                let indexes = own_indexes(&text);
                input.put_back(text);
                indexes
            }
        };
        Ok(Sparse {
            indexes: indexes.map_err(|problem| Error::file(input.name(), problem))?,
            has_labels: svmlight::has_labels(start),
        })
    }
}

fn is_other_than_number(known: &Known, feature: usize) -> bool {
    let kind = known.schema.column(feature).kind;
    kind != ColumnType::Number && (kind != ColumnType::Token || known.model.is_some())
}

/// Whether all words after the label are entries, with rising indexes.
fn rises(line: &Line<'_>) -> bool {
    let indexes: Result<Vec<usize>, _> = line.entries().map(|entry| entry.map(|(index, ..)| index)).collect();
    indexes.is_ok_and(|indexes| indexes.is_sorted_by(|one, next| one < next))
}

fn indexes_in(text: &[u8]) -> impl Iterator<Item = usize> {
    svmlight::lines(text).flat_map(|line| line.entries().flatten().map(|(index, ..)| index))
}

fn own_indexes(text: &[u8]) -> Result<RangeInclusive<usize>, Message> {
    let mut first = 1;
    let mut last = 1;
    let mut entries = 0usize;
    for index in indexes_in(text) {
        first = first.min(index);
        last = last.max(index);
        entries += 1;
    }
    let cells = last.saturating_mul(memchr::memchr_iter(b'\n', text).count());
    if last >= MAX_FEATURES || cells > MOST_CELLS || last > WIDE && cells > entries.saturating_mul(100).max(1 << 24) {
        return Err(message![
            format!("these svmlight rows have {last} columns, too many to write out their zeros; give "),
            Hint::Learning("algorithm", Some("cnns".into()))
        ]);
    }
    Ok(first..=last)
}

/// A model of svmlight rows has the indexes for its names. For another one, the rows must show where they count from.
fn known_indexes(start: &[u8], known: &Known) -> Result<RangeInclusive<usize>, Message> {
    let named = known.schema.feature_names.first().and_then(|name| name.parse().ok());
    let first = match named {
        Some(first @ (0 | 1)) => first,
        _ if indexes_in(start).any(|index| index == 0) => 0,
        _ if indexes_in(start).any(|index| index == known.width) => 1,
        _ => return Err("nothing shows whether these svmlight rows count from 0 or 1; give them as a table".into()),
    };
    Ok(first..=first + known.width.max(1) - 1)
}

impl Dialect for Sparse {
    fn begin(&mut self, split: &mut Split) {
        split.text.push(b'0');
    }

    fn cut(&mut self, split: &mut Split, end: usize) -> Cut {
        let line = Line::new(&split.text[split.used..end]);
        if !line.is_row(self.has_labels) {
            return Cut::Nothing;
        }
        let first = split.cells.len();
        split
            .cells
            .extend(self.indexes.clone().map(|_| span(split.len, split.len + 1)));
        for entry in line.entries() {
            match entry {
                Ok((index, value, _)) if self.indexes.contains(&index) => {
                    split.cells[first + index - self.indexes.start()] = span_within(&split.text, value);
                }
                Ok(_) => {}
                Err(problem) => return Cut::Fault(problem),
            }
        }
        split.cells.push(
            line.label
                .map_or(Span::default(), |label| span_within(&split.text, label)),
        );
        Cut::Row(end)
    }
}
