//! Files of vectors, and the results of searching and clustering them.
//!
//! Read `reader` first, which recognises the format and leaves it to `npy` or `fvecs`, which are `binary`, to `svmlight` or
//! to the reader of tables. `data` collects a whole file. `results` writes ids, distances and labels, and `plot` draws clusters.

mod binary;
mod data;
mod fvecs;
#[cfg(feature = "npy")]
mod npy;
#[cfg(feature = "plot")]
mod plot;
mod reader;
#[cfg(feature = "npy")]
mod results;
mod svmlight;

pub use data::{VectorData, read_ids};
#[cfg(feature = "plot")]
pub use plot::plot_clusters;
pub use reader::{VectorBatch, VectorFormat, VectorOptions, VectorReader};
#[cfg(feature = "npy")]
pub use results::ArrayWriter;
