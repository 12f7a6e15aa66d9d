//! The vector index, the clusterer and CNNSk.

mod clustering;
pub mod data;
mod runner;
mod search;
