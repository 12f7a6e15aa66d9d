//! The fast path for dense vectors: a projection, with routing and the scan done on bytes.
//!
//! Vectors are centred and scaled, and projected onto their principal components if few of those keep neighbours in
//! order. The points and the centres of their buckets are then rounded to bytes by `quantise`. A query is multiplied
//! first with the centres, to choose its buckets, and then with their points, to make a shortlist.
//!
//! Read `projection` first, with `components` for how its axes are chosen, and `encode` for how it is applied to
//! queries. This file then has the clustering, the routing and the scan, which keep their lowest estimates in
//! `shortlists`.

pub(crate) mod components;
mod encode;
pub(crate) mod projection;
pub(crate) mod shortlists;

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use crate::Error;
use crate::base::simd::Cpu;
use crate::base::simd::int8::TILE;
use crate::persist::persist_record;
use crate::quantise::{Buckets, Codes, Products, QueryCodes, StoredPoint, Visit};
use crate::vector::cluster::points::{Points, Random, lloyd};
use crate::vector::data::vectors::Vectors;
use crate::vector::nearest::found::{Found, Routes};
use crate::vector::nearest::top_k::Entry;
use crate::vector::segment::mask::RowMask;
pub(crate) use components::{Eigen, eigen};
pub(crate) use projection::{MeanProduct, Projection, principal_plane};
use shortlists::{Masked, Shortlists};

const K_MEANS_ROUNDS: usize = 12;
/// k-means sees at most this many rows for each centre, which keeps its cost in proportion to the data.
const ROWS_PER_CENTRE: usize = 128;
/// Queries are routed this many at a time, which keeps their lists in the cache.
const ROUTED_AT_ONCE: usize = 64;

/// The number of clusters for this many rows. It follows their square root, so that routing and scanning grow alike.
pub(crate) fn cluster_count(rows: usize) -> usize {
    (3 * rows.isqrt()).min(rows / 112).max(1)
}

/// Each point's nearest centre, judged on bytes.
pub(crate) fn assign(points: &Points, members: &[u32], centres: &Points) -> Vec<u32> {
    let source = |slot| (slot < centres.len()).then(|| StoredPoint::plain(centres.get(slot as u32)));
    let codes = Codes::new(centres.dimensions, centres.len().next_multiple_of(TILE), false, source);
    let nearest = |scratch: &mut Scratch, members: &[u32]| {
        let mut routes = Routes::default();
        let cpu = Cpu::default();
        scratch.queries.reset(points.dimensions, 2.0);
        dispatch!(cpu.0, simd => for &member in members {
            scratch.queries.push(simd, points.get(member));
        });
        dispatch!(cpu.0, simd => route(simd, &codes, 0..members.len(), 1, scratch, &mut routes));
        routes.buckets
    };
    members
        .par_chunks(1024)
        .map_init(Scratch::default, nearest)
        .flatten_iter()
        .collect()
}

/// The cluster of each training row, by k-means from random seeds.
pub(crate) fn cluster(points: &Points, training: &[u32], count: usize, random: &mut Random) -> Vec<u32> {
    let mut sample: Vec<u32> = training
        .sample(random, count.saturating_mul(ROWS_PER_CENTRE))
        .copied()
        .collect();
    let mut centres = points.select(&sample[..count]);
    sample.sort_unstable();
    lloyd(points, &sample, &mut centres, K_MEANS_ROUNDS, |centres| {
        assign(points, &sample, centres)
    });
    assign(points, training, &centres)
}

/// A segment's projection, with its rows and the centres of its buckets as bytes.
#[derive(Clone)]
pub(crate) struct Linear {
    pub projection: Projection,
    pub buckets: Buckets,
}

persist_record! {
    Linear {
        "projection" => projection,
        "buckets" => buckets,
    }
}

/// One worker's buffers, and the batch that it last embedded.
#[derive(Default)]
pub(crate) struct Scratch {
    buffers: encode::Buffers,
    pub queries: QueryCodes,
    lists: Shortlists,
    visits: Visits,
}

impl Scratch {
    /// The length of an embedded query, with what the projection dropped from it.
    pub fn length(&self, query: usize) -> f32 {
        self.buffers.lengths[query]
    }
}

/// How a scan begins.
#[derive(Clone, Copy)]
pub(crate) enum Start {
    /// With empty shortlists of this length.
    Afresh { length: usize },
    /// With the shortlists that the last scan left.
    Resume,
}

impl Linear {
    pub fn new(
        projection: Projection,
        points: &Points,
        dropped: &[f32],
        buckets: &[Vec<u32>],
        centres: &Points,
    ) -> Linear {
        let point = |row: u32| (points.get(row), dropped[row as usize]);
        let centre = |bucket: usize| centres.get(bucket as u32);
        Linear {
            buckets: Buckets::new(projection.dimensions, projection.dot_product, buckets, point, centre),
            projection,
        }
    }

    /// Embeds a batch, for the calls that follow.
    pub fn embed(&self, queries: &Vectors, cpu: Cpu, scratch: &mut Scratch) -> Result<(), Error> {
        self.projection
            .encode(queries, cpu, &mut scratch.buffers, &mut scratch.queries)
    }

    /// Appends the `probes` nearest buckets of some of the embedded queries, the nearest first and the rest in no
    /// order.
    pub fn route(&self, queries: Range<usize>, probes: usize, cpu: Cpu, scratch: &mut Scratch, routes: &mut Routes) {
        dispatch!(cpu.0, simd => route(simd, &self.buckets.centres, queries, probes, scratch, routes));
    }

    /// Writes the estimate of every centre for each embedded query, padded to whole tiles.
    pub fn score_centres(&self, cpu: Cpu, scratch: &Scratch, scores: &mut [f32]) {
        let centres = &self.buckets.centres;
        let mut all = AllEstimates {
            width: centres.len() * TILE,
            scores,
        };
        let queries: Vec<u32> = (0..scratch.queries.len() as u32).collect();
        dispatch!(cpu.0, simd => for chosen in queries.chunks(ROUTED_AT_ONCE) {
            centres.multiply(simd, 0..centres.len(), &scratch.queries, chosen, &mut all);
        });
    }

    /// All buckets, by rising distance from one embedded query.
    pub fn ranking(&self, query: usize, cpu: Cpu, scratch: &mut Scratch) -> Vec<u32> {
        let mut entries = Vec::new();
        scratch.lists.reset(1, self.buckets.len());
        dispatch!(cpu.0, simd => {
            scan_centres(simd, &self.buckets.centres, query..query + 1, scratch);
            push_entries(scratch.lists.finish(simd, 0), &mut entries);
        });
        entries.sort_unstable_by(Entry::order);
        entries.into_iter().map(|entry| entry.key).collect()
    }

    /// Finds each embedded query's lowest estimates in its buckets. `starts` has the first row of each bucket.
    pub fn scan(
        &self,
        routes: &Routes,
        (starts, mask): (&[u32], &RowMask),
        start: Start,
        cpu: Cpu,
        scratch: &mut Scratch,
        found: &mut Found,
    ) {
        scratch.visits.plan(routes, starts.len() - 1);
        if let Start::Afresh { length } = start {
            scratch.lists.reset(routes.len(), length);
        }
        dispatch!(cpu.0, simd => scan(simd, self, starts, mask, scratch, found));
    }
}

/// Visits the centres, and keeps every estimate.
struct AllEstimates<'a> {
    width: usize,
    scores: &'a mut [f32],
}

impl Visit for AllEstimates<'_> {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, query: u32, products: Products<'_>) {
        let (chunks, _) = self.scores[query as usize * self.width + products.offset..].as_chunks_mut::<TILE>();
        for (tile, out) in chunks.iter_mut().enumerate().take(products.tiles()) {
            products.estimates(simd, tile).store_array(out);
        }
    }
}

/// Appends a finished shortlist.
#[inline(always)]
fn push_entries((scores, rows): (&[f32], &[u32]), entries: &mut Vec<Entry>) {
    entries.extend(scores.iter().zip(rows).map(|(&score, &key)| Entry {
        score: score.into(),
        key,
    }));
}

/// Offers every centre to the shortlists of these queries, of which there are at most [`ROUTED_AT_ONCE`].
#[inline(always)]
fn scan_centres<S: Simd>(simd: S, centres: &Codes, queries: Range<usize>, scratch: &mut Scratch) {
    let chosen: [u32; ROUTED_AT_ONCE] = std::array::from_fn(|place| (queries.start + place) as u32);
    scratch.lists.first_row = 0;
    scratch.lists.first_query = queries.start as u32;
    let mut all = Masked {
        lists: &mut scratch.lists,
        mask: &RowMask::default(),
    };
    centres.multiply(
        simd,
        0..centres.len(),
        &scratch.queries,
        &chosen[..queries.len()],
        &mut all,
    );
}

#[simd]
fn route<S: Simd>(
    simd: S,
    centres: &Codes,
    queries: Range<usize>,
    probes: usize,
    scratch: &mut Scratch,
    routes: &mut Routes,
) {
    for first in queries.clone().step_by(ROUTED_AT_ONCE) {
        let count = ROUTED_AT_ONCE.min(queries.end - first);
        scratch.lists.reset(count, probes);
        scan_centres(simd, centres, first..first + count, scratch);
        for query in 0..count {
            let (scores, buckets) = scratch.lists.finish(simd, query);
            let least = scores.iter().copied().fold(f32::INFINITY, f32::min);
            let nearest = scores.iter().position(|&score| score == least).unwrap_or(0);
            let start = routes.buckets.len();
            routes.buckets.extend_from_slice(buckets);
            routes.buckets.swap(start, start + nearest);
            routes.end_query();
        }
    }
}

#[simd]
fn scan<S: Simd>(simd: S, linear: &Linear, starts: &[u32], mask: &RowMask, scratch: &mut Scratch, found: &mut Found) {
    let Scratch {
        queries, lists, visits, ..
    } = scratch;
    lists.first_query = 0;
    for run in &visits.runs {
        lists.first_row = starts[run.bucket];
        let tiles = linear.buckets.tiles(run.bucket);
        let visitors = &visits.queries[run.visitors.clone()];
        let mut masked = Masked { lists, mask };
        linear
            .buckets
            .points
            .multiply(simd, tiles, queries, visitors, &mut masked);
    }
    for query in 0..queries.len() {
        push_entries(lists.finish(simd, query), &mut found.entries);
        found.end_query();
    }
}

/// The order in which buckets are scanned, and for which queries.
#[derive(Default)]
struct Visits {
    runs: Vec<Run>,
    queries: Vec<u32>,
    /// For each bucket, where its next visitor goes in `queries`.
    next: Vec<u32>,
}

/// One scan of a bucket.
struct Run {
    bucket: usize,
    /// The part of [`Visits::queries`] that shares it.
    visitors: Range<usize>,
}

impl Visits {
    fn plan(&mut self, routes: &Routes, buckets: usize) {
        self.runs.clear();
        self.queries.clear();
        let few_buckets_shared = routes.buckets.len() < buckets / 4;
        if few_buckets_shared {
            self.plan_by_query(routes);
        } else {
            self.plan_by_bucket(routes, buckets);
        }
    }

    /// Each query scans its buckets alone. It takes the nearest first, which gives it a tight limit for the others.
    fn plan_by_query(&mut self, routes: &Routes) {
        for query in 0..routes.len() {
            self.runs.extend(routes.of(query).iter().map(|&bucket| Run {
                bucket: bucket as usize,
                visitors: query..query + 1,
            }));
            self.queries.push(query as u32);
        }
    }

    /// Each bucket is scanned once for all its visitors, so that its codes are fetched once. This is a counting sort.
    fn plan_by_bucket(&mut self, routes: &Routes, buckets: usize) {
        // `next` first counts each bucket's visitors.
        self.next.clear();
        self.next.resize(buckets, 0);
        for &bucket in &routes.buckets {
            self.next[bucket as usize] += 1;
        }
        let mut start = 0;
        for (bucket, next) in self.next.iter_mut().enumerate() {
            let count = *next as usize;
            if count > 0 {
                let visitors = start..start + count;
                self.runs.push(Run { bucket, visitors });
                *next = start as u32;
                start += count;
            }
        }
        self.queries.resize(start, 0);
        for query in 0..routes.len() {
            for &bucket in routes.of(query) {
                let next = &mut self.next[bucket as usize];
                self.queries[*next as usize] = query as u32;
                *next += 1;
            }
        }
    }
}
