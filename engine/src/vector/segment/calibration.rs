//! What calibrating a segment has found: the efforts that are worth making, and the recall of each.

use super::adaptive::Budget;
use crate::base::array::Array;
use crate::persist::persist_record;

/// Made-up queries are meant to be harder than real ones, so they may miss this many times as much.
const MISSES_WHEN_MADE_UP: f64 = 1.5;

/// An effort, and the recall that can be claimed for it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Setting {
    /// Which buckets are probed: their number under the fixed rule, and a `Budget` under the adaptive one.
    pub reach: u32,
    /// 0 if every row probed is measured.
    pub shortlist: u32,
    pub recall: f32,
    /// The mean recall of the held-out vectors, with no allowance for chance or for harder queries. Format 1 lacks it.
    pub usual_recall: Option<f32>,
}

persist_record! {
    Setting {
        "reach" => reach,
        "shortlist" => shortlist,
        "recall" => recall,
        "usual_recall" => usual_recall,
    }
}

/// The settings for one k that no cheaper one beats, by rising recall.
#[derive(Clone)]
pub(crate) struct Frontier {
    pub k: usize,
    pub settings: Vec<Setting>,
}

persist_record! {
    Frontier {
        "k" => k,
        "settings" => settings,
    }
}

/// The settings of one rule for choosing buckets.
#[derive(Clone, Default)]
pub(crate) struct Frontiers {
    /// By rising k.
    pub frontiers: Vec<Frontier>,
}

persist_record! {
    Frontiers {
        "frontiers" => frontiers,
    }
}

impl Frontiers {
    /// The settings for this k, or for the next higher that was calibrated.
    pub fn settings(&self, k: usize) -> &[Setting] {
        let suited = self.frontiers.iter().find(|frontier| frontier.k >= k);
        suited.map_or(&[], |frontier| &frontier.settings)
    }

    /// The cheapest setting that reaches a recall, if any does.
    pub fn cheapest(&self, k: usize, recall: f64) -> Option<Setting> {
        let settings = self.settings(k);
        let too_low = settings.partition_point(|setting| f64::from(setting.recall) < recall);
        settings.get(too_low).copied()
    }

    /// The budget that made-up queries need when a recall is asked for, or else the highest that they were tried with.
    pub fn budget(&self, k: usize, recall: f64) -> Budget {
        let setting = self.cheapest(k, 1.0 - MISSES_WHEN_MADE_UP * (1.0 - recall));
        let setting = setting.or(self.settings(k).last().copied());
        setting.map_or(Budget::UNLIMITED, |setting| Budget(setting.reach))
    }
}

/// What the first buckets showed the held-out vectors, for one k.
#[derive(Clone, Copy)]
pub(crate) struct UsualOutlook {
    pub k: usize,
    /// The distance beyond which a query gets the budget of a central one.
    pub far: f32,
    /// A gap that few of them exceed.
    pub gap: f32,
}

persist_record! {
    UsualOutlook {
        "k" => k,
        "far" => far,
        "gap" => gap,
    }
}

#[derive(Clone, Default)]
pub(crate) struct Calibration {
    /// For the same number of probes for every query. It holds only for queries like the stored vectors, so it is used
    /// only where a sample of the queries confirms it.
    pub fixed: Frontiers,
    /// For the rule in `adaptive`.
    pub adaptive: Frontiers,
    /// The same for made-up queries that belong to no cluster, with no regard to the shortlist.
    pub mirrored: Frontiers,
    /// Likewise for made-up queries near the middle of the data, to which many clusters are about equally near.
    pub central: Frontiers,
    /// By rising k.
    pub outlooks: Vec<UsualOutlook>,
    /// The median score of the held-out vectors' nearest neighbours, by which queries can be told to be unlike them.
    pub usual_score: Option<f64>,
    /// A sample of the places that were found as neighbours, with [`ERASED`] for those that have since been erased.
    pub neighbours: Array<u32>,
}

pub(crate) const ERASED: u32 = u32::MAX;

persist_record! {
    Calibration {
        "fixed" => fixed,
        "adaptive" => adaptive,
        "mirrored" => mirrored,
        "central" => central,
        "outlooks" => outlooks,
        "usual_score" => usual_score,
        "neighbours" => neighbours,
    }
}

/// How the adaptive rule's settings for one k fared on some other queries.
#[derive(Clone)]
pub(crate) struct Deliveries {
    pub k: usize,
    /// What each setting claims, rising.
    pub claimed: Vec<f32>,
    /// What can be claimed for it on those queries.
    pub delivered: Vec<f32>,
}

persist_record! {
    Deliveries {
        "k" => k,
        "claimed" => claimed,
        "delivered" => delivered,
    }
}

impl Deliveries {
    /// The least claim from which on every setting delivers a recall, if the last one does.
    pub fn least_claim(&self, recall: f64) -> Option<f64> {
        let settings = self.claimed.iter().zip(&self.delivered).rev();
        let good = settings.take_while(|&(_, &delivered)| f64::from(delivered) >= recall);
        good.last().map(|(&claimed, _)| claimed.into())
    }
}
