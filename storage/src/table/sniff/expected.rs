//! What a reader knows about a file before it opens it.

use nimbl_engine::Workload;
use nimbl_engine::symbolic::{Model, Schema};
use nimbl_engine::{compose, fold_case};

/// What a file is read for.
pub(crate) enum Expected {
    /// Rows with a class, that nothing is known about yet.
    Labelled,
    /// Rows of numbers, with no class.
    Numbers,
    /// Rows with the columns of earlier data.
    Like(Box<Known>),
}

pub(crate) struct Known {
    pub schema: Schema,
    /// The number of features.
    pub width: usize,
    pub model: Option<Model>,
    pub class: ClassColumn,
}

impl Known {
    /// Whether a word in a feature is an error.
    pub fn needs_numbers(&self, feature: usize) -> bool {
        match self.model.as_ref().map(Model::options) {
            Some(options) => options.metric_of(feature).is_numeric() && !options.lenient_numbers,
            None => self.schema.numeric.contains(&feature),
        }
    }

    /// Whether the model has seen this value of a feature.
    pub fn has_value(&self, feature: usize, cell: &[u8]) -> bool {
        let value = if self.schema.fold_case {
            fold_case(cell)
        } else {
            compose(cell)
        };
        self.model.as_ref().is_some_and(|model| model.knows(feature, &value))
    }
}

/// Whether rows like earlier ones have a class.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ClassColumn {
    Needed,
    Optional,
    Absent,
}

impl Expected {
    /// Whether the rows are to be answered, rather than learned from.
    pub fn is_queries(&self) -> bool {
        matches!(self, Expected::Like(known) if known.class != ClassColumn::Needed)
    }

    /// How many rows the model that will answer them likes to get at once, if it is known.
    pub fn batch_size(&self) -> Option<usize> {
        let Expected::Like(known) = self else { return None };
        known
            .model
            .as_ref()
            .filter(|_| self.is_queries())
            .map(|model| model.batch_sizes().1)
    }

    /// Whether a row can be left out without changing what the others are called.
    pub fn may_skip_rows(&self) -> bool {
        match self {
            Expected::Labelled => true,
            Expected::Numbers => false,
            Expected::Like(known) => known.class != ClassColumn::Absent,
        }
    }
}
