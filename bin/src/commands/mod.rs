//! One module for each command.

pub mod classify;
pub mod cluster;
pub mod evaluate;
pub mod index;
pub mod info;
pub mod search;
mod source;
pub mod train;
pub mod tune;
pub mod update;
pub mod window;
