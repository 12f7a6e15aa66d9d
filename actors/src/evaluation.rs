//! Scoring predictions, cross-validation, leave-one-out and tuning.

pub use nimbl_engine::symbolic::{ClassReport, Folds, Grid, LeaveOneOut, Objective, Report, Round, Tuner};
