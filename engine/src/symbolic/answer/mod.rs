//! From what a search found to a prediction, by TiMBL's rules.
//!
//! Read `batch` for how searches and votes take turns, and `decide` for one query: it wraps the shared vote of
//! [`crate::predict`] in the shortcut and the retry. `neighbours` writes out the rows behind an answer.

pub(crate) mod batch;
pub(crate) mod decide;
mod neighbours;
