//! A fast, exact nearest-neighbour engine.
//!
//! A [`Classifier`] learns from rows of strings and gives the same answers as TiMBL:
//!
//! ```
//! use nimbl::{Classifier, Dataset, Options};
//!
//! let plurals = [(["c", "a", "t"], "s"), (["d", "o", "g"], "s"), (["b", "o", "x"], "es"), (["t", "a", "x"], "es")];
//! let classifier = Classifier::train(Dataset::collect(plurals)?, &Options::default())?;
//! assert_eq!(classifier.classify(["f", "o", "x"])?.label, "es");
//!
//! let path = std::env::temp_dir().join("nimbl-plurals.model");
//! classifier.save(&path)?;
//! let predictions = Classifier::open(&path)?.classify_batch([["h", "a", "t"], ["w", "a", "x"]])?;
//! assert_eq!(predictions[0].label, "s");
//! # std::fs::remove_file(path).unwrap();
//! # Ok::<(), nimbl::Error>(())
//! ```
//!
//! It can be cloned and shared between threads, and [awaited](Classifier::submit) from any executor.
//! [`vectors`] has the index and the clusterer, and [`evaluation`] cross-validation and tuning.
//! A program with an actix system of its own can talk to the [`system`] by messages.

mod classifier;
pub mod columns;
mod error;
pub mod evaluation;
pub mod files;
mod handle;
mod load;
pub mod options;
pub mod system;
pub mod timbl;
pub mod vectors;

pub use classifier::Classifier;
pub use error::Error;
pub use handle::Handle;
pub use load::Loading;
pub use nimbl_engine::symbolic::{
    Algorithm, Changes, ClassId, ClassScore, Dataset, Decay, Details, Distribution, Examples, FeatureInfo,
    FeatureOrder, FeatureStatistics, GivenOptions, Method, Metric, Model, Neighbour, Normalisation, Options,
    Prediction, Queries, Schema, Slot, Weighting,
};
pub use nimbl_engine::{Error as EngineError, Hint, Instructions, Message, Rows, Text};
pub use system::{Pattern, Pending, Workers};
