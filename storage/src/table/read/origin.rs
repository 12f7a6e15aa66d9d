//! Where each training instance stood, and what was recognised in its file.

use nimbl_engine::symbolic::{Doubt, Metric, Options, Schema, Twins};
use nimbl_engine::{ColumnType, Decimal, Error as EngineError, Hint, Message, message};

use crate::{Error, Note, Places, TableForm, Warning, WarningKind};

/// Knows the file and the line of each instance, and what was recognised.
#[derive(Default)]
pub struct Origin {
    pub(crate) places: Places,
    pub(crate) schema: Schema,
    pub(crate) options: Options,
    /// The format and the header of the first file. Rows that update a model have none.
    pub(crate) form: Option<TableForm>,
    pub(crate) width: usize,
    pub(crate) doubts: Vec<(usize, Doubt)>,
    /// Those that hold whatever the options are.
    pub(crate) warnings: Vec<Warning>,
}

impl Origin {
    /// What the user should hear about rows that were skipped or look wrong.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Gives an error about the data the name of the file and, if it is about one instance, the line.
    pub fn locate(&self, error: EngineError) -> Error {
        // Another type does not help a column that only its metric, its weighting or its algorithm reads as numbers.
        let typed =
            matches!(error, EngineError::NotANumber { feature, .. } if self.schema.column(feature).kind.is_numeric());
        self.locate_with(error, typed)
    }

    /// `retypable` says that making the column symbolic is a remedy.
    pub(crate) fn locate_with(&self, error: EngineError, retypable: bool) -> Error {
        match explain(&error, &self.schema, retypable) {
            Some((row, problem)) => self.places.error_at(row, problem),
            None => self.places.locate(error),
        }
    }

    /// The number of instances from each file.
    pub fn sizes(&self) -> Vec<usize> {
        self.places.sizes()
    }

    /// What to tell the user who trains with these options: a line with what was recognised, and then any warnings.
    pub fn notes(&self, options: &Options) -> Vec<Note> {
        let mut notes = Vec::new();
        if let Some(form) = self.form {
            let numeric = (0..self.width).filter(|&feature| options.metric_of(feature).is_numeric());
            let is_date = |&feature: &usize| self.schema.column(feature).kind == ColumnType::Date;
            let number = |feature| self.schema.column_number(feature);
            notes.push(Note::Table {
                file: self.places.name().into(),
                form,
                class_column: self.schema.class_column.unwrap_or(self.width) + 1,
                class_name: self.schema.class_name.clone(),
                date_columns: numeric.clone().filter(is_date).map(number).collect(),
                numeric_columns: numeric.map(number).collect(),
            });
        }
        notes.extend(self.warnings.iter().cloned().map(Note::Warning));
        for (feature, doubt) in &self.doubts {
            if options.metric_of(*feature) != Metric::Ignore {
                notes.push(Note::Warning(self.warning_of(*feature, doubt)));
            }
        }
        notes
    }

    fn warning_of(&self, feature: usize, doubt: &Doubt) -> Warning {
        let column = self.schema.describe(feature);
        let number = self.schema.column_number(feature);
        match doubt {
            Doubt::Identifier => Warning::new(self.places.name(), WarningKind::Identifier { column, number }),
            Doubt::MostlyNumbers { row, word } => {
                let word = word.clone();
                self.warning_at(*row, WarningKind::MostlyNumbers { column, number, word })
            }
            Doubt::Twins(twins) => self.warning_of_twins(column, twins),
        }
    }

    pub(super) fn warning_of_twins(&self, column: String, twins: &Twins) -> Warning {
        let twins = twins.clone();
        self.warning_at(twins.row, WarningKind::Twins { column, twins })
    }

    fn warning_at(&self, row: usize, kind: WarningKind) -> Warning {
        let (file, line) = self.places.place_of(row);
        Warning {
            file: file.into(),
            line,
            kind,
        }
    }
}

/// Gives an error about a batch the name of its file and, if it is about one row, which of the `lines` holds that.
pub(crate) fn locate_in_batch(error: EngineError, schema: &Schema, file: &str, lines: &[u64]) -> Error {
    match explain(&error, schema, false) {
        Some((row, problem)) if row < lines.len() => Error::line(file, lines[row], problem),
        _ => Error::file(file, error),
    }
}

/// The row of an error about one cell, and its cause and remedy. `retypable` says that making the column symbolic would
/// help.
fn explain(error: &EngineError, schema: &Schema, retypable: bool) -> Option<(usize, Message)> {
    match error {
        EngineError::NotANumber { feature, row, value } => {
            let number = Some(schema.column_number(*feature));
            let remedy = if retypable {
                message![", or give ", Hint::Symbolic(number), " or ", Hint::Ignore(number)]
            } else {
                message![", or leave the column out from the start with ", Hint::Ignore(number)]
            };
            let column = schema.describe(*feature);
            Some((
                *row,
                message![
                    format!("{column} is numeric, but holds {value:?}; correct the cell"),
                    remedy
                ],
            ))
        }
        EngineError::AmbiguousNumber { feature, row, value } => {
            let column = schema.describe(*feature);
            let cause = format!("{column} holds {value:?}, whose mark may separate decimals or thousands; give ");
            Some((
                *row,
                message![
                    cause,
                    Hint::Decimal(Decimal::Point),
                    " or ",
                    Hint::Decimal(Decimal::Comma)
                ],
            ))
        }
        EngineError::Row { row, problem } => Some((*row, problem.clone())),
        _ => None,
    }
}
