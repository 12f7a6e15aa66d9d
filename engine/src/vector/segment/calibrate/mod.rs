//! Which buckets to probe and how many rows to re-rank, for a given k and recall.
//!
//! The vectors of a `sample` take no part in training, and serve as queries. Each of their true neighbours `needs` some
//! reach among the buckets and has a rank among the estimates, and those two say for every setting at once whether it
//! would be found. `recalls` says what can be claimed from that, and `frontier` keeps the best settings.
//!
//! A stored vector often has near-duplicates among the others, such as the passages that overlap it. Those are easy to
//! find, and a new query has none. So the adaptive rule is also calibrated with each query's nearest neighbours hidden.

mod frontier;
mod needs;
pub(crate) mod recalls;
mod sample;

use std::sync::Arc;

use rayon::prelude::*;

use super::Segment;
use super::calibration::{Calibration, Deliveries, Frontier};
use crate::Error;
use crate::vector::data::vectors::Vectors;
use needs::{Hiding, Needs, Trial};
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
        segment: &Segment,
        queries: &Vectors,
        outcome: impl Fn(&mut Trial<'_>) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let queries = queries.slice(0..self.queries);
        let at_once = (queries.len().div_ceil(rayon::current_num_threads())).clamp(1, QUERIES_AT_ONCE);
        let try_piece = |first| {
            let piece = queries.slice(first..first + at_once);
            Ok(outcome(&mut Trial::new(segment, &piece, self.greatest_k())?))
        };
        (0..queries.len())
            .into_par_iter()
            .step_by(at_once)
            .map(try_piece)
            .collect()
    }
}

/// What a trial shows: the queries' nearest neighbours, and their needs under the fixed rule, and under the adaptive one
/// for each hiding and each k of a tier.
struct Outcome {
    nearest: Vec<(f64, Vec<u32>)>,
    fixed: Needs,
    adaptive: Vec<Vec<Needs>>,
}

impl Outcome {
    fn followed_by(mut self, more: Outcome) -> Outcome {
        self.nearest.extend(more.nearest);
        self.fixed.extend(more.fixed);
        for (own, more) in self
            .adaptive
            .iter_mut()
            .flatten()
            .zip(more.adaptive.into_iter().flatten())
        {
            own.extend(more);
        }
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
        for tier in [SMALL_KS, LARGE_KS] {
            let outcomes = tier.try_queries(&self, held_out, |trial| Outcome {
                nearest: trial.nearest(SAMPLED_NEIGHBOURS),
                fixed: trial.fixed_needs(tier.greatest_k()),
                adaptive: tier
                    .hidings
                    .iter()
                    .map(|&hiding| trial.adaptive_needs(tier.ks, hiding))
                    .collect(),
            })?;
            let Some(outcome) = outcomes.into_iter().reduce(Outcome::followed_by) else {
                break;
            };
            if calibration.usual_score.is_none() {
                calibration.describe(&outcome.nearest);
            }
            let (fixed, adaptive) = self.frontiers(&tier, &outcome, held_out)?;
            calibration.fixed.frontiers.extend(fixed);
            calibration.adaptive.frontiers.extend(adaptive);
        }
        self.calibration = Arc::new(calibration);
        Ok(self)
    }

    /// The frontiers of one tier, under the fixed rule and under the adaptive one.
    fn frontiers(
        &self,
        tier: &Tier,
        all: &Outcome,
        held_out: &Vectors,
    ) -> Result<(Vec<Frontier>, Vec<Frontier>), Error> {
        let costed = held_out.slice(0..COSTED_QUERIES);
        let mut probed_at = Trial::new(self, &costed, 1)?.adaptive_probes(tier.ks);

        let frontiers = |(place, probed_at): (usize, &mut Vec<u32>)| {
            let k = tier.ks[place];
            probed_at.sort_unstable();
            let mean_probes = |reach| probed_at.partition_point(|&at| at <= reach) as f64 / costed.len() as f64;
            let cases: Vec<&Needs> = all.adaptive.iter().map(|by_k| &by_k[place]).collect();
            (
                self.frontier(k, &[&all.fixed], f64::from),
                self.frontier(k, &cases, mean_probes),
            )
        };
        Ok(probed_at.par_iter_mut().enumerate().map(frontiers).unzip())
    }

    /// A segment from before there was an adaptive rule, with what that needs. The same vectors are held out again.
    pub fn with_adaptive_rule(&self) -> Result<Segment, Error> {
        let mut segment = self.clone();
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
        for tier in [SMALL_KS, LARGE_KS] {
            let pieces = tier.try_queries(self, queries, |trial| trial.adaptive_needs(tier.ks, Hiding::Nothing))?;
            let of_k = |(place, &k): (usize, &usize)| {
                let needs: Needs = pieces.iter().flat_map(|by_k| by_k[place].iter().cloned()).collect();
                let settings = self.calibration.adaptive.settings(k);
                Deliveries {
                    k,
                    claimed: settings.iter().map(|setting| setting.recall).collect(),
                    delivered: settings
                        .iter()
                        .map(|&setting| frontier::recall_of(setting, &needs, k))
                        .collect(),
                }
            };
            deliveries.par_extend(tier.ks.par_iter().enumerate().map(of_k));
        }
        Ok(deliveries)
    }
}
