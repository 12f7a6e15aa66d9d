//! The steps in which any model answers queries, so that a scheduler can share them out.

use std::ops::Range;

use crate::{Error, Part};

/// Something that answers batches of queries, either whole or as searches of its parts that are then merged.
pub trait Workload: Send + Sync + 'static {
    /// A batch of queries.
    type Queries: Send + Sync + 'static;
    /// What a search of one part finds.
    type Found: Send + Sync + 'static;
    /// What the parts that search one batch may tell each other, to save work.
    type SharedBounds: Default + Send + Sync + 'static;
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

    /// Whether a call must go through [`Workload::settle`] before it is cut into batches.
    fn needs_settling(&self, _queries: &Self::Queries) -> bool {
        false
    }

    /// Decides what depends on a call as a whole, and returns its queries with that fixed. It may `ask` for the answers
    /// to some queries on trial, which need no settling.
    fn settle<E: From<Error>, F: Future<Output = Result<Vec<Self::Answer>, E>>>(
        &self,
        queries: Self::Queries,
        _ask: impl Fn(Self::Queries) -> F,
    ) -> impl Future<Output = Result<Self::Queries, E>> {
        std::future::ready(Ok(queries))
    }

    /// Answers each query.
    fn answer(&self, queries: &Self::Queries, scratch: &mut Self::Scratch) -> Result<Vec<Self::Answer>, Error>;
    /// Searches one part for each query.
    fn search(
        &self,
        queries: &Self::Queries,
        part: Part,
        shared_bounds: &Self::SharedBounds,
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
