//! DOC

pub(crate) mod found;
pub(crate) mod scorer;
pub(crate) mod scratch;
pub(crate) mod top_k;
