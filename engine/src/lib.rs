//! The algorithms behind nimbl. Nothing here touches a file, an actor or a terminal.
//!
//! Programs depend on the `nimbl` crate, which re-exports what they need from this one.
//!
//! The folders are layers. `base` has arrays and kernels, and `data` turns typed columns into ids. [`symbolic`] and
//! [`vector`] find the nearest rows, both with the byte codes of `quantise`, and `predict` makes an answer of them.
//! `evaluation` is on top.

mod base;
mod data;
mod error;
mod evaluation;
pub mod options;
mod part;
mod predict;
mod quantise;
pub mod symbolic;
pub mod vector;
mod workload;

pub use base::persist;
pub use base::simd::Instructions;
pub use data::column::{Column, Value};
pub use data::column_type::{ColumnSchema, ColumnType};
pub use data::interpreter::Interpreter;
pub use data::labels::{Labels, are_typed};
pub use data::names::{ColumnPlaces, find_name};
pub use data::rows::{Rows, RowsBuilder, Span};
pub use data::spelling::dates::DateOrder;
pub use data::spelling::numerals::{Decimal, format_number};
pub use data::spelling::seconds::seconds_of;
pub use data::spelling::{Notation, is_word};
pub use data::survey::Survey;
pub use data::table::Table;
pub use data::text::{Text, compose, fold_case, is_missing, loosen, parse_number};
pub use error::{Error, Hint, Message};
pub use part::Part;
pub use workload::Workload;
