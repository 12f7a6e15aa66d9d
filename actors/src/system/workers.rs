//! How many classifier actors there are, and how they share the work.

use nimbl_engine::Error;
use strum::{Display, EnumString, VariantNames};

/// The greatest number of classifier actors.
const MAX_WORKERS: usize = 1024;

/// How work is shared between the classifier actors. The answers are the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Pattern {
    /// The queries are split: each actor sees the whole model, and takes a batch when it is free.
    #[default]
    Mumbl,
    /// The training set is split: each actor searches its own part for every batch.
    Dimbl,
}

/// How many classifier actors there are, and how they share the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Workers {
    /// The number of actors. The default is one per core.
    pub count: usize,
    /// How they share the work.
    pub pattern: Pattern,
}

impl Default for Workers {
    fn default() -> Workers {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Workers {
            count: cores.min(MAX_WORKERS),
            pattern: Pattern::Mumbl,
        }
    }
}

impl Workers {
    /// Checks that the number of actors is from 1 to 1,024.
    pub fn check(self) -> Result<Workers, Error> {
        let refusal = || {
            Error::options(format!(
                "{} workers were asked for; choose from 1 to {MAX_WORKERS}",
                self.count
            ))
        };
        (1..=MAX_WORKERS)
            .contains(&self.count)
            .then_some(self)
            .ok_or_else(refusal)
    }

    /// The number of batches that are worked on at once: enough that no actor waits for the next.
    pub(crate) fn window(self) -> usize {
        2 * self.count
    }
}
