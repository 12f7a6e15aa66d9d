//! Files of vectors, and the results of searching and clustering them.
//!
//! Read `reader` first, which recognises the format and leaves it to `npy` or `packed`, which are `binary`, to `svmlight`,
//! to `word2vec` or to the reader of tables. `data` collects a whole file, and `ids` reads a list of ids. `results`
//! writes ids, distances and labels, and `plot` draws clusters.

mod binary;
mod data;
mod ids;
#[cfg(feature = "npy")]
mod npy;
mod packed;
#[cfg(feature = "plot")]
mod plot;
mod reader;
#[cfg(feature = "npy")]
mod results;
mod svmlight;
mod word2vec;

pub use data::VectorData;
pub use ids::IdFile;
#[cfg(feature = "plot")]
pub use plot::plot_clusters;
pub use reader::{VectorBatch, VectorFormat, VectorOptions, VectorReader};
#[cfg(feature = "npy")]
pub use results::{ArrayWriter, is_array};
