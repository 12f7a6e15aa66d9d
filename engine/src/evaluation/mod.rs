//! Measuring a learner on its own training data, and scoring predictions.

pub(crate) mod folds;
pub(crate) mod held_out;
pub(crate) mod leave_one_out;
pub(crate) mod sums;
pub(crate) mod tuning;

pub use folds::Folds;
pub use leave_one_out::LeaveOneOut;
