//! A batch of rows, as a reader hands it out.

use nimbl_engine::symbolic::Examples;
use nimbl_engine::{Message, Rows, Text};

use crate::table::Format;
use crate::{Warning, WarningKind};

/// What the output calls the column that it adds.
pub(super) const PREDICTED: &str = "predicted";

/// A batch of rows of a data file. It may have none, and bring only the header, skipped rows or warnings.
#[derive(Clone, Debug)]
pub struct Records {
    /// The feature values, in the order of the training data. For a model, dates and durations are seconds.
    pub features: Rows,
    /// The class of each row, if the file has a class column. In a test file some may be empty.
    pub classes: Option<Rows>,
    /// The bytes of the file that these rows took.
    pub bytes: u64,
    /// The line on which each row starts.
    pub lines: Vec<u64>,
    /// The bad rows that were left out.
    pub skipped: Vec<Skipped>,
    /// What the user should hear.
    pub warnings: Vec<Warning>,
    /// The line after the last that was read for this batch.
    pub(crate) end: u64,
    pub(crate) style: Style,
    /// What the output starts with, in the first batch.
    pub(crate) heading: Vec<u8>,
    /// Each row as it stands in the file.
    pub(crate) source: Rows,
}

/// A bad row that [`ReadOptions::skip_bad_rows`](crate::table::ReadOptions::skip_bad_rows) left out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// The line on which it starts.
    pub line: u64,
    /// What is wrong with it.
    pub problem: Message,
    /// The row as it stands in the file.
    pub source: Text,
}

/// Counts the rows that were skipped in one file.
#[derive(Debug, Default)]
pub struct Skips {
    first: Option<Skipped>,
    count: usize,
}

impl Skips {
    /// Counts those of one more batch.
    pub fn add(&mut self, records: &Records) {
        self.count += records.skipped.len();
        if self.first.is_none() {
            self.first = records.skipped.first().cloned();
        }
    }

    /// What to say about the file, if any were skipped.
    pub fn warning(self, file: &str) -> Option<Warning> {
        self.warning_about(file, false)
    }

    /// `renumbered` says that the rows get ids, which the skipped ones do not take up.
    pub(crate) fn warning_about(self, file: &str, renumbered: bool) -> Option<Warning> {
        let first = self.first?;
        let kind = WarningKind::SkippedRows {
            count: self.count,
            first_line: first.line,
            problem: first.problem,
            renumbered,
        };
        Some(Warning::new(file, kind))
    }
}

/// How a file writes its rows, so that the output can do the same.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Style {
    pub format: Format,
    /// Whether a label with a quote in it must be quoted.
    pub quotes: bool,
    pub ending: &'static [u8],
    /// The number of fields, which is the index of the prediction in a sparse row.
    pub width: usize,
}

impl Records {
    /// The rows as training instances.
    pub fn into_examples(self) -> Examples {
        Examples {
            features: self.features,
            classes: self.classes.unwrap_or_default(),
            ..Examples::default()
        }
    }

    /// Lines whose values are kept elsewhere. A prediction is added to each after a space.
    pub(crate) fn of_lines(classes: Rows, source: Rows, lines: Vec<u64>, bytes: u64) -> Records {
        let style = Style {
            format: Format::Svmlight,
            quotes: false,
            ending: b"\n",
            width: 0,
        };
        Records {
            classes: Some(classes),
            bytes,
            source,
            end: lines.last().map_or(0, |last| last + 1),
            lines,
            ..Records::empty(style, 0)
        }
    }

    /// No rows, before this line.
    pub(crate) fn empty(style: Style, line: u64) -> Records {
        Records {
            features: Rows::default(),
            classes: None,
            bytes: 0,
            lines: Vec::new(),
            skipped: Vec::new(),
            warnings: Vec::new(),
            end: line,
            style,
            heading: Vec::new(),
            source: Rows::default(),
        }
    }

    /// Whether there is nothing in it to hand out.
    pub(crate) fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.skipped.is_empty() && self.warnings.is_empty() && self.heading.is_empty()
    }
}
