//! Reading a file as its description says.
//!
//! Read `reader` first. It takes each `batch` of typed columns from a `parquet` file, or from a `text` file after its
//! `head`, and hands out `records` as the model's schema reads them. On the way, `drift` notices a column that is
//! written unlike its training column. `training` reads a whole file into a data set, and keeps its `origin` for
//! messages.

mod batch;
pub(super) mod drift;
mod head;
pub(super) mod origin;
#[cfg(feature = "arrow")]
mod parquet;
pub(super) mod reader;
pub(super) mod records;
mod text;
pub(super) mod training;
