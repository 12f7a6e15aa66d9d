//! For a program that brings its own tables: building [`Rows`](crate::Rows) in place, and recognising numeric columns with
//! [`Dataset::recognise`](crate::Dataset::recognise).

pub use nimbl_engine::symbolic::{Doubt, Typing};
pub use nimbl_engine::{Span, format_number};
