//! Nearest neighbours of dense and sparse vectors, through buckets that follow the data.
//!
//! There is one pipeline. To build an index, vectors are embedded, clustered, and cut into buckets of bounded size. To
//! search it, a query is routed to its nearest buckets, those are scanned, and the best candidates are measured
//! exactly. Searches compare *scores*, which order vectors as their distances do but are cheaper: squared distances, or
//! negated dot products.
//!
//! Read `options` and `request` for what a caller can ask, and `data` for how vectors are held. `nearest` measures them
//! and keeps the best. `embed` and `cluster` are the first two steps of building, and `segment` joins all steps into
//! something that can be searched. An `index` is one or more segments, and `cnns` is the classifier on top of it.
//! `saved` says how the options are written to a file.

pub(crate) mod cluster;
pub(crate) mod cnns;
pub(crate) mod data;
pub(crate) mod embed;
pub(crate) mod index;
pub(crate) mod nearest;
pub(crate) mod options;
pub(crate) mod request;
mod saved;
pub(crate) mod segment;

pub use cluster::tsk::Clustering;
pub use cnns::CnnsModel;
pub use data::columns::Columns;
pub use data::ids::{Id, IdKind, Ids};
pub use data::sparse::SparseRows;
pub use data::vectors::{MAX_DENSE_DIMENSIONS, Vectors};
pub use index::IndexModel;
pub use index::answer::Queries;
pub use index::filter::Filter;
pub use index::recall::{FEWEST_MEASURED, Settlement};
pub use index::sample::QuerySample;
pub use nearest::found::Found;
pub use nearest::scratch::{Counters, Scratch};
pub use options::{Distance, Embedding, GivenIndexOptions, IndexOptions, Representatives};
pub use request::{Effort, Match, Recall, Request, Search, Wanted};
