//! The scan for the Euclidean metric, the cosine and the dot product: the vector index's bytes bound the leaves.

pub(crate) mod query_point;

use fearless_simd::{Simd, dispatch};

use super::Scope;
use super::nearest::Nearest;
use super::query::EncodedQuery;
use crate::quantise::{ExactScorer, PruneThreshold, QueryCodes};
use crate::symbolic::options::Metric;
use crate::symbolic::store::tiles::Tiles;
use query_point::QueryPoint;

/// The most queries that share a scan.
pub(crate) const QUERIES: usize = 512;

/// Searches each query that has a scope, which must be at the root. A scope owns the buckets whose first slot has
/// the number of one of its leaves, so the parts of a segment divide its buckets as they do its leaves.
pub(crate) fn search(
    tiles: &Tiles,
    segment: usize,
    queries: &[(EncodedQuery<'_>, Option<&Scope>)],
    nearest: &mut [Nearest],
) {
    let Some(&(EncodedQuery { model, .. }, _)) = queries.first() else {
        return;
    };
    let cpu = model.runtime.cpu;
    let mut codes = QueryCodes::default();
    let mut buffer = Vec::new();
    let mut point = vec![0.0; model.basis.features.len().next_multiple_of(16)];
    codes.reset(
        model.basis.features.len(),
        if model.basis.options.metric == Metric::DotProduct {
            1.0
        } else {
            2.0
        },
    );
    let place = |&(query, _): &(EncodedQuery<'_>, _)| {
        let encode = |point: &[f32]| dispatch!(cpu.0, simd => *codes.push(simd, point));
        QueryPoint::of(&tiles.space, query, &mut buffer, &mut point, encode)
    };
    let query_points: Vec<_> = queries.iter().map(place).collect();
    let mut thresholds: Vec<_> = query_points
        .iter()
        .zip(&*nearest)
        .map(|(query_point, nearest)| query_point.threshold(model, nearest.limit()))
        .collect();
    let mut scorer = LeafScorer {
        tiles,
        segment,
        queries,
        query_points: &query_points,
        nearest,
    };
    let owns = |query_index: usize, bucket: usize| {
        queries[query_index]
            .1
            .is_some_and(|scope| scope.leaves.contains(&(bucket * tiles.bucket_leaves)))
    };

    // Each query's nearest bucket comes first, and gives it a limit by which to pass over most others.
    let homes = tiles.buckets.homes(cpu, &codes);
    let mut visitors = vec![Vec::new(); tiles.buckets.len()];
    for (query_index, &home) in homes
        .iter()
        .enumerate()
        .filter(|&(query_index, &home)| owns(query_index, home))
    {
        visitors[home].push(query_index as u32);
    }
    tiles.buckets.scan(cpu, &codes, &visitors, &mut thresholds, &mut scorer);
    visitors = tiles.buckets.visitors(cpu, &codes, &thresholds);
    for (bucket, visitors) in visitors.iter_mut().enumerate() {
        visitors.retain(|&query_index| homes[query_index as usize] != bucket && owns(query_index as usize, bucket));
    }
    tiles.buckets.scan(cpu, &codes, &visitors, &mut thresholds, &mut scorer);
}

struct LeafScorer<'a> {
    tiles: &'a Tiles,
    segment: usize,
    queries: &'a [(EncodedQuery<'a>, Option<&'a Scope>)],
    query_points: &'a [QueryPoint],
    nearest: &'a mut [Nearest],
}

impl ExactScorer for LeafScorer<'_> {
    #[inline]
    fn measure<S: Simd>(&mut self, _: S, query_index: usize, bucket: usize, member: usize) -> Option<PruneThreshold> {
        let query = self.queries[query_index].0;
        let nearest = &mut self.nearest[query_index];
        let leaf = self.tiles.leaves[bucket * self.tiles.bucket_leaves + member];
        let segment = &query.model.segments[self.segment];
        let limit = nearest.limit();
        nearest.offer(
            query.measure(segment, leaf as usize, limit)?,
            self.segment,
            &segment.trie,
            leaf as usize,
        );
        (nearest.limit() < limit).then(|| self.query_points[query_index].threshold(query.model, nearest.limit()))
    }
}
