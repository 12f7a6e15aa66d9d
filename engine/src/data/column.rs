//! A typed column: numbers, times, booleans or text, any of which may be missing.

use std::fmt;
use std::sync::Arc;

use super::rows::{Rows, RowsBuilder};
use super::spelling::seconds::{write_date, write_duration};
use crate::{Error, Table, format_number};

/// One cell of a [`Column`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// A null.
    Missing,
    /// A number.
    Number(f64),
    /// Seconds since 1970 in UTC.
    Date(f64),
    /// Seconds.
    Duration(f64),
    /// True or false.
    Boolean(bool),
    /// A symbol, or text that is still to be read.
    Text(&'a [u8]),
}

impl Value<'_> {
    /// Appends the value as text that reads back as the same value. A missing one has none.
    #[inline]
    pub fn write(self, text: &mut Vec<u8>) {
        match self {
            Value::Missing => {}
            Value::Number(number) => format_number(number, |digits| text.extend_from_slice(digits)),
            Value::Date(seconds) => write_date(seconds, text),
            Value::Duration(seconds) => write_duration(seconds, text),
            Value::Boolean(truth) => text.extend_from_slice(if truth { b"True" } else { b"False" }),
            Value::Text(bytes) => text.extend_from_slice(bytes),
        }
    }
}

/// What the source of a column says that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Declared {
    /// Nothing: the cells are as a text file has them.
    Text,
    Strings,
    Numbers,
    Codes,
    Dates,
    Durations,
    Booleans,
}

impl Declared {
    /// The value that a number stands for in such a column.
    #[inline]
    pub fn value_of(self, number: f64) -> Value<'static> {
        match self {
            _ if number.is_nan() => Value::Missing,
            Declared::Dates => Value::Date(number),
            Declared::Durations => Value::Duration(number),
            Declared::Booleans => Value::Boolean(number != 0.0),
            _ => Value::Number(number),
        }
    }
}

/// The memory of a column, which it shares with its source.
#[derive(Clone)]
pub(crate) enum Cells {
    Numbers(Numbers),
    /// One column of some rows.
    Text(Arc<Rows>, usize),
}

#[derive(Clone)]
pub(crate) enum Numbers {
    /// NaN is missing.
    Floats(Arc<dyn AsRef<[f64]> + Send + Sync>),
    /// Each is exact as a float.
    Integers(Arc<dyn AsRef<[i64]> + Send + Sync>),
}

impl Numbers {
    pub fn len(&self) -> usize {
        match self {
            Numbers::Floats(floats) => (**floats).as_ref().len(),
            Numbers::Integers(integers) => (**integers).as_ref().len(),
        }
    }

    /// One of them, or NaN past the last.
    #[inline]
    fn get(&self, row: usize) -> f64 {
        let number = match self {
            Numbers::Floats(floats) => (**floats).as_ref().get(row).copied(),
            Numbers::Integers(integers) => (**integers).as_ref().get(row).map(|&integer| integer as f64),
        };
        number.unwrap_or(f64::NAN)
    }
}

/// The values of one feature, or the classes. Numbers are not copied, and NaN is missing among them.
#[derive(Clone)]
pub struct Column {
    pub(crate) declared: Declared,
    pub(crate) cells: Cells,
}

impl Column {
    /// Numbers.
    pub fn numbers(numbers: impl AsRef<[f64]> + Send + Sync + 'static) -> Column {
        Column::of_numbers(Declared::Numbers, numbers)
    }

    /// Whole numbers. If some are too long for a float, all are [text](Column::text), whose digits show whether they are
    /// codes.
    pub fn integers(integers: impl AsRef<[i64]> + Send + Sync + 'static) -> Result<Column, Error> {
        let all_bits = integers
            .as_ref()
            .iter()
            .fold(0, |bits, integer| bits | integer.unsigned_abs());
        if all_bits >> f64::MANTISSA_DIGITS != 0 {
            return Column::text(integers.as_ref().iter().map(|integer| Some(integer.to_string())));
        }
        Ok(Column {
            declared: Declared::Numbers,
            cells: Cells::Numbers(Numbers::Integers(Arc::new(integers))),
        })
    }

    /// Dates and moments, as seconds since 1970 in UTC.
    pub fn dates(seconds: impl AsRef<[f64]> + Send + Sync + 'static) -> Column {
        Column::of_numbers(Declared::Dates, seconds)
    }

    /// Lengths of time or times of day, as seconds.
    pub fn durations(seconds: impl AsRef<[f64]> + Send + Sync + 'static) -> Column {
        Column::of_numbers(Declared::Durations, seconds)
    }

    /// True, false or missing.
    pub fn booleans(truths: impl IntoIterator<Item = Option<bool>>) -> Column {
        let numbers = truths.into_iter().map(|truth| truth.map_or(f64::NAN, f64::from));
        Column::of_numbers(Declared::Booleans, numbers.collect::<Vec<_>>())
    }

    /// Strings. They are symbols, unless all are dates, durations or amounts such as `$95`.
    pub fn strings(cells: impl IntoIterator<Item = Option<impl AsRef<[u8]>>>) -> Result<Column, Error> {
        Column::text(cells).map(Column::into_strings)
    }

    /// Cells as a text file has them, whose type is to be recognised.
    pub fn text(cells: impl IntoIterator<Item = Option<impl AsRef<[u8]>>>) -> Result<Column, Error> {
        let cells = cells.into_iter();
        let mut builder = RowsBuilder::new(cells.size_hint().0, 1);
        for cell in cells {
            builder.push(cell.as_ref().map_or(Value::Missing, |cell| Value::Text(cell.as_ref())));
        }
        Ok(builder.finish()?.into())
    }

    /// The same cells, declared to be [strings](Column::strings) if they were [text](Column::text).
    #[must_use]
    pub fn into_strings(mut self) -> Column {
        if self.declared == Declared::Text {
            self.declared = Declared::Strings;
        }
        self
    }

    /// The same cells, declared to stand for categories if they were [numbers](Column::numbers).
    #[must_use]
    pub fn into_codes(mut self) -> Column {
        if self.declared == Declared::Numbers {
            self.declared = Declared::Codes;
        }
        self
    }

    fn of_numbers(declared: Declared, numbers: impl AsRef<[f64]> + Send + Sync + 'static) -> Column {
        Column {
            declared,
            cells: Cells::Numbers(Numbers::Floats(Arc::new(numbers))),
        }
    }

    pub(crate) fn of_rows(rows: Arc<Rows>, index: usize) -> Column {
        Column {
            declared: Declared::Text,
            cells: Cells::Text(rows, index),
        }
    }

    /// The number of cells.
    pub fn len(&self) -> usize {
        match &self.cells {
            Cells::Numbers(numbers) => numbers.len(),
            Cells::Text(rows, _) => rows.len(),
        }
    }

    /// Whether it has no cells.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One cell. Those past the last are missing.
    #[inline]
    pub fn get(&self, row: usize) -> Value<'_> {
        match &self.cells {
            Cells::Numbers(numbers) => self.declared.value_of(numbers.get(row)),
            Cells::Text(rows, index) => rows.value(row, *index),
        }
    }

    /// The first row whose cell is missing, or is empty text.
    pub fn first_empty(&self) -> Option<usize> {
        match &self.cells {
            Cells::Numbers(numbers) => (0..numbers.len()).find(|&row| numbers.get(row).is_nan()),
            Cells::Text(rows, index) => rows.column(*index, 0..rows.len()).position(|cell| cell.len == 0),
        }
    }

    /// Some of its cells, in this order.
    pub fn select(&self, rows: &[usize]) -> Result<Column, Error> {
        Error::check_rows(rows.iter().copied(), self.len())?;
        let cells = match &self.cells {
            Cells::Numbers(numbers) => {
                let selected: Vec<f64> = rows.iter().map(|&row| numbers.get(row)).collect();
                Cells::Numbers(Numbers::Floats(Arc::new(selected)))
            }
            Cells::Text(..) => {
                let mut builder = RowsBuilder::new(rows.len(), 1);
                for &row in rows {
                    builder.push(self.get(row));
                }
                Cells::Text(Arc::new(builder.finish()?), 0)
            }
        };
        Ok(Column { cells, ..*self })
    }

    /// The column as text, in rows of one cell.
    pub fn into_rows(self) -> Result<Rows, Error> {
        Table::new(vec![self])?.into_rows()
    }
}

/// The first cell of each row, as [text](Column::text).
impl From<Rows> for Column {
    fn from(rows: Rows) -> Column {
        Column::of_rows(Arc::new(rows), 0)
    }
}

impl fmt::Debug for Column {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Column({} {:?})", self.len(), self.declared)
    }
}
