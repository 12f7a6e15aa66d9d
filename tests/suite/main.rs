//! All integration tests, as one program, so that they are linked once.

mod actors;
mod arguments;
mod cliffs;
mod embedding;
mod erasure;
mod evaluation;
mod exactness;
mod formats;
mod manual;
mod memory_limit;
mod model_file;
#[cfg(target_os = "linux")]
mod outputs;
mod reading;
mod recorded;
mod runner;
mod support;
mod timbl;
mod tuning;
mod units;
mod updates;
mod vectors;
