//! Answering a batch from all segments of an index: whole, or as scans of parts that one re-ranking then merges.

use std::ops::Range;

use super::IndexModel;
use crate::error::require_data;
use crate::vector::data::vectors::Vectors;
use crate::vector::nearest::found::Found;
use crate::vector::nearest::scratch::Scratch;
use crate::vector::options::{Match, Search};
use crate::vector::segment::BucketSpace;
use crate::{Error, Part, Workload};

/// A batch of vectors whose neighbours are wanted.
#[derive(Clone, Debug)]
pub struct Queries {
    /// The vectors.
    pub vectors: Vectors,
    /// How many neighbours, and how hard to try.
    pub search: Search,
}

impl Workload for IndexModel {
    type Queries = Queries;
    /// One for each segment.
    type Found = Vec<Found>;
    type SharedBounds = ();
    type Answer = Vec<Match>;
    type Scratch = Scratch;

    fn count(queries: &Queries) -> usize {
        queries.vectors.len()
    }

    fn slice(queries: &Queries, range: Range<usize>) -> Queries {
        Queries {
            vectors: queries.vectors.slice(range),
            search: queries.search,
        }
    }

    /// The scan over bytes gains from batches in which each bucket has many visitors. The other scan gains nothing.
    fn batch_sizes(&self) -> (usize, usize) {
        match self.first().space {
            BucketSpace::Linear(_) => (64, (8 * self.buckets()).clamp(4096, 32_768)),
            BucketSpace::Spectral { .. } => (8, 256),
        }
    }

    /// The neighbours of each query, nearest first and with ties broken by id.
    fn answer(&self, queries: &Queries, scratch: &mut Scratch) -> Result<Vec<Vec<Match>>, Error> {
        let vectors = self.prepare(&queries.vectors)?;
        let found = self.find(&vectors, queries.search, Part::WHOLE, scratch)?;
        self.finish(&vectors, queries.search, found, scratch)
    }

    /// Scans the buckets that one part owns. Routing is over all buckets, so the parts together scan what one would.
    fn search(&self, queries: &Queries, part: Part, (): &(), scratch: &mut Scratch) -> Result<Vec<Found>, Error> {
        self.find(&self.prepare(&queries.vectors)?, queries.search, part, scratch)
    }

    /// Merges what every part found, and re-ranks it.
    fn merge(&self, queries: &Queries, parts: &[Vec<Found>], scratch: &mut Scratch) -> Result<Vec<Vec<Match>>, Error> {
        let vectors = self.prepare(&queries.vectors)?;
        require_data!(
            parts.iter().all(|part| part.len() == self.segments.len()),
            "the search results are of another index"
        );
        let mut merged = Vec::with_capacity(self.segments.len());
        for (place, segment) in self.segments.iter().enumerate() {
            let of_segment = parts.iter().map(|part| &part[place]);
            let kept = segment.plan(queries.search)?.kept();
            merged.push(Found::merge(of_segment, vectors.len(), kept)?);
        }
        self.finish(&vectors, queries.search, merged, scratch)
    }
}

impl IndexModel {
    /// The `probes` nearest buckets of each vector, the nearest first.
    #[doc(hidden)]
    pub fn nearest_buckets(
        &self,
        vectors: &Vectors,
        probes: usize,
        scratch: &mut Scratch,
    ) -> Result<Vec<Vec<u32>>, Error> {
        self.first().embed(&self.prepare(vectors)?, scratch)?;
        Ok((0..vectors.len())
            .map(|query| self.first().ranking(query, scratch).into_iter().take(probes).collect())
            .collect())
    }

    /// What each segment finds for prepared queries, before any re-ranking.
    fn find(&self, queries: &Vectors, search: Search, part: Part, scratch: &mut Scratch) -> Result<Vec<Found>, Error> {
        self.segments
            .iter()
            .map(|segment| segment.find(queries, segment.plan(search)?, part, scratch))
            .collect()
    }

    /// Re-ranks what each segment found, and keeps the nearest of them all.
    fn finish(
        &self,
        queries: &Vectors,
        search: Search,
        mut found: Vec<Found>,
        scratch: &mut Scratch,
    ) -> Result<Vec<Vec<Match>>, Error> {
        for (segment, found) in self.segments.iter().zip(&mut found) {
            segment.rerank(queries, segment.plan(search)?, found, scratch);
        }
        if found.len() > 1 {
            found = vec![Found::merge(found.iter(), queries.len(), search.k)?];
        }
        Ok(found[0].matches(search.k, |score| self.shown(score)))
    }
}
