//! DOC

pub(crate) mod dataset;
pub(crate) mod dictionary;
pub(crate) mod instances;
pub(crate) mod numerals;
pub(crate) mod rows;
pub(crate) mod schema;
pub(crate) mod text;
pub(crate) mod type_counts;
pub(crate) mod vocabulary;
