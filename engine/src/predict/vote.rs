//! The vote: from the nearest rows to a score for each class, and from the scores to a prediction.

use std::cmp::Reverse;

use super::decay::Decay;
use super::neighbourhood::Neighbourhood;
use super::prediction::{ClassId, ClassScore, Distribution, Prediction};
use super::scale::DistanceScale;
use crate::base::class_sums::ClassSums;
use crate::data::dictionary::Dictionary;
use crate::data::spelling::numerals::power_of_two_below;

/// The votes of each class, in any order.
pub(crate) type Scores = Vec<(u32, f64)>;

/// Which slots vote, and with what weight.
#[derive(Clone, Copy)]
pub(crate) struct VoteRule {
    /// The number of slots that vote.
    pub k: usize,
    pub decay: Decay,
    pub scale: DistanceScale,
}

/// The buffers in which votes are added up.
#[derive(Default)]
pub(crate) struct Voter {
    counts: ClassSums<u32>,
    votes: ClassSums<f64>,
}

impl Voter {
    /// Replaces `scores` by the votes of the nearest slots.
    pub fn score(&mut self, nearest: Neighbourhood<'_>, rule: VoteRule, scores: &mut Scores) {
        let VoteRule { k, decay, scale } = rule;
        let voters = nearest.first_slots(k);
        let (least, greatest) = voters.span();
        let for_decay = |distance| scale.for_decay(decay, distance, least, greatest);
        let near = for_decay(least);
        let far = for_decay(greatest);
        // The linear decay falls to 0 at the k-th distance, so it needs one.
        let can_fall = voters.slots.len() == k && far > near;
        // The votes that rounding has touched. Those at distance 0 are exact, and may be huge.
        let mut rounded_votes = 0.0;
        for (place, slot) in voters.tallies_by_slot().enumerate() {
            let distance = for_decay(slot[0].distance);
            let vote = match decay {
                Decay::Inverse => 1.0 / (distance.max(0.0) + scale.inverse_guard),
                Decay::Linear if place > 0 && can_fall => (far - distance) / (far - near),
                Decay::None | Decay::Linear => 1.0,
                Decay::Exponential { alpha, beta } => exponential_vote(distance, alpha, beta),
            };
            if distance != 0.0 {
                rounded_votes += vote;
            }
            if let [only] = slot {
                self.votes.add(only.class, f64::from(only.count) * vote);
                continue;
            }
            // Counts are joined before they are weighed, so that the sum does not depend on how the search met them.
            for tally in slot {
                self.counts.add(tally.class, tally.count);
            }
            for (class, count) in self.counts.drain() {
                self.votes.add(class, f64::from(count) * vote);
            }
        }
        scores.clear();
        scores.extend(self.votes.drain());
        level_top(scores, scale.vote_tolerance(decay) * rounded_votes);
    }
}

/// A vote that would vanish or overflow is ε, as in TiMBL.
fn exponential_vote(distance: f64, alpha: f64, beta: f64) -> f64 {
    let power = if beta == 1.0 {
        distance
    } else {
        distance.max(0.0).powf(beta)
    };
    let vote = (-alpha * power).exp();
    if vote > 0.0 && vote.is_finite() {
        vote
    } else {
        f64::EPSILON
    }
}

/// Raises the scores that lie within `tolerance` of the highest to it, so that they tie.
#[inline]
fn level_top(scores: &mut Scores, tolerance: f64) {
    if tolerance == 0.0 {
        return;
    }
    let top = scores.iter().fold(0.0, |top, &(_, score)| score.max(top));
    for (_, score) in scores {
        if top - *score <= tolerance {
            *score = top;
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Winner {
    pub class: u32,
    pub score: f64,
    pub tie: bool,
}

/// The class with the highest score; then the more frequent in training; then the first seen.
///
/// TiMBL goes through the classes in order, and a score ties only with a top score that came before it.
/// If `draw` gives a random number, that chooses among the tied classes instead.
pub(crate) fn winner(
    scores: &[(u32, f64)],
    frequency: impl Fn(u32) -> u32,
    draw: impl FnOnce() -> Option<u64>,
) -> Winner {
    let higher = |best: (u32, f64), &next: &(u32, f64)| {
        if (next.1, best.0) > (best.1, next.0) {
            next
        } else {
            best
        }
    };
    let (first, top) = scores.iter().fold((0, f64::NEG_INFINITY), higher);
    let tied = scores
        .iter()
        .filter(|&&(class, score)| class >= first && (top - score).abs() < f64::EPSILON);
    let tie = tied.clone().nth(1).is_some();
    let chosen = if tie && let Some(draw) = draw() {
        let mut tied: Vec<_> = tied.collect();
        let place = (draw % tied.len() as u64) as usize;
        Some(*tied.select_nth_unstable_by_key(place, |(class, _)| *class).1)
    } else {
        tied.max_by_key(|&&(class, _)| (frequency(class), Reverse(class)))
    };
    let (class, score) = chosen.copied().unwrap_or((first, 0.0));
    Winner { class, score, tie }
}

/// A prediction with these scores, and so far no distance, depth or neighbours.
pub(crate) fn predict(
    labels: &Dictionary,
    winner: Winner,
    scores: &mut [(u32, f64)],
    distribution: Distribution,
) -> Prediction {
    let total_score = total(scores);
    let listed = match distribution {
        Distribution::None | Distribution::Top(0) => &[][..],
        Distribution::All => {
            scores.sort_unstable_by_key(|&(class, _)| class);
            scores
        }
        Distribution::Top(count) => best_first(scores, winner.class, count),
    };
    Prediction {
        label: labels.get(winner.class).into(),
        class: ClassId(winner.class),
        score: winner.score,
        total_score,
        tie: winner.tie,
        distribution: listed
            .iter()
            .map(|&(class, score)| ClassScore::of(labels, class, score))
            .collect(),
        ..Prediction::default()
    }
}

/// At most `count` scores: the winner's, and then the others by falling score.
fn best_first(scores: &mut [(u32, f64)], winner: u32, count: usize) -> &[(u32, f64)] {
    let by_rank = |a: &(u32, f64), b: &(u32, f64)| {
        let winner_first = (a.0 != winner).cmp(&(b.0 != winner));
        winner_first.then(b.1.total_cmp(&a.1)).then(a.0.cmp(&b.0))
    };
    let count = count.min(scores.len());
    if count < scores.len() {
        scores.select_nth_unstable_by(count, by_rank);
    }
    scores[..count].sort_unstable_by(by_rank);
    &scores[..count]
}

/// The sum of the scores. It is made in integers of one scale, so that it does not depend on the order of the scores.
fn total(scores: &[(u32, f64)]) -> f64 {
    /// The steps into which the highest score is cut. They are finer than its last bit.
    const STEPS: f64 = (1u64 << 60) as f64;
    let top = scores.iter().fold(0.0, |top, &(_, score)| score.max(top));
    let unit = power_of_two_below(top);
    let steps: i128 = scores
        .iter()
        .map(|&(_, score)| (score / unit * STEPS) as i64 as i128)
        .sum();
    steps as f64 / STEPS * unit
}
