//! All integration tests, as one program, so that they are linked once.

mod actors;
mod arguments;
mod embedding;
mod evaluation;
mod exactness;
mod formats;
mod manual;
mod model_file;
mod reading;
mod recorded;
mod runner;
mod support;
mod timbl;
mod tuning;
mod updates;
mod vectors;
