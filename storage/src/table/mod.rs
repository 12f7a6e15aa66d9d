//! Data files: rows of feature values, usually with a class, read block by block.
//!
//! `options` and `format` are what a user can say about a file. Then follow the data: `split` cuts blocks of lines into
//! cells, `sniff` describes the file from its first block, `read` obeys that description and hands out batches, and
//! `write` adds the predictions to them in the file's own dialect.

mod format;
mod options;
mod read;
mod sniff;
mod split;
mod write;

pub use format::Format;
pub use options::ReadOptions;
pub(crate) use read::numbers::locate_in_batch;
pub use read::origin::Origin;
pub use read::reader::Reader;
pub use read::records::{Records, Skipped, Skips};
pub use read::training::Training;
pub(crate) use sniff::expected::ClassColumn;
pub use write::{Emit, Writer};
