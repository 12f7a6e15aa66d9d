//! Rows of a table as vectors.

use crate::persist::persist_record;

use super::vectors::Vectors;
use crate::data::schema::Schema;
use crate::error::require;
use crate::{Error, Rows, is_missing, parse_number};

/// Which columns of a table are the dimensions. An index keeps this, to read queries in the same way.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Columns {
    /// What the columns are called.
    pub schema: Schema,
    /// For each feature, whether it is a dimension.
    pub used: Vec<bool>,
}

persist_record! {
    Columns {
        "schema" => schema,
        "used" => used,
    }
}

impl Columns {
    /// All of `width` features, but for those in the `ignored` lists, such as `1,4-6,name`.
    pub fn new(mut schema: Schema, width: usize, ignored: &[String]) -> Result<Columns, Error> {
        let mut used = vec![true; width];
        for list in ignored {
            for feature in schema.select(list, width)? {
                used[feature] = false;
            }
        }
        require!(used.contains(&true), "every column is ignored; leave at least one");
        schema.numeric = (0..width).filter(|&feature| used[feature]).collect();
        Ok(Columns { schema, used })
    }

    /// The rows as vectors. If missing values are allowed, they become NaN.
    pub fn vectors(&self, rows: &Rows, allow_missing: bool) -> Result<Vectors, Error> {
        if !rows.is_empty() && rows.width() != self.used.len() {
            return Err(Error::Width {
                expected: self.used.len(),
                found: rows.width(),
            });
        }
        let dimensions = self.used.iter().filter(|&&used| used).count();
        let mut values = Vec::with_capacity(rows.len() * dimensions);
        for row in 0..rows.len() {
            for (feature, cell) in rows.row(row).enumerate().filter(|&(feature, _)| self.used[feature]) {
                let number = match parse_number(cell) {
                    Some(number) => number,
                    None if allow_missing && is_missing(cell) => f64::NAN,
                    None => {
                        let value = cell.into();
                        return Err(Error::NotANumber { feature, row, value });
                    }
                };
                values.push(number);
            }
        }
        Vectors::from_f64(values, dimensions)
    }
}
