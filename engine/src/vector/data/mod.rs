//! DOC

pub(crate) mod columns;
pub(crate) mod gather;
pub(crate) mod postings;
pub(crate) mod preparation;
pub(crate) mod sparse;
pub(crate) mod vectors;
