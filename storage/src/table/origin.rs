//! Where each training instance stood, and what was recognised in its file.

use nimbl_engine::symbolic::{Doubt, Metric, Options, Schema};

use super::numbers::explain;
use super::{Records, Skipped};
use crate::Error;

/// Knows the file and the line of each instance, and what was recognised.
#[derive(Default)]
pub struct Origin {
    /// Each file with its number of instances.
    files: Vec<(String, usize)>,
    /// Each row whose line does not follow that of the row before, with its line.
    jumps: Vec<(usize, u64)>,
    pub(super) schema: Schema,
    pub(super) options: Options,
    /// The format and the header of the first file, in words.
    pub(super) form: String,
    pub(super) width: usize,
    pub(super) doubts: Vec<(usize, Doubt)>,
    /// Those that hold whatever the options are.
    pub(super) warnings: Vec<String>,
}

/// Notes in an [`Origin`] where the rows of one more file stand.
pub(super) struct Places {
    next_line: u64,
    skipped: usize,
    first_skipped: Option<Skipped>,
}

impl Places {
    pub fn starting(origin: &mut Origin, file: &str) -> Places {
        origin.files.push((file.into(), 0));
        Places { next_line: 0, skipped: 0, first_skipped: None }
    }

    pub fn note(&mut self, origin: &mut Origin, records: &Records) {
        for (row, &line) in (origin.sizes().iter().sum()..).zip(&records.lines) {
            origin.jumps.extend((line != self.next_line).then_some((row, line)));
            self.next_line = line + 1;
        }
        origin.files.last_mut().into_iter().for_each(|(_, size)| *size += records.lines.len());
        self.skipped += records.skipped.len();
        self.first_skipped = self.first_skipped.take().or_else(|| records.skipped.first().cloned());
    }

    pub fn finish(self, origin: &mut Origin) {
        let file = origin.files.last().map_or("", |(name, _)| name);
        origin.warnings.extend(self.first_skipped.map(|first| first.summary(file, self.skipped)));
    }
}

impl Origin {
    /// What the user should hear about rows that were skipped or look wrong.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Gives an error about the data the name of the file and, if it is about one instance, the line.
    pub fn locate(&self, error: nimbl_engine::Error) -> Error {
        let absent =
            if let nimbl_engine::Error::NotStored { row } = error { Some((row, error.to_string())) } else { None };
        match absent.or_else(|| explain(&error, &self.schema, true)) {
            Some((row, problem)) => {
                let (file, line) = self.place(row);
                Error::line(file, line, problem)
            }
            None => Error::about(self.place(0).0, error),
        }
    }

    /// The number of instances from each file.
    pub fn sizes(&self) -> Vec<usize> {
        self.files.iter().map(|&(_, size)| size).collect()
    }

    /// What to tell the user who trains with these options: a line with what was recognised, and then any warnings.
    pub fn notes(&self, options: &Options) -> Vec<String> {
        let (file, schema) = (self.place(0).0, &self.schema);
        let mut class = format!("column {}", schema.class_column.unwrap_or(self.width) + 1);
        if !schema.class_name.is_empty() {
            class += &format!(" ({:?})", schema.class_name);
        }
        let numeric = (0..self.width).filter(|&feature| options.metric_of(feature).is_numeric());
        let numeric = ranges(&numeric.map(|feature| schema.column_number(feature)).collect::<Vec<_>>());
        let recognised = format!("{file}: {}; class in {class}; numeric columns: {numeric}", self.form);
        let doubts = self.doubts.iter().filter(|(feature, _)| options.metric_of(*feature) != Metric::Ignore);
        let doubts = doubts.map(|&(feature, ref doubt)| {
            let (column, number) = (schema.describe(feature), schema.column_number(feature));
            match doubt {
                Doubt::Identifier => format!(
                    "{file}: {column} looks like a row identifier, which would take a high weight; \
                     leave it out with --ignore {number}"
                ),
                Doubt::MostlyNumbers { row, word } => {
                    let (file, line) = self.place(*row);
                    format!(
                        "{file}:{line}: {column} holds mostly numbers, but is symbolic for words such as {word:?}; \
                         correct them, or confirm it with --symbolic {number}"
                    )
                }
            }
        });
        let warnings = self.warnings.iter().cloned().chain(doubts).map(|warning| format!("warning: {warning}"));
        [recognised].into_iter().chain(warnings).collect()
    }

    pub(super) fn place(&self, row: usize) -> (&str, u64) {
        let mut end = 0;
        let file = self.files.iter().find(|(_, size)| {
            end += size;
            row < end
        });
        let jump = self.jumps.iter().rfind(|&&(first, _)| first <= row);
        (
            file.or(self.files.first()).map_or("the training data", |(name, _)| name),
            jump.map_or(0, |&(first, line)| line + (row - first) as u64),
        )
    }
}

/// Rising numbers as the options take them: `1-3,7`.
fn ranges(numbers: &[usize]) -> String {
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    if numbers.is_empty() { "none".into() } else { runs.collect::<Vec<_>>().join(",") }
}
