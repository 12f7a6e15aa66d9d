//! Files of vectors, and the results of searching and clustering them.
//!
//! Read `reader` first, which recognises the format and leaves it to `binary`, `svmlight` or the reader of tables. `data`
//! collects a whole file. `results` writes ids, distances and labels, and `plot` draws clusters.

mod binary;
mod data;
mod plot;
mod reader;
mod results;
mod svmlight;

pub use data::{VectorData, read_ids};
pub use plot::plot_clusters;
pub use reader::{VectorBatch, VectorFormat, VectorOptions, VectorReader};
pub use results::ArrayWriter;
