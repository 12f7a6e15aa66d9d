//! From what a search asks for to how it is done.

use super::adaptive::{Adaptive, Budget, Caution};
use super::calibration::{ERASED, Setting};
use super::{BucketSpace, Segment};
use crate::vector::request::{Effort, Rule, Search, Settled};

/// Which buckets a search probes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reach {
    /// All that may hold a neighbour, so that the search is exact.
    All,
    /// The nearest, and more if those hold fewer rows than the plan needs.
    Probes(usize),
    /// As many as each query turns out to need.
    Adaptive(Adaptive),
}

/// How one search is done.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Plan {
    pub k: usize,
    /// No row with a higher score is wanted. It is finite only in a search by radius.
    pub limit: f64,
    pub reach: Reach,
    /// The rows that the buckets probed must hold. The adaptive rule judges a query by that many neighbours.
    pub fewest_rows: usize,
    /// How many estimates are re-ranked. None if the scan gives true scores.
    pub shortlist: Option<usize>,
}

impl Plan {
    pub fn exact(k: usize) -> Plan {
        Plan {
            k,
            limit: f64::INFINITY,
            reach: Reach::All,
            fewest_rows: k,
            shortlist: None,
        }
    }

    /// The entries that a scan keeps for each query.
    pub fn kept(self) -> usize {
        self.shortlist.unwrap_or(self.k)
    }
}

impl Segment {
    /// An approximate search. With a `shortlist` of 0, or a scan that makes no estimates, every row probed is measured.
    fn approximate(&self, k: usize, reach: Reach, shortlist: usize) -> Plan {
        let has_shortlist = shortlist > 0 && matches!(self.space, BucketSpace::Linear(_));
        Plan {
            reach,
            shortlist: has_shortlist.then(|| shortlist.max(k).min(self.len())),
            ..Plan::exact(k)
        }
    }

    pub fn probing(&self, k: usize, probes: usize, shortlist: usize) -> Plan {
        self.approximate(k, Reach::Probes(probes.clamp(1, self.buckets())), shortlist)
    }

    /// The cheapest plan that makes the effort asked for. If no setting reaches a recall, the search is exact.
    pub fn plan(&self, search: Search) -> Plan {
        let k = search.k.min(self.len());
        let fixed = &self.calibration.fixed;
        let planned = match search.effort {
            // A segment whose rows are all hidden has nothing to plan for.
            _ if k == 0 => None,
            Effort::Exact => None,
            Effort::Probes(probes) => (probes < self.buckets()).then(|| {
                // The shortlist that suits a few more probes is long enough for these.
                let suited = fixed.settings(k).iter().find(|setting| setting.reach as usize > probes);
                self.probing(k, probes, suited.map_or(0, |setting| setting.shortlist as usize))
            }),
            Effort::Settled(Settled {
                rule: Rule::Fixed,
                recall,
            }) => fixed
                .cheapest(k, recall)
                .map(|setting| self.probing(k, setting.reach as usize, setting.shortlist as usize)),
            Effort::Settled(Settled {
                rule: Rule::Adaptive,
                recall,
            }) => self.adapting(k, recall, None),
            Effort::Recall(recall) | Effort::Settled(Settled { recall, .. }) => {
                self.adapting(k, recall, self.caution(k, recall))
            }
        };
        planned.unwrap_or(Plan::exact(k))
    }

    fn adapting(&self, k: usize, recall: f64, caution: Option<Caution>) -> Option<Plan> {
        let setting = self.adaptive_setting(k, recall)?;
        let budget = Budget(setting.reach);
        Some(self.approximate(
            k,
            Reach::Adaptive(Adaptive { budget, caution }),
            setting.shortlist as usize,
        ))
    }

    pub fn caution(&self, k: usize, recall: f64) -> Option<Caution> {
        // With some of the rows hidden, the k-th neighbour is as far as a later one would be among all.
        let among_all = k * self.rows.len() / self.len();
        let outlooks = &self.calibration.outlooks;
        let usual = outlooks.iter().find(|usual| usual.k >= among_all).or(outlooks.last())?;
        Some(Caution {
            gap: usual.gap,
            least: self.calibration.mirrored.budget(k, recall),
            least_if_far: self.calibration.central.budget(k, recall),
            far: usual.far,
        })
    }

    /// The cheapest setting of the adaptive rule that reaches a recall, if any does.
    pub fn adaptive_setting(&self, k: usize, recall: f64) -> Option<Setting> {
        let deep_k = (k as f64 * self.depth()) as usize;
        self.calibration.adaptive.cheapest(deep_k, recall)
    }

    /// How many times deeper among the calibration's neighbours a search must go, because so many of them are hidden.
    ///
    /// The adaptive rule allows for rows that are hidden at random. But under the dot product, for one, nearly all
    /// neighbours are among the few longest vectors, and a calibration says little once those are gone.
    pub fn depth(&self) -> f64 {
        *self.depth.get_or_init(|| {
            let neighbours = &self.calibration.neighbours;
            let is_visible = |&&place: &&u32| place != ERASED && !self.mask.hides(self.rows[place as usize] as usize);
            let visible = neighbours.iter().filter(is_visible).count() as f64;
            let expected = neighbours.len() as f64 * self.len() as f64 / (self.rows.len() + self.removed) as f64;
            // Chance alone seldom takes away more than three standard deviations.
            (expected / (visible + 3.0 * (visible + 1.0).sqrt())).max(1.0)
        })
    }

    /// A plan for all rows whose scores are within a limit. It reaches the search's recall only for a query that has at
    /// most k such rows, so the caller must search any other query again with a higher k.
    pub fn plan_within(&self, limit: f64, search: Search) -> Plan {
        Plan {
            k: self.len(),
            limit,
            shortlist: None,
            ..self.plan(search)
        }
    }

    /// A cheap search that comes near the truth, and so gives an exact search tight limits to start from.
    /// Returns its number of probes too.
    pub fn quick_plan(&self, k: usize) -> (usize, Plan) {
        let buckets_for_4k_rows = 4 * k * self.buckets() / self.len();
        let probes = (self.buckets() / 50 + 2 + buckets_for_4k_rows).min(self.buckets());
        let shortlist = k + k / 2 + 4;
        (probes, self.probing(k, probes, shortlist))
    }
}
