//! The vector index, the clusterer and CNNSk.

mod clustering;
pub mod data;
pub mod files;
mod runner;
mod search;
mod statistics;
