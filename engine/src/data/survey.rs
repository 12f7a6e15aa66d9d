//! Giving a column of text its type, from all of its cells.

use rustc_hash::FxHashMap;

use super::column_type::{ColumnSchema, ColumnType, whole_part};
use super::spelling::amounts::PERCENT;
use super::spelling::numerals::EXACT_DIGITS;
use super::spelling::{Evidence, Meaning, Notation};
use crate::{DateOrder, Decimal, Error, Text};

/// Programs write a float with up to this many digits, so up to here two spellings may be meant as one number.
const FLOAT_DIGITS: usize = 17;
/// The types that a cell can have, in the order of the tallies. Of equally frequent ones, the last wins.
const TYPES: [ColumnType; 5] = [
    ColumnType::Duration,
    ColumnType::Date,
    ColumnType::Number,
    ColumnType::Boolean,
    ColumnType::Symbol,
];

/// The cells of one type.
#[derive(Clone, Debug, Default)]
struct Tally {
    cells: usize,
    distinct: usize,
    /// The first of them, with its row.
    first: Option<(usize, Text)>,
}

/// What kinds of value a column holds.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    tallies: [Tally; TYPES.len()],
    pub(crate) marks: Evidence,
    pub(crate) date_orders: Evidence,
    has_commas: bool,
    /// The unit of the first amount, and the number of cells that have it.
    unit: Option<(String, usize)>,
    /// Whether the numbers cannot all be told apart or compared: they have leading zeros, too many digits or two units.
    has_codes: bool,
    has_fractions: bool,
    /// Whether a number other than 0 and 1 occurs.
    has_counts: bool,
    /// The digits of each number that has more than a float holds, by that float.
    long_numbers: FxHashMap<u64, Vec<u8>>,
}

impl Survey {
    /// The survey of these cells.
    pub fn of<'a>(cells: impl IntoIterator<Item = &'a [u8]>) -> Survey {
        let mut survey = Survey::default();
        for (row, cell) in cells.into_iter().enumerate() {
            survey.add(cell, 1, row);
        }
        survey
    }

    /// Counts a value that occurs `count` times, first in `row`.
    pub(crate) fn add(&mut self, value: &[u8], count: usize, row: usize) {
        let meaning = Meaning::of(value);
        match meaning {
            Meaning::Number(readings, unit) => {
                self.marks.add(readings, value, count, row);
                self.add_number(value, readings[0].or(readings[1]).unwrap_or_default());
                self.add_unit(unit, count);
            }
            Meaning::Date(readings) => self.date_orders.add_date(readings, value, count, row),
            _ => {}
        }
        if let Some(place) = TYPES.iter().position(|&kind| kind == meaning.column_type()) {
            let tally = &mut self.tallies[place];
            tally.cells += count;
            tally.distinct += 1;
            tally.first.get_or_insert_with(|| (row, value.into()));
        }
    }

    fn add_number(&mut self, value: &[u8], number: f64) {
        let whole = whole_part(value);
        self.has_fractions |= whole.is_none();
        self.has_counts |= number != 0.0 && number != 1.0;
        self.has_commas = self.has_commas || value.contains(&b',');
        self.has_codes |= matches!(value, [b'0', b'0'..=b'9', ..]);
        let is_long = whole.map_or(value.len() > FLOAT_DIGITS + 1, |whole| whole.len() > EXACT_DIGITS);
        if is_long && !self.has_codes {
            let digits = significant_digits(value);
            if whole.is_some() || digits.len() > FLOAT_DIGITS {
                let earlier = self.long_numbers.insert(number.to_bits(), digits.clone());
                self.has_codes |= earlier.is_some_and(|earlier| earlier != digits);
            }
        }
    }

    fn add_unit(&mut self, unit: &str, count: usize) {
        match &mut self.unit {
            _ if unit.is_empty() => {}
            Some((own, cells)) if own == unit => *cells += count,
            Some(_) => self.has_codes = true,
            None => self.unit = Some((unit.into(), count)),
        }
    }

    /// The commonest type among the cells, their tally, and that of all others which are not missing.
    fn majority(&self) -> (ColumnType, &Tally, Tally) {
        let place = (0..TYPES.len())
            .max_by_key(|&place| self.tallies[place].cells)
            .unwrap_or_default();
        let others = || {
            (0..TYPES.len())
                .filter(|&other| other != place)
                .map(|other| &self.tallies[other])
        };
        let strays = Tally {
            cells: others().map(|tally| tally.cells).sum(),
            distinct: others().map(|tally| tally.distinct).sum(),
            first: others().filter_map(|tally| tally.first.clone()).min(),
        };
        (TYPES[place], &self.tallies[place], strays)
    }

    fn cells_of(&self, kind: ColumnType) -> usize {
        let tallies = TYPES.iter().zip(&self.tallies);
        tallies
            .filter(|(own, _)| **own == kind)
            .map(|(_, tally)| tally.cells)
            .sum()
    }

    /// The type of the column in a text file. A few words leave it numeric, since they are better reported than taken
    /// for categories.
    pub fn column_type(&self) -> ColumnType {
        let (kind, most, strays) = self.majority();
        let are_rare = strays.cells * 10 <= most.cells;
        let are_slips = strays.cells <= 2 && most.distinct > strays.cells;
        let are_few_kinds = strays.distinct * 10 <= most.distinct;
        let are_mistakes = most.cells > strays.cells && (are_rare || are_slips || are_few_kinds);
        let booleans = self.cells_of(ColumnType::Boolean);
        let truths = booleans
            + if self.has_counts {
                0
            } else {
                self.cells_of(ColumnType::Number)
            };
        match kind {
            _ if most.cells == 0 => ColumnType::Unknown,
            _ if booleans > 0 && truths == most.cells + strays.cells => ColumnType::Boolean,
            ColumnType::Number if self.has_codes && self.has_fractions => ColumnType::Symbol,
            ColumnType::Number if self.has_codes => ColumnType::Code,
            ColumnType::Number | ColumnType::Date if are_mistakes => kind,
            // Scores and verses look like times too, so durations allow no exception.
            ColumnType::Duration if strays.cells == 0 => kind,
            _ => ColumnType::Symbol,
        }
    }

    /// Whether a cell is of the kind that the column holds. There is no telling if the column holds words, or if the
    /// cell is missing.
    pub fn suits(&self, cell: &[u8]) -> Option<bool> {
        let (kind, _, strays) = self.majority();
        let own = Meaning::of(cell).column_type();
        let holds_words = kind == ColumnType::Symbol
            || matches!(self.column_type(), ColumnType::Symbol | ColumnType::Code) && strays.cells > 0;
        // Booleans are also written as numbers.
        let are_truths = [own, kind]
            .iter()
            .all(|kind| matches!(kind, ColumnType::Number | ColumnType::Boolean));
        (!holds_words && own != ColumnType::Unknown).then_some(own == kind || are_truths)
    }

    /// The type of the column if every cell that is not missing has it, and otherwise that of symbols.
    pub(crate) fn unanimous_type(&self) -> ColumnType {
        match self.column_type() {
            kind if kind.is_numeric() && self.majority().2.cells > 0 => ColumnType::Symbol,
            kind => kind,
        }
    }

    /// The type of a column of strings. Their owner has told them from numbers, but has no type for amounts.
    pub(crate) fn type_of_strings(&self) -> ColumnType {
        match self.unanimous_type() {
            ColumnType::Number if self.unit.is_none() => ColumnType::Symbol,
            kind => kind,
        }
    }

    /// The type of a column that is said to be numeric.
    pub(crate) fn numeric_type(&self) -> ColumnType {
        let kinds = TYPES.into_iter().filter(|kind| kind.is_numeric());
        kinds
            .max_by_key(|&kind| self.cells_of(kind))
            .unwrap_or(ColumnType::Number)
    }

    /// The type of a column that is said to be symbolic.
    pub(crate) fn symbolic_type(&self) -> ColumnType {
        match self.unanimous_type() {
            kind @ (ColumnType::Boolean | ColumnType::Code) => kind,
            ColumnType::Number if !self.has_fractions => ColumnType::Code,
            _ => ColumnType::Symbol,
        }
    }

    /// Whether most cells are numbers, and all of those whole.
    pub(crate) fn has_whole_numbers(&self) -> bool {
        self.majority().0 == ColumnType::Number && !self.has_fractions && !self.has_codes
    }

    /// The first word and its row, if most cells are numbers or dates.
    pub(crate) fn word_among_numbers(&self) -> Option<(usize, Text)> {
        let (kind, most, strays) = self.majority();
        strays
            .first
            .filter(|_| kind.is_numeric() && most.cells > strays.cells && !self.has_codes)
    }

    /// The column as one of this type. What its own cells leave open is taken from the evidence of all `columns`.
    pub(crate) fn schema(
        &self,
        kind: ColumnType,
        feature: usize,
        notation: Notation,
        columns: &Survey,
    ) -> Result<ColumnSchema, Error> {
        let mut column = ColumnSchema::of(kind);
        if kind == ColumnType::Number {
            let decimal = notation.decimal.or(self.marks.decimal()).or(columns.marks.decimal());
            if let (None, Some((row, value))) = (decimal, self.marks.doubtful_number(notation).cloned()) {
                return Err(Error::AmbiguousNumber { feature, row, value });
            }
            column.decimal = decimal.filter(|&decimal| self.has_commas || decimal == Decimal::Comma);
            // A few percentages among bare numbers may be on another scale, so they count as strays.
            let is_usual = |(unit, cells): &(String, usize)| unit != PERCENT || cells * 2 > self.cells_of(kind);
            column.unit = self.unit.clone().filter(is_usual).map(|(unit, _)| unit);
        } else if kind == ColumnType::Date && notation.date_order == Some(DateOrder::YearFirst) {
            column.date_order = notation.date_order;
        } else if kind == ColumnType::Date && (self.date_orders.has_proof() || self.date_orders.has_doubt()) {
            let witness = if self.date_orders.has_proof() { self } else { columns };
            column.date_order = notation.date_order.or(witness.date_orders.date_order());
        }
        Ok(column)
    }

    /// The evidence of several numeric columns together.
    pub(crate) fn pooled<'a>(columns: impl Iterator<Item = &'a Survey> + Clone) -> Survey {
        Survey {
            marks: Evidence::pooled(columns.clone().map(|survey| &survey.marks)),
            date_orders: Evidence::pooled(columns.map(|survey| &survey.date_orders)),
            ..Survey::default()
        }
    }
}

/// The digits of a number, without its exponent and the zeros at either end.
fn significant_digits(value: &[u8]) -> Vec<u8> {
    let mantissa = value.iter().take_while(|byte| !b"eE".contains(byte));
    let digits = mantissa.copied().filter(u8::is_ascii_digit);
    let mut digits: Vec<u8> = digits.skip_while(|&digit| digit == b'0').collect();
    digits.truncate(
        digits
            .iter()
            .rposition(|&digit| digit != b'0')
            .map_or(0, |last| last + 1),
    );
    digits
}
