//! Answering a batch from all segments of an index: whole, or as scans of parts that one re-ranking then merges.

use std::ops::Range;
use std::sync::Arc;

use super::IndexModel;
use super::sample::QuerySample;
use crate::error::{require, require_data};
use crate::vector::data::vectors::Vectors;
use crate::vector::nearest::found::Found;
use crate::vector::nearest::scratch::Scratch;
use crate::vector::nearest::top_k::Entry;
use crate::vector::options::Embedding;
use crate::vector::request::{Match, Search};
use crate::vector::segment::Segment;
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
        match self.embedding() {
            Embedding::Linear => (64, (8 * self.buckets()).clamp(4096, 32_768)),
            Embedding::Spectral => (8, 256),
        }
    }

    /// A search by radius decides from all of a query's matches whether to search it again, so it has no parts.
    fn is_divisible(&self) -> bool {
        self.radius().is_none()
    }

    fn needs_settling(&self, queries: &Queries) -> bool {
        self.measures(queries.vectors.len(), queries.search)
    }

    async fn settle<E: From<Error>, F: Future<Output = Result<Vec<Vec<Match>>, E>>>(
        &self,
        queries: Queries,
        ask: impl Fn(Queries) -> F,
    ) -> Result<Queries, E> {
        let sample = QuerySample::default().of(&queries.vectors);
        let search = self.measure(sample, queries.search, ask).await?.search;
        Ok(Queries { search, ..queries })
    }

    /// The neighbours of each query, nearest first and with ties broken by id.
    fn answer(&self, queries: &Queries, scratch: &mut Scratch) -> Result<Vec<Vec<Match>>, Error> {
        let vectors = self.accept(queries)?;
        if let Some(radius) = self.radius().filter(|_| !self.is_empty()) {
            return self.answer_within(radius, &vectors, queries.search, scratch);
        }
        let found = self.find(&vectors, queries.search, Part::WHOLE, scratch)?;
        Ok(self.finish(&vectors, queries.search, found, scratch))
    }

    /// Scans the buckets that one part owns. Routing is over all buckets, so the parts together scan what one would.
    fn search(&self, queries: &Queries, part: Part, (): &(), scratch: &mut Scratch) -> Result<Vec<Found>, Error> {
        self.find(&self.accept(queries)?, queries.search, part, scratch)
    }

    /// Merges what every part found, and re-ranks it.
    fn merge(&self, queries: &Queries, parts: &[Vec<Found>], scratch: &mut Scratch) -> Result<Vec<Vec<Match>>, Error> {
        let vectors = self.accept(queries)?;
        require_data!(
            parts.iter().all(|part| part.len() == self.segments.len()),
            "the search results are of another index"
        );
        let mut merged = Vec::with_capacity(self.segments.len());
        for (place, segment) in self.segments.iter().enumerate() {
            let of_segment = parts.iter().map(|part| &part[place]);
            let kept = segment.plan(self.resolved(queries.search)).kept();
            merged.push(Found::merge(of_segment, vectors.len(), kept)?);
        }
        Ok(self.finish(&vectors, queries.search, merged, scratch))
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
        let Some(first) = self.segments.first() else {
            return Ok(vec![Vec::new(); vectors.len()]);
        };
        first.embed(&self.prepare(vectors)?, scratch)?;
        Ok((0..vectors.len())
            .map(|query| first.ranking(query, scratch).into_iter().take(probes).collect())
            .collect())
    }

    /// Checks a batch, and returns its prepared vectors.
    fn accept(&self, queries: &Queries) -> Result<Vectors, Error> {
        queries.search.check()?;
        require!(
            self.view.is_some() || !self.has_own_ids(),
            "the vectors of this index have ids of their own, which a plain match cannot hold; search it with `find`"
        );
        let prepared = self.prepare(&queries.vectors)?;
        // Otherwise a segment checks the coordinates as it embeds them.
        if self.is_empty() {
            prepared.check(false)?;
        }
        Ok(prepared)
    }

    /// What each segment finds for prepared queries, before any re-ranking.
    fn find(&self, queries: &Vectors, search: Search, part: Part, scratch: &mut Scratch) -> Result<Vec<Found>, Error> {
        let search = self.resolved(search);
        self.find_in_each(queries, |segment| {
            segment.find(queries, segment.plan(search), part, scratch)
        })
    }

    pub(super) fn find_in_each(
        &self,
        queries: &Vectors,
        mut find: impl FnMut(&Segment) -> Result<Found, Error>,
    ) -> Result<Vec<Found>, Error> {
        let find_unless_empty = |segment: &Arc<Segment>| match segment.len() {
            0 => Ok(Found::nothing(queries.len())),
            _ => find(segment),
        };
        self.segments.iter().map(find_unless_empty).collect()
    }

    /// Re-ranks what each segment found, and keeps the nearest of them all.
    fn finish(
        &self,
        queries: &Vectors,
        search: Search,
        mut found: Vec<Found>,
        scratch: &mut Scratch,
    ) -> Vec<Vec<Match>> {
        let search = self.resolved(search);
        for (segment, found) in self.segments.iter().zip(&mut found) {
            segment.rerank(queries, segment.plan(search), found, scratch);
        }
        self.matches(&found, queries.len(), search.k)
    }

    /// The `k` nearest of all that the segments have measured. A match has the row number of its vector, or its position
    /// if the ids are the caller's own.
    pub(super) fn matches(&self, found: &[Found], queries: usize, k: usize) -> Vec<Vec<Match>> {
        let mut answers = match found {
            [only] => only.matches(k, |score| self.shown(score)),
            _ => self.merged_matches(found, queries, k),
        };
        let is_numbered_by_position = self.segments.len() == 1 && self.next_id as usize == self.positions();
        if !self.has_own_ids() && !is_numbered_by_position {
            for found in answers.iter_mut().flatten() {
                found.id = self.id_at(found.id).integer().unwrap_or_default() as u32;
            }
        }
        answers
    }

    fn merged_matches(&self, found: &[Found], queries: usize, k: usize) -> Vec<Vec<Match>> {
        let mut entries = Vec::new();
        let nearest = |query| {
            entries.clear();
            let mut first_position = 0;
            for (segment, found) in self.segments.iter().zip(found) {
                entries.extend(found.of(query).iter().map(|entry| Entry {
                    score: entry.score,
                    key: first_position + entry.key,
                }));
                first_position += segment.rows.len() as u32;
            }
            entries.sort_unstable_by(|a, b| a.by_score(b).then_with(|| self.id_at(a.key).cmp(&self.id_at(b.key))));
            let nearest = entries.iter().take(k);
            nearest
                .map(|entry| Match::new(entry.key, self.shown(entry.score)))
                .collect()
        };
        (0..queries).map(nearest).collect()
    }
}
