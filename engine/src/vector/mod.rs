//! Nearest neighbours of dense and sparse vectors, through buckets that follow the data.
//!
//! There is one pipeline: embed, cluster, cut into bounded buckets; then route, scan and re-rank exactly. The embedding
//! is `spectral` (CNNS, the paper's) or `linear` (a projection, with a scan over bytes).

mod answer;
mod best;
mod buckets;
mod build;
mod calibration;
mod classifier;
mod clustering;
mod columns;
mod exact;
mod found;
mod gather;
mod index;
mod linear;
mod measure;
mod options;
mod plan;
mod points;
mod postings;
mod preparation;
mod rerank;
mod scratch;
mod search;
mod segment;
mod settings;
mod sparse;
mod spectral;
mod update;
mod vectors;

pub use answer::Queries;
pub use classifier::CnnsModel;
pub use clustering::Clustering;
pub use columns::Columns;
pub use found::Found;
pub use index::IndexModel;
pub use options::{Distance, Effort, Embedding, IndexOptions, Match, Representatives, Search};
pub use scratch::{Counters, Scratch};
pub use sparse::SparseRows;
pub use vectors::{MAX_DENSE_DIMENSIONS, Vectors};
