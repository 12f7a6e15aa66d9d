//! From nearest distances to a label: decay, the winner, the retry on a tie and the exact-match shortcut.

use super::neighbours::describe;
use crate::base::class_sums::ClassSums;
use crate::data::numerals::power_of_two_below;
use crate::predict::prediction::{ClassId, ClassScore, Details, Distribution, Prediction};
use crate::symbolic::metric::scale::DistanceScale;
use crate::symbolic::model::Model;
use crate::symbolic::options::{Algorithm, Decay, Options};
use crate::symbolic::search::found::{MergedFinding, Tally};
use crate::symbolic::search::query::EncodedQuery;

/// The votes of each class, in any order.
pub(crate) type Scores = Vec<(u32, f64)>;

#[derive(Clone, Copy)]
pub(crate) struct Winner {
    pub class: u32,
    pub score: f64,
    pub tie: bool,
}

/// The class with the highest score; then the more frequent in training; then the first seen.
///
/// TiMBL goes through the classes in order, and a score ties only with a top score that came before it.
/// With a `draw`, one of the tied classes is taken at random instead.
pub(crate) fn winner(
    scores: &[(u32, f64)],
    frequency: impl Fn(u32) -> u32,
    draw: impl FnOnce() -> Option<u64>,
) -> Winner {
    let best = |best: (u32, f64), &next: &(u32, f64)| {
        if (next.1, best.0) > (best.1, next.0) {
            next
        } else {
            best
        }
    };
    let (first, top) = scores.iter().fold((0, f64::NEG_INFINITY), best);
    let tied = scores
        .iter()
        .filter(|&&(class, score)| class >= first && (top - score).abs() < f64::EPSILON);
    let tie = tied.clone().nth(1).is_some();
    let chosen = match tie.then(draw).flatten() {
        Some(draw) => {
            let mut tied: Vec<_> = tied.collect();
            tied.sort_unstable_by_key(|(class, _)| *class);
            Some(tied[(draw % tied.len() as u64) as usize])
        }
        None => tied.max_by_key(|&&(class, _)| (frequency(class), std::cmp::Reverse(class))),
    };
    let (class, score) = chosen.copied().unwrap_or((first, 0.0));
    Winner { class, score, tie }
}

pub(crate) fn predict(
    model: &Model,
    winner: Winner,
    scores: &mut [(u32, f64)],
    distribution: Distribution,
) -> Prediction {
    predict_among(&model.vocabulary.classes, winner, scores, distribution)
}

/// A prediction with these scores, and so far no distance, depth or neighbours.
pub(crate) fn predict_among(
    labels: &crate::data::dictionary::Dictionary,
    winner: Winner,
    scores: &mut [(u32, f64)],
    distribution: Distribution,
) -> Prediction {
    let listed = match distribution {
        Distribution::None => 0,
        Distribution::All => scores.len(),
        Distribution::Top(count) => count.min(scores.len()),
    };
    let total_score = total(scores);
    if let Distribution::Top(1..) = distribution {
        let rank = |a: &(u32, f64), b: &(u32, f64)| {
            (a.0 != winner.class)
                .cmp(&(b.0 != winner.class))
                .then(b.1.total_cmp(&a.1))
                .then(a.0.cmp(&b.0))
        };
        if listed < scores.len() {
            scores.select_nth_unstable_by(listed, rank);
        }
        scores[..listed].sort_unstable_by(rank);
    } else {
        scores[..listed].sort_unstable_by_key(|&(class, _)| class);
    }
    Prediction {
        label: labels.get(winner.class).into(),
        class: ClassId(winner.class),
        score: winner.score,
        total_score,
        tie: winner.tie,
        distribution: scores[..listed]
            .iter()
            .map(|&(class, score)| ClassScore {
                class: ClassId(class),
                label: labels.get(class).into(),
                score,
            })
            .collect(),
        ..Prediction::default()
    }
}

/// The sum of the scores. Made in integers of one scale, it does not depend on the order in which they were met.
fn total(scores: &[(u32, f64)]) -> f64 {
    const STEPS: f64 = (1u64 << 60) as f64;
    let top = scores.iter().fold(f64::MIN_POSITIVE, |top, &(_, score)| top.max(score));
    let power_of_two = power_of_two_below(top);
    scores
        .iter()
        .map(|&(_, score)| (score / power_of_two * STEPS) as i64 as i128)
        .sum::<i128>() as f64
        / STEPS
        * power_of_two
}

/// Raises the scores that lie within `tolerance` of the highest to it, so that they tie.
#[inline]
fn level_top(scores: &mut Scores, tolerance: f64) {
    if tolerance > 0.0 {
        let top = scores.iter().fold(0.0, |top, &(_, score)| score.max(top));
        scores
            .iter_mut()
            .filter(|(_, score)| top - *score <= tolerance)
            .for_each(|(_, score)| *score = top);
    }
}

/// The buffers of a vote.
#[derive(Default)]
pub(crate) struct Voter {
    counts: ClassSums<u32>,
    sums: ClassSums<f64>,
    scores: Scores,
    second: Scores,
    /// Each slot's distance as shown, and where its tallies end.
    slots: Vec<(f64, usize)>,
}

impl Voter {
    /// Votes on one query. The evidence may come from a search with a larger k.
    pub fn decide(
        &mut self,
        query: EncodedQuery<'_>,
        options: &Options,
        scale: DistanceScale,
        merged: &mut MergedFinding,
        details: Details,
    ) -> Prediction {
        let model = query.model;
        let pick = |scores: &Scores| {
            winner(
                scores,
                |class| query.class_count(class),
                || options.tie_seed.map(|seed| query.draw(seed)),
            )
        };
        let shortcut = !merged.identical.is_empty() && options.takes_shortcut();
        let from_node = !shortcut && options.stops_at(merged.depth, query.values.len());
        self.cut(&merged.tallies, scale, options.k + 1, from_node);
        if shortcut {
            self.score_identical(query, merged);
        } else {
            self.score(
                &merged.tallies,
                scale,
                if from_node { Decay::None } else { options.decay },
                options.k,
            );
        }
        let mut chosen = pick(&self.scores);
        chosen.tie &= !from_node;

        let retry = chosen.tie && !(shortcut && options.shortcut_is_final());
        if retry {
            if shortcut {
                self.put_identical_first(query, merged);
            }
            chosen = self.retry(&merged.tallies, scale, options, pick).unwrap_or(chosen);
        }

        let mut prediction = predict(model, chosen, &mut self.scores, details.distribution);
        prediction.distance = if shortcut {
            0.0
        } else {
            self.slots.first().map_or(0.0, |slot| slot.0)
        };
        let tree = matches!(options.algorithm, Algorithm::Tribl | Algorithm::Tribl2);
        prediction.depth = if shortcut && tree {
            query.values.len()
        } else {
            merged.depth
        };
        prediction.from_inner_node = from_node && merged.depth < query.values.len();
        if let Some(most) = details.neighbours.filter(|_| !from_node) {
            if shortcut && !retry {
                self.slots.clear();
                self.put_identical_first(query, merged);
            }
            self.slots.truncate(options.k + usize::from(retry));
            prediction.neighbours = describe(query, merged, &self.slots, most, &mut self.counts);
        }
        prediction
    }

    /// Votes again with one more slot. If that ties too, the first scores stand.
    fn retry(
        &mut self,
        tallies: &[Tally],
        scale: DistanceScale,
        options: &Options,
        pick: impl Fn(&Scores) -> Winner,
    ) -> Option<Winner> {
        std::mem::swap(&mut self.scores, &mut self.second);
        self.score(tallies, scale, options.decay, options.k + 1);
        let second = pick(&self.scores);
        if second.tie {
            std::mem::swap(&mut self.scores, &mut self.second);
        }
        (!second.tie).then_some(Winner { tie: true, ..second })
    }

    fn cut(&mut self, tallies: &[Tally], scale: DistanceScale, most: usize, from_node: bool) {
        self.slots.clear();
        let mut end = 0;
        for slot in scale.slots(tallies, |tally| tally.distance).take(most) {
            end += slot.len();
            self.slots.push((
                if from_node {
                    slot[0].distance
                } else {
                    scale.shown(slot[0].distance)
                },
                end,
            ));
        }
    }

    /// Scores the first `k` slots.
    fn score(&mut self, tallies: &[Tally], scale: DistanceScale, decay: Decay, k: usize) {
        let voting = &self.slots[..k.min(self.slots.len())];
        let nearest = tallies.first().map_or(0.0, |tally| tally.distance);
        let last_start = voting
            .len()
            .checked_sub(2)
            .map_or(0, |before_last| voting[before_last].1);
        let farthest = tallies.get(last_start).map_or(0.0, |tally| tally.distance);
        let decayed = |distance| scale.for_decay(decay, distance, nearest, farthest);
        let near = decayed(nearest);
        let far = decayed(farthest);
        // The votes that rounding has touched. Those at distance 0 are exact, and may be huge.
        let mut rounded_votes = 0.0;
        let mut start = 0;
        for &(_, end) in voting {
            let slot = &tallies[start..end];
            let distance = decayed(slot[0].distance);
            let vote = match decay {
                Decay::Inverse => 1.0 / (distance.max(0.0) + scale.inverse_guard()),
                Decay::Linear if start > 0 && voting.len() == k && far > near => (far - distance) / (far - near),
                Decay::None | Decay::Linear => 1.0,
                Decay::Exponential { alpha, beta } => {
                    let power = if beta == 1.0 {
                        distance
                    } else {
                        distance.max(0.0).powf(beta)
                    };
                    Some((-alpha * power).exp())
                        .filter(|vote| *vote > 0.0 && vote.is_finite())
                        .unwrap_or(f64::EPSILON)
                }
            };
            if distance != 0.0 {
                rounded_votes += vote;
            }
            if let [only] = slot {
                self.sums.add(only.class, f64::from(only.count) * vote);
            } else {
                slot.iter().for_each(|tally| self.counts.add(tally.class, tally.count));
                self.counts
                    .drain()
                    .for_each(|(class, count)| self.sums.add(class, f64::from(count) * vote));
            }
            start = end;
        }
        self.scores.clear();
        self.scores.extend(self.sums.drain());
        level_top(&mut self.scores, scale.vote_tolerance(decay) * rounded_votes);
    }

    /// The identical vector's own counts, or its exemplar weights, are the scores.
    fn score_identical(&mut self, query: EncodedQuery<'_>, merged: &MergedFinding) {
        self.scores.clear();
        for stored in merged.identical.iter().flat_map(|hit| hit.classes(query)) {
            match stored.weight {
                None => self.sums.add(stored.class, f64::from(stored.count)),
                Some(_) if self.scores.iter().any(|&(class, _)| class == stored.class) => {}
                Some(weight) => self.scores.push((stored.class, weight)),
            }
        }
        self.scores.extend(self.sums.drain());
    }

    /// Makes the identical vector the whole first slot, leaving out any others at distance 0.
    fn put_identical_first(&mut self, query: EncodedQuery<'_>, merged: &mut MergedFinding) {
        let replaced = self.slots.first().map_or(0, |slot| slot.1);
        let last = merged.tallies[..replaced].last().map_or(0.0, |tally| tally.distance);
        let stored = merged.identical.iter().flat_map(|hit| hit.classes(query));
        let tallies: Vec<_> = stored
            .map(|stored| Tally {
                distance: 0.0,
                class: stored.class,
                count: stored.count,
            })
            .collect();
        let added = tallies.len();
        merged.tallies.splice(..replaced, tallies);
        merged.members.retain(|hit| hit.distance > last);
        merged.members.extend_from_slice(&merged.identical);
        self.slots
            .iter_mut()
            .for_each(|slot| slot.1 = slot.1 - replaced + added);
        if self.slots.is_empty() {
            self.slots.push((0.0, added));
        }
    }
}
