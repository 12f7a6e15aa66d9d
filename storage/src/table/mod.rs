//! Data files: rows of feature values, usually with a class, read block by block.
//!
//! `splitter` cuts blocks of lines into cells. From the first block, `guess` finds the format, `header`
//! the header and `layout` what each column is for, as `start` directs. `reader` then hands out `records`.

mod arff;
mod expected;
mod format;
mod guess;
mod header;
mod layout;
mod numbers;
mod options;
mod origin;
mod quoted;
mod reader;
mod records;
mod spelling;
mod split;
mod splitter;
mod start;
mod training;
mod writer;

pub(crate) use expected::ClassColumn;
pub use format::Format;
pub(crate) use numbers::locate_in_batch;
pub use options::ReadOptions;
pub use origin::Origin;
pub use reader::Reader;
pub use records::{Records, Skipped, Skips};
pub use training::Training;
pub use writer::{Emit, Writer};
