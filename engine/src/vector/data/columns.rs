//! Rows of a table as vectors.

use crate::persist::persist_record;

use super::vectors::Vectors;
use crate::data::schema::Schema;
use crate::data::spelling::Meaning;
use crate::error::require;
use crate::{
    ColumnSchema, ColumnType, Error, Interpreter, Notation, Rows, Table, Value, find_name, is_missing, parse_number,
};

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
        schema.columns.resize(width, ColumnSchema::default());
        for (column, &is_used) in schema.columns.iter_mut().zip(&used) {
            if is_used && !column.kind.is_numeric() {
                *column = ColumnType::Number.into();
            }
        }
        Ok(Columns { schema, used })
    }

    /// Takes the first rows to show which dimensions hold dates, durations or amounts. All must be numeric, so a
    /// column's first value says as much as all would.
    pub fn take_types_from(&mut self, first_rows: &Table) {
        let used = self.schema.columns.iter_mut().zip(first_rows.columns()).zip(&self.used);
        for ((schema, column), _) in used.filter(|&(_, &is_used)| is_used) {
            let type_in = |row| match column.get(row) {
                Value::Missing => None,
                Value::Date(_) => Some((ColumnType::Date, "")),
                Value::Duration(_) => Some((ColumnType::Duration, "")),
                Value::Text(cell) => match Meaning::of(cell) {
                    Meaning::Missing => None,
                    Meaning::Number(_, unit) => Some((ColumnType::Number, unit)),
                    meaning => Some((meaning.column_type(), "")),
                },
                _ => Some((ColumnType::Number, "")),
            };
            if let Some((kind, unit)) = (0..column.len())
                .find_map(type_in)
                .filter(|(kind, _)| kind.is_numeric())
            {
                schema.kind = kind;
                schema.unit = (!unit.is_empty()).then(|| unit.into());
            }
        }
    }

    /// The place of each dimension among columns with these names. The ignored columns need not be there.
    pub fn places_among(&self, names: &[String]) -> Result<Vec<usize>, Error> {
        let is_wanted = |(name, used): &(&String, &bool)| **used || find_name(names, name).is_some();
        let wanted = self.schema.feature_names.iter().zip(&self.used).filter(is_wanted);
        let (feature_names, used): (Vec<String>, Vec<bool>) = wanted.map(|(name, used)| (name.clone(), *used)).unzip();
        let schema = Schema {
            feature_names,
            class_name: self.schema.class_name.clone(),
            ..Schema::default()
        };
        let places = schema.match_names(names).map_err(Error::data)?.features;
        Ok(places
            .into_iter()
            .zip(used)
            .filter_map(|(place, used)| used.then_some(place))
            .collect())
    }

    /// What reads tables with these columns, from a source with this notation.
    pub fn interpreter(&self, notation: Notation) -> Interpreter {
        Interpreter::new(&self.schema, self.used.iter().copied(), notation)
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
