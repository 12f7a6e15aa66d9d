//! The scan for the Euclidean metric, the cosine and the dot product: the vector index's bytes bound the leaves.
//!
//! The leaves lie as points in buckets of near ones. `query_point` places each query among them, and turns its limit into
//! a threshold on the bytes. [`crate::quantise`] does the scan, and calls back for each leaf that it cannot rule out.

mod query_point;

use fearless_simd::{Simd, dispatch};

use self::query_point::QueryPoint;
use crate::quantise::{ExactScorer, PruneThreshold, QueryCodes};
use crate::symbolic::options::Metric;
use crate::symbolic::search::nearest::Nearest;
use crate::symbolic::search::query::EncodedQuery;
use crate::symbolic::search::scope::Scope;
use crate::symbolic::store::tiles::Tiles;

/// The most queries that share a scan.
pub(in crate::symbolic::search) const QUERIES: usize = 512;

/// Searches each query in those of its scopes that are whole tries with tiles.
pub(in crate::symbolic::search) fn search(queries: &[EncodedQuery<'_>], scopes: &[&[Scope]], nearest: &mut [Nearest]) {
    for (segment, stored) in queries[0].model.segments.iter().enumerate() {
        let Some(tiles) = &stored.tiles else { continue };
        let at_root = |scope: &&Scope| scope.segment == segment && scope.node.depth == 0;
        let scopes: Vec<Option<&Scope>> = scopes.iter().map(|scopes| scopes.iter().find(at_root)).collect();
        if scopes.iter().any(Option::is_some) {
            search_segment(tiles, segment, queries, &scopes, nearest);
        }
    }
}

fn search_segment(
    tiles: &Tiles,
    segment: usize,
    queries: &[EncodedQuery<'_>],
    scopes: &[Option<&Scope>],
    nearest: &mut [Nearest],
) {
    let cpu = queries[0].model.runtime.cpu;
    let (codes, points) = encode(tiles, queries);
    let mut thresholds: Vec<_> = (0..queries.len())
        .map(|lane| points[lane].threshold(queries[lane].model, nearest[lane].limit()))
        .collect();
    let mut scorer = LeafScorer {
        tiles,
        segment,
        queries,
        points: &points,
        nearest,
    };
    // A scope owns the buckets whose first slot has the number of one of its leaves. So the parts of a segment divide its
    // buckets among them as they do its leaves.
    let owns = |lane: usize, bucket: usize| {
        scopes[lane].is_some_and(|scope| scope.leaves.contains(&(bucket * tiles.bucket_leaves)))
    };

    // Each query's nearest bucket comes first, and gives it a limit by which to pass over most others.
    let homes = tiles.buckets.homes(cpu, &codes);
    let mut visitors = vec![Vec::new(); tiles.buckets.len()];
    for (lane, &home) in homes.iter().enumerate() {
        if owns(lane, home) {
            visitors[home].push(lane as u32);
        }
    }
    tiles.buckets.scan(cpu, &codes, &visitors, &mut thresholds, &mut scorer);

    visitors = tiles.buckets.visitors(cpu, &codes, &thresholds);
    for (bucket, visitors) in visitors.iter_mut().enumerate() {
        visitors.retain(|&lane| homes[lane as usize] != bucket && owns(lane as usize, bucket));
    }
    tiles.buckets.scan(cpu, &codes, &visitors, &mut thresholds, &mut scorer);
}

/// The queries as bytes, and as what makes their thresholds.
fn encode(tiles: &Tiles, queries: &[EncodedQuery<'_>]) -> (QueryCodes, Vec<QueryPoint>) {
    let model = queries[0].model;
    let dimensions = model.basis.features.len();
    let mut codes = QueryCodes::default();
    // A squared distance has twice the product in it.
    codes.reset(
        dimensions,
        if model.basis.options.metric == Metric::DotProduct {
            1.0
        } else {
            2.0
        },
    );
    let mut exact = Vec::new();
    let mut rounded = vec![0.0; dimensions.next_multiple_of(16)];
    let mut points = Vec::with_capacity(queries.len());
    for &query in queries {
        let scale = query_point::place(&tiles.space, query, &mut exact, &mut rounded);
        let rounding = dispatch!(model.runtime.cpu.0, simd => *codes.push(simd, &rounded));
        points.push(QueryPoint { rounding, scale });
    }
    (codes, points)
}

/// Measures the leaves of one segment for the queries.
struct LeafScorer<'a> {
    tiles: &'a Tiles,
    segment: usize,
    queries: &'a [EncodedQuery<'a>],
    points: &'a [QueryPoint],
    nearest: &'a mut [Nearest],
}

impl ExactScorer for LeafScorer<'_> {
    #[inline]
    fn measure<S: Simd>(&mut self, _: S, lane: usize, bucket: usize, member: usize) -> Option<PruneThreshold> {
        let query = self.queries[lane];
        let nearest = &mut self.nearest[lane];
        let segment = &query.model.segments[self.segment];
        let leaf = self.tiles.leaves[bucket * self.tiles.bucket_leaves + member] as usize;
        let old_limit = nearest.limit();
        let distance = query.measure(segment, leaf, old_limit)?;
        nearest.offer(distance, self.segment, &segment.trie, leaf);
        (nearest.limit() < old_limit).then(|| self.points[lane].threshold(query.model, nearest.limit()))
    }
}
