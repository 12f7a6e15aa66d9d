//! Results other than predictions.
//!
//! The three modules are independent: `report` writes an evaluation as JSON, `scores` a tuning run as CSV, and `found`
//! the search of one part as bytes for another process.

mod found;
mod report;
mod scores;

pub use found::{decode_found, encode_found};
pub use report::write_json;
pub use scores::write_scores;
