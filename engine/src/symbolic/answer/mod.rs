//! DOC

pub(crate) mod neighbours;
pub(crate) mod vote;
