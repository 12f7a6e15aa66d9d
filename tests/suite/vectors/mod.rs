//! The vector index, the clusterer and CNNSk.

mod clustering;
pub mod data;
pub mod runner;
mod search;
mod statistics;
