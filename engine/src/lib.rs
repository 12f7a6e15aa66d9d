//! The algorithms behind nimbl. Nothing here touches a file, an actor or a terminal.
//!
//! Programs depend on the `nimbl` crate, which re-exports what they need from this one.

mod array;
mod codes;
mod error;
mod numerals;
mod packed;
mod part;
pub mod persist;
mod rows;
mod simd;
pub mod symbolic;
mod text;
pub mod vector;
mod workload;

pub use error::Error;
pub use numerals::{Decimal, spell_number};
pub use part::Part;
pub use rows::{Rows, Span};
pub use simd::Instructions;
pub use text::{Text, compose, fold_case, is_missing, parse_number};
pub use workload::Workload;
