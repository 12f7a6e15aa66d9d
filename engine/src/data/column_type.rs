//! What a column holds, and the form in which its cells are stored.

use std::borrow::Cow;

use strum::Display;

use super::column::Value;
use super::dictionary::write_stored;
use super::spelling::amounts::PERCENT;
use super::spelling::dates::read_year_first;
use super::spelling::numerals::{MISSING, canonical};
use super::spelling::{Meaning, Readings, truth_of_answer};
use crate::persist::{persist_record, persist_tags};
use crate::{DateOrder, Decimal, Text, parse_number};

/// What a column holds. [`Number`](Self::Number), [`Date`](Self::Date) and [`Duration`](Self::Duration) are stored and
/// compared as numbers, and the others as symbols.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum ColumnType {
    /// Symbols that nothing was recognised in, as TiMBL has them. Every token is itself, and a null is the token `?`.
    #[default]
    Token,
    /// Every cell so far was missing. The first update that brings values gives the column its type.
    Unknown,
    /// Symbols. Only an empty cell or a null is missing.
    Symbol,
    /// Whole numbers that name things, such as postcodes and token ids. They are symbols, but `7.0` is `7`.
    Code,
    /// True and false in any letter case, or 1 and 0. They are stored as those, so that a numeric metric can take them.
    Boolean,
    /// Numbers, amounts of money and percentages.
    Number,
    /// Moments, as seconds since 1970 in UTC.
    Date,
    /// Lengths of time and times of day, as seconds.
    Duration,
}

persist_tags! {
    ColumnType {
        "token" => Token,
        "unknown" => Unknown,
        "symbol" => Symbol,
        "code" => Code,
        "boolean" => Boolean,
        "number" => Number,
        "date" => Date,
        "duration" => Duration,
    }
}

impl ColumnType {
    /// Whether its values are stored as numbers.
    pub fn is_numeric(self) -> bool {
        matches!(self, ColumnType::Number | ColumnType::Date | ColumnType::Duration)
    }

    /// Whether its cells are stored just as they are written.
    pub(crate) fn is_verbatim(self) -> bool {
        matches!(self, ColumnType::Token | ColumnType::Unknown | ColumnType::Symbol)
    }
}

/// A column's type, and how the training data spelled its values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnSchema {
    /// What it holds.
    pub kind: ColumnType,
    /// The currency of its amounts, or `%`.
    pub unit: Option<String>,
    /// The decimal mark, if its numbers had commas.
    pub decimal: Option<Decimal>,
    /// The order of day and month, if its dates did not start with a year of four digits.
    pub date_order: Option<DateOrder>,
}

persist_record! {
    ColumnSchema {
        "type" => kind,
        "unit" => unit,
        "decimal" => decimal,
        "date_order" => date_order,
    }
}

impl From<ColumnType> for ColumnSchema {
    fn from(kind: ColumnType) -> ColumnSchema {
        ColumnSchema::of(kind)
    }
}

impl ColumnSchema {
    pub(crate) const fn of(kind: ColumnType) -> ColumnSchema {
        ColumnSchema {
            kind,
            unit: None,
            decimal: None,
            date_order: None,
        }
    }

    /// The form in which a cell is stored, if it is a value of this type other than a plain symbol.
    #[inline]
    pub(crate) fn read<'a>(&self, cell: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        if self.kind.is_verbatim() {
            return None;
        }
        if self.kind == ColumnType::Code {
            return whole_part(cell).map(Cow::from);
        }
        if self.has_decimal_point()
            && let Some(number) = canonical(cell)
        {
            return Some(number);
        }
        let mut stored = Vec::new();
        self.store(self.value_of(cell)?, &mut stored).then_some(stored.into())
    }

    /// The number that a cell of a numeric column stands for, if it has one or is missing, which is NaN.
    #[inline]
    pub(crate) fn read_number(&self, cell: &[u8]) -> Option<f64> {
        let plain = self.has_decimal_point().then(|| parse_number(cell)).flatten();
        plain.or_else(|| self.number_for(self.value_of(cell)?))
    }

    /// Whether it holds numbers that may be read as programs write them.
    #[inline]
    fn has_decimal_point(&self) -> bool {
        self.kind == ColumnType::Number && self.decimal != Some(Decimal::Comma)
    }

    /// What a cell means, given how this column is spelled.
    fn value_of(&self, cell: &[u8]) -> Option<Value<'static>> {
        if self.date_order == Some(DateOrder::YearFirst)
            && let Some(seconds) = read_year_first(cell)
        {
            return Some(Value::Date(seconds));
        }
        Some(match Meaning::of(cell) {
            Meaning::Word if self.kind == ColumnType::Boolean => Value::Boolean(truth_of_answer(cell)?),
            Meaning::Missing => Value::Missing,
            Meaning::Boolean(truth) => Value::Boolean(truth),
            Meaning::Number(readings, unit) if self.takes_unit(unit) => Value::Number(self.number_of(readings)?),
            Meaning::Date(readings) => Value::Date(self.date_of(readings)?),
            Meaning::Duration(seconds) => Value::Duration(seconds),
            _ => return None,
        })
    }

    /// The number as which a typed value is stored, if the column is numeric and takes it.
    #[inline]
    fn number_for(&self, value: Value<'_>) -> Option<f64> {
        match (self.kind, value) {
            (kind, Value::Missing) if kind.is_numeric() => Some(f64::NAN),
            (ColumnType::Number, Value::Boolean(truth)) => Some(truth.into()),
            (ColumnType::Number, Value::Number(number))
            | (ColumnType::Date, Value::Date(number))
            | (ColumnType::Duration, Value::Duration(number)) => Some(number),
            _ => None,
        }
    }

    /// As [`Self::read`], for a cell that may be stored already. So a plain number is itself, also among dates.
    #[inline]
    pub(crate) fn read_again<'a>(&self, cell: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        let plain = self.kind.is_numeric().then(|| canonical(cell)).flatten();
        plain.or_else(|| self.read(cell))
    }

    /// Appends the stored form of a typed value, and says whether the value is of this type.
    #[inline]
    pub(crate) fn store(&self, value: Value<'_>, text: &mut Vec<u8>) -> bool {
        match (self.kind, value) {
            _ if let Some(number) = self.number_for(value) => write_stored(number, text),
            (ColumnType::Token, Value::Missing) => text.extend_from_slice(MISSING),
            (_, Value::Missing) => {}
            (ColumnType::Code | ColumnType::Boolean, Value::Boolean(truth)) => text.push(b'0' + u8::from(truth)),
            (ColumnType::Boolean, Value::Number(number @ (0.0 | 1.0))) => write_stored(number, text),
            _ => return false,
        }
        true
    }

    /// A stored value as a person would write it. Only dates, durations and booleans differ from their stored forms.
    pub fn shown(&self, stored: &[u8]) -> Text {
        let value = match self.kind {
            ColumnType::Date if let Some(seconds) = parse_number(stored) => Value::Date(seconds),
            ColumnType::Duration if let Some(seconds) = parse_number(stored) => Value::Duration(seconds),
            ColumnType::Boolean if matches!(stored, b"0" | b"1") => Value::Boolean(stored == b"1"),
            _ => return stored.into(),
        };
        let mut text = Vec::new();
        value.write(&mut text);
        text[..].into()
    }

    /// A bare number is taken to be in the column's unit. Among bare numbers, `5%` could be 5 or 0.05.
    fn takes_unit(&self, unit: &str) -> bool {
        unit.is_empty() || self.unit.as_ref().map_or(unit != PERCENT, |own| own == unit)
    }

    fn number_of(&self, [with_point, with_comma]: Readings) -> Option<f64> {
        match self.decimal {
            // Among decimal commas, `1.5` can still mean only one thing.
            Some(Decimal::Comma) => with_comma.or(with_point),
            _ => with_point,
        }
    }

    fn date_of(&self, [day_first, month_first]: Readings) -> Option<f64> {
        match (self.date_order, day_first, month_first) {
            (Some(DateOrder::DayFirst), ..) => day_first,
            (Some(DateOrder::MonthFirst), ..) => month_first,
            (_, Some(one), Some(other)) if one != other => None,
            _ => day_first.or(month_first),
        }
    }
}

/// The digits of a whole number, without the `.0` that a column of floats gives it.
pub(crate) fn whole_part(cell: &[u8]) -> Option<&[u8]> {
    let sign = usize::from(cell.first() == Some(&b'-'));
    let digits = cell[sign..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (whole, rest) = cell.split_at(sign + digits);
    let is_whole = match rest {
        [] => true,
        [b'.', zeros @ ..] => zeros.iter().all(|&byte| byte == b'0'),
        _ => false,
    };
    (digits > 0 && is_whole).then_some(whole)
}
