//! Which buckets to probe and how many rows to re-rank, for a given k and recall.
//!
//! The vectors of a `sample` take no part in training, and serve as queries. Each of their true neighbours `needs` some
//! reach among the buckets and has a rank among the estimates, and those two say for every setting at once whether it
//! would be found. `recalls` says what can be claimed from that, and `frontier` keeps the best settings.
//!
//! A stored vector often has near-duplicates among the others, such as the passages that overlap it. Those are easy to
//! find, and a new query has none. So the adaptive rule is also calibrated with each query's nearest neighbours hidden,
//! and `foreign` calibrates it for queries that are unlike any stored vector.

mod foreign;
mod frontier;
mod needs;
pub(crate) mod recalls;
mod sample;

use std::sync::Arc;

use rayon::prelude::*;

use super::calibration::{Calibration, Deliveries, Setting};
use super::{BucketSpace, Segment};
use crate::Error;
use crate::vector::data::vectors::Vectors;
use needs::{Hiding, Needs, Trial, Tried};
pub(crate) use sample::{Sample, held_out_count};

/// Values of k that are calibrated with the same queries. A k in between takes the settings of the next higher.
struct Tier {
    /// Rising.
    ks: &'static [usize],
    queries: usize,
    /// The cases that the adaptive rule must hold in. The first hides nothing.
    hidings: &'static [Hiding],
}

const SMALL_KS: Tier = Tier {
    ks: &[1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100],
    queries: 2000,
    hidings: &[Hiding::Nothing, Hiding::Nearest(4), Hiding::NearestOrDuplicates(20)],
};
/// Each query costs more here, and its recall varies less, so there are fewer. A few easy neighbours hardly count.
const LARGE_KS: Tier = Tier {
    ks: &[150, 200, 300, 500, 700, 1000],
    queries: 256,
    hidings: &[Hiding::Nothing],
};

/// Room among the true neighbours for the query itself and its copies, which do not count, and for those to be hidden.
const COPIES: usize = 32;
/// The queries that one task tries. Their scores for all centres are held at once.
const QUERIES_AT_ONCE: usize = 500;
/// Of each held-out vector's neighbours, one of this many nearest is remembered.
const SAMPLED_NEIGHBOURS: usize = 10;
/// A k is calibrated only if the segment has this many rows for each neighbour.
const ROWS_PER_NEIGHBOUR: usize = 16;
/// The queries by which the cost of the adaptive rule is judged.
const COSTED_QUERIES: usize = 32;

/// The longest shortlist that is tried. Past that, all rows probed are measured.
fn longest_shortlist(k: usize) -> usize {
    4 * k + 256
}

impl Tier {
    fn greatest_k(&self) -> usize {
        self.ks[self.ks.len() - 1]
    }

    /// Tries its share of the queries on all cores, piece by piece.
    fn try_queries<T: Send>(
        &self,
        queries: &Vectors,
        outcome: impl Fn(&Vectors) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let queries = queries.slice(0..self.queries);
        let at_once = (queries.len().div_ceil(rayon::current_num_threads())).clamp(1, QUERIES_AT_ONCE);
        let firsts = (0..queries.len()).into_par_iter().step_by(at_once);
        firsts
            .map(|first| outcome(&queries.slice(first..first + at_once)))
            .collect()
    }
}

/// What a trial shows: the queries' nearest neighbours, and their needs under the fixed rule, and under the adaptive one
/// for each hiding and each k of a tier.
struct Outcome {
    nearest: Vec<(f64, Vec<u32>)>,
    fixed: Needs,
    adaptive: Vec<Vec<Tried>>,
}

impl Outcome {
    fn of(segment: &Segment, tier: &Tier, queries: &Vectors) -> Result<Outcome, Error> {
        let mut trial = Trial::new(segment, queries, tier.greatest_k())?;
        let hidings = tier.hidings.iter();
        Ok(Outcome {
            nearest: trial.nearest(SAMPLED_NEIGHBOURS),
            fixed: trial.fixed_needs(tier.greatest_k()),
            adaptive: hidings.map(|&hiding| trial.adaptive_needs(tier.ks, hiding)).collect(),
        })
    }

    fn followed_by(mut self, more: Outcome) -> Outcome {
        self.nearest.extend(more.nearest);
        self.fixed.extend(more.fixed);
        let pairs = self.adaptive.into_iter().zip(more.adaptive);
        self.adaptive = pairs.map(|(own, more)| Tried::join(own, more)).collect();
        self
    }
}

impl Calibration {
    /// Notes what the neighbours of the held-out vectors were like.
    fn describe(&mut self, nearest: &[(f64, Vec<u32>)]) {
        let mut scores: Vec<f64> = nearest.iter().map(|&(score, _)| score).collect();
        scores.sort_unstable_by(f64::total_cmp);
        self.usual_score = scores.get(scores.len() / 2).copied();
        let one_of = |(query, (_, places)): (usize, &(f64, Vec<u32>))| places[query % places.len()];
        self.neighbours = nearest.iter().enumerate().map(one_of).collect();
    }
}

impl Segment {
    /// This new segment, calibrated on prepared vectors that it holds but was not trained on.
    pub fn calibrated(mut self, held_out: &Vectors) -> Result<Segment, Error> {
        let mut calibration = Calibration::default();
        for tier in self.tiers() {
            let outcomes = tier.try_queries(held_out, |queries| Outcome::of(&self, &tier, queries))?;
            let Some(outcome) = outcomes.into_iter().reduce(Outcome::followed_by) else {
                break;
            };
            if calibration.usual_score.is_none() {
                calibration.describe(&outcome.nearest);
            }
            let fixed = |&k| self.frontier(k, &[&outcome.fixed], f64::from);
            calibration.fixed.frontiers.par_extend(tier.ks.par_iter().map(fixed));
            if matches!(self.space, BucketSpace::Linear(_)) {
                self.calibrate_adaptive_rule(&tier, &outcome, held_out, &mut calibration)?;
            }
        }
        self.calibration = Arc::new(calibration);
        Ok(self)
    }

    fn calibrate_adaptive_rule(
        &self,
        tier: &Tier,
        outcome: &Outcome,
        held_out: &Vectors,
        calibration: &mut Calibration,
    ) -> Result<(), Error> {
        let costed = held_out.slice(0..COSTED_QUERIES);
        let mut probed_at = Trial::rough(self, &costed, 1)?.adaptive_probes(tier.ks);
        probed_at.par_iter_mut().for_each(|reaches| reaches.sort_unstable());
        let mean_probes =
            |place: usize, reach| probed_at[place].partition_point(|&at| at <= reach) as f64 / costed.len() as f64;
        let frontier = |(place, &k): (usize, &usize)| {
            let cases: Vec<&Needs> = outcome.adaptive.iter().map(|by_k| &by_k[place].needs).collect();
            self.frontier(k, &cases, |reach| mean_probes(place, reach))
        };
        calibration
            .adaptive
            .frontiers
            .par_extend(tier.ks.par_iter().enumerate().map(frontier));
        calibration
            .mirrored
            .frontiers
            .extend(self.mirrored_frontiers(tier, held_out, 1.0)?);
        calibration
            .central
            .frontiers
            .extend(self.mirrored_frontiers(tier, held_out, foreign::CENTRAL)?);
        let hardest = &outcome.adaptive[tier.hidings.len() - 1];
        for (place, (&k, tried)) in tier.ks.iter().zip(hardest).enumerate() {
            calibration.note_outlooks(k, tried, |reach| mean_probes(place, reach));
        }
        Ok(())
    }

    /// The tiers that are worth calibrating. For a large share of its rows, the exact search of a segment is as fast.
    fn tiers(&self) -> impl Iterator<Item = Tier> + use<> {
        let len = self.len();
        [SMALL_KS, LARGE_KS].into_iter().filter_map(move |tier| {
            let ks = &tier.ks[..tier.ks.partition_point(|&k| k * ROWS_PER_NEIGHBOUR <= len)];
            (!ks.is_empty()).then_some(Tier { ks, ..tier })
        })
    }

    /// A segment from before there was an adaptive rule, with what that needs. The same vectors are held out again.
    pub fn with_adaptive_rule(&self) -> Result<Segment, Error> {
        let mut segment = self.clone();
        if matches!(self.space, BucketSpace::Spectral { .. }) {
            return Ok(segment);
        }
        segment.longest = segment.longest_vectors();
        let sample = Sample::draw(&self.vectors, held_out_count(self.len()), self.options.seed);
        let mut segment = segment.calibrated(&self.vectors.copy_rows(&sample.queries))?;
        Arc::make_mut(&mut segment.calibration).fixed = self.calibration.fixed.clone();
        Ok(segment)
    }

    /// For each k that is calibrated, how the settings of the adaptive rule fare on some prepared queries.
    pub fn deliveries(&self, queries: &Vectors) -> Result<Vec<Deliveries>, Error> {
        let mut deliveries = Vec::new();
        if self.calibration.adaptive.frontiers.is_empty() {
            return Ok(deliveries);
        }
        for tier in self.tiers() {
            let pieces = tier.try_queries(queries, |queries| {
                Ok(Trial::new(self, queries, tier.greatest_k())?.adaptive_needs(tier.ks, Hiding::Nothing))
            })?;
            let by_k = pieces.into_iter().reduce(Tried::join).unwrap_or_default();
            let of_k = |(&k, tried): (&usize, Tried)| {
                let settings = self.calibration.adaptive.settings(k);
                let delivered =
                    |&setting: &Setting| frontier::recall_of(setting, self.caution(k, setting.recall.into()), &tried);
                Deliveries {
                    k,
                    claimed: settings.iter().map(|setting| setting.recall).collect(),
                    delivered: settings.iter().map(delivered).collect(),
                }
            };
            deliveries.par_extend(tier.ks.par_iter().zip(by_k).map(of_k));
        }
        Ok(deliveries)
    }
}
