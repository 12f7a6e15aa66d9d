//! The two spaces in which vectors are put into buckets.
//!
//! `linear` is a projection with a scan over bytes, the fast choice for dense vectors. `spectral` is the CNNS paper's.

pub(crate) mod linear;
pub(crate) mod spectral;
