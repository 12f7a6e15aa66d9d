//! Where each training instance stood, and what was recognised in its file.

use nimbl_engine::Error as EngineError;
use nimbl_engine::symbolic::{Doubt, Metric, Options, Schema};

use super::numbers::explain;
use crate::{Error, Places};

/// Knows the file and the line of each instance, and what was recognised.
#[derive(Default)]
pub struct Origin {
    pub(crate) places: Places,
    pub(crate) schema: Schema,
    pub(crate) options: Options,
    /// The format and the header of the first file, in words.
    pub(crate) form: String,
    pub(crate) width: usize,
    pub(crate) doubts: Vec<(usize, Doubt)>,
    /// Those that hold whatever the options are.
    pub(crate) warnings: Vec<String>,
}

impl Origin {
    /// What the user should hear about rows that were skipped or look wrong.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Gives an error about the data the name of the file and, if it is about one instance, the line.
    pub fn locate(&self, error: EngineError) -> Error {
        // Another type does not help a column that only its metric, its weighting or its algorithm reads as numbers.
        let typed = matches!(error, EngineError::NotANumber { feature, .. } if self.schema.numeric.contains(&feature));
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
    pub fn notes(&self, options: &Options) -> Vec<String> {
        let file = self.places.name();
        let schema = &self.schema;
        let mut class = format!("column {}", schema.class_column.unwrap_or(self.width) + 1);
        if !schema.class_name.is_empty() {
            class += &format!(" ({:?})", schema.class_name);
        }
        let numeric = (0..self.width).filter(|&feature| options.metric_of(feature).is_numeric());
        let numeric = ranges(&numeric.map(|feature| schema.column_number(feature)).collect::<Vec<_>>());
        let recognised = format!("{file}: {}; class in {class}; numeric columns: {numeric}", self.form);
        let doubts = self
            .doubts
            .iter()
            .filter(|(feature, _)| options.metric_of(*feature) != Metric::Ignore);
        let doubts = doubts.map(|&(feature, ref doubt)| {
            let column = schema.describe(feature);
            let number = schema.column_number(feature);
            match doubt {
                Doubt::Identifier => format!(
                    "{file}: {column} looks like a row identifier, which would take a high weight; \
                     leave it out with --ignore {number}"
                ),
                Doubt::MostlyNumbers { row, word } => {
                    let problem = format!(
                        "{column} holds mostly numbers, but is symbolic for words such as {word:?}; \
                         correct them, or confirm it with --symbolic {number}"
                    );
                    self.places.error_at(*row, problem).to_string()
                }
            }
        });
        let warnings = self
            .warnings
            .iter()
            .cloned()
            .chain(doubts)
            .map(|warning| format!("warning: {warning}"));
        [recognised].into_iter().chain(warnings).collect()
    }
}

/// Rising numbers as the options take them: `1-3,7`.
fn ranges(numbers: &[usize]) -> String {
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    if numbers.is_empty() {
        "none".into()
    } else {
        runs.collect::<Vec<_>>().join(",")
    }
}
