//! Finding the header, and the titles and comments above it.

use nimbl_engine::{Survey, compose, fold_case, is_word, parse_number};
use rustc_hash::{FxHashMap, FxHashSet};

use super::guess::{Sample, is_remark};
use crate::io::split::{Row, Sequel};
use crate::table::ReadOptions;
use crate::table::expected::{Expected, Known};
use crate::table::roles::{FoundColumns, column_name};

/// A header is looked for among this many rows.
const SEARCHED: usize = 50;
/// The cells from which a column's type is judged.
const TYPED_CELLS: usize = 200;

// Each cell of a row makes a header more or less likely than data. These are the logarithms of those odds.

/// A word above numbers, dates or booleans.
const WORD_ABOVE_TYPED: f64 = 4.0;
/// A number above numbers, and all such together, since columns are also named by numbers.
const TYPED_ABOVE_TYPED: f64 = -3.0;
const ALL_TYPED_ABOVE_TYPED: f64 = -5.5;
/// The chance that a name is also a value of its column, as `fraud` is. It is also the least chance that a value occurs
/// only in the first row, which is not small in sorted data.
const RARE: f64 = 0.05;
const REPEATED_NAME: f64 = -3.0;
const USUAL_CLASS_NAME: f64 = 1.5;
const CLASS_NAMES: [&str; 5] = ["class", "label", "target", "category", "outcome"];
/// What a header needs. It is above 0, since taking data for a header loses a row.
const ENOUGH: f64 = 1.0;

impl Sample {
    /// The row at which the table starts, and whether that is a header.
    pub fn table_start(&self, expected: &Expected, options: &ReadOptions) -> (usize, bool) {
        let rows = &self.split.rows;
        let is_title = |&(index, row): &(usize, &Row)| {
            let set_apart = rows.get(index + 1).is_some_and(|next| next.line > row.line + 1);
            // Skipping a bad row keeps its place in the output, which passing over a title does not.
            let lone = row.fields == 1 && self.filled > 2 && !options.skip_bad_rows;
            !options.is_literal()
                && !row.fits(self.filled)
                && (is_remark(&self.split, row) || lone || set_apart && row.fields + 1 != self.filled)
        };
        let titles = rows.iter().enumerate().take_while(is_title).count();
        let header = match (options.header, expected.known()) {
            (Some(false), _) => None,
            (None, _) if options.is_literal() => None,
            // Where a model has names, a file that lacks them is taken as it is.
            (_, Some(known)) if !known.schema.feature_names.is_empty() => self
                .named_header(known)
                .or_else(|| self.search(|row| self.cannot_be_data(row, known))),
            (Some(true), _) => self.search(|_| true).or(Some(titles)),
            (None, Some(known)) if known.model.is_some() || !known.schema.columns.is_empty() => {
                self.search(|row| self.cannot_be_data(row, known))
            }
            (None, None) if self.is_header_alone() => Some(0),
            (None, _) => self.search(|row| self.heads_columns(row)),
        };
        (header.unwrap_or(titles), header.is_some())
    }

    /// The columns as the `first` row of the table shows them if it is a header, or else as most rows do.
    pub fn columns(&self, first: &Row, is_header: bool, options: &ReadOptions) -> FoundColumns {
        let mut columns = FoundColumns::named(self.format, Vec::new());
        if is_header {
            let names = self.split.cells_of(first).map(|cell| column_name(without_remark(cell)));
            let mut names: Vec<_> = self
                .omits_index(first)
                .then(String::new)
                .into_iter()
                .chain(names)
                .collect();
            // The rows decide only whether columns without a name follow.
            if first.fits(self.filled) {
                names.resize(self.filled, String::new());
            }
            columns = FoundColumns::named(self.format, names);
        } else if options.is_literal() && !options.skip_bad_rows {
            (columns.fields, columns.filled) = (first.fields, first.fields);
        } else {
            (columns.fields, columns.filled) = (self.fields, self.filled);
        }
        columns
    }

    /// Whether the file is one row of names, as the export of an empty table is.
    fn is_header_alone(&self) -> bool {
        let is_name = |cell: &[u8]| cell.len() > 1 && is_word(cell);
        matches!(&self.split.rows[..], [row] if self.split.cells_of(row).all(is_name) && row.filled > 1)
            && self.split.sequel == Sequel::Nothing
            && !self.format.is_spaced()
    }

    /// The first row that has the shape of a header, and is one.
    fn search(&self, is_header: impl Fn(&Row) -> bool) -> Option<usize> {
        self.first_below_decoration(|row| {
            let names = self.filled_cells(row);
            let starts_unnamed = || names + 1 == self.filled && self.split.cell(row, 0).is_empty();
            let is_full = row.fits(self.filled) && (names * 2 > self.filled || starts_unnamed());
            (is_full || self.omits_index(row)) && is_header(row)
        })
    }

    /// The first row that passes, if only what may be decoration stands above it. A remark gives way to a later row.
    fn first_below_decoration(&self, passes: impl Fn(&Row) -> bool) -> Option<usize> {
        let mut found = None;
        for (index, row) in self.split.rows.iter().enumerate().take(SEARCHED) {
            let is_padded_title = self.filled_cells(row) < self.filled.min(3);
            let passed = passes(row);
            if passed {
                found = Some(index);
            }
            if !is_remark(&self.split, row) && (passed || row.fits(self.filled) && !is_padded_title) {
                break;
            }
        }
        found
    }

    fn filled_cells(&self, row: &Row) -> usize {
        self.split.cells_of(row).filter(|cell| !cell.is_empty()).count()
    }

    /// The rows of the table below a row.
    fn below(&self, row: &Row) -> Vec<&Row> {
        let rows = self.split.rows.iter();
        rows.filter(|other| other.line > row.line && other.fits(self.filled))
            .collect()
    }

    /// R leaves out the name of the index column, and its separator too. The index is of whole numbers, or quoted.
    fn omits_index(&self, row: &Row) -> bool {
        if row.fields == 0 || row.filled != row.fields || row.fields + 1 != self.filled {
            return false;
        }
        let mut seen = FxHashSet::default();
        let is_index = |row: &&Row| {
            let cell = self.split.cell(row, 0);
            (cell.iter().all(u8::is_ascii_digit) || self.split.text_of(row.source).starts_with(b"\""))
                && seen.insert(cell)
        };
        let below = self.below(row);
        !below.is_empty() && below.iter().all(is_index)
    }

    /// Whether a row's cells are likelier to be names than values of the columns below them.
    pub fn heads_columns(&self, row: &Row) -> bool {
        let below = self.below(row);
        let shift = usize::from(row.fields < self.filled);
        let cells = || {
            self.split
                .cells_of(row)
                .zip(shift..self.filled)
                .filter(|(cell, _)| !cell.is_empty())
        };
        let mut odds = 0.0;
        let mut odds_of_typed = 0.0;
        let mut has_word_above_typed = false;
        let mut last_recurs = false;
        for (cell, column) in cells() {
            let values = below.iter().map(|row| self.split.cell(row, column));
            last_recurs = values.clone().any(|value| value.eq_ignore_ascii_case(cell));
            match Survey::of(values.clone().take(TYPED_CELLS)).suits(cell) {
                Some(true) => odds_of_typed += TYPED_ABOVE_TYPED,
                Some(false) if !last_recurs => {
                    odds += WORD_ABOVE_TYPED;
                    has_word_above_typed = true;
                }
                _ if is_word(cell) || last_recurs => odds += odds_among_words(cell, values),
                _ => {}
            }
        }
        if are_years(cells().map(|(cell, _)| cell)) {
            odds_of_typed = 0.0;
        }
        let names: FxHashSet<_> = cells().map(|(cell, _)| cell).collect();
        if names.len() < cells().count() && !has_word_above_typed {
            odds += REPEATED_NAME;
        }
        let last = cells().last().map_or(&[][..], |(cell, _)| cell);
        if CLASS_NAMES
            .iter()
            .any(|name| last.eq_ignore_ascii_case(name.as_bytes()))
        {
            odds += USUAL_CLASS_NAME;
        } else if odds_of_typed < 0.0 && !has_word_above_typed {
            // New words beside numbers where numbers belong are just an unusual row.
            odds = 0.0;
        }
        // pandas numbers the columns that have no name.
        let is_numbered = row.filled > 2
            && cells()
                .zip(0..)
                .all(|((cell, _), number)| cell == number.to_string().as_bytes());
        odds + odds_of_typed.max(ALL_TYPED_ABOVE_TYPED) >= ENOUGH || is_numbered && !below.is_empty() && !last_recurs
    }

    /// The row that holds most of the known names. Names that could be values count only if all stand in their order.
    pub fn named_header(&self, known: &Known) -> Option<usize> {
        let names = &known.schema.feature_names;
        let keys: Vec<_> = names.iter().map(|name| fold_case(name.as_bytes())).collect();
        let is_telling = |&feature: &usize| {
            let name = names[feature].as_bytes();
            is_word(name) && !known.has_value(feature, name)
        };
        let telling: Vec<_> = (0..names.len())
            .filter(is_telling)
            .map(|feature| &keys[feature])
            .collect();
        let class = fold_case(known.schema.class_name.as_bytes());
        let is_class = known
            .model
            .as_ref()
            .is_some_and(|model| model.class_id(&known.schema.class_name).is_some());
        let holds_names = |row: &Row| {
            let cells: Vec<_> = self
                .split
                .cells_of(row)
                .map(|cell| fold_case(without_remark(cell)))
                .collect();
            let present: FxHashSet<_> = cells.iter().collect();
            let has_class = is_word(&class) && !is_class && present.contains(&class);
            let matches = telling.iter().filter(|&&name| present.contains(name)).count() + usize::from(has_class);
            let features = cells.iter().filter(|cell| !cell.is_empty() && **cell != class);
            matches * 2 > names.len() && (!is_remark(&self.split, row) || row.fits(self.filled)) || features.eq(&keys)
        };
        self.first_below_decoration(holds_names).filter(|_| !names.is_empty())
    }

    /// Whether a row has words in all the columns that take none, and no known value. New symbols alone prove nothing.
    fn cannot_be_data(&self, row: &Row, known: &Known) -> bool {
        let skipped = usize::from(self.split.cell(row, 0).is_empty() && row.filled > known.width);
        let mut cells: Vec<_> = self.split.cells_of(row).skip(skipped).collect();
        let class = (cells.len() > known.width).then(|| cells.remove(known.schema.class_column.unwrap_or(known.width)));
        let model = known.model.as_ref();
        let is_class = model
            .zip(class)
            .is_some_and(|(model, class)| model.class_id(compose(class)).is_some());
        let is_value = |(feature, cell): (usize, &&[u8])| {
            known.has_value(feature, cell) || known.refuses_words(feature) && !is_word(cell)
        };
        let is_evident = match (0..known.width).filter(|&feature| known.refuses_words(feature)).count() {
            0 => false,
            // One stray word is no header.
            1 => !is_class && self.heads_columns(row),
            _ => true,
        };
        is_evident && !cells.iter().enumerate().take(known.width).any(is_value)
    }
}

/// The log odds that a cell above these words is a name. By Good and Turing, the chance that a value is new is the share
/// of the values that occur once.
fn odds_among_words<'a>(cell: &[u8], values: impl ExactSizeIterator<Item = &'a [u8]>) -> f64 {
    let total = values.len() as f64;
    let mut counts: FxHashMap<&[u8], usize> = FxHashMap::default();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }
    let single = counts.values().filter(|&&count| count == 1).count() as f64;
    let new = ((single + 0.5) / (total + 1.0)).max(RARE);
    match counts.contains_key(cell) {
        true => (RARE / (1.0 - new)).ln().min(0.0),
        false if new < 0.5 => ((1.0 - RARE) / new).ln(),
        // Many columns of distinct values should not add up to a header.
        false => 0.0,
    }
}

/// Whether the numbers among some cells are successive years, by which columns are often named.
fn are_years<'a>(cells: impl Iterator<Item = &'a [u8]>) -> bool {
    let numbers: Vec<f64> = cells.filter_map(parse_number).collect();
    numbers.len() > 1 && (1900.0..2100.0).contains(&numbers[0]) && numbers.is_sorted_by(|one, next| one + 1.0 == *next)
}

/// NumPy writes its header as a comment.
fn without_remark(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"# ").unwrap_or(name)
}
