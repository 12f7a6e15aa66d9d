//! Every file that nimbl reads or writes. Nothing here computes a distance.
//!
//! Programs depend on the `nimbl` crate, which re-exports what they need from this one.

#[cfg(target_endian = "big")]
compile_error!("nimbl searches its little-endian files in place, so it needs a little-endian target");

mod blocks;
pub mod container;
mod cut;
mod error;
pub mod found;
mod input;
mod memory;
mod output;
mod places;
pub mod report;
pub mod scores;
mod spill;
pub mod table;
pub mod timbl;
pub mod vectors;
mod windows;

pub use error::Error;
pub use input::Input;
pub use memory::{cgroup_limit, usual_memory};
pub use output::{DeferredSignals, Output, Outputs, wait_for_commits};
pub use places::Places;
pub use spill::DiskSpillStore;
pub use windows::Window;
