//! Vectors as they arrive, and as they are stored.
//!
//! Read `vectors` first. `sparse` and `columns` make them from sparse rows and from tables, and `gather` from other
//! vectors. `preparation` readies them for comparing, with the `scaling` that it has learned, and `postings` lists
//! sparse ones by column.

pub(crate) mod columns;
pub(crate) mod gather;
pub(crate) mod ids;
pub(crate) mod postings;
pub(crate) mod preparation;
pub(crate) mod scaling;
pub(crate) mod sparse;
pub(crate) mod vectors;
