//! Measuring a learner on its own training data, and scoring predictions.

mod folds;
mod held_out;
mod leave_one_out;
mod report;
mod sums;

pub use folds::Folds;
pub use leave_one_out::LeaveOneOut;
pub use report::{ClassReport, Report};
