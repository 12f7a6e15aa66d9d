//! The nearest vectors of a query, however its candidates were found.
//!
//! `scorer` computes true distances, `top_k` keeps the best for one query, and `found` holds those of a batch. `scratch` is
//! what a worker keeps between searches.

pub(crate) mod found;
pub(crate) mod scorer;
pub(crate) mod scratch;
pub(crate) mod top_k;
