//! Reading the columns that are known to be numeric, batch by batch.

use std::borrow::Cow;

use nimbl_engine::symbolic::{Schema, TypeCounts};
use nimbl_engine::{Decimal, Error, Hint, Message, Rows, is_missing, message, parse_number};

/// What a numeric column may hold besides numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tolerance {
    Missing,
    /// The feature is ignored, or compared as a symbol.
    Anything,
}

pub(crate) struct Numbers {
    columns: Vec<Column>,
    width: usize,
    decimal: Option<Decimal>,
    commas_likely: bool,
}

struct Column {
    feature: usize,
    tolerance: Tolerance,
    /// Kept until it proves the decimal mark.
    counts: TypeCounts,
}

impl Numbers {
    /// `tolerances` has an entry for each feature, which is `None` unless it is numeric.
    pub fn new(tolerances: Vec<Option<Tolerance>>, decimal: Option<Decimal>, commas_likely: bool) -> Numbers {
        let column = |(feature, &tolerance): (usize, &Option<_>)| {
            Some(Column {
                feature,
                tolerance: tolerance?,
                counts: TypeCounts::default(),
            })
        };
        let columns = tolerances.iter().enumerate().filter_map(column).collect();
        Numbers {
            columns,
            width: tolerances.len(),
            decimal,
            commas_likely,
        }
    }

    /// Rewrites the numbers that are not plain, such as `1.234,5`. An error counts its row within the batch.
    pub fn make_plain(&mut self, rows: &mut Rows) -> Result<(), Error> {
        for Column { feature, counts, .. } in &mut self.columns {
            for row in 0..rows.len() {
                if self.decimal.is_some() || TypeCounts::proven([&*counts]).is_some() {
                    break;
                }
                let cell = rows.cell(row, *feature);
                if cell.iter().any(|byte| b".,".contains(byte)) {
                    counts.add(cell, 1, row);
                }
            }
        }
        let proven = TypeCounts::proven(self.columns.iter().map(|column| &column.counts));
        let mut marks = vec![None; self.width];
        for &Column {
            feature,
            tolerance,
            ref counts,
        } in &self.columns
        {
            let decimal = match self
                .decimal
                .map_or_else(|| counts.decimal(feature, proven, self.commas_likely), Ok)
            {
                Err(_) if tolerance == Tolerance::Anything => Decimal::Point,
                decimal => decimal?,
            };
            for row in 0..rows.len() {
                let cell = rows.cell(row, feature);
                if decimal == Decimal::Point && parse_number(cell).is_some() || is_missing(cell) {
                    continue;
                }
                marks[feature] = Some(decimal);
                if decimal.normalise(cell).is_none() && tolerance != Tolerance::Anything {
                    return Err(Error::NotANumber {
                        feature,
                        row,
                        value: cell.into(),
                    });
                }
            }
        }
        if marks.iter().any(Option::is_some) {
            let plain = rows.rewrite(|feature, cell| {
                marks[feature]
                    .and_then(|mark| mark.normalise(cell))
                    .unwrap_or(cell.into())
            })?;
            if let Cow::Owned(plain) = plain {
                *rows = plain;
            }
        }
        Ok(())
    }
}

/// Gives an error about a batch the name of its file and, if it is about one cell, which of the `lines` holds that.
pub(crate) fn locate_in_batch(error: Error, schema: &Schema, file: &str, lines: &[u64]) -> crate::Error {
    match explain(&error, schema, false) {
        Some((row, problem)) => crate::Error::line(file, lines[row], problem),
        None => crate::Error::file(file, error),
    }
}

/// The row of an error about one cell, and its cause and remedy. `retypable` says that making the column symbolic would help.
pub(crate) fn explain(error: &Error, schema: &Schema, retypable: bool) -> Option<(usize, Message)> {
    match *error {
        Error::NotANumber {
            feature,
            row,
            ref value,
        } => {
            let column = schema.describe(feature);
            let number = Some(schema.column_number(feature));
            let other = if retypable {
                message![", or give ", Hint::Symbolic(number), " or ", Hint::Ignore(number)]
            } else {
                message![", or leave the column out from the start with ", Hint::Ignore(number)]
            };
            Some((
                row,
                message![
                    format!("{column} is numeric, but holds {value:?}; correct the cell"),
                    other
                ],
            ))
        }
        Error::AmbiguousNumber {
            feature,
            row,
            ref value,
        } => {
            let column = schema.describe(feature);
            let remedy = message![
                "give ",
                Hint::Decimal(Decimal::Point),
                " or ",
                Hint::Decimal(Decimal::Comma)
            ];
            Some((
                row,
                message![
                    format!("{column} holds {value:?}, whose mark may separate decimals or thousands; "),
                    remedy
                ],
            ))
        }
        _ => None,
    }
}
