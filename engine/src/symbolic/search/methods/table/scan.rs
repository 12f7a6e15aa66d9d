//! One pass through a trie, which adds up lines of the table and collects the leaves that are near enough.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, mask16x32, u16x32};
use fearless_simd_macros::simd;

use super::Lanes;
use super::costs::Costs;
use crate::base::simd::Cpu;
use crate::base::simd::lanes::{LANES, Line, add_lines, insert_distinct, within};
use crate::symbolic::search::scope::Scope;
use crate::symbolic::store::instance_model::InstanceModel;
use crate::symbolic::store::trie::{Node, Trie};

/// The leaves on either side of a query's own place that give it a first limit.
const SEED_REACH: usize = 16;
/// A node this small is scanned leaf by leaf, since testing its children would cost more than it saves.
const SMALL_NODE: usize = 32;
/// The candidates are thinned whenever their number has doubled, but not before there are this many more.
const FEWEST_TO_THIN: usize = 1 << 14;

/// A leaf that was within the limits of some queries when it was met.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub bounds: [u16; LANES],
    pub lanes: Lanes,
    pub segment: u32,
    pub leaf: u32,
}

/// Queries that search the same scope.
pub(super) struct Group<'a> {
    pub scope: &'a Scope,
    pub lanes: Lanes,
    /// The leaf near which each of them would sort, rising.
    pub seeds: Vec<usize>,
}

/// The leaves that the scans have collected, and the limits under which they collect.
pub(super) struct Candidates {
    pub leaves: Vec<Candidate>,
    pub limits: Line,
    /// Each query's lowest distinct bounds, rising, from which its limit is guessed. Empty if the limits are fixed.
    pub lowest: Vec<Line>,
}

impl Default for Candidates {
    fn default() -> Candidates {
        Candidates {
            leaves: Vec::new(),
            limits: Line::MAX,
            lowest: Vec::new(),
        }
    }
}

impl Candidates {
    /// Collects from one group's scope, unless its segment is too small to have lines.
    pub fn scan(&mut self, model: &InstanceModel, costs: &Costs, group: &Group<'_>) {
        let segment = &model.segments[group.scope.segment];
        let Some(lines) = &segment.lines else { return };
        let width = model.basis.features.len();
        let mut scan = Scan {
            trie: &segment.trie,
            lines,
            width,
            table: &costs.table,
            scope: group.scope,
            active: group.lanes,
            start: group.seeds[group.seeds.len() / 2],
            slack: Line(costs.slack),
            // Each feature's cost is rounded down by up to 1, and such errors add up like a random walk.
            gap: width.isqrt() as u16,
            thin_at: 2 * self.leaves.len() + FEWEST_TO_THIN,
            limits: &mut self.limits,
            lowest: &mut self.lowest,
            candidates: &mut self.leaves,
        };
        dispatch!(model.runtime.cpu.0, simd => run(simd, &mut scan, &group.seeds));
    }

    pub fn drop_those_beyond_limits(&mut self, cpu: Cpu) {
        dispatch!(cpu.0, simd => thin(simd, &mut self.leaves, &self.limits));
    }
}

/// Drops the candidates that the limits have since passed. Every one is copied, since a branch would go either way.
#[simd]
fn thin<S: Simd>(simd: S, candidates: &mut Vec<Candidate>, limits: &Line) {
    let mut kept = 0;
    for index in 0..candidates.len() {
        let mut candidate = candidates[index];
        candidate.lanes &= within(u16x32::load_array(simd, candidate.bounds), limits.load(simd));
        candidates[kept] = candidate;
        kept += usize::from(candidate.lanes != 0);
    }
    candidates.truncate(kept);
}

/// The state of one pass through one scope.
struct Scan<'a> {
    trie: &'a Trie,
    /// The line of each value of each leaf, `width` to a leaf.
    lines: &'a [u32],
    width: usize,
    table: &'a [Line],
    scope: &'a Scope,
    active: Lanes,
    /// The leaf whose subtrees are visited first.
    start: usize,
    /// What is added to a bound to guess a limit.
    slack: Line,
    /// Bounds this close may be one distance rounded differently, so they count once.
    gap: u16,
    thin_at: usize,
    limits: &'a mut Line,
    lowest: &'a mut [Line],
    candidates: &'a mut Vec<Candidate>,
}

#[simd]
fn run<S: Simd>(simd: S, scan: &mut Scan<'_>, seeds: &[usize]) {
    // The other lanes start saturated, so that they never count among the lowest bounds.
    let active = mask16x32::from_bitmask(simd, scan.active.into());
    let no_cost = active.select(u16x32::splat(simd, 0), u16x32::splat(simd, u16::MAX));
    let seeds_are_few = scan.scope.leaves.len() > 4 * SEED_REACH * seeds.len();
    if !scan.lowest.is_empty() && seeds_are_few {
        guess_from_seeds(simd, scan, seeds, no_cost);
    }
    visit(simd, scan, &scan.scope.node.clone(), no_cost);
}

/// The leaves that sort beside a query are likely to be near it, so looking at them first gives it a low limit at once.
/// They only set the limits now, and become candidates when the scan proper meets them again.
#[inline(always)]
fn guess_from_seeds<S: Simd>(simd: S, scan: &mut Scan<'_>, seeds: &[usize], no_cost: u16x32<S>) {
    let collected = scan.candidates.len();
    let thin_at = scan.thin_at;
    scan.thin_at = usize::MAX;
    let mut done = 0;
    for &seed in seeds {
        let around = seed.saturating_sub(SEED_REACH).max(done)..seed + SEED_REACH;
        done = around.end;
        visit_leaves(simd, scan, around, scan.scope.node.depth, no_cost);
    }
    scan.candidates.truncate(collected);
    scan.thin_at = thin_at;
}

/// Scans below a node, whose prefix costs `prefix_cost`.
#[simd]
fn visit<S: Simd>(simd: S, scan: &mut Scan<'_>, node: &Node, prefix_cost: u16x32<S>) {
    let trie = scan.trie;
    if node.leaves.len() <= SMALL_NODE || !trie.lists_children(node) {
        return visit_leaves(simd, scan, node.leaves.clone(), node.depth, prefix_cost);
    }
    // The child in which the queries would sort goes first, since it lowers their limits the most.
    if node.leaves.contains(&scan.start)
        && let Ok(child) = trie.child(node, trie.leaves.get(scan.start, node.depth))
    {
        enter(simd, scan, &child, prefix_cost);
    }
    for child in trie.children(node) {
        if !child.leaves.contains(&scan.start) {
            enter(simd, scan, &child, prefix_cost);
        }
    }
}

/// Adds the cost of a node's own value, and scans below it unless that is too much for every query.
#[inline(always)]
fn enter<S: Simd>(simd: S, scan: &mut Scan<'_>, node: &Node, parent_cost: u16x32<S>) {
    let line = scan.lines[node.leaves.start * scan.width + node.depth - 1];
    let prefix_cost = parent_cost.saturating_add(scan.table[line as usize].load(simd));
    if within(prefix_cost, scan.limits.load(simd)) & scan.active != 0 {
        visit(simd, scan, node, prefix_cost);
    }
}

/// Bounds each leaf, by adding the lines of its values from `depth` on. This is where the time goes.
#[inline(always)]
fn visit_leaves<S: Simd>(simd: S, scan: &mut Scan<'_>, leaves: Range<usize>, depth: usize, prefix_cost: u16x32<S>) {
    let leaves = leaves.start.max(scan.scope.leaves.start)..leaves.end.min(scan.scope.leaves.end);
    let Some(rows) = scan.lines.get(leaves.start * scan.width..leaves.end * scan.width) else {
        return;
    };
    // Local copies stay in registers.
    let table = scan.table;
    let active = scan.active;
    let mut limits = scan.limits.load(simd);
    for (row, leaf) in rows.chunks_exact(scan.width).zip(leaves) {
        let bounds = add_lines(simd, prefix_cost, table, &row[depth..]);
        let lanes = within(bounds, limits) & active;
        if lanes != 0 {
            let candidate = Candidate {
                bounds: bounds.to_array(),
                lanes,
                segment: scan.scope.segment as u32,
                leaf: leaf as u32,
            };
            admit(simd, scan, candidate);
            limits = scan.limits.load(simd);
        }
    }
}

/// Keeps a candidate, and lowers the guessed limits by its bounds.
#[inline(always)]
fn admit<S: Simd>(simd: S, scan: &mut Scan<'_>, candidate: Candidate) {
    scan.candidates.push(candidate);
    if !scan.lowest.is_empty() {
        let kth_lowest = insert_distinct(simd, scan.lowest, u16x32::load_array(simd, candidate.bounds), scan.gap);
        let guess = kth_lowest.saturating_add(scan.slack.load(simd));
        guess.min(scan.limits.load(simd)).store_array(&mut scan.limits.0);
    }
    if scan.candidates.len() >= scan.thin_at {
        thin(simd, scan.candidates, scan.limits);
        scan.thin_at = scan.thin_at.max(2 * scan.candidates.len());
    }
}
