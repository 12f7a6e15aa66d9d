//! What a user can say about a data file.

use std::collections::BTreeMap;

use nimbl_engine::symbolic::{Model, Schema};
use nimbl_engine::{DateOrder, Decimal, Error, Hint, Message, find_name, message};

use super::Format;

/// How to read a data file. What is left open is recognised from the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReadOptions {
    /// How the fields are separated. [`Format::Columns`] also turns all other recognition off.
    pub format: Option<Format>,
    /// Whether there is a row of column names.
    pub header: Option<bool>,
    /// The class column, by name or by number from 1. It is the last one otherwise.
    pub class: Option<String>,
    /// Lists of columns, such as `1,4-6,age`, that are numeric.
    pub numeric: Vec<String>,
    /// Lists of columns that are symbolic, even if they hold numbers.
    pub symbolic: Vec<String>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether the day or the month comes first in a date such as `01/02/2024`.
    pub date_order: Option<DateOrder>,
    /// Whether double quotes enclose values, or are characters like any other.
    pub quotes: Option<bool>,
    /// Makes values equal that differ only in letter case.
    pub fold_case: bool,
    /// Goes on past rows that are ragged, badly quoted or without a class, and counts them.
    pub skip_bad_rows: bool,
    /// Only warns about a test column that seems to be spelled unlike the training column.
    pub allow_unseen: bool,
}

impl ReadOptions {
    /// Whether the file is read as TiMBL reads it, with nothing recognised.
    pub(super) fn is_literal(&self) -> bool {
        self.format == Some(Format::Columns)
    }

    /// The features that are said to be numeric (`true`) or symbolic.
    pub(super) fn types(&self, schema: &Schema, width: usize) -> Result<BTreeMap<usize, bool>, Error> {
        let mut types = BTreeMap::new();
        for (lists, numeric) in [(&self.numeric, true), (&self.symbolic, false)] {
            for list in lists {
                for feature in schema.select(list, width)? {
                    if types.insert(feature, numeric) == Some(!numeric) {
                        let column = schema.describe(feature);
                        return Err(Error::options(format!(
                            "{column} cannot be both numeric and symbolic; choose one"
                        )));
                    }
                }
            }
        }
        Ok(types)
    }

    /// The class column, counted from 0, among `width` columns with these names.
    pub(super) fn class_column(&self, names: &[String], width: usize) -> Result<usize, Message> {
        let Some(class) = &self.class else { return Ok(width - 1) };
        let numbered = || {
            class
                .parse::<usize>()
                .ok()?
                .checked_sub(1)
                .filter(|&column| column < width)
        };
        find_name(names, class.trim()).or_else(numbered).ok_or_else(|| {
            message![
                format!("there is no column {class:?}; give "),
                Hint::Class,
                format!(" a name from the header, or a number from 1 to {width}")
            ]
        })
    }

    /// Refuses what a model that is already trained cannot honour.
    pub fn check_against(&self, model: &Model) -> Result<(), Error> {
        let schema = model.schema();
        let width = model.width();
        let class = schema.class_column.unwrap_or(width);
        let mut names = schema.feature_names.clone();
        names.insert(class.min(names.len()), schema.class_name.clone());
        let is_numeric =
            |feature| schema.column(feature).kind.is_numeric() || model.options().metric_of(feature).is_numeric();
        let option = if self.fold_case && !schema.fold_case {
            message![Hint::FoldCase]
        } else if self.class.is_some() && self.class_column(&names, width + 1) != Ok(class) {
            message!["this ", Hint::Class]
        } else if self
            .types(schema, width)?
            .into_iter()
            .any(|(feature, numeric)| numeric != is_numeric(feature))
        {
            message!["this ", Hint::Numeric, " or ", Hint::Symbolic(None)]
        } else {
            return Ok(());
        };
        Err(Error::Options(message![
            "the model was trained without ",
            option,
            "; train it again with the option"
        ]))
    }
}
