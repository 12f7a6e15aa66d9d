//! What the columns are called and how their values are compared, and choosing them by name or number.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::column_type::{ColumnSchema, ColumnType};
use super::names::find_name;
use super::spelling::Meaning;
use crate::persist::persist_record;
use crate::symbolic::options::Options;
use crate::{DateOrder, Error, Hint, Rows, compose, fold_case, message};

/// What is known about the columns of the training data. A model keeps it, to read queries in the same way.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schema {
    /// The name of each feature; empty if the data had no header.
    pub feature_names: Vec<String>,
    /// The name of the class column; empty if the data had no header.
    pub class_name: String,
    /// The type that the labels had in the program that trained the model, by NumPy's name; empty if they were text.
    #[doc(hidden)]
    pub class_type: String,
    /// Where the class stood among the columns, counted from 0, unless it was last.
    pub class_column: Option<usize>,
    /// Whether values that differ only in letter case are equal. Set it before adding instances.
    pub fold_case: bool,
    /// The type of each feature. Those past the end of the list hold [tokens](ColumnType::Token).
    pub columns: Vec<ColumnSchema>,
}

persist_record! {
    Schema {
        "feature_names" => feature_names,
        "class_name" => class_name,
        "class_type" => class_type,
        "class_column" => class_column,
        "fold_case" => fold_case,
        "columns" => columns,
    }
}

impl Schema {
    /// The type of a feature, counted from 0.
    #[inline]
    pub fn column(&self, feature: usize) -> &ColumnSchema {
        static TOKENS: ColumnSchema = ColumnSchema::of(ColumnType::Token);
        self.columns.get(feature).unwrap_or(&TOKENS)
    }

    /// The features whose values are stored as numbers.
    pub fn numeric_features(&self) -> BTreeSet<usize> {
        (0..self.columns.len())
            .filter(|&feature| self.columns[feature].kind.is_numeric())
            .collect()
    }

    /// The default options, with the numeric features known.
    pub fn options(&self) -> Options {
        Options {
            numeric_features: self.numeric_features(),
            ..Options::default()
        }
    }

    /// The features, counted from 0, that a list of columns such as `1,4-6,age` names among `width` features.
    /// Its numbers count from 1, and count the class column too.
    pub fn select(&self, list: &str, width: usize) -> Result<Vec<usize>, Error> {
        if let Some(feature) = find_name(&self.feature_names, list) {
            return Ok(vec![feature]);
        }
        let mut features = Vec::new();
        let class = self.class_column.unwrap_or(width);
        let columns = width + usize::from(class < width);
        for item in list.split(',').map(str::trim) {
            let (first, last) = item.split_once('-').unwrap_or((item, item));
            match (
                find_name(&self.feature_names, item),
                first.parse::<usize>(),
                last.parse::<usize>(),
            ) {
                (Some(feature), ..) => features.push(feature),
                (None, Ok(first @ 1..), Ok(last))
                    if first <= last && last <= columns && (first, last) != (class + 1, class + 1) =>
                {
                    let others = (first - 1..last).filter(|&column| column != class);
                    features.extend(others.map(|column| column - usize::from(column > class)));
                }
                _ => {
                    return Err(Error::options(format!(
                        "there is no feature {item:?}; use a name from the header, or numbers from 1 to {columns}; \
                         the class is column {}",
                        class + 1
                    )));
                }
            }
        }
        Ok(features)
    }

    /// The column in which a feature stood, counted from 1.
    pub fn column_number(&self, feature: usize) -> usize {
        feature + 1 + usize::from(self.class_column.is_some_and(|class| class <= feature))
    }

    /// A feature as messages call it: `column 3`, or `column 3 ("age")`.
    pub fn describe(&self, feature: usize) -> String {
        let name = self
            .feature_names
            .get(feature)
            .map_or(String::new(), |name| format!(" ({name:?})"));
        format!("column {}{name}", self.column_number(feature))
    }

    /// Feature values in the form under which they are stored. Most batches have it already, and are not copied.
    ///
    /// Among dates and durations, a plain number is seconds. A cell that is not of its column's type stays a symbol.
    pub fn normalise<'a>(&self, rows: &'a Rows) -> Result<Cow<'a, Rows>, Error> {
        if !self.fold_case && self.columns.iter().all(|column| column.kind.is_verbatim()) {
            return rows.composed();
        }
        rows.rewrite(|feature, cell| {
            let typed = self.column(feature).read_again(cell);
            typed.unwrap_or_else(|| if self.fold_case { fold_case(cell) } else { compose(cell) })
        })
    }

    /// Says what is wrong with a cell that is no number, if its column holds dates or durations. Any other error stays.
    pub fn explain(&self, error: Error) -> Error {
        match &error {
            Error::NotANumber { feature, .. } => self.explain_as(self.column(*feature), error),
            _ => error,
        }
    }

    /// As [`Schema::explain`], for a cell that was read as `column` says.
    pub(crate) fn explain_as(&self, column: &ColumnSchema, error: Error) -> Error {
        let Error::NotANumber { feature, row, value } = &error else {
            return error;
        };
        let [day_first, month_first] = [DateOrder::DayFirst, DateOrder::MonthFirst].map(Hint::DateOrder);
        let problem = match (column.kind, Meaning::of(value.as_bytes()), column.date_order) {
            (ColumnType::Date, Meaning::Date(_), None) => message![
                format!("holds {value:?}, whose day and month could be either; give "),
                day_first,
                " or ",
                month_first
            ],
            (ColumnType::Date, Meaning::Date(_), Some(order)) => message![
                format!("holds {order} dates, but has {value:?}; correct the cell, or give "),
                if order == DateOrder::DayFirst {
                    month_first
                } else {
                    day_first
                }
            ],
            (kind @ (ColumnType::Date | ColumnType::Duration), ..) => message![
                format!("holds {kind}s, but has {value:?}; correct the cell, or train with the column in "),
                Hint::Symbolic(None)
            ],
            _ => return error,
        };
        Error::Row {
            row: *row,
            problem: message![self.describe(*feature), " ", problem],
        }
    }
}
