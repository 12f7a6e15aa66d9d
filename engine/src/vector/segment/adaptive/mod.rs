//! Choosing the buckets for each query by how hard that query turns out to be.
//!
//! A query first scans its nearest bucket or two, which shows how far away its k-th neighbour is at most. The *margin*
//! of any other bucket is how much farther its centre lies than those of the neighbours found, as a share of that
//! squared distance. A query among its like has a near k-th neighbour and wide margins. One that is unlike the stored
//! vectors has a far one, and narrow margins to many buckets.
//!
//! Buckets are probed by rising margin, while the rows so far times the cube of the margin stay within a calibrated
//! [`Budget`]. A bound on the margin alone lets the hardest queries scan everything, and took two to three times as long
//! for the same recall. Lower powers come nearer to a fixed number of probes, which fails on foreign queries.
//!
//! Where the stored vectors lie in separate clusters, their neighbours are all in the first few buckets, and the budget
//! comes out near 0. That says nothing about a query between the clusters, or one whose own cluster a filter hides.
//! [`Caution`] provides for those.
//!
//! `first` finds the first buckets, and `margins` the further ones. All this needs estimates, so only the linear
//! embedding has it.

mod first;
mod margins;

use super::Segment;
use super::plan::Plan;
use crate::Part;
use crate::vector::data::vectors::Vectors;
use crate::vector::embed::linear::{Linear, Start};
use crate::vector::nearest::found::{Found, Routes};
use crate::vector::nearest::scratch::Scratch;
use crate::vector::nearest::top_k::Entry;
pub(super) use first::first_rows;
pub(super) use margins::{FirstLook, Outlook};

/// A product of rows and remoteness, as the leading bits of an `f32`. Those rise as it does, in steps of about a tenth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Budget(pub u32);

impl Budget {
    const DROPPED_BITS: u32 = 20;
    pub const UNLIMITED: Budget = Budget(f32::INFINITY.to_bits() >> Budget::DROPPED_BITS);

    /// The least budget that covers this many rows, of which the last has this remoteness.
    pub fn covering(rows: u32, remoteness: f32) -> Budget {
        let product = (rows as f32 * remoteness).max(0.0) + 0.0;
        Budget(product.to_bits().div_ceil(1 << Budget::DROPPED_BITS))
    }

    fn value(self) -> f32 {
        f32::from_bits(self.0 << Budget::DROPPED_BITS).min(f32::MAX)
    }
}

/// What is added to the rule for queries that may be unlike any that it was calibrated on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Caution {
    /// The widest [`Outlook::gap`] that is taken as it is.
    pub gap: f32,
    /// The least budget of any query. One between overlapping clusters may have neighbours as near as usual, so nothing
    /// gives it away.
    pub least: Budget,
    /// The least budget of a query whose [`Outlook::distance`] is beyond `far`.
    pub least_if_far: Budget,
    pub far: f32,
}

impl Caution {
    pub fn least_budget(self, outlook: &Outlook) -> Budget {
        if outlook.distance > self.far {
            self.least.max(self.least_if_far)
        } else {
            self.least
        }
    }
}

/// What the adaptive rule may spend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Adaptive {
    pub budget: Budget,
    /// A call that measures its recall can do without.
    pub caution: Option<Caution>,
}

/// One worker's buffers.
#[derive(Default)]
pub(crate) struct Buffers {
    /// For each embedded query, the score of each centre. Empty buckets and the padding have an infinite one.
    scores: Vec<f32>,
    /// For one query, the cube of each bucket's margin.
    pub remoteness: Vec<f32>,
    group_minima: Vec<f32>,
    candidates: Vec<Entry>,
}

impl Segment {
    /// Scans the first buckets of each embedded query, and those that they show it to need. Appends the shortlists to
    /// `found`, or else the nearest.
    pub(super) fn scan_adaptively(
        &self,
        (linear, rule): (&Linear, Adaptive),
        queries: &Vectors,
        plan: Plan,
        part: Part,
        scratch: &mut Scratch,
        found: &mut Found,
    ) {
        // Every part looks into all the first buckets, so that all parts choose the same further ones.
        self.score_centres(linear, scratch);
        let rows_wanted = std::iter::repeat_n(first_rows(plan.fewest_rows), queries.len());
        let first = self.first_buckets(rows_wanted, &mut scratch.adaptive);
        let estimates = self.first_estimates(linear, &first, plan.shortlist.unwrap_or(plan.fewest_rows), scratch);
        let resumes = part == Part::WHOLE && plan.shortlist.is_some();

        let mut routes = Routes::default();
        let mut buckets = Vec::new();
        for query in 0..queries.len() {
            let nearest = estimates.of(query);
            let look = FirstLook {
                query,
                buckets: first.of(query),
                nearest: &nearest[..nearest.len().min(plan.fewest_rows)],
                limit: Some(plan.limit).filter(|limit| limit.is_finite()),
            };
            let mut outlook = self.outlook(linear, queries, &look, scratch);
            let mut budget = rule.budget;
            if let Some(caution) = rule.caution {
                budget = budget.max(caution.least_budget(&outlook));
                outlook.narrow_gap_to(caution.gap);
            }
            self.judge_buckets(&look, &outlook, &mut scratch.adaptive);
            if !resumes {
                buckets.extend(look.buckets);
            }
            self.further_buckets(&scratch.adaptive.remoteness, budget, &mut buckets);
            let owned = buckets.drain(..).filter(|&bucket| part.owns(bucket as usize));
            routes.buckets.extend(owned);
            routes.end_query();
        }
        if resumes {
            self.estimate(linear, &routes, Start::Resume, scratch, found);
        } else {
            self.scan(queries, plan, &routes, scratch, found);
        }
    }
}
