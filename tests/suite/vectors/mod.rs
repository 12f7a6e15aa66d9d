//! The vector index, the clusterer and CNNSk.

mod changes;
mod clustering;
pub mod data;
mod files;
mod filters;
mod ids;
mod recall;
pub mod runner;
mod search;
mod statistics;
