//! Grouping embedded vectors.
//!
//! Read `points` first, which holds them and has k-means. `buckets` cuts clusters to a bounded size for an index. `tsk`
//! is the paper's clusterer, for callers who want the clusters themselves.

pub(crate) mod buckets;
pub(crate) mod points;
pub(crate) mod tsk;
