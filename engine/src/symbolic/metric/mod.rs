//! DOC

pub(crate) mod cache;
pub(crate) mod distance;
pub(crate) mod scale;
pub(crate) mod strings;
