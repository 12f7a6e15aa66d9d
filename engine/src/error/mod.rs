//! What the engine refuses, and why.

mod message;

pub use message::{Hint, Message};

use crate::{Decimal, Text};

/// Data or options that the engine cannot work with.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option is out of range, or does not go with another one or with the model.
    #[error("{0}")]
    Options(Message),
    /// The data does not allow the call: it has too few rows, say, or contradicts itself.
    #[error("{0}")]
    Data(Message),
    /// There is nothing to learn from.
    #[error("there are no training instances; give at least one row of features and a class")]
    NoInstances,
    /// A row has the wrong number of values.
    #[error("expected {expected} features in each row, found {found}")]
    Width {
        /// The number that the model or the earlier rows have.
        expected: usize,
        /// The number in the offending row.
        found: usize,
    },
    /// A list that should hold one entry per row does not.
    #[error("there are {rows} rows but {found} {what}; give one for each row")]
    Length {
        /// What the list holds.
        what: &'static str,
        /// The number of rows.
        rows: usize,
        /// The length of the list.
        found: usize,
    },
    /// A numeric feature holds a word.
    #[error("feature {} is numeric, but holds {value:?}; correct the value, or give the feature another metric", feature + 1)]
    NotANumber {
        /// The feature, counted from 0.
        feature: usize,
        /// The first instance with this value, counted from 0; for a query, within the batch that it was searched in.
        row: usize,
        /// The value.
        value: Text,
    },
    /// Nothing shows whether a mark in a number separates decimals or thousands.
    #[error("feature {} holds {value:?}, whose mark may separate decimals or thousands; name the decimal mark", feature + 1)]
    AmbiguousNumber {
        /// The feature, counted from 0.
        feature: usize,
        /// The first instance with this value, counted from 0.
        row: usize,
        /// The value.
        value: Text,
    },
    /// Something else is wrong with one row.
    #[error("{problem}")]
    Row {
        /// The row, counted from 0; for a query, within its batch.
        row: usize,
        /// The cause and the remedy.
        problem: Message,
    },
    /// A vector has the wrong number of dimensions.
    #[error("row {} has {found} dimensions, but {expected} are needed; use vectors of one kind throughout", row + 1)]
    Dimensions {
        /// The vector, counted from 0.
        row: usize,
        /// The number that the index or the earlier vectors have.
        expected: usize,
        /// The number that this one has.
        found: usize,
    },
    /// A vector holds NaN, an infinity or a huge number.
    #[error("row {} holds {value:e} in dimension {}; replace it with a finite number of at most 1e16, or drop the row", row + 1, dimension + 1)]
    Coordinate {
        /// The vector, counted from 0.
        row: usize,
        /// The dimension, counted from 0.
        dimension: usize,
        /// The number.
        value: f64,
    },
    /// An instance that should be removed is not there.
    #[error("the model holds no such instance, or not that often; check the values and the class")]
    NotStored {
        /// The instance among those to remove, counted from 0.
        row: usize,
    },
    /// A vector that was asked for by its id is not there.
    #[error("the index has no vector with id {0}; give only ids that it holds")]
    UnknownId(String),
    /// Two vectors of one call have the same id.
    #[error("rows {} and {} both have the id {id}; give each vector an id of its own", rows[0] + 1, rows[1] + 1)]
    RepeatedId {
        /// The id.
        id: String,
        /// The two vectors, counted from 0.
        rows: [usize; 2],
    },
    /// Training could not put its data on disk.
    #[error("{0}")]
    Spill(String),
    /// The input is past a stated limit.
    #[error("too many {what}: the limit is {limit}")]
    Limit {
        /// What was counted.
        what: &'static str,
        /// The greatest number allowed.
        limit: usize,
    },
}

impl Error {
    /// Refuses some options, in words that give the cause and the remedy.
    pub fn options(message: impl Into<Message>) -> Error {
        Error::Options(message.into())
    }

    /// Refuses some data, in words that give the cause and the remedy.
    pub fn data(message: impl Into<Message>) -> Error {
        Error::Data(message.into())
    }

    /// The text, with any options in it left for a front end to word.
    pub fn message(&self) -> Message {
        match self {
            Error::Options(message) | Error::Data(message) | Error::Row { problem: message, .. } => message.clone(),
            Error::AmbiguousNumber { feature, value, .. } => crate::message![
                format!(
                    "feature {} holds {value:?}, whose mark may separate decimals or thousands; give ",
                    feature + 1
                ),
                Hint::Decimal(Decimal::Point),
                " or ",
                Hint::Decimal(Decimal::Comma)
            ],
            other => other.to_string().into(),
        }
    }

    /// The row that the error is about, if it is about one of the caller's rows. It can be changed, for a caller that
    /// gave them in several batches.
    pub fn row_mut(&mut self) -> Option<&mut usize> {
        match self {
            Error::NotANumber { row, .. }
            | Error::AmbiguousNumber { row, .. }
            | Error::Row { row, .. }
            | Error::NotStored { row } => Some(row),
            _ => None,
        }
    }

    /// The same error, for a batch that so many `rows` came before.
    #[must_use]
    pub fn after(mut self, rows: usize) -> Error {
        if let Some(row) = self.row_mut() {
            *row += rows;
        }
        self
    }

    /// Renumbers an error about one of some `rows` as one about the data that they were taken from.
    pub(crate) fn among(self, rows: &[usize]) -> Error {
        match self {
            Error::NotANumber { feature, row, value } => Error::NotANumber {
                feature,
                row: rows[row],
                value,
            },
            other => other,
        }
    }

    /// Checks that each of the `rows`, counted from 0, is one of `len`.
    pub(crate) fn check_rows(rows: impl IntoIterator<Item = usize>, len: usize) -> Result<(), Error> {
        match rows.into_iter().find(|&row| row >= len) {
            Some(row) => Err(Error::data(format!(
                "there is no row {row} among {len}; count the rows from 0"
            ))),
            None => Ok(()),
        }
    }

    pub(crate) fn check_limit(what: &'static str, found: usize, limit: usize) -> Result<(), Error> {
        if found > limit {
            Err(Error::Limit { what, limit })
        } else {
            Ok(())
        }
    }
}

impl From<Error> for Message {
    fn from(error: Error) -> Message {
        error.message()
    }
}

/// Returns an [`Error::Options`] with the formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::options(format!($($message)+)));
        }
    };
}
pub(crate) use require;

/// Returns an [`Error::Data`] with the formatted message unless the condition holds.
macro_rules! require_data {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::data(format!($($message)+)));
        }
    };
}
pub(crate) use require_data;
