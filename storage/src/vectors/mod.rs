//! Files of vectors, and the results of searching and clustering them.

mod binary;
mod plot;
mod reader;
mod results;
mod svmlight;

pub use plot::plot_clusters;
pub use reader::{VectorBatch, VectorData, VectorFormat, VectorOptions, VectorReader, read_ids};
pub use results::ArrayWriter;
