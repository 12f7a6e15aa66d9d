//! What the columns are called and how their values are compared, and choosing them by name or number.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::persist::persist_record;

use crate::symbolic::options::Options;
use crate::{Decimal, Error, Rows, compose, fold_case};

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
    /// The features whose values are stored as numbers, so that `1.0` is `1` and `NA` is `?`.
    pub numeric: BTreeSet<usize>,
}

persist_record! {
    Schema {
        "feature_names" => feature_names,
        "class_name" => class_name,
        "class_type" => class_type,
        "class_column" => class_column,
        "fold_case" => fold_case,
        "numeric" => numeric,
    }
}

impl Schema {
    /// The default options, with the numeric features known.
    pub fn options(&self) -> Options {
        Options {
            numeric_features: self.numeric.clone(),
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
    pub fn normalise<'a>(&self, rows: &'a Rows) -> Result<Cow<'a, Rows>, Error> {
        if self.numeric.is_empty() && !self.fold_case {
            return rows.composed();
        }
        let numeric: Vec<bool> = (0..rows.width())
            .map(|feature| self.numeric.contains(&feature))
            .collect();
        rows.rewrite(|feature, cell| {
            let number = if numeric[feature] {
                Decimal::Point.normalise(cell)
            } else {
                None
            };
            number.unwrap_or_else(|| if self.fold_case { fold_case(cell) } else { compose(cell) })
        })
    }
}

/// The place of a name among `names`: exactly as given, or else in another letter case.
pub fn find_name(names: &[String], name: &str) -> Option<usize> {
    let folded = fold_case(name.as_bytes());
    let exact = names.iter().position(|other| other == name);
    exact.or_else(|| names.iter().position(|other| fold_case(other.as_bytes()) == folded))
}
