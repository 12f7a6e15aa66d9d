//! Data files: rows of feature values, usually with a class, read block by block.

pub(crate) mod blocks;
mod format;
mod reader;
mod split;
mod writer;

pub use blocks::MAX_LINE;
pub use format::Format;
pub use reader::{Origin, ReadOptions, Reader, Records, Training};
pub use writer::{Emit, Writer};
