//! The scan for the Euclidean metric, the cosine and the dot product: the vector index's bytes bound the leaves.

use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;

use super::Scope;
use super::space::{Lens, Space};
use crate::array::Array;
use crate::codes::{Buckets, Gate, Judge, QueryCodes};
use crate::persist::persist_fields;
use crate::simd::floats::measure;
use crate::symbolic::model::Model;
use crate::symbolic::nearest::Nearest;
use crate::symbolic::options::Metric;
use crate::symbolic::probe::Probe;
use crate::symbolic::trie::Trie;

/// The leaves in every bucket but the last.
const BUCKET: usize = 256;
/// The points from which the direction of a cut is judged.
const SAMPLE: usize = 64;
/// The most queries that share a scan.
pub(super) const QUERIES: usize = 512;

/// The leaves of a trie as points, in buckets of near ones.
#[derive(Clone)]
pub(crate) struct Tiles {
    space: Space,
    buckets: Buckets,
    /// The members of the buckets.
    leaves: Array<u32>,
}
persist_fields!(Tiles { space, buckets, leaves });

impl Tiles {
    pub fn build(model: &Model, trie: &Trie) -> Tiles {
        let (space, width) = (Space::new(model, trie), model.features.len().next_multiple_of(16));
        let mut points = vec![0.0; trie.len() * width];
        let place = |buffer: &mut Vec<f64>, (leaf, out)| space.place_leaf(model, trie, leaf, buffer, out);
        points.par_chunks_mut(width).enumerate().with_min_len(BUCKET).for_each_init(Vec::new, place);
        let point = |leaf: u32| &points[leaf as usize * width..][..width];

        let mut leaves: Vec<_> = (0..trie.len() as u32).map(|leaf| (0.0, leaf)).collect();
        halve(&mut leaves, &point);
        let leaves: Vec<u32> = leaves.into_iter().map(|(_, leaf)| leaf).collect();
        let members: Vec<_> = leaves.chunks(BUCKET).map(<[u32]>::to_vec).collect();
        let mean = |members: &Vec<u32>| {
            let mut mean = vec![0.0; width];
            for &leaf in members {
                mean.iter_mut().zip(point(leaf)).for_each(|(mean, x)| *mean += x / members.len() as f32);
            }
            mean
        };
        let (centres, is_product): (Vec<_>, _) = (members.par_iter().map(mean).collect(), is_product(model));
        let buckets = Buckets::new(
            model.features.len(),
            is_product,
            &members,
            |leaf| (point(leaf), 0.0),
            |bucket| &centres[bucket],
        );
        Tiles { space, buckets, leaves: leaves.into() }
    }

    /// Searches each query that has a scope, which must be at the root. A scope owns the buckets whose first slot has
    /// the number of one of its leaves, so the parts of a segment divide its buckets as they do its leaves.
    pub(super) fn search(&self, segment: usize, queries: &[(Probe<'_>, Option<&Scope>)], nearest: &mut [Nearest]) {
        let Some(&(Probe { model, .. }, _)) = queries.first() else { return };
        let (cpu, mut codes, mut buffer) = (model.runtime.cpu, QueryCodes::default(), Vec::new());
        let mut point = vec![0.0; model.features.len().next_multiple_of(16)];
        codes.reset(model.features.len(), if is_product(model) { 1.0 } else { 2.0 });
        let place = |&(probe, _): &(Probe<'_>, _)| {
            let encode = |point: &[f32]| dispatch!(cpu.0, simd => *codes.push(simd, point));
            self.space.place_query(probe, &mut buffer, &mut point, encode)
        };
        let lenses: Vec<_> = queries.iter().map(place).collect();
        let mut gates: Vec<_> =
            lenses.iter().zip(&*nearest).map(|(lens, nearest)| lens.gate(model, nearest.limit())).collect();
        let mut judge = Measurer { leaves: &self.leaves, segment, queries, lenses: &lenses, nearest };
        let owns = |query: usize, bucket: usize| {
            queries[query].1.is_some_and(|scope| scope.leaves.contains(&(bucket * BUCKET)))
        };

        // Each query's nearest bucket comes first, and gives it a limit by which to pass over most others.
        let (homes, mut visitors) = (self.buckets.homes(cpu, &codes), vec![Vec::new(); self.buckets.len()]);
        for (query, &home) in homes.iter().enumerate().filter(|&(query, &home)| owns(query, home)) {
            visitors[home].push(query as u32);
        }
        self.buckets.sift(cpu, &codes, &visitors, &mut gates, &mut judge);
        visitors = self.buckets.visitors(cpu, &codes, &gates);
        for (bucket, visitors) in visitors.iter_mut().enumerate() {
            visitors.retain(|&query| homes[query as usize] != bucket && owns(query as usize, bucket));
        }
        self.buckets.sift(cpu, &codes, &visitors, &mut gates, &mut judge);
    }
}

fn is_product(model: &Model) -> bool {
    model.options.metric == Metric::DotProduct
}

/// Orders leaves so that each run of [`BUCKET`] lies close together, by cutting across the line between two far points.
/// Each leaf comes with room for its place along that line.
fn halve<'a>(leaves: &mut [(f32, u32)], point: &(impl Fn(u32) -> &'a [f32] + Sync)) {
    if leaves.len() <= BUCKET {
        return;
    }
    let farthest_from = |from: &[f32]| {
        let sample = leaves.iter().step_by(leaves.len() / SAMPLE).map(|&(_, leaf)| point(leaf));
        let far = sample.map(|other| (measure::<false>(from, other), other)).max_by(|a, b| a.0.total_cmp(&b.0));
        far.map_or(point(leaves[0].1), |(_, other)| other)
    };
    let one_end = farthest_from(point(leaves[0].1));
    let line: Vec<f32> = one_end.iter().zip(farthest_from(one_end)).map(|(a, b)| a - b).collect();
    leaves.iter_mut().for_each(|(place, leaf)| *place = measure::<true>(point(*leaf), &line) as f32);
    let middle = leaves.len().div_ceil(2 * BUCKET) * BUCKET;
    leaves.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let (low, high) = leaves.split_at_mut(middle);
    rayon::join(|| halve(low, point), || halve(high, point));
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
        let (probe, nearest, leaf) =
            (self.queries[query].0, &mut self.nearest[query], self.leaves[bucket * BUCKET + member]);
        let (segment, limit) = (&probe.model.segments[self.segment], nearest.limit());
        nearest.offer(probe.measure(segment, leaf as usize, limit)?, self.segment, &segment.trie, leaf as usize);
        (nearest.limit() < limit).then(|| self.lenses[query].gate(probe.model, nearest.limit()))
    }
}
