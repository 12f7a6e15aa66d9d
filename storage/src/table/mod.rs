//! Data files: rows of feature values, usually with a class, read batch by batch.
//!
//! `options` and `format` are what a user can say about a file, and `expected` what the reader knows in advance. Then
//! follow the data: `sniff` finds a text file's `dialect` and header, and `roles` says what each column is for. `read`
//! obeys that and hands out batches, and `write` adds the predictions to them in the file's own dialect.

mod dialect;
mod expected;
mod format;
mod options;
mod read;
mod roles;
mod sniff;
mod write;

pub(crate) use expected::ClassColumn;
pub use format::Format;
pub use options::ReadOptions;
pub(crate) use read::drift::ClassCheck;
pub use read::origin::Origin;
pub(crate) use read::origin::locate_in_batch;
pub use read::reader::Reader;
pub use read::records::{Records, Skipped, Skips};
pub use read::training::{Training, Update};
pub use write::{Emit, Writer};
