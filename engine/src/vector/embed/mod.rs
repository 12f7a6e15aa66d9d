//! DOC

pub(crate) mod linear;
pub(crate) mod spectral;
