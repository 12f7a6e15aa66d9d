//! Finding the header, and the titles and comments above it.

use nimbl_engine::symbolic::TypeCounts;
use nimbl_engine::{Decimal, compose, fold_case, is_missing};
use rustc_hash::FxHashSet;

use super::expected::{Expected, Known};
use super::guess::{Sample, guess};
use crate::Input;
use crate::io::blocks::Blocks;
use crate::table::ReadOptions;
use crate::table::split::block::{Row, Split};

/// A header is looked for among this many rows.
const SEARCHED: usize = 50;
/// The lines from which the columns are judged.
pub(crate) const LINES: usize = 2000;

/// Where the table starts among the rows of a sample.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    /// The header, or else the first row of data.
    pub row: usize,
    pub header: bool,
}

fn is_number(cell: &[u8]) -> bool {
    Decimal::Point
        .read(cell)
        .or_else(|| Decimal::Comma.read(cell))
        .is_some()
}

impl Sample {
    pub fn start(&self, expected: &Expected, options: &ReadOptions) -> Start {
        let rows = &self.split.rows;
        let is_title = |&(index, row): &(usize, &Row)| {
            let set_apart = rows.get(index + 1).is_some_and(|next| next.line > row.line + 1);
            // Skipping a bad row keeps its place in the output, which passing over a title does not.
            let lone = row.fields == 1 && self.filled > 2 && !options.skip_bad_rows;
            !options.is_literal()
                && !row.fits(self.filled)
                && (self.split.is_remark(row) || lone || set_apart && row.fields + 1 != self.filled)
        };
        let below_titles = rows.iter().enumerate().take_while(is_title).count();
        let header = match (options.header, expected) {
            (Some(false), _) => None,
            (None, _) if options.is_literal() => None,
            (_, Expected::Like(known)) => self
                .named_header(known)
                .or_else(|| self.search(|row| self.is_foreign(row, known))),
            _ => self.search(|row| self.heads_columns(row) || self.is_repeated(row, options)),
        };
        // Where a model has names, a test file that lacks them is taken as it is.
        let named = matches!(expected, Expected::Like(known) if !known.schema.feature_names.is_empty());
        let forced = || {
            self.search(|_| true)
                .or(Some(below_titles))
                .filter(|&row| row < rows.len())
        };
        let header = if options.header == Some(true) && !named {
            forced()
        } else {
            header
        };
        Start {
            row: header.unwrap_or(below_titles),
            header: header.is_some(),
        }
    }

    /// The first row that has the shape of a header, and is one.
    fn search(&self, is_header: impl Fn(usize) -> bool) -> Option<usize> {
        self.first_below_decoration(|index| {
            let row = &self.split.rows[index];
            let names = self.split.cells_of(row).filter(|cell| !cell.is_empty()).count();
            let full = row.fits(self.filled) && (names * 2 > self.filled || self.starts_unnamed(row, names));
            (full || self.omits_index(row)) && is_header(index)
        })
    }

    /// The first row that passes, if only what may be decoration stands above it. A remark gives way to a later row.
    fn first_below_decoration(&self, passes: impl Fn(usize) -> bool) -> Option<usize> {
        let mut found = None;
        for (index, row) in self.split.rows.iter().enumerate().take(SEARCHED) {
            if passes(index) {
                found = Some(index);
                if !self.split.is_remark(row) {
                    break;
                }
            } else if !self.may_be_decoration(row) {
                break;
            }
        }
        found
    }

    fn starts_unnamed(&self, row: &Row, names: usize) -> bool {
        names + 1 == self.filled && self.split.cell(row, 0).is_empty()
    }

    fn may_be_decoration(&self, row: &Row) -> bool {
        let cells = self.split.cells_of(row).filter(|cell| !cell.is_empty()).count();
        !row.fits(self.filled) || self.split.is_remark(row) || cells <= 2 && cells < self.filled
    }

    /// The rows of the table below a row.
    fn below(&self, row: &Row) -> impl Iterator<Item = &Row> + Clone {
        let line = row.line;
        self.split
            .rows
            .iter()
            .skip_while(move |other| other.line <= line)
            .filter(|other| other.fits(self.filled))
    }

    /// R leaves out the name of the index column, and its separator too. The index is of whole numbers, or quoted.
    pub fn omits_index(&self, row: &Row) -> bool {
        let mut seen = FxHashSet::default();
        let is_index = |row: &Row| {
            let cell = self.split.cell(row, 0);
            (cell.iter().all(u8::is_ascii_digit) || self.split.text_of(row.source).starts_with(b"\""))
                && seen.insert(cell)
        };
        row.fields > 0
            && row.filled == row.fields
            && row.fields + 1 == self.filled
            && self.below(row).next().is_some()
            && self.below(row).all(is_index)
    }

    /// Each cell of a row with the cells below it.
    fn columns(&self, row: &Row) -> impl Iterator<Item = (&[u8], impl Iterator<Item = &[u8]> + Clone)> {
        let shift = usize::from(row.fields < self.filled);
        let below = self.below(row).collect::<std::rc::Rc<[_]>>();
        self.split.cells_of(row).zip(shift..).map(move |(cell, column)| {
            let below = below.clone();
            (
                cell,
                (0..below.len()).map(move |row| self.split.cell(below[row], column)),
            )
        })
    }

    fn last_recurs(&self, row: &Row) -> bool {
        self.columns(row)
            .last()
            .is_some_and(|(cell, mut below)| below.any(|other| other.eq_ignore_ascii_case(cell)))
    }

    /// Whether a row has text above a numeric column, or none of its cells recurs in columns whose values repeat.
    fn heads_columns(&self, index: usize) -> bool {
        let row = &self.split.rows[index];
        let mut text_above = 0;
        let mut number_above = 0;
        let mut repeating = false;
        let mut recurring = false;
        for (cell, below) in self.columns(row) {
            let recurs = below.clone().any(|other| other == cell);
            let repeats = || {
                let distinct = below.clone().collect::<FxHashSet<_>>().len();
                let all = below.clone().count();
                all > 1 && distinct * 2 <= all + 1
            };
            recurring = recurring || recurs && !cell.is_empty() && repeats();
            if is_number(cell) {
                number_above += usize::from(below.clone().next().is_some_and(is_number));
            } else if !recurs && !cell.is_empty() {
                let mut counts = TypeCounts::default();
                for cell in below.clone().take(LINES / 10) {
                    counts.add(cell, 1, 0);
                }
                text_above += usize::from(counts.is_numeric() && !is_missing(cell));
                repeating = repeating || repeats();
            }
        }
        let counting = self.split.cells_of(row).filter(|cell| !cell.is_empty()).zip(0..);
        // pandas numbers the columns that have no name.
        let numbered = row.filled > 2
            && counting
                .clone()
                .all(|(cell, number)| cell == number.to_string().as_bytes());
        let distinct = counting.clone().map(|(cell, _)| cell).collect::<FxHashSet<_>>().len() == counting.count();
        let among_data = (number_above > 0 || recurring)
            && (self.last_recurs(row)
                || self.split.cells_of(row).last().is_some_and(is_number) && number_above > text_above);
        text_above > 0 && !among_data
            || numbered && self.below(row).next().is_some() && !self.last_recurs(row)
            || repeating && !recurring && number_above == 0 && distinct && !self.last_recurs(row)
    }

    /// Whether the test file starts with this row too, other than by being a copy of the data.
    fn is_repeated(&self, index: usize, options: &ReadOptions) -> bool {
        let row = &self.split.rows[index];
        let other = options
            .companion
            .as_ref()
            .filter(|path| path.is_file() && !self.last_recurs(row))
            .and_then(|path| {
                let text = Blocks::new(Input::open(path).ok()?).next(1).ok()??;
                Some(Sample::new(
                    &text,
                    LINES,
                    guess(&text, options.format, &Expected::Labelled, true),
                    true,
                ))
            });
        let Some(other) = other else { return false };
        let keys = |split: &Split, row: &Row| {
            split
                .cells_of(row)
                .map(|cell| fold_case(cell).into_owned())
                .collect::<FxHashSet<_>>()
        };
        let names = keys(&self.split, row);
        let Some(repeat) = other.search(|row| keys(&other.split, &other.split.rows[row]) == names) else {
            return false;
        };
        let mut pairs = self.below(row).zip(other.below(&other.split.rows[repeat]));
        let copied = pairs.all(|(ours, theirs)| self.split.cells_of(ours).eq(other.split.cells_of(theirs)));
        let fresh = || {
            self.columns(row)
                .all(|(cell, mut below)| !is_number(cell) && below.all(|other| other != cell))
        };
        names.len() == row.filled && (!copied || self.split.rows.len() != other.split.rows.len() && fresh())
    }

    /// The row that holds most of the known names. Names that could be values count only if all stand in their order.
    pub fn named_header(&self, known: &Known) -> Option<usize> {
        let names = &known.schema.feature_names;
        let telling = |&(feature, name): &(usize, &String)| {
            !is_number(name.as_bytes()) && !known.has_value(feature, name.as_bytes())
        };
        let keys: Vec<_> = names.iter().map(|name| fold_case(name.as_bytes())).collect();
        let telling: Vec<_> = names
            .iter()
            .enumerate()
            .filter(telling)
            .map(|(feature, _)| &keys[feature])
            .collect();
        let class = fold_case(known.schema.class_name.as_bytes());
        let holds_names = |index: usize| {
            let row = &self.split.rows[index];
            let cells: Vec<_> = self
                .split
                .cells_of(row)
                .map(|cell| fold_case(without_remark(cell)))
                .collect();
            let present: FxHashSet<_> = cells.iter().collect();
            let has_class = !class.is_empty() && !is_number(&class) && present.contains(&class);
            let matches = telling.iter().filter(|&&name| present.contains(name)).count() + usize::from(has_class);
            let features = cells.iter().filter(|cell| !cell.is_empty() && **cell != class);
            matches * 2 > names.len() && (!self.split.is_remark(row) || row.fits(self.filled)) || features.eq(&keys)
        };
        if names.is_empty() {
            None
        } else {
            self.first_below_decoration(holds_names)
        }
    }

    /// Whether a row is a header with other names than the known ones, or above columns that had none.
    fn is_foreign(&self, index: usize, known: &Known) -> bool {
        let row = &self.split.rows[index];
        let skipped = usize::from(self.split.cell(row, 0).is_empty() && row.filled > known.width);
        let mut cells: Vec<_> = self.split.cells_of(row).skip(skipped).collect();
        let mut class = None;
        if cells.len() > known.width {
            class = Some(cells.remove(known.schema.class_column.unwrap_or(known.width)));
        }
        let is_class = known
            .model
            .as_ref()
            .zip(class)
            .is_some_and(|(model, class)| model.class_id(compose(class)).is_some());
        let is_value = |(feature, cell): (usize, &&[u8])| {
            known.has_value(feature, cell)
                || known.schema.numeric.contains(&feature) && (is_number(cell) || is_missing(cell))
        };
        let plausible = is_class || cells.iter().enumerate().take(known.width).any(is_value);
        // One stray word is no header, and nor are new words: a row that is taken for one would get no answer.
        let evident = || {
            known.schema.numeric.len() > 1
                || (class.is_some() || !known.schema.numeric.is_empty() || self.below(row).count() >= 10)
                    && self.heads_columns(index)
        };
        !plausible && evident()
    }
}

/// NumPy writes its header as a comment.
pub(crate) fn without_remark(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"# ").unwrap_or(name)
}
