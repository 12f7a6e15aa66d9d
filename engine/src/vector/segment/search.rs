//! Searching a segment: embed the queries, *route* each to its nearest buckets, and scan those.

use fearless_simd::dispatch;

use super::exact::Among;
use super::plan::{Plan, Reach};
use super::{BucketSpace, Segment};
use crate::vector::cluster::points::squared_distance;
use crate::vector::data::vectors::Vectors;
use crate::vector::embed::linear::{Linear, Start};
use crate::vector::nearest::found::{Found, Routes};
use crate::vector::nearest::scorer::Scorer;
use crate::vector::nearest::scratch::Scratch;
use crate::vector::nearest::top_k::TopK;
use crate::{Error, Part};

/// The most entries that the lists of one batch may hold together. Larger batches are searched in pieces.
const ENTRIES_AT_ONCE: usize = 1 << 21;
/// Exact search takes this many queries at a time, so that they stay in the cache while the rows pass by.
pub(crate) const EXACT_AT_ONCE: usize = 512;
/// An entry takes as much memory as this many centres' scores.
const SCORES_PER_ENTRY: usize = 4;

impl Segment {
    /// Searches prepared queries. If the plan has a shortlist, the result holds estimates, which `rerank` measures.
    pub fn find(&self, queries: &Vectors, plan: Plan, part: Part, scratch: &mut Scratch) -> Result<Found, Error> {
        let for_routes = match plan.reach {
            Reach::All => ENTRIES_AT_ONCE / EXACT_AT_ONCE,
            Reach::Probes(probes) => probes,
            Reach::Adaptive(_) => self.buckets() / SCORES_PER_ENTRY,
        };
        let mut found = Found::default();
        let at_once = ENTRIES_AT_ONCE / (plan.shortlist.unwrap_or(plan.fewest_rows) + for_routes) + 1;
        for first in (0..queries.len()).step_by(at_once) {
            let queries = &queries.slice(first..queries.len().min(first + at_once));
            match (plan.reach, &self.space) {
                (Reach::Probes(probes), _) => {
                    self.embed(queries, scratch)?;
                    let routes = self.route(queries.len(), probes, plan.fewest_rows, part, scratch);
                    self.scan(queries, plan, &routes, scratch, &mut found);
                }
                (Reach::Adaptive(rule), BucketSpace::Linear(linear)) => {
                    self.embed(queries, scratch)?;
                    self.scan_adaptively((linear, rule), queries, plan, part, scratch, &mut found);
                }
                (Reach::All, BucketSpace::Linear(linear)) => {
                    self.embed(queries, scratch)?;
                    let best = self.first_limits(queries, plan, scratch);
                    self.search_exactly(linear, queries, best, Among::Part(part), scratch, &mut found);
                }
                (_, BucketSpace::Spectral { .. }) => {
                    queries.check(false)?;
                    self.search_all(queries, plan, part, scratch, &mut found);
                }
            }
        }
        Ok(found)
    }

    /// Checks and embeds a batch. The result stays in `scratch`, for the calls that follow.
    pub fn embed(&self, queries: &Vectors, scratch: &mut Scratch) -> Result<(), Error> {
        match &self.space {
            BucketSpace::Linear(linear) => linear.embed(queries, self.cpu, &mut scratch.linear),
            BucketSpace::Spectral { embedding, .. } => {
                queries.check(false)?;
                scratch.embedded = (0..queries.len())
                    .map(|query| embedding.embed(queries.row(query), self.cpu, &mut scratch.lookup))
                    .collect();
                Ok(())
            }
        }
    }

    /// All buckets, by rising distance from one embedded query.
    pub fn ranking(&self, query: usize, scratch: &mut Scratch) -> Vec<u32> {
        match &self.space {
            BucketSpace::Linear(linear) => linear.ranking(query, self.cpu, &mut scratch.linear),
            BucketSpace::Spectral { embedding, centres } => {
                // Squared distances are not negative, so their bits sort as they do.
                let key = |(centre, bucket): (_, u64)| {
                    u64::from(squared_distance(centre, &scratch.embedded[query]).to_bits()) << 32 | bucket
                };
                let mut keys: Vec<u64> = centres.chunks_exact(embedding.dimensions).zip(0..).map(key).collect();
                keys.sort_unstable();
                keys.into_iter().map(|key| key as u32).collect()
            }
        }
    }

    /// Each embedded query's nearest buckets within the part: `probes` of them, or as many as it takes to hold `rows`.
    fn route(&self, queries: usize, probes: usize, rows: usize, part: Part, scratch: &mut Scratch) -> Routes {
        let mut nearest = std::mem::take(&mut scratch.routes);
        nearest.buckets.clear();
        nearest.ends.clear();
        match &self.space {
            BucketSpace::Linear(linear) => {
                linear.route(0..queries, probes, self.cpu, &mut scratch.linear, &mut nearest)
            }
            // These routes are left empty, so that the loop below ranks all buckets for each query.
            BucketSpace::Spectral { .. } => nearest.ends.resize(queries, 0),
        }
        let mut routes = Routes {
            buckets: Vec::with_capacity(nearest.buckets.len()),
            ends: Vec::with_capacity(queries),
        };
        let sizes = self.sizes();
        let size = |&bucket: &u32| sizes[bucket as usize] as usize;
        let owned = |&bucket: &u32| part.owns(bucket as usize);
        for query in 0..queries {
            let rows_in_nearest: usize = nearest.of(query).iter().map(size).sum();
            if rows_in_nearest >= rows {
                routes.buckets.extend(nearest.of(query).iter().copied().filter(owned));
            } else {
                // Buckets of other parts count too, so that all parts stop at the same rank.
                let mut held = 0;
                for (rank, bucket) in self.ranking(query, scratch).into_iter().enumerate() {
                    if rank >= probes && held >= rows {
                        break;
                    }
                    held += size(&bucket);
                    if owned(&bucket) {
                        routes.buckets.push(bucket);
                    }
                }
            }
            routes.end_query();
        }
        scratch.routes = nearest;
        routes
    }

    /// Scans the buckets of embedded queries. It appends their shortlists to `found`, or else their nearest.
    pub(super) fn scan(
        &self,
        queries: &Vectors,
        plan: Plan,
        routes: &Routes,
        scratch: &mut Scratch,
        found: &mut Found,
    ) {
        match (&self.space, plan.shortlist) {
            (BucketSpace::Linear(linear), Some(length)) => {
                self.estimate(linear, routes, Start::Afresh { length }, scratch, found);
            }
            (BucketSpace::Linear(linear), None) => {
                let best = vec![TopK::new(plan.k, plan.limit); queries.len()];
                self.search_exactly(linear, queries, best, Among::Routes(routes), scratch, found);
            }
            (BucketSpace::Spectral { .. }, _) => {
                for query in 0..queries.len() {
                    self.measure_buckets(queries, query, routes.of(query), plan, scratch, found);
                }
            }
        }
    }

    /// Appends each embedded query's lowest estimates in its buckets.
    pub(super) fn estimate(
        &self,
        linear: &Linear,
        routes: &Routes,
        start: Start,
        scratch: &mut Scratch,
        found: &mut Found,
    ) {
        for &bucket in &routes.buckets {
            scratch.counters.scanned += self.rows_of(bucket).len() as u64;
        }
        let rows = (&self.starts[..], &*self.mask);
        linear.scan(routes, rows, start, self.cpu, &mut scratch.linear, found);
    }

    /// The exact search without codes: through the postings if there are any, or else of every row.
    fn search_all(&self, queries: &Vectors, plan: Plan, part: Part, scratch: &mut Scratch, found: &mut Found) {
        if let Some(postings) = &self.postings {
            for query in 0..queries.len() {
                let mut best = self.search_postings(postings, queries.row(query), plan, part, scratch);
                found.push(best.finish());
            }
        } else {
            let owned: Vec<u32> = (0..self.buckets() as u32)
                .filter(|&bucket| part.owns(bucket as usize))
                .collect();
            for query in 0..queries.len() {
                self.measure_buckets(queries, query, &owned, plan, scratch, found);
            }
        }
    }

    /// The scan without codes: every visible row of the buckets is measured.
    fn measure_buckets(
        &self,
        queries: &Vectors,
        query: usize,
        buckets: &[u32],
        plan: Plan,
        scratch: &mut Scratch,
        found: &mut Found,
    ) {
        let scorer = Scorer::new(queries.row(query), self.options.distance, &mut scratch.lookup);
        let mut best = TopK::new(plan.k, plan.limit);
        for &bucket in buckets {
            scratch.counters.scanned += self.rows_of(bucket).len() as u64;
            scratch.counters.measured += u64::from(self.sizes()[bucket as usize]);
            dispatch!(self.cpu.0, simd => for row in self.mask.visible(self.rows_of(bucket)) {
                best.offer(scorer.score(simd, self.vector(row)), || self.places[row]);
            });
        }
        found.push(best.finish());
    }

    /// The limits from which an exact search starts: the plan's, or else the k-th scores of a quick search.
    fn first_limits(&self, queries: &Vectors, exact: Plan, scratch: &mut Scratch) -> Vec<TopK> {
        let k = exact.k;
        if k == self.len() {
            return vec![TopK::new(k, exact.limit); queries.len()];
        }
        let (probes, plan) = self.quick_plan(k);
        let mut found = Found::default();
        let routes = self.route(queries.len(), probes, k, Part::WHOLE, scratch);
        self.scan(queries, plan, &routes, scratch, &mut found);
        self.rerank(queries, plan, &mut found, scratch);
        let limited = |query| {
            let mut best = TopK::new(k, f64::INFINITY);
            for entry in found.of(query) {
                best.offer(entry.score, || entry.key);
            }
            best.tighten();
            // Only the limit is kept. The exact search meets these rows again, and would otherwise list them twice.
            TopK::new(k, best.limit)
        };
        (0..queries.len()).map(limited).collect()
    }
}
