//! The vector index, the clusterer and CNNSk.

mod clustering;
mod data;
mod runner;
mod search;
