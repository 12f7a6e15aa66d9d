//! Python's values as the library's, and back.
//!
//! `table`, `vectors` and `options` go in, and use `kinds` to refuse objects that only look right. `answers` and `error`
//! come out.

pub mod answers;
pub mod error;
pub mod kinds;
pub mod options;
pub mod table;
pub mod vectors;
