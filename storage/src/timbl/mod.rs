//! TiMBL's files: its data formats, output lines, summary, weights and instance bases.
//!
//! `data` reads a data file, whose `format` and `layout` tell `split` how to cut a line. `lines` writes the predictions
//! and `summary` the scores, both in TiMBL's `notation` for numbers. `base_reader`, `base_writer`, `weights` and `names`
//! are the files of a trained model, and `list` reads a list of folds or tests.

mod base_reader;
mod base_writer;
mod data;
mod format;
mod layout;
mod lines;
mod list;
mod names;
mod notation;
mod split;
mod summary;
mod weights;

pub(crate) use base_reader::starts_as_base;
pub use base_reader::{is_instance_base, read_instance_base};
pub use base_writer::{BaseStyle, write_instance_base};
pub use data::{Batch, DataReader};
pub use format::DataFormat;
pub use layout::{Layout, Suffix};
pub use lines::{Fields, LineWriter};
pub use list::read_list;
pub use names::write_names;
pub use notation::General;
pub use summary::{SummaryParts, write_percentage, write_summary};
pub use weights::{WeightsFile, weighting_name, write_weights};
