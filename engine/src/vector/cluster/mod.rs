//! Grouping embedded vectors.
//!
//! `points` has k-means. `buckets` cuts its clusters to a bounded size for an index, and `tsk` is the paper's clusterer.

pub(crate) mod buckets;
pub(crate) mod points;
pub(crate) mod tsk;
