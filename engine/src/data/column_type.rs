//! What a column holds, and the form in which its cells are stored.

use std::borrow::Cow;

use strum::Display;

use super::spelling::amounts::PERCENT;
use super::spelling::numerals::{MISSING, canonical};
use super::spelling::{Meaning, Readings};
use super::table::Value;
use crate::persist::{persist_record, persist_tags};
use crate::{DateOrder, Decimal, Text, format_number, parse_number};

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
    /// Whole numbers that name things, such as token ids. They are symbols, but `7.0` is `7`.
    Code,
    /// True and false in any letter case, or 1 and 0.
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

    /// What a missing value is stored as.
    pub(crate) fn missing(self) -> &'static [u8] {
        if self == ColumnType::Token || self.is_numeric() {
            MISSING
        } else {
            b""
        }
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
    /// The order of day and month, if its dates did not start with the year.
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
        if self.kind == ColumnType::Number
            && self.decimal != Some(Decimal::Comma)
            && let Some(number) = canonical(cell)
        {
            return Some(number);
        }
        let value = match Meaning::of(cell) {
            Meaning::Missing => Value::Missing,
            Meaning::Boolean(truth) => Value::Boolean(truth),
            Meaning::Number(readings, unit) if self.takes_unit(unit) => Value::Number(self.number_of(readings)?),
            Meaning::Date(readings) => Value::Date(self.date_of(readings)?),
            Meaning::Duration(seconds) => Value::Duration(seconds),
            _ => return None,
        };
        let mut stored = Vec::new();
        self.store(value, &mut stored).then_some(stored.into())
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
            (_, Value::Missing) => text.extend_from_slice(self.kind.missing()),
            (ColumnType::Number, Value::Number(number))
            | (ColumnType::Date, Value::Date(number))
            | (ColumnType::Duration, Value::Duration(number)) => {
                format_number(number, |digits| text.extend_from_slice(digits));
            }
            (ColumnType::Number | ColumnType::Code, Value::Boolean(truth)) => text.push(b'0' + u8::from(truth)),
            (ColumnType::Boolean, Value::Boolean(_)) => value.write(text),
            (ColumnType::Boolean, Value::Number(number @ (0.0 | 1.0))) => Value::Boolean(number == 1.0).write(text),
            _ => return false,
        }
        true
    }

    /// A stored value as a person would write it. Only dates and durations differ from their stored forms.
    pub fn shown(&self, stored: &[u8]) -> Text {
        let value = match self.kind {
            ColumnType::Date if let Some(seconds) = parse_number(stored) => Value::Date(seconds),
            ColumnType::Duration if let Some(seconds) = parse_number(stored) => Value::Duration(seconds),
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
            (None, Some(one), Some(other)) if one != other => None,
            (None, ..) => day_first.or(month_first),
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
