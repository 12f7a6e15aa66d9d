//! TiMBL's rules around the vote: the exact-match shortcut, TRIBL's answer from a node, and the retry on a tie.

use super::neighbours::describe;
use crate::base::class_sums::ClassSums;
use crate::predict::neighbourhood::{Neighbourhood, SlotEnd, Tally};
use crate::predict::prediction::{Details, Prediction};
use crate::predict::scale::DistanceScale;
use crate::predict::vote::{Scores, VoteRule, Voter, Winner, predict, winner};
use crate::symbolic::options::{Algorithm, Decay, Options};
use crate::symbolic::search::found::MergedFinding;
use crate::symbolic::search::query::EncodedQuery;

/// The buffers in which one query after another is decided.
#[derive(Default)]
pub(crate) struct Decider {
    voter: Voter,
    counts: ClassSums<u32>,
    scores: Scores,
    retry_scores: Scores,
    slots: Vec<SlotEnd>,
}

impl Decider {
    /// Decides one query. The finding may come from a search with a larger k.
    pub fn decide(
        &mut self,
        query: EncodedQuery<'_>,
        options: &Options,
        scale: DistanceScale,
        finding: &mut MergedFinding,
        details: Details,
    ) -> Prediction {
        let features = query.values.len();
        let by_shortcut = !finding.identical.is_empty() && options.takes_shortcut();
        let from_node = !by_shortcut && options.stops_at(finding.depth, features);
        let rule = VoteRule {
            k: options.k,
            decay: if from_node { Decay::None } else { options.decay },
            scale,
        };
        let pick = |scores: &Scores| {
            let draw = || options.tie_seed.map(|seed| query.draw(seed));
            winner(scores, |class| query.class_count(class), draw)
        };

        self.cut_into_slots(&finding.tallies, scale, options.k + 1, from_node);
        if by_shortcut {
            self.score_identical(query, finding);
        } else {
            let nearest = Neighbourhood {
                tallies: &finding.tallies,
                slots: &self.slots,
            };
            self.voter.score(nearest, rule, &mut self.scores);
        }
        let mut chosen = pick(&self.scores);
        // A node has no further distance to try.
        chosen.tie &= !from_node;

        let retries = chosen.tie && !(by_shortcut && options.shortcut_is_final());
        if retries {
            if by_shortcut {
                self.put_identical_first(query, finding);
            }
            chosen = self.retry(&finding.tallies, rule, pick).unwrap_or(chosen);
        }

        let mut prediction = predict(
            &query.model.basis.vocabulary.classes,
            chosen,
            &mut self.scores,
            details.distribution,
        );
        if !by_shortcut && let Some(nearest) = self.slots.first() {
            prediction.distance = nearest.shown;
        }
        let descends = matches!(options.algorithm, Algorithm::Tribl | Algorithm::Tribl2);
        prediction.depth = if by_shortcut && descends {
            features
        } else {
            finding.depth
        };
        prediction.from_inner_node = from_node && finding.depth < features;
        if !from_node && let Some(most) = details.neighbours {
            if by_shortcut && !retries {
                self.slots.clear();
                self.put_identical_first(query, finding);
            }
            self.slots.truncate(options.k + usize::from(retries));
            let nearest = Neighbourhood {
                tallies: &finding.tallies,
                slots: &self.slots,
            };
            prediction.neighbours = describe(query, nearest, &mut finding.members, most, &mut self.counts);
        }
        prediction
    }

    /// Votes again with one more slot. If that ties too, the first scores stand and there is no new winner.
    fn retry(&mut self, tallies: &[Tally], rule: VoteRule, pick: impl Fn(&Scores) -> Winner) -> Option<Winner> {
        let nearest = Neighbourhood {
            tallies,
            slots: &self.slots,
        };
        self.voter
            .score(nearest, VoteRule { k: rule.k + 1, ..rule }, &mut self.retry_scores);
        let second = pick(&self.retry_scores);
        if second.tie {
            return None;
        }
        std::mem::swap(&mut self.scores, &mut self.retry_scores);
        Some(Winner { tie: true, ..second })
    }

    fn cut_into_slots(&mut self, tallies: &[Tally], scale: DistanceScale, most: usize, from_node: bool) {
        self.slots.clear();
        let mut end = 0;
        for slot in scale.slots(tallies, |tally| tally.distance).take(most) {
            end += slot.len();
            // A node's distance is a sum of weights under any metric.
            let shown = if from_node {
                slot[0].distance
            } else {
                scale.shown(slot[0].distance)
            };
            self.slots.push(SlotEnd { shown, end });
        }
    }

    /// The identical vector's own counts, or its exemplar weights, are the scores.
    fn score_identical(&mut self, query: EncodedQuery<'_>, finding: &MergedFinding) {
        self.scores.clear();
        for stored in finding.identical.iter().flat_map(|hit| hit.classes(query)) {
            match stored.weight {
                None => self.counts.add(stored.class, stored.count),
                // Copies of the vector in several segments have the same weight, which counts once.
                Some(_) if self.scores.iter().any(|&(class, _)| class == stored.class) => {}
                Some(weight) => self.scores.push((stored.class, weight)),
            }
        }
        self.scores
            .extend(self.counts.drain().map(|(class, count)| (class, f64::from(count))));
    }

    /// Makes the identical vector the whole first slot, leaving out any others at distance 0.
    fn put_identical_first(&mut self, query: EncodedQuery<'_>, finding: &mut MergedFinding) {
        let replaced = self.slots.first().map_or(0, |slot| slot.end);
        let last_replaced = finding.tallies[..replaced].last().map_or(0.0, |tally| tally.distance);
        let stored = finding.identical.iter().flat_map(|hit| hit.classes(query));
        let own: Vec<_> = stored
            .map(|stored| Tally {
                distance: 0.0,
                class: stored.class,
                count: stored.count,
            })
            .collect();
        let added = own.len();
        finding.tallies.splice(..replaced, own);
        finding.members.retain(|hit| hit.distance > last_replaced);
        finding.members.extend_from_slice(&finding.identical);
        for slot in &mut self.slots {
            slot.end = slot.end - replaced + added;
        }
        if self.slots.is_empty() {
            self.slots.push(SlotEnd { shown: 0.0, end: added });
        }
    }
}
