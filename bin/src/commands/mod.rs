//! One module for each command.
//!
//! Each declares its `Arguments` and has a `run`, which opens the outputs, calls the library and commits. `train` is the
//! shortest to read first, and `classify` the fullest.

pub mod classify;
pub mod cluster;
pub mod evaluate;
pub mod index;
pub mod info;
pub mod search;

pub mod train;
pub mod tune;
pub mod update;
pub mod window;
