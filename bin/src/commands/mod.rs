//! One module for each command.

pub mod classify;
pub mod evaluate;
pub mod info;
pub mod train;
