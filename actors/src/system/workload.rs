//! What the supervisor needs to know about a model, and how the work is shared out.

use std::ops::Range;

use nimbl_engine::{Error, Part};
use strum::{Display, EnumString, VariantNames};

/// The greatest number of classifier actors.
const MAX_WORKERS: usize = 1024;

/// Something that answers batches of queries, either whole or as searches of its parts that are then merged.
pub trait Workload: Send + Sync + 'static {
    /// A batch of queries.
    type Queries: Send + Sync + 'static;
    /// What a search of one part finds.
    type Found: Send + Sync + 'static;
    /// What the parts that search one batch may tell each other, to save work.
    type Board: Default + Send + Sync + 'static;
    /// The answer to one query.
    type Answer: Send + 'static;
    /// A worker's own buffers.
    type Scratch: Default + Send + Unpin + 'static;

    /// The number of queries in a batch.
    fn count(queries: &Self::Queries) -> usize;
    /// Some of the queries of a batch.
    fn slice(queries: &Self::Queries, range: Range<usize>) -> Self::Queries;
    /// The fewest queries worth a message, and the most that one should carry.
    fn batch_sizes(&self) -> (usize, usize);
    /// Whether [`Workload::search`] can be used. If not, DIMBL runs as MUMBL.
    fn is_divisible(&self) -> bool {
        true
    }

    /// Answers each query.
    fn answer(&self, queries: &Self::Queries, scratch: &mut Self::Scratch) -> Result<Vec<Self::Answer>, Error>;
    /// Searches one part for each query.
    fn search(
        &self,
        queries: &Self::Queries,
        part: Part,
        board: &Self::Board,
        scratch: &mut Self::Scratch,
    ) -> Result<Self::Found, Error>;
    /// Answers each query from the searches of all parts.
    fn merge(
        &self,
        queries: &Self::Queries,
        parts: &[Self::Found],
        scratch: &mut Self::Scratch,
    ) -> Result<Vec<Self::Answer>, Error>;
}

/// How work is shared between the classifier actors. The answers are the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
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
        Workers { count: cores.min(MAX_WORKERS), pattern: Pattern::Mumbl }
    }
}

impl Workers {
    /// Checks that the number of actors is from 1 to 1,024.
    pub fn check(self) -> Result<Workers, Error> {
        let refusal =
            || Error::Options(format!("{} workers were asked for; choose from 1 to {MAX_WORKERS}", self.count));
        (1..=MAX_WORKERS).contains(&self.count).then_some(self).ok_or_else(refusal)
    }

    /// The number of batches that are worked on at once: enough that no actor waits for the next.
    pub(crate) fn window(self) -> usize {
        2 * self.count
    }
}
