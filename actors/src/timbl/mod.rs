//! TiMBL's flags, its files and its instance bases.
//!
//! [`Settings`] are what the flags say. [`run`] does all that they ask for, as the `timbl` command would, and a [`Session`]
//! does it a step at a time. Both write their log only to the writer that they are given. [`load`] and [`save`] need no flags.
//!
//! ```
//! use nimbl::{Decay, Metric, Options};
//!
//! let settings: nimbl::timbl::Settings = "-mM:N2 -k 5 -dID +vdb".parse()?;
//! let options = settings.options(Options::default(), 3)?;
//! assert_eq!((options.k, options.decay, options.metric_of(1)), (5, Decay::Inverse, Metric::Numeric));
//! assert!(settings.fields().distribution);
//! # Ok::<(), nimbl::Error>(())
//! ```

// Read `settings` first, which `flags` fills in and from which `paths` names the files. `run` then directs a `session` or
// an `evaluation`. They load a `base`, and write through `output` and `log`.
mod base;
mod evaluation;
mod flags;
mod log;
mod output;
mod paths;
mod run;
mod session;
mod settings;

pub use base::{load, prepare, save, weights_path};
pub use flags::{flag_of, flags_for};
pub use nimbl_storage::timbl::{BaseStyle, DataFormat, Fields, Layout, Suffix, SummaryParts, is_instance_base};
pub use run::run;
pub use session::Session;
pub use settings::{Files, Settings};

use crate::{EngineError, Message};

/// Fails for flags that are wrong or do not go together.
fn refuse<T>(message: impl Into<Message>) -> Result<T, EngineError> {
    Err(EngineError::options(message))
}
