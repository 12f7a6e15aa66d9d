//! Measuring a learner on its own training data, and choosing its options.
//!
//! `folds` is cross-validation, and `tuning` builds on it. `leave_one_out` needs no retraining: `held_out` works out what
//! changes in a model without one instance, with the help of `sums`.

pub(crate) mod folds;
mod held_out;
pub(crate) mod leave_one_out;
mod sums;
pub(crate) mod tuning;

pub use folds::Folds;
pub use leave_one_out::LeaveOneOut;
