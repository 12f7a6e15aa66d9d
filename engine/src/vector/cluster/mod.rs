//! DOC

pub(crate) mod buckets;
pub(crate) mod points;
pub(crate) mod tsk;
