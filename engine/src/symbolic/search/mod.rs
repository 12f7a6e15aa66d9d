//! Finding the nearest distances of a batch of queries.
//!
//! A `query` is first encoded as ids, and a `request` says what to look for. `scope` descends each trie to find the
//! leaves that the query must search, and the `searcher` gives those to one of the `methods`. Every method offers exact
//! distances to `nearest`, which keeps the best. `tally` then counts their classes into a `found`. Read them in this
//! order.
//!
//! The rest save work: `shared_bounds` between the parts of a model, `remainder` on leaves that share nothing with a query,
//! and `likeness` on queries that would find the same. `listing` chooses the leaves that are shown.

pub(crate) mod found;
mod likeness;
pub(crate) mod listing;
mod methods;
pub(crate) mod nearest;
pub(crate) mod query;
mod remainder;
pub(crate) mod request;
mod scope;
pub(crate) mod searcher;
pub(crate) mod shared_bounds;
mod tally;
