//! Exact k-NN over symbolic and numeric features, with TiMBL's weights, metrics and votes.
//!
//! A [`Dataset`] is trained into a [`Model`]. Searching a [`Part`](crate::Part) of it gives a [`Found`], and a vote over
//! the findings of all parts gives [`Prediction`]s.
//!
//! The folders are layers, each using only those before it: `options`; `statistics`, which weighs the features; `store`,
//! the tries; `metric` and `search`, which find the nearest rows; `answer` and `igtree`, which decide; and `model`, which
//! callers hold. `exchange` converts a model to TiMBL's trees and back.

pub(crate) mod answer;
pub(crate) mod exchange;
pub(crate) mod igtree;
pub(crate) mod metric;
pub(crate) mod model;
pub(crate) mod options;
pub(crate) mod search;
pub(crate) mod statistics;
pub(crate) mod store;

pub use crate::data::dataset::{CATEGORIES, Dataset, Doubt, Examples, Twins, Typing};
pub use crate::data::schema::Schema;
pub use crate::evaluation::tuning::{Grid, Objective, Round, Tuner};
pub use crate::evaluation::{Folds, LeaveOneOut};
pub use crate::predict::normalise::Normalisation;
pub use crate::predict::prediction::{ClassId, ClassScore, Details, Distribution, Neighbour, Prediction, Slot};
pub use crate::predict::report::{ClassReport, Report};
pub use answer::batch::Scratch;
pub use exchange::{InstanceTree, TreeNode, TreeTally};
pub use model::{BATCH_SIZES, Changes, FeatureInfo, Model, Queries, SpillTrainer};
pub use options::{Algorithm, Decay, FeatureOrder, GivenOptions, MAX_FEATURES, Method, Metric, Options, Weighting};

pub use search::found::Found;
pub use search::shared_bounds::SharedBounds;
pub use statistics::FeatureStatistics;
