//! The table scan: 32 queries walk the trie together, adding one line of costs per value.
//!
//! Exact distances are costly under these metrics, so none is computed during the scan. Each query's limit is instead
//! guessed from its lowest bounds. The leaves under it are measured afterwards, and a query whose exact limit turns out
//! to lie above the guess is scanned once more with that limit.

pub(crate) mod costs;
pub(crate) mod string_costs;

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, mask16x32, u16x32};
use fearless_simd_macros::simd;

use super::Scope;
use super::nearest::Nearest;
use super::query::EncodedQuery;
use crate::base::simd::lanes::{LANES, Line, add_lines, insert_distinct, within};
use crate::base::simd::set_bits;
use crate::symbolic::store::instance_model::InstanceModel;
use crate::symbolic::store::trie::{Node, Trie};
use costs::Costs;

/// The leaves on either side of a query's own place that give it a first limit.
const SEED_REACH: usize = 16;
/// A node this small is scanned leaf by leaf, since testing its children would cost more than it saves.
const SMALL_NODE: usize = 32;

/// Limits below this share of the full cost are lost in the rounding of the table, so the next queries zoom in.
const FINE: f64 = 1.0 / 256.0;
/// The share of the full cost at which a zoom puts the usual limit.
const ZOOMED: f64 = 1.0 / 16.0;
const FINEST: f64 = 1e-12;

/// A leaf that was within the limits of the queries in `lanes` when it was met.
#[derive(Clone, Copy)]
struct Candidate {
    bounds: [u16; LANES],
    lanes: u32,
    segment: u32,
    leaf: u32,
}

#[derive(Default)]
pub(crate) struct Scanner {
    costs: Costs,
    /// The share of the full cost within which most limits of the last queries lay.
    usual_share: f64,
    /// Each query's lowest distinct bounds, rising.
    lowest: Vec<Line>,
    candidates: Vec<Candidate>,
    /// Each query's candidates, as bound, segment and leaf.
    queues: [Vec<(u16, u32, u32)>; LANES],
}

impl Scanner {
    /// Searches up to 32 queries, each in those of its scopes whose segment has lines.
    pub fn search(
        &mut self,
        model: &InstanceModel,
        lanes: &[(EncodedQuery<'_>, &[Scope])],
        slots: usize,
        nearest: &mut [Nearest],
    ) {
        let batch: Vec<_> = lanes.iter().map(|&(query, _)| query).collect();
        let mut pending = u32::MAX >> (LANES - lanes.len());
        if self.usual_share > 0.0 && self.usual_share < FINE {
            self.costs.fill(model, &batch, ZOOMED / self.usual_share);
            pending = self.settle(lanes, &batch, slots, pending, u16::MAX - 1, nearest);
        }
        if pending != 0 {
            self.costs.fill(model, &batch, 1.0);
            self.settle(lanes, &batch, slots, pending, u16::MAX, nearest);
        }
        let mut shares: Vec<_> = (0..lanes.len())
            .map(|lane| self.costs.share(lane, nearest[lane].limit()))
            .collect();
        self.usual_share = shares
            .select_nth_unstable_by(lanes.len() * 3 / 4, f64::total_cmp)
            .1
            .max(FINEST);
    }

    /// Searches the `pending` lanes, and returns those whose limits lie above the `ceiling`.
    fn settle(
        &mut self,
        lanes: &[(EncodedQuery<'_>, &[Scope])],
        batch: &[EncodedQuery<'_>],
        slots: usize,
        mut pending: u32,
        ceiling: u16,
        nearest: &mut [Nearest],
    ) -> u32 {
        self.lowest.clear();
        // A query that is held out meets its own leaf, which may count for nothing.
        self.lowest
            .resize(slots + usize::from(batch[0].held_out.is_some()), Line::MAX);
        let mut limits = Line::MAX;
        let mut beyond = 0;
        for (lane, nearest) in nearest[..lanes.len()].iter().enumerate() {
            limits.0[lane] = self.costs.units(lane, nearest.limit()).min(ceiling);
            let known = self.lowest.iter_mut().zip(nearest.distances());
            known.for_each(|(line, &distance)| line.0[lane] = self.costs.units(lane, distance));
        }
        while pending != 0 {
            self.scan(batch[0].model, lanes, pending, &mut limits);
            self.measure(batch, slots, &limits, nearest);
            for lane in set_bits(pending.into()) {
                let needed = self.costs.units(lane, nearest[lane].limit());
                if needed <= limits.0[lane] {
                    pending &= !(1 << lane);
                } else {
                    limits.0[lane] = needed;
                    beyond |= u32::from(needed > ceiling) << lane;
                    nearest[lane].forget_hits();
                }
            }
            pending &= !beyond;
            // From here on the limits are exact ones, so the next round is the last.
            self.lowest.clear();
        }
        beyond
    }

    /// Collects the candidates of the `pending` lanes. Queries with the same scope go through it together.
    fn scan(&mut self, model: &InstanceModel, lanes: &[(EncodedQuery<'_>, &[Scope])], pending: u32, limits: &mut Line) {
        let mut groups: Vec<(&Scope, u32, Vec<usize>)> = Vec::new();
        for lane in set_bits(pending.into()) {
            for scope in lanes[lane].1 {
                let same = |other: &Scope| (other.segment, &other.node) == (scope.segment, &scope.node);
                let group = groups.iter().rposition(|(other, ..)| same(other)).unwrap_or_else(|| {
                    groups.push((scope, 0, Vec::new()));
                    groups.len() - 1
                });
                groups[group].1 |= 1 << lane;
                groups[group].2.push(scope.seed);
            }
        }
        self.candidates.clear();
        for (scope, active, seeds) in groups {
            let segment = &model.segments[scope.segment];
            let Some(lines) = &segment.lines else { continue };
            let mut scan = Scan {
                trie: &segment.trie,
                lines,
                width: model.basis.features.len(),
                table: &self.costs.table,
                scope,
                active,
                start: seeds[seeds.len() / 2],
                slack: Line(self.costs.slack),
                gap: model.basis.features.len().isqrt() as u16,
                limits,
                lowest: &mut self.lowest,
                sweep_at: 2 * self.candidates.len() + (1 << 14),
                candidates: &mut self.candidates,
            };
            dispatch!(model.runtime.cpu.0, simd => run(simd, &mut scan, &seeds));
        }
    }

    /// Measures each query's candidates by rising bound, until the bounds pass its exact limit.
    fn measure(&mut self, batch: &[EncodedQuery<'_>], slots: usize, limits: &Line, nearest: &mut [Nearest]) {
        dispatch!(batch[0].model.runtime.cpu.0, simd => sweep(simd, &mut self.candidates, limits));
        for candidate in &self.candidates {
            for lane in set_bits(candidate.lanes.into()) {
                self.queues[lane].push((candidate.bounds[lane], candidate.segment, candidate.leaf));
            }
        }
        for (lane, (&query, nearest)) in batch.iter().zip(nearest).enumerate() {
            self.queues[lane].sort_unstable_by_key(|&(bound, ..)| bound);
            prefetch_pairs(query, &self.queues[lane][..self.queues[lane].len().min(2 * slots)]);
            for (bound, segment, leaf) in self.queues[lane].drain(..) {
                if bound > self.costs.units(lane, nearest.limit()) {
                    break;
                }
                let stored = &query.model.segments[segment as usize];
                if let Some(distance) = query.measure(stored, leaf as usize, nearest.limit()) {
                    nearest.offer(distance, segment as usize, &stored.trie, leaf as usize);
                }
            }
        }
    }
}

/// Starts to fetch what the distance cache knows about the values of these candidates.
fn prefetch_pairs(query: EncodedQuery<'_>, candidates: &[(u16, u32, u32)]) {
    let model = query.model;
    let distance_cache = query.model.distance_cache();
    for (level, feature) in model
        .basis
        .features
        .iter()
        .enumerate()
        .filter(|(_, feature)| feature.metric.compares_classes())
    {
        let own = (feature.first_line as u32).wrapping_add(query.profile(level));
        for &(_, segment, leaf) in candidates {
            let lines = model.segments[segment as usize].lines.as_deref().unwrap_or_default();
            distance_cache.prefetch(own, lines[leaf as usize * model.basis.features.len() + level]);
        }
    }
}

/// Drops the candidates that the limits have since passed.
#[simd]
fn sweep<S: Simd>(simd: S, candidates: &mut Vec<Candidate>, limits: &Line) {
    let mut kept = 0;
    for index in 0..candidates.len() {
        let mut candidate = candidates[index];
        candidate.lanes &= within(u16x32::load_array(simd, candidate.bounds), limits.load(simd));
        candidates[kept] = candidate;
        kept += usize::from(candidate.lanes != 0);
    }
    candidates.truncate(kept);
}

/// One pass through one scope, for the `active` lanes.
struct Scan<'a> {
    trie: &'a Trie,
    lines: &'a [u32],
    width: usize,
    table: &'a [Line],
    scope: &'a Scope,
    active: u32,
    /// The leaf whose subtrees are visited first.
    start: usize,
    slack: Line,
    /// Bounds this close may be one distance rounded differently, so they count once.
    gap: u16,
    limits: &'a mut Line,
    /// Empty if the limits are fixed.
    lowest: &'a mut [Line],
    candidates: &'a mut Vec<Candidate>,
    sweep_at: usize,
}

#[simd]
fn run<S: Simd>(simd: S, scan: &mut Scan<'_>, seeds: &[usize]) {
    let active = mask16x32::from_bitmask(simd, scan.active.into());
    let zero = active.select(u16x32::splat(simd, 0), u16x32::splat(simd, u16::MAX));
    if !scan.lowest.is_empty() && scan.scope.leaves.len() > 4 * SEED_REACH * seeds.len() {
        // These leaves only set the limits now, and become candidates when they are met again.
        let collected = scan.candidates.len();
        let sweep_at = std::mem::replace(&mut scan.sweep_at, usize::MAX);
        let mut done = 0;
        for &seed in seeds {
            visit_leaves(
                simd,
                scan,
                seed.saturating_sub(SEED_REACH).max(done)..seed + SEED_REACH,
                scan.scope.node.depth,
                zero,
            );
            done = seed + SEED_REACH;
        }
        scan.candidates.truncate(collected);
        scan.sweep_at = sweep_at;
    }
    visit(simd, scan, &scan.scope.node.clone(), zero);
}

#[simd]
fn visit<S: Simd>(simd: S, scan: &mut Scan<'_>, node: &Node, sum: u16x32<S>) {
    let trie = scan.trie;
    if node.leaves.len() <= SMALL_NODE || !trie.lists_children(node) {
        return visit_leaves(simd, scan, node.leaves.clone(), node.depth, sum);
    }
    let first = node
        .leaves
        .contains(&scan.start)
        .then(|| trie.child(node, trie.leaves.get(scan.start, node.depth)).ok())
        .flatten();
    if let Some(child) = first {
        enter(simd, scan, &child, sum);
    }
    for child in trie.children(node) {
        if !child.leaves.contains(&scan.start) {
            enter(simd, scan, &child, sum);
        }
    }
}

#[inline(always)]
fn enter<S: Simd>(simd: S, scan: &mut Scan<'_>, node: &Node, above: u16x32<S>) {
    let line = scan.lines[node.leaves.start * scan.width + node.depth - 1];
    let sum = above.saturating_add(scan.table[line as usize].load(simd));
    if within(sum, scan.limits.load(simd)) & scan.active != 0 {
        visit(simd, scan, node, sum);
    }
}

#[inline(always)]
fn visit_leaves<S: Simd>(simd: S, scan: &mut Scan<'_>, leaves: Range<usize>, depth: usize, sum: u16x32<S>) {
    let leaves = leaves.start.max(scan.scope.leaves.start)..leaves.end.min(scan.scope.leaves.end);
    let Some(rows) = scan.lines.get(leaves.start * scan.width..leaves.end * scan.width) else {
        return;
    };
    let table = scan.table;
    let active = scan.active;
    let mut limits = scan.limits.load(simd);
    for (row, leaf) in rows.chunks_exact(scan.width).zip(leaves) {
        let bounds = add_lines(simd, sum, table, &row[depth..]);
        let lanes = within(bounds, limits) & active;
        if lanes != 0 {
            admit(
                simd,
                scan,
                Candidate {
                    bounds: bounds.to_array(),
                    lanes,
                    segment: scan.scope.segment as u32,
                    leaf: leaf as u32,
                },
            );
            limits = scan.limits.load(simd);
        }
    }
}

#[inline(always)]
fn admit<S: Simd>(simd: S, scan: &mut Scan<'_>, candidate: Candidate) {
    scan.candidates.push(candidate);
    if !scan.lowest.is_empty() {
        let last = insert_distinct(simd, scan.lowest, u16x32::load_array(simd, candidate.bounds), scan.gap);
        last.saturating_add(scan.slack.load(simd))
            .min(scan.limits.load(simd))
            .store_array(&mut scan.limits.0);
    }
    if scan.candidates.len() >= scan.sweep_at {
        sweep(simd, scan.candidates, scan.limits);
        scan.sweep_at = scan.sweep_at.max(2 * scan.candidates.len());
    }
}
