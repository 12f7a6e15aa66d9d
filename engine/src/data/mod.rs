//! From typed columns to instances as ids.
//!
//! The engine's input is a `table`, whose every `column` has a type. Text is one kind of column: `rows` holds a batch of
//! it, `spelling` says what a cell means, and a `survey` of all its cells gives the column a type. The `schema` keeps
//! each column's name and `column_type`. A `dataset` collects training tables into a `vocabulary` and `instances`, in
//! which a `dictionary` gives each value an id. Later tables are read as the schema says by the `interpreter`, and their
//! classes by `labels`.

pub(crate) mod column;
pub(crate) mod column_type;
pub(crate) mod dataset;
pub(crate) mod dictionary;
pub(crate) mod instances;
pub(crate) mod interpreter;
pub(crate) mod labels;
pub(crate) mod names;
pub(crate) mod rows;
pub(crate) mod schema;
pub(crate) mod spelling;
pub(crate) mod survey;
pub(crate) mod table;
pub(crate) mod text;
pub(crate) mod vocabulary;
