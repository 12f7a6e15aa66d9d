//! Exact k-NN over symbolic and numeric features, with TiMBL's weights, metrics and votes.
//!
//! A [`Dataset`] is trained into a [`Model`]. Searching a [`Part`](crate::Part) of it gives a [`Found`], and a vote over
//! the findings of all parts gives [`Prediction`]s.

mod board;
mod census;
mod classes;
mod classify;
mod contingency;
mod counter;
mod dataset;
mod dictionary;
mod distance;
mod erase;
mod evaluation;
mod exchange;
mod feature;
mod found;
mod ib2;
mod identity;
mod igtree;
mod instances;
mod ledger;
mod memo;
mod model;
mod nearest;
mod neighbours;
mod numbers;
mod options;
mod prediction;
mod probe;
mod profiles;
mod prune;
mod scale;
mod schema;
mod scores;
mod search;
mod segment;
mod sort;
mod spool;
mod statistics;
mod strings;
mod train;
mod trie;
mod tuning;
mod update;
mod vocabulary;
mod vote;

pub use board::Board;
pub use census::Census;
pub(crate) use classes::Classes;
pub use classify::{BATCH_SIZES, Queries, Scratch};
pub use dataset::{Dataset, Doubt, Examples, Typing};
pub(crate) use dictionary::hash;
pub use evaluation::{ClassReport, Folds, LeaveOneOut, Report};
pub use exchange::{InstanceTree, TreeNode, TreeTally};
pub use found::Found;
pub use model::{FeatureInfo, Model};
pub(crate) use options::check_k;
pub use options::{Algorithm, Decay, FeatureOrder, MAX_FEATURES, Method, Metric, Options, Weighting};
pub use prediction::{ClassId, ClassScore, Details, Distribution, Neighbour, Prediction, Slot};
pub use schema::{Schema, find_name};
pub use scores::Normalisation;
pub use spool::Spool;
pub use statistics::FeatureStatistics;
pub use tuning::{Grid, Objective, Round, Tuner};
pub use update::Changes;
