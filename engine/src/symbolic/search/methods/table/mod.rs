//! The table scan: 32 queries go through the trie together, and each stored value costs them one SIMD addition.
//!
//! **The table.** A distance is a sum of one cost for each feature. Stored values that are equally far from any query,
//! such as two words with the same class distribution, share a *line* of a table. Before the scan, `costs` fills each
//! line with 32 numbers of 16 bits: what that line costs each query, rounded down. Each query has its own place in every
//! line, its *lane*. Adding up the lines of a leaf's values thus gives a lower bound on its distance from all 32 queries.
//!
//! **The scan** (`scan`) does that for every leaf, and skips a subtree once its prefix alone is too far for all queries.
//! A leaf whose bound is within some query's limit becomes a *candidate*.
//!
//! **The limits.** A query's true limit is its k-th exact distance, but exact distances are costly under these metrics,
//! so the scan computes none. It guesses instead: the k-th lowest distinct bound so far, plus the most by which a bound
//! usually falls short. Afterwards each query's candidates are measured exactly, lowest bound first. If the exact limit is
//! within the guess, every leaf that could matter was a candidate, and the query is done. If not, the query is scanned
//! once more with its exact limit. So a wrong guess costs time, and never a neighbour.
//!
//! **The zoom.** Sixteen bits cannot tell near neighbours apart if they are thousands of times nearer than a usual leaf.
//! If recent limits were that small, the costs are first magnified, so that far leaves saturate. A query whose limit lies
//! beyond the magnified range is then searched again without the zoom.

mod costs;
mod scan;
mod string_costs;

use self::costs::Costs;
pub(in crate::symbolic::search) use self::costs::steps_per_query;
use self::scan::{Candidates, Group};
use crate::base::simd::lanes::{LANES, Line};
use crate::base::simd::set_bits;
use crate::symbolic::search::nearest::Nearest;
use crate::symbolic::search::query::EncodedQuery;
use crate::symbolic::search::scope::Scope;

/// Limits below this share of the full cost are lost in the rounding of the table, so the next queries zoom in.
const ZOOM_BELOW: f64 = 1.0 / 256.0;
/// The share of the full cost at which a zoom puts the usual limit. It leaves room for limits 16 times as large.
const ZOOMED_SHARE: f64 = 1.0 / 16.0;
/// The least share that counts as usual, so that limits of 0 do not ask for an endless zoom.
const LEAST_SHARE: f64 = 1e-12;
/// The highest limit that a zoomed table can serve. Above it, every saturated leaf would be a candidate.
const HIGHEST_ZOOMED_LIMIT: u16 = u16::MAX - 1;

/// A set of queries, as one bit for each lane.
type Lanes = u32;

/// One query's candidate, waiting to be measured.
#[derive(Clone, Copy)]
struct Queued {
    bound: u16,
    segment: u32,
    leaf: u32,
}

/// The queries that are searched together, by lane.
#[derive(Clone, Copy)]
struct Queries<'a> {
    encoded: &'a [EncodedQuery<'a>],
    scopes: &'a [&'a [Scope]],
    /// The number of distances that each wants.
    slots: usize,
}

#[derive(Default)]
pub(in crate::symbolic::search) struct Scanner {
    costs: Costs,
    /// The share of the full cost within which three quarters of the last group's limits lay. It is 0 at first.
    usual_share: f64,
    candidates: Candidates,
    queues: [Vec<Queued>; LANES],
}

impl Scanner {
    /// Searches up to 32 queries, each in those of its scopes whose segment has lines.
    pub fn search(&mut self, encoded: &[EncodedQuery<'_>], scopes: &[&[Scope]], slots: usize, nearest: &mut [Nearest]) {
        let queries = Queries { encoded, scopes, slots };
        let mut pending = Lanes::MAX >> (LANES - encoded.len());
        if self.usual_share > 0.0 && self.usual_share < ZOOM_BELOW {
            self.costs.fill(encoded, ZOOMED_SHARE / self.usual_share);
            pending = self.search_up_to(HIGHEST_ZOOMED_LIMIT, queries, pending, nearest);
        }
        if pending != 0 {
            self.costs.fill(encoded, 1.0);
            self.search_up_to(u16::MAX, queries, pending, nearest);
        }
        let mut shares: Vec<f64> = (0..encoded.len())
            .map(|lane| self.costs.share(lane, nearest[lane].limit()))
            .collect();
        let (_, upper_quartile, _) = shares.select_nth_unstable_by(encoded.len() * 3 / 4, f64::total_cmp);
        self.usual_share = upper_quartile.max(LEAST_SHARE);
    }

    /// Searches the `pending` queries with the table as it is. Returns those whose limits lie above the `ceiling`.
    fn search_up_to(
        &mut self,
        ceiling: u16,
        queries: Queries<'_>,
        mut pending: Lanes,
        nearest: &mut [Nearest],
    ) -> Lanes {
        self.start_guessing(ceiling, queries, nearest);
        let mut above_ceiling = 0;
        while pending != 0 {
            self.collect_candidates(queries, pending);
            self.measure_candidates(queries, nearest);
            for lane in set_bits(pending.into()) {
                let exact_limit = self.costs.units(lane, nearest[lane].limit());
                let scanned_up_to = &mut self.candidates.limits.0[lane];
                if exact_limit <= *scanned_up_to {
                    pending &= !(1 << lane);
                    continue;
                }
                // The guess was too low. The next scan will meet the same hits again, so they must not count twice.
                *scanned_up_to = exact_limit;
                nearest[lane].forget_hits();
                if exact_limit > ceiling {
                    above_ceiling |= 1 << lane;
                }
            }
            pending &= !above_ceiling;
            // From here on the limits are exact ones and need no guessing, so the next round is the last.
            self.candidates.lowest.clear();
        }
        above_ceiling
    }

    /// Starts each query's limit and its lowest bounds from the distances that it has already.
    fn start_guessing(&mut self, ceiling: u16, queries: Queries<'_>, nearest: &[Nearest]) {
        let Candidates { limits, lowest, .. } = &mut self.candidates;
        // A query that is held out meets its own leaf, which may count for nothing, so it needs one more bound.
        let is_held_out = queries.encoded[0].held_out.is_some();
        lowest.clear();
        lowest.resize(queries.slots + usize::from(is_held_out), Line::MAX);
        *limits = Line::MAX;
        for (lane, nearest) in nearest[..queries.encoded.len()].iter().enumerate() {
            limits.0[lane] = self.costs.units(lane, nearest.limit()).min(ceiling);
            for (line, &distance) in lowest.iter_mut().zip(nearest.distances()) {
                line.0[lane] = self.costs.units(lane, distance);
            }
        }
    }

    /// Scans the scopes of the `pending` queries. Those that have the same scope go through it together.
    fn collect_candidates(&mut self, queries: Queries<'_>, pending: Lanes) {
        let mut groups: Vec<Group<'_>> = Vec::new();
        for lane in set_bits(pending.into()) {
            for scope in queries.scopes[lane] {
                let is_same =
                    |group: &&mut Group<'_>| group.scope.segment == scope.segment && group.scope.node == scope.node;
                match groups.iter_mut().rfind(is_same) {
                    Some(group) => {
                        group.lanes |= 1 << lane;
                        group.seeds.push(scope.seed);
                    }
                    None => groups.push(Group {
                        scope,
                        lanes: 1 << lane,
                        seeds: vec![scope.seed],
                    }),
                }
            }
        }
        let model = queries.encoded[0].model;
        self.candidates.leaves.clear();
        for group in &groups {
            self.candidates.scan(model, &self.costs, group);
        }
        self.candidates.drop_those_beyond_limits(model.runtime.cpu);
    }

    /// Measures each query's candidates by rising bound, until the bounds pass its exact limit.
    fn measure_candidates(&mut self, queries: Queries<'_>, nearest: &mut [Nearest]) {
        for candidate in &self.candidates.leaves {
            for lane in set_bits(candidate.lanes.into()) {
                self.queues[lane].push(Queued {
                    bound: candidate.bounds[lane],
                    segment: candidate.segment,
                    leaf: candidate.leaf,
                });
            }
        }
        for (lane, (&query, nearest)) in queries.encoded.iter().zip(nearest).enumerate() {
            let queue = &mut self.queues[lane];
            queue.sort_unstable_by_key(|queued| queued.bound);
            // About twice as many candidates as slots are usually measured.
            prefetch_cached_distances(query, &queue[..queue.len().min(2 * queries.slots)]);
            for Queued { bound, segment, leaf } in queue.drain(..) {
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
fn prefetch_cached_distances(query: EncodedQuery<'_>, candidates: &[Queued]) {
    let features = &query.model.basis.features;
    let distance_cache = query.model.distance_cache();
    for (level, feature) in features.iter().enumerate() {
        if !feature.metric.compares_classes() {
            continue;
        }
        // A value with no profile gives a line that means nothing, and fetching that does no harm.
        let own_line = (feature.first_line as u32).wrapping_add(query.profile(level));
        for candidate in candidates {
            let lines = query.model.segments[candidate.segment as usize]
                .lines
                .as_deref()
                .unwrap_or_default();
            distance_cache.prefetch(own_line, lines[candidate.leaf as usize * features.len() + level]);
        }
    }
}
