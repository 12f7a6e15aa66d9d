//! Every file that nimbl reads or writes. Nothing here computes a distance.
//!
//! `io` moves bytes, and everything else builds on it. [`container`] is the saved model. [`table`], [`vectors`] and
//! [`timbl`] each read one family of data files and write its answers, and [`results`] writes what evaluation finds.
//! `arrow` turns Arrow's arrays into typed columns, for Parquet files and for callers.
//!
//! Programs depend on the `nimbl` crate, which re-exports what they need from this one.

#[cfg(target_endian = "big")]
compile_error!("nimbl searches its little-endian files in place, so it needs a little-endian target");

#[cfg(feature = "arrow")]
pub mod arrow;
pub mod container;
mod error;
mod io;
mod note;
pub mod results;
mod spill;
mod svmlight;
pub mod table;
pub mod timbl;
mod token_windows;
pub mod vectors;

pub use error::Error;
pub use io::input::Input;
pub use io::memory::{cgroup_limit, usual_memory};
pub use io::output::{DeferredSignals, Output, Outputs, wait_for_commits};
pub use io::places::Places;
pub use note::{Note, TableForm, Warning, WarningKind};
pub use spill::DiskSpillStore;
pub use token_windows::Window;
