//! Python's values as the library's, and back.
//!
//! `table`, `vectors` and `options` go in, and use `kinds` to refuse objects that only look right. A table is made of
//! arrays, which may be `lent`, of `cells` and of `arrow` batches, and is `packed` for another process. `answers` and
//! `error` come out.

pub mod answers;
pub mod arrow;
pub mod cells;
pub mod error;
pub mod ids;
pub mod kinds;
pub mod lent;
pub mod options;
pub mod packed;
pub mod table;
pub mod vectors;
