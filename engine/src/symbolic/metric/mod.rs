//! Exact distances. Every method of search ends here, so this is where a metric is defined.
//!
//! Read `distance` first. It calls on `strings` for the edit and Dice metrics and on the class profiles of
//! [`super::statistics`], and keeps costly pairs in the `cache`. `tolerance` says when two distances count as one.
//!
//! A new metric needs a variant of `Metric` with its saved tag, and a case in `distance` and in `search/likeness.rs`.
//! The walk can then search it. `Segment::best_scan` gives a sum over features to the table scan, so it also needs its
//! lines (`statistics/feature.rs`) and a lower bound on their costs (`search/methods/table/costs.rs`).

pub(crate) mod cache;
pub(crate) mod distance;
pub(crate) mod strings;
pub(crate) mod tolerance;
