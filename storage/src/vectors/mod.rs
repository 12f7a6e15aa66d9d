//! Files of vectors, and the results of searching and clustering them.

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
