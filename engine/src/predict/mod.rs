//! DOC

pub(crate) mod classes;
pub(crate) mod decay;
pub(crate) mod normalise;
pub(crate) mod prediction;
pub(crate) mod report;
