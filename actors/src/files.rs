//! Reading data files and writing predictions.

pub use nimbl_engine::Decimal;
pub use nimbl_engine::symbolic::{Census, Doubt, Typing};
pub use nimbl_storage::container::{Kind, Verify, kind_of};
pub use nimbl_storage::found::{decode_found, encode_found};
pub use nimbl_storage::scores::write_scores;
pub use nimbl_storage::table::{Emit, Format, Origin, ReadOptions, Reader, Records, Skipped, Training, Writer};
pub use nimbl_storage::vectors::{
    ArrayWriter, VectorBatch, VectorData, VectorFormat, VectorOptions, VectorReader, plot_clusters, read_ids,
};
pub use nimbl_storage::{DiskShelf, Error as FileError, Input, Output};
