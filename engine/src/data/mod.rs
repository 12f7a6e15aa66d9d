//! From cells of text to instances as ids.
//!
//! Read `text` and `numerals` for single values, `rows` for a batch of them, and `dictionary` for how a string gets its id.
//! A `dataset` collects batches into a `vocabulary` and `instances`. Its `schema` says how the columns are named and
//! compared, and `type_counts` helps to tell which of them hold numbers.

pub(crate) mod dataset;
pub(crate) mod dictionary;
pub(crate) mod instances;
pub(crate) mod numerals;
pub(crate) mod rows;
pub(crate) mod schema;
pub(crate) mod text;
pub(crate) mod type_counts;
pub(crate) mod vocabulary;
