//! What a cell of text means.
//!
//! `numerals`, `amounts` and `dates` each read one kind of cell, and `seconds` is how times are kept. Some cells can be
//! read in two ways, such as `1,234` and `01/02/2024`. [`Meaning`] keeps both readings, and the [`Evidence`] of the
//! other cells chooses between them.

pub(crate) mod amounts;
pub(crate) mod dates;
pub(crate) mod numerals;
pub(crate) mod seconds;

use unicode_normalization::UnicodeNormalization;

use super::column_type::ColumnType;
use crate::{DateOrder, Decimal, Error, Hint, Text, is_missing, message, parse_number};

/// What is known about the way in which a source writes its numbers and dates. Its cells must show the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Notation {
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether the day or the month comes first in a date such as `01/02/2024`.
    pub date_order: Option<DateOrder>,
    /// Whether `1.234` may be a thousand and more, as in a file separated by semicolons.
    pub commas_likely: bool,
}

/// A cell's number under each of two conventions: a decimal point and a comma, or the day first and the month first.
pub(crate) type Readings = [Option<f64>; 2];

/// What one cell could stand for, whatever its column holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Meaning<'a> {
    /// Empty, or a word such as `NA` that stands for a missing number.
    Missing,
    Boolean(bool),
    /// The unit is a currency or `%`, or else empty.
    Number(Readings, &'a str),
    /// Seconds since 1970 in UTC.
    Date(Readings),
    /// Seconds.
    Duration(f64),
    Word,
}

impl Meaning<'_> {
    pub fn of(cell: &[u8]) -> Meaning<'_> {
        if !has_digit(cell) {
            return match cell {
                _ if is_missing(cell) => Meaning::Missing,
                _ if cell.eq_ignore_ascii_case(b"true") => Meaning::Boolean(true),
                _ if cell.eq_ignore_ascii_case(b"false") => Meaning::Boolean(false),
                // East Asian keyboards type digits of full width, which start with these bytes in UTF-8.
                [0xef, 0xbc, ..] => {
                    let plain: String = String::from_utf8_lossy(cell).nfkc().collect();
                    let readings = numerals::readings(plain.as_bytes());
                    if readings == [None; 2] {
                        Meaning::Word
                    } else {
                        Meaning::Number(readings, "")
                    }
                }
                _ => Meaning::Word,
            };
        }
        let readings = numerals::readings(cell);
        if readings != [None; 2] {
            return Meaning::Number(readings, "");
        }
        let Ok(text) = str::from_utf8(cell) else {
            return Meaning::Word;
        };
        if let Some((readings, unit)) = amounts::read(text) {
            Meaning::Number(readings, unit)
        } else if let Some(readings) = dates::read_date(text) {
            Meaning::Date(readings)
        } else {
            dates::read_duration(text).map_or(Meaning::Word, Meaning::Duration)
        }
    }

    /// The type of a column that holds only such cells.
    pub fn column_type(self) -> ColumnType {
        match self {
            Meaning::Missing => ColumnType::Unknown,
            Meaning::Boolean(_) => ColumnType::Boolean,
            Meaning::Number(..) => ColumnType::Number,
            Meaning::Date(_) => ColumnType::Date,
            Meaning::Duration(_) => ColumnType::Duration,
            Meaning::Word => ColumnType::Symbol,
        }
    }
}

/// Whether a cell is neither a number, an amount, a date, a time or a boolean, nor a way to say that one is missing.
pub fn is_word(cell: &[u8]) -> bool {
    Meaning::of(cell) == Meaning::Word
}

/// What `yes` or `no` stands for. They are words, but some programs turn a column of them into booleans.
pub(crate) fn truth_of_answer(cell: &[u8]) -> Option<bool> {
    [("yes", true), ("no", false)]
        .into_iter()
        .find_map(|(word, truth)| cell.eq_ignore_ascii_case(word.as_bytes()).then_some(truth))
}

pub(crate) fn has_digit(cell: &[u8]) -> bool {
    cell.iter().any(u8::is_ascii_digit)
}

/// What the cells of a column show about which of two conventions it follows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Evidence {
    /// For each convention, the cells that can be read only by it.
    proofs: [usize; 2],
    /// The first cell that has two readings, with its row, and the first such cell that no program would write.
    doubtful: Option<(usize, Text)>,
    doubtful_to_programs: Option<(usize, Text)>,
    short_years: ShortYears,
}

/// What dates such as `24/01/31` show about which end is the year.
#[derive(Clone, Debug, Default)]
struct ShortYears {
    /// A bit for each number that occurs in the first field, and in the last.
    fields: [u128; 2],
    first: Option<(usize, Text)>,
    is_ruled_out: bool,
}

impl Evidence {
    /// Notes a cell that occurs `count` times, first in `row`.
    pub fn add(&mut self, readings: Readings, cell: &[u8], count: usize, row: usize) {
        match readings {
            [Some(_), None] => self.proofs[0] += count,
            [None, Some(_)] => self.proofs[1] += count,
            [first, second] if first != second => {
                self.doubtful.get_or_insert_with(|| (row, cell.into()));
                if self.doubtful_to_programs.is_none() && parse_number(cell).is_none() {
                    self.doubtful_to_programs = Some((row, cell.into()));
                }
            }
            _ => {}
        }
    }

    /// As [`Evidence::add`], for a date.
    pub fn add_date(&mut self, readings: Readings, cell: &[u8], count: usize, row: usize) {
        self.add(readings, cell, count, row);
        let years = &mut self.short_years;
        if let Some((first, last)) = dates::short_fields(cell).filter(|_| !years.is_ruled_out) {
            years.is_ruled_out = dates::read_year_first(cell).is_none();
            years.fields = [years.fields[0] | 1 << first, years.fields[1] | 1 << last];
            years.first.get_or_insert_with(|| (row, cell.into()));
        }
    }

    /// Refuses dates whose year may well come first, since their first field varies less than their last.
    pub fn check_year_is_last(&self, column: impl FnOnce() -> String) -> Result<(), Error> {
        let ShortYears {
            fields,
            first,
            is_ruled_out,
        } = &self.short_years;
        match first {
            Some((row, value)) if !is_ruled_out && fields[0].count_ones() < fields[1].count_ones() => Err(Error::Row {
                row: *row,
                problem: message![
                    format!("{} holds {value:?}, whose year could be first or last; give ", column()),
                    Hint::DateOrder(DateOrder::YearFirst),
                    ", or another order"
                ],
            }),
            _ => Ok(()),
        }
    }

    /// The proofs of several columns together.
    pub fn pooled<'a>(columns: impl Iterator<Item = &'a Evidence>) -> Evidence {
        let mut pooled = Evidence::default();
        for column in columns {
            pooled.proofs[0] += column.proofs[0];
            pooled.proofs[1] += column.proofs[1];
        }
        pooled
    }

    pub fn has_proof(&self) -> bool {
        self.proofs != [0; 2]
    }

    pub fn has_doubt(&self) -> bool {
        self.doubtful.is_some()
    }

    /// The decimal mark that most of the proofs show.
    pub fn decimal(&self) -> Option<Decimal> {
        match self.proofs {
            [0, 0] => None,
            [points, commas] if commas > points => Some(Decimal::Comma),
            _ => Some(Decimal::Point),
        }
    }

    /// The first number that cannot be read unless the mark is known. A plain `1.234` is one only where commas are likely.
    pub fn doubtful_number(&self, notation: Notation) -> Option<&(usize, Text)> {
        if notation.commas_likely {
            self.doubtful.as_ref()
        } else {
            self.doubtful_to_programs.as_ref()
        }
    }

    /// The order that all the proofs show. If they disagree, nothing can be said about the other dates.
    pub fn date_order(&self) -> Option<DateOrder> {
        match self.proofs {
            [0, 0] => None,
            [_, 0] => Some(DateOrder::DayFirst),
            [0, _] => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }
}
