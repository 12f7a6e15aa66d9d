//! The scan for the Euclidean metric, the cosine and the dot product: the vector index's bytes bound the leaves.

pub(crate) mod query_point;

use fearless_simd::{Simd, dispatch};

use super::Scope;
use super::nearest::Nearest;
use super::query::Probe;
use crate::quantise::{Gate, Judge, QueryCodes};
use crate::symbolic::options::Metric;
use crate::symbolic::store::tiles::{BUCKET, Tiles};
use query_point::Lens;

/// The most queries that share a scan.
pub(crate) const QUERIES: usize = 512;

/// Searches each query that has a scope, which must be at the root. A scope owns the buckets whose first slot has
/// the number of one of its leaves, so the parts of a segment divide its buckets as they do its leaves.
pub(crate) fn search(tiles: &Tiles, segment: usize, queries: &[(Probe<'_>, Option<&Scope>)], nearest: &mut [Nearest]) {
    let Some(&(Probe { model, .. }, _)) = queries.first() else {
        return;
    };
    let cpu = model.runtime.cpu;
    let mut codes = QueryCodes::default();
    let mut buffer = Vec::new();
    let mut point = vec![0.0; model.features.len().next_multiple_of(16)];
    codes.reset(
        model.features.len(),
        if model.options.metric == Metric::DotProduct {
            1.0
        } else {
            2.0
        },
    );
    let place = |&(probe, _): &(Probe<'_>, _)| {
        let encode = |point: &[f32]| dispatch!(cpu.0, simd => *codes.push(simd, point));
        Lens::of(&tiles.space, probe, &mut buffer, &mut point, encode)
    };
    let lenses: Vec<_> = queries.iter().map(place).collect();
    let mut gates: Vec<_> = lenses
        .iter()
        .zip(&*nearest)
        .map(|(lens, nearest)| lens.gate(model, nearest.limit()))
        .collect();
    let mut judge = Measurer {
        leaves: &tiles.leaves,
        segment,
        queries,
        lenses: &lenses,
        nearest,
    };
    let owns = |query: usize, bucket: usize| {
        queries[query]
            .1
            .is_some_and(|scope| scope.leaves.contains(&(bucket * BUCKET)))
    };

    // Each query's nearest bucket comes first, and gives it a limit by which to pass over most others.
    let homes = tiles.buckets.homes(cpu, &codes);
    let mut visitors = vec![Vec::new(); tiles.buckets.len()];
    for (query, &home) in homes.iter().enumerate().filter(|&(query, &home)| owns(query, home)) {
        visitors[home].push(query as u32);
    }
    tiles.buckets.sift(cpu, &codes, &visitors, &mut gates, &mut judge);
    visitors = tiles.buckets.visitors(cpu, &codes, &gates);
    for (bucket, visitors) in visitors.iter_mut().enumerate() {
        visitors.retain(|&query| homes[query as usize] != bucket && owns(query as usize, bucket));
    }
    tiles.buckets.sift(cpu, &codes, &visitors, &mut gates, &mut judge);
}

struct Measurer<'a> {
    leaves: &'a [u32],
    segment: usize,
    queries: &'a [(Probe<'a>, Option<&'a Scope>)],
    lenses: &'a [Lens],
    nearest: &'a mut [Nearest],
}

impl Judge for Measurer<'_> {
    #[inline]
    fn measure<S: Simd>(&mut self, _: S, query: usize, bucket: usize, member: usize) -> Option<Gate> {
        let probe = self.queries[query].0;
        let nearest = &mut self.nearest[query];
        let leaf = self.leaves[bucket * BUCKET + member];
        let segment = &probe.model.segments[self.segment];
        let limit = nearest.limit();
        nearest.offer(
            probe.measure(segment, leaf as usize, limit)?,
            self.segment,
            &segment.trie,
            leaf as usize,
        );
        (nearest.limit() < limit).then(|| self.lenses[query].gate(probe.model, nearest.limit()))
    }
}
