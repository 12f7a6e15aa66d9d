//! Nearest neighbours of dense and sparse vectors, through buckets that follow the data.
//!
//! There is one pipeline: embed, cluster, cut into bounded buckets; then route, scan and re-rank exactly. The embedding
//! is `spectral` (CNNS, the paper's) or `linear` (a projection, with a scan over bytes).

pub(crate) mod cluster;
pub(crate) mod cnns;
pub(crate) mod data;
pub(crate) mod embed;
pub(crate) mod index;
pub(crate) mod nearest;
pub(crate) mod options;
mod saved;
pub(crate) mod segment;

pub use cluster::tsk::Clustering;
pub use cnns::CnnsModel;
pub use data::columns::Columns;
pub use data::sparse::SparseRows;
pub use data::vectors::{MAX_DENSE_DIMENSIONS, Vectors};
pub use index::IndexModel;
pub use index::answer::Queries;
pub use nearest::found::Found;
pub use nearest::scratch::{Counters, Scratch};
pub use options::{Distance, Effort, Embedding, GivenIndexOptions, IndexOptions, Match, Representatives, Search};
