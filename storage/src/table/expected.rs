//! What a reader knows about a file before it opens it.

use nimbl_engine::symbolic::{Model, Schema};
use nimbl_engine::{ColumnType, Workload, compose, fold_case};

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
    /// Whether a word cannot be a value of a feature.
    pub fn refuses_words(&self, feature: usize) -> bool {
        let kind = self.schema.column(feature).kind;
        kind.is_numeric() || kind == ColumnType::Boolean
    }

    /// Whether training had missing values in every feature, so that a row of nothing else is to be expected.
    pub fn may_lack_every_value(&self) -> bool {
        let is_known = |feature| {
            let kind = self.schema.column(feature).kind;
            kind != ColumnType::Token && self.has_value(feature, if kind.is_numeric() { b"?" } else { b"" })
        };
        (0..self.width).all(is_known)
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
    pub fn like(schema: &Schema, width: usize, model: Option<&Model>, class: ClassColumn) -> Expected {
        Expected::Like(Box::new(Known {
            schema: schema.clone(),
            width,
            model: model.cloned(),
            class,
        }))
    }

    /// The earlier data, if there is any.
    pub fn known(&self) -> Option<&Known> {
        let Expected::Like(known) = self else { return None };
        Some(known)
    }

    /// Whether every row needs a class.
    pub fn needs_classes(&self) -> bool {
        matches!(self, Expected::Labelled) || self.known().is_some_and(|known| known.class == ClassColumn::Needed)
    }

    /// Whether the rows are to be answered, rather than learned from.
    pub fn is_queries(&self) -> bool {
        matches!(self, Expected::Like(known) if known.class != ClassColumn::Needed)
    }

    /// How many rows the model that will answer them likes to get at once, if it is known.
    pub fn batch_size(&self) -> Option<usize> {
        self.known()?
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
