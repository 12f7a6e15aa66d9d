//! The vector index, the clusterer and CNNSk.

mod clustering;
pub mod data;
mod files;
pub mod runner;
mod search;
mod statistics;
