//! From what a search asks for to how it is done.

use super::{BucketSpace, Segment};
use crate::Error;
use crate::vector::options::{Effort, Search};

/// How one search is done.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Plan {
    pub k: usize,
    /// None for an exact search.
    pub probes: Option<usize>,
    /// More buckets are probed if these hold fewer rows.
    pub fewest_rows: usize,
    /// How many estimates are re-ranked. None if the scan gives true scores.
    pub shortlist: Option<usize>,
}

impl Plan {
    pub fn exact(k: usize) -> Plan {
        Plan {
            k,
            probes: None,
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
    pub fn probing(&self, k: usize, probes: usize, shortlist: usize) -> Plan {
        let has_shortlist = shortlist > 0 && matches!(self.space, BucketSpace::Linear(_));
        let shortlist = has_shortlist.then(|| shortlist.max(k).min(self.len()));
        Plan {
            k,
            probes: Some(probes.clamp(1, self.buckets())),
            fewest_rows: k,
            shortlist,
        }
    }

    /// The cheapest plan that makes the effort asked for. If no setting reaches a recall, the search is exact.
    pub fn plan(&self, search: Search) -> Result<Plan, Error> {
        search.check()?;
        let k = search.k.min(self.len());
        let settings = self.calibration.settings(k);
        Ok(match search.effort {
            Effort::Exact => Plan::exact(k),
            Effort::Recall(recall) => match settings.iter().find(|setting| f64::from(setting.recall) >= recall) {
                Some(setting) => self.probing(k, setting.probes as usize, setting.shortlist as usize),
                None => Plan::exact(k),
            },
            Effort::Probes(probes) if probes >= self.buckets() => Plan::exact(k),
            Effort::Probes(probes) => {
                // The shortlist that suits a few more probes is long enough for these.
                let suited = settings.iter().find(|setting| setting.probes as usize > probes);
                self.probing(k, probes, suited.map_or(0, |setting| setting.shortlist as usize))
            }
        })
    }

    /// A cheap search that comes near the truth, and so gives an exact search tight limits to start from.
    pub fn quick_plan(&self, k: usize) -> Plan {
        let buckets_for_4k_rows = 4 * k * self.buckets() / self.len();
        let probes = self.buckets() / 50 + 2 + buckets_for_4k_rows;
        let shortlist = k + k / 2 + 4;
        self.probing(k, probes, shortlist)
    }
}
