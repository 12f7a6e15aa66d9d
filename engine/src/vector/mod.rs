//! Nearest neighbours of dense and sparse vectors, through buckets that follow the data.
//!
//! There is one pipeline: embed, cluster, cut into bounded buckets; then route, scan and re-rank exactly. The embedding
//! is `spectral` (CNNS, the paper's) or `linear` (a projection, with a scan over bytes).

mod best;
mod buckets;
mod build;
mod calibration;
mod classifier;
mod clustering;
mod columns;
mod index;
mod linear;
mod measure;
mod options;
mod points;
mod preparation;
mod search;
mod spectral;
mod update;
mod vectors;

pub use classifier::CnnsModel;
pub use clustering::Clustering;
pub use columns::Columns;
pub use index::IndexModel;
pub use options::{Distance, Effort, Embedding, IndexOptions, Match, Representatives, Search};
pub use search::{Counters, Found, Queries, Scratch};
pub use spectral::MAX_CLUSTERS;
pub use vectors::{MAX_DENSE_DIMENSIONS, MAX_SPARSE_DIMENSIONS, SparseRows, Vectors};
