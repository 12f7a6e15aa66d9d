//! The fast path for dense vectors: a projection, with routing and the scan done on bytes.

pub(crate) mod components;
pub(crate) mod projection;
pub(crate) mod shortlists;

use std::ops::Range;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use crate::Error;
use crate::base::simd::Cpu;
use crate::base::simd::int8::TILE;
use crate::persist::persist_record;
use crate::quantise::{Buckets, Codes, QueryCodes, StoredPoint};
use crate::vector::cluster::points::{Points, Random, lloyd};
use crate::vector::data::vectors::Vectors;
use crate::vector::nearest::found::{Found, Routes};
use crate::vector::nearest::top_k::Entry;
pub(crate) use components::eigen;
pub(crate) use projection::{Projection, principal_plane};
use shortlists::Shortlists;

const K_MEANS_ROUNDS: usize = 12;
/// k-means sees at most this many rows for each centre, which keeps its cost in proportion to the data.
const ROWS_PER_CENTRE: usize = 128;
/// Queries are routed this many at a time, which keeps their lists in the cache.
const ROUTED_AT_ONCE: usize = 64;

/// The number of clusters for this many rows. With its square root, routing and scanning grow alike.
pub(crate) fn cluster_count(rows: usize) -> usize {
    (3 * rows.isqrt()).min(rows / 112).max(1)
}

/// Each point's nearest centre, judged on bytes.
pub(crate) fn assign(points: &Points, members: &[u32], centres: &Points) -> Vec<u32> {
    let source = |slot| {
        (slot < centres.len()).then(|| StoredPoint {
            point: centres.get(slot as u32),
            dropped: 0.0,
            radius: 0.0,
        })
    };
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

#[derive(Default)]
pub(crate) struct Scratch {
    buffers: projection::Buffers,
    pub queries: QueryCodes,
    lists: Shortlists,
    visits: Visits,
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

    /// Appends the `probes` nearest buckets of some of the embedded queries, the nearest first and the rest in no order.
    pub fn route(&self, queries: Range<usize>, probes: usize, cpu: Cpu, scratch: &mut Scratch, routes: &mut Routes) {
        dispatch!(cpu.0, simd => route(simd, &self.buckets.centres, queries, probes, scratch, routes));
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

    /// Finds each embedded query's `length` lowest estimates in its buckets. `starts` has the first row of each bucket.
    pub fn scan(
        &self,
        routes: &Routes,
        starts: &[u32],
        length: usize,
        cpu: Cpu,
        scratch: &mut Scratch,
        found: &mut Found,
    ) {
        scratch.visits.plan(routes, starts.len() - 1);
        scratch.lists.reset(routes.len(), length);
        dispatch!(cpu.0, simd => scan(simd, self, starts, scratch, found));
    }
}

#[inline(always)]
fn push_entries((scores, rows): (&[f32], &[u32]), entries: &mut Vec<Entry>) {
    entries.extend(scores.iter().zip(rows).map(|(&score, &key)| Entry {
        score: score.into(),
        key,
    }));
}

/// Fills lists 0, 1, … for the given queries.
#[inline(always)]
fn scan_centres<S: Simd>(simd: S, centres: &Codes, queries: Range<usize>, scratch: &mut Scratch) {
    let chosen: [u32; ROUTED_AT_ONCE] = std::array::from_fn(|place| (queries.start + place) as u32);
    scratch.lists.first_row = 0;
    scratch.lists.first_query = queries.start as u32;
    centres.multiply(
        simd,
        0..centres.len(),
        &scratch.queries,
        &chosen[..queries.len()],
        &mut scratch.lists,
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
            let start = routes.buckets.len();
            routes.buckets.extend_from_slice(buckets);
            routes.buckets.swap(
                start,
                start + scores.iter().position(|&score| score == least).unwrap_or(0),
            );
            routes.end_query();
        }
    }
}

#[simd]
fn scan<S: Simd>(simd: S, linear: &Linear, starts: &[u32], scratch: &mut Scratch, found: &mut Found) {
    let Scratch {
        queries, lists, visits, ..
    } = scratch;
    lists.first_query = 0;
    for (bucket, visitors) in &visits.runs {
        lists.first_row = starts[*bucket];
        linear.buckets.points.multiply(
            simd,
            linear.buckets.tiles(*bucket),
            queries,
            &visits.queries[visitors.clone()],
            lists,
        );
    }
    for query in 0..queries.len() {
        push_entries(lists.finish(simd, query), &mut found.entries);
        found.end_query();
    }
}

/// The queries that visit each bucket, so that its codes are fetched once.
#[derive(Default)]
struct Visits {
    runs: Vec<(usize, Range<usize>)>,
    queries: Vec<u32>,
    next: Vec<u32>,
}

impl Visits {
    fn plan(&mut self, routes: &Routes, buckets: usize) {
        self.runs.clear();
        self.queries.clear();
        // So few queries share hardly any bucket. Each takes its nearest first, which gives it a tight limit.
        if routes.buckets.len() < buckets / 4 {
            for query in 0..routes.len() {
                self.runs.extend(
                    routes
                        .of(query)
                        .iter()
                        .map(|&bucket| (bucket as usize, query..query + 1)),
                );
                self.queries.push(query as u32);
            }
            return;
        }
        self.next.clear();
        self.next.resize(buckets, 0);
        routes
            .buckets
            .iter()
            .for_each(|&bucket| self.next[bucket as usize] += 1);
        let mut start = 0;
        for (bucket, next) in self.next.iter_mut().enumerate().filter(|(_, count)| **count > 0) {
            let end = start + std::mem::replace(next, start as u32) as usize;
            self.runs.push((bucket, std::mem::replace(&mut start, end)..end));
        }
        self.queries.resize(start, 0);
        for query in 0..routes.len() {
            for &bucket in routes.of(query) {
                self.queries[self.next[bucket as usize] as usize] = query as u32;
                self.next[bucket as usize] += 1;
            }
        }
    }
}
