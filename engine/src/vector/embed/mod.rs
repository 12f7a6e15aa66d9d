//! The two spaces in which vectors are put into buckets.
//!
//! An *embedding* maps each vector to a short dense point, so that near vectors get near points. Clustering and routing
//! work on the points, while the distances that are reported always come from the vectors themselves.
//!
//! `linear` is a projection with a scan over bytes, the fast choice for dense vectors. `spectral` is the CNNS paper's,
//! which needs only distances and so also suits sparse ones. Either can be read without the other.

pub(crate) mod linear;
pub(crate) mod spectral;
