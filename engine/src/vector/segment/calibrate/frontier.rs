//! From what queries need to the settings that are worth having.

use super::longest_shortlist;
use super::needs::{Need, Needs, Tried};
use super::recalls::Recalls;
use crate::vector::data::postings::Postings;
use crate::vector::data::vectors::Data;
use crate::vector::segment::adaptive::{Caution, Outlook};
use crate::vector::segment::calibration::{Frontier, Setting};
use crate::vector::segment::{BucketSpace, Segment};

/// A setting that misses about this share of the neighbours, or more, is not kept.
const MOST_MISSES: f32 = 0.7;
/// A setting is kept only if it misses less than this share of what the last cheaper one does.
const WORTHWHILE_MISSES: f32 = 0.98;
/// The length of shortlist that stands for having none, so that every row probed is measured.
const NO_SHORTLIST: u32 = 0;

/// With some of their neighbours hidden, queries may miss this many times the share that a setting claims. Such queries
/// are the worst case, and holding them to the full claim would double the time that ordinary ones take.
const MISSES_WHEN_HIDDEN: f32 = 1.2;

/// The first `k` needs of each query that has any.
fn first_needs(needs: &Needs, k: usize) -> Vec<&[Need]> {
    let with_neighbours = needs.iter().filter(|needs| !needs.is_empty());
    with_neighbours.map(|needs| &needs[..k.min(needs.len())]).collect()
}

fn is_met(need: Need, shortlist: u32) -> bool {
    shortlist == NO_SHORTLIST || need.shortlist <= shortlist
}

/// The recall that can be claimed for one setting of the adaptive rule.
pub(super) fn recall_of(setting: Setting, caution: Option<Caution>, tried: &Tried) -> f32 {
    let recall = |(needs, outlook): (&Vec<Need>, &Outlook)| {
        let reach = setting
            .reach
            .max(caution.map_or(0, |caution| caution.least_budget(outlook).0));
        let found = needs
            .iter()
            .filter(|&&need| need.reach <= reach && is_met(need, setting.shortlist));
        (!needs.is_empty()).then(|| found.count() as f64 / needs.len() as f64)
    };
    Recalls::of(tried.needs.iter().zip(&tried.outlooks).filter_map(recall).collect()).claimed()
}

/// Every reach that some neighbour needs, rising.
fn reaches_of<'a>(needs: impl Iterator<Item = &'a Need>) -> Vec<u32> {
    let mut is_needed = Vec::new();
    for need in needs {
        is_needed.resize(is_needed.len().max(need.reach as usize + 1), false);
        is_needed[need.reach as usize] = true;
    }
    (0..is_needed.len() as u32)
        .filter(|&reach| is_needed[reach as usize])
        .collect()
}

impl Frontier {
    /// Keeps those of the settings, cheapest first, that find clearly more than any before them.
    fn of(k: usize, by_cost: impl Iterator<Item = Setting>) -> Frontier {
        let mut misses_to_beat = MOST_MISSES;
        let is_better = |setting: &Setting| {
            let misses = 1.0 - setting.recall;
            let is_better = misses < WORTHWHILE_MISSES * misses_to_beat;
            if is_better {
                misses_to_beat = misses;
            }
            is_better
        };
        let settings = by_cost.filter(is_better).collect();
        Frontier { k, settings }
    }

    /// The reaches that are worth having, if every row probed is measured.
    pub(super) fn of_reaches(k: usize, needs: &Needs) -> Frontier {
        let reaches = reaches_of(needs.iter().flatten());
        Frontier::of(
            k,
            settings_for(&first_needs(needs, k), &[NO_SHORTLIST], &reaches).into_iter(),
        )
    }
}

/// The setting of each length of shortlist, with each of the rising reaches.
fn settings_for(needs: &[&[Need]], shortlists: &[u32], reaches: &[u32]) -> Vec<Setting> {
    // With the neighbours of all queries sorted by their reach, one pass gives the recall at every reach.
    let mut by_reach = Vec::new();
    for (query, needs) in (0u32..).zip(needs) {
        by_reach.extend(needs.iter().map(|&need| (need, query)));
    }
    by_reach.sort_by_key(|(need, _)| need.reach);
    let gains: Vec<f64> = needs.iter().map(|needs| 1.0 / needs.len() as f64).collect();

    let mut settings = Vec::new();
    for &shortlist in shortlists {
        let mut recalls = Recalls::new(needs.len());
        let mut unreached = by_reach.iter().peekable();
        for &reach in reaches {
            while let Some(&(need, query)) = unreached.next_if(|(need, _)| need.reach <= reach) {
                if is_met(need, shortlist) {
                    recalls.raise(query as usize, gains[query as usize]);
                }
            }
            settings.push(Setting {
                reach,
                shortlist,
                recall: recalls.claimed(),
                usual_recall: Some(recalls.mean() as f32),
            });
        }
    }
    settings
}

impl Segment {
    /// The settings for one k that are worth having: each finds clearly more than any cheaper one.
    ///
    /// The first of the `cases` is of the queries as they are, and the others of the same with some neighbours hidden.
    /// `probes` gives the mean number of buckets that a reach probes.
    pub(super) fn frontier(&self, k: usize, cases: &[&Needs], probes: impl Fn(u32) -> f64) -> Frontier {
        let mut settings: Vec<(f64, Setting)> = Vec::new();
        // Beyond this many probes, the exact search is the faster.
        let most_probes = self.postings.as_ref().map_or(1.0, Postings::relative_cost) * self.buckets() as f64;
        for setting in self.all_settings(k, cases) {
            let probes = probes(setting.reach);
            if probes <= most_probes && 1.0 - setting.recall < MOST_MISSES {
                settings.push((self.cost(probes, setting.shortlist), setting));
            }
        }
        settings.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        Frontier::of(k, settings.into_iter().map(|(_, setting)| setting))
    }

    /// The recall of each length of shortlist, at each reach that some neighbour needs.
    fn all_settings(&self, k: usize, cases: &[&Needs]) -> Vec<Setting> {
        let cases: Vec<Vec<&[Need]>> = cases.iter().map(|needs| first_needs(needs, k)).collect();
        let all_needs = || cases.iter().flatten().copied().flatten();
        let reaches = reaches_of(all_needs());
        let longest_needed = all_needs()
            .map(|need| need.shortlist)
            .filter(|&rank| rank < u32::MAX)
            .max();
        let shortlists = self.shortlists_to_try(k, longest_needed.unwrap_or(0));

        let mut settings = settings_for(&cases[0], &shortlists, &reaches);
        for hidden in cases[1..].iter().filter(|needs| !needs.is_empty()) {
            for (setting, harder) in settings.iter_mut().zip(settings_for(hidden, &shortlists, &reaches)) {
                setting.recall = setting.recall.min(1.0 - (1.0 - harder.recall) / MISSES_WHEN_HIDDEN);
            }
        }
        settings
    }

    /// If the scan makes estimates, lengths from k up, each about a twelfth more than the last, until one is the
    /// `longest_needed`; and then no shortlist.
    fn shortlists_to_try(&self, k: usize, longest_needed: u32) -> Vec<u32> {
        let mut lengths = Vec::new();
        if matches!(self.space, BucketSpace::Linear(_)) {
            let mut length = k;
            while length <= longest_shortlist(k) && lengths.last().is_none_or(|&last| last < longest_needed) {
                lengths.push(length as u32);
                length += 1 + length / 12;
            }
        }
        lengths.push(NO_SHORTLIST);
        lengths
    }

    /// Roughly the cycles that a query takes. It only puts settings in order, and is a formula rather than a timing so
    /// that the same vectors always give the same index.
    fn cost(&self, probes: f64, shortlist: u32) -> f64 {
        let coordinate_bytes = if matches!(self.vectors.data, Data::Bytes(_)) {
            1
        } else {
            4
        };
        let row_bytes = self.vectors.dimensions() * coordinate_bytes;
        let per_measurement = 60.0 + row_bytes as f64 / 6.0;
        let rows = probes * self.len() as f64 / self.buckets() as f64;
        if shortlist == NO_SHORTLIST {
            // The rows of a bucket lie together in memory, which makes measuring them cheaper.
            return rows * per_measurement / 2.0;
        }
        let opening = 80.0 * probes;
        let estimating = rows * (0.4 + self.space.dimensions() as f64 / 110.0);
        let reranking = f64::from(shortlist) * per_measurement;
        opening + estimating + reranking
    }
}
