//! Finding out whether one effort reaches a recall on a sample of queries.
//!
//! The sample is searched with that effort, and with a far greater one that serves as the truth. Both go on to more of
//! the sample until the outcome is clear.

use std::ops::Range;

use super::IndexModel;
use super::answer::Queries;
use crate::vector::data::vectors::Vectors;
use crate::vector::request::{Effort, Match, Recall, Rule, Search};
use crate::vector::segment::calibrate::recalls::Recalls;
use crate::vector::segment::calibration::Setting;

/// An effort is first tried on this many queries, and then on half as many again each time.
const FIRST_TRIED: usize = 128;
/// An effort suffices if the sample has the recall, and the whole call is unlikely to miss more than this many times
/// what it may. For 0.95 that is 0.935.
const TOLERANCE: f64 = 1.3;
/// Where the calibration expects the recall, the sample may miss this many times what the call may. The calibration has
/// seen far more queries, and otherwise chance alone would send one call in five to a slower effort.
const LEEWAY: f64 = 1.1;
/// The sample's uncertainty counts this many times, unless the calibration gives reason to expect the recall too.
const DOUBT: f64 = 1.5;
/// On queries unlike the stored vectors, the reference is taken to miss this many times what it is calibrated to.
const FOREIGN_MISSES: f64 = 2.5;
/// Queries are unlike the stored vectors if more than this share lie farther from their nearest than those usually do.
/// For queries like them it is a half, give or take 0.045 in a first trial and half that in the whole sample.
const MOST_FARTHER: f64 = 0.59;

/// The search whose answers count as the truth. An exact one can take a hundred times as long as the one on trial.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Reference {
    /// For the fixed rule, on queries like the stored vectors.
    Wide,
    Wider,
    Exact,
}

impl Reference {
    /// The share of what the call may miss that it is calibrated to miss.
    fn expected_misses(self) -> f64 {
        match self {
            Reference::Wide => 1.0 / 3.0,
            Reference::Wider => 1.0 / 25.0,
            Reference::Exact => 0.0,
        }
    }
}

pub(super) enum Verdict {
    Suffices(Recall),
    /// The share of the neighbours that was missed.
    Misses(f64),
}

/// The trials for one call.
pub(super) struct Trials<'a, A> {
    index: &'a IndexModel,
    sample: Vectors,
    search: Search,
    /// The share of the neighbours that the call may miss.
    allowed: f64,
    reference: Reference,
    /// The reference's answers for as much of the sample as has been needed.
    truths: Vec<Vec<Match>>,
    ask: A,
}

impl<'a, E, F: Future<Output = Result<Vec<Vec<Match>>, E>>, A: Fn(Queries) -> F> Trials<'a, A> {
    pub fn new(index: &'a IndexModel, sample: Vectors, search: Search, allowed: f64, ask: A) -> Self {
        Trials {
            index,
            sample,
            search,
            allowed,
            reference: Reference::Wide,
            truths: Vec::new(),
            ask,
        }
    }

    pub fn judge_exactly(&mut self) {
        self.judge_by_at_least(Reference::Exact);
    }

    fn judge_by_at_least(&mut self, reference: Reference) {
        if reference > self.reference {
            if !self.index.is_exact(self.reference_search()) {
                self.truths.clear();
            }
            self.reference = reference;
        }
    }

    fn reference_recall(&self) -> f64 {
        1.0 - self.reference.expected_misses() * self.allowed
    }

    fn reference_search(&self) -> Search {
        let rule = if self.reference == Reference::Wide {
            Rule::Adaptive
        } else {
            Rule::Cautious
        };
        self.search.settled(rule, self.reference_recall())
    }

    /// The share of an effort's misses that the reference does not show, since it misses them too.
    fn unseen(&self) -> f64 {
        let k = self.index.judged_k(self.search);
        let largest = self.index.largest();
        match largest.and_then(|segment| segment.adaptive_setting(k, self.reference_recall())) {
            None => 0.0,
            Some(Setting {
                usual_recall: Some(recall),
                ..
            }) if self.reference == Reference::Wide => (1.0 - f64::from(recall)) / self.allowed,
            Some(_) => FOREIGN_MISSES * self.reference.expected_misses(),
        }
    }

    async fn search(&self, queries: Range<usize>, search: Search) -> Result<Vec<Vec<Match>>, E> {
        let vectors = self.sample.slice(queries);
        let answers = (self.ask)(Queries { vectors, search }).await;
        if let Some(radius) = self.index.radius() {
            radius.start_again();
        }
        answers
    }

    async fn find_truths(&mut self, end: usize) -> Result<(), E> {
        if self.truths.len() < end {
            let truths = self.search(self.truths.len()..end, self.reference_search()).await?;
            self.truths.extend(truths);
        }
        Ok(())
    }

    pub async fn try_effort(&mut self, search: Search) -> Result<Verdict, E> {
        let mut end = FIRST_TRIED.min(self.sample.len());
        let mut answers = self.search(0..end, search).await?;
        let is_fixed = matches!(search.effort, Effort::Settled(settled) if settled.rule == Rule::Fixed);
        if is_fixed && !self.are_like_the_data(&answers) {
            // That may be chance, and the whole sample tells for much less than a wider reference would cost.
            answers.extend(self.search(end..self.sample.len(), search).await?);
        }
        let is_expected = is_fixed && self.are_like_the_data(&answers);
        if !is_expected {
            self.judge_by_at_least(Reference::Wider);
        }
        loop {
            self.find_truths(end).await?;
            if let Some(verdict) = self.verdict(&answers[..end], is_expected) {
                return Ok(verdict);
            }
            end = (end + end / 2).min(self.sample.len());
            if answers.len() < end {
                answers.extend(self.search(answers.len()..end, search).await?);
            }
        }
    }

    /// Whether some queries are as near to their neighbours as the stored vectors are to theirs.
    fn are_like_the_data(&self, answers: &[Vec<Match>]) -> bool {
        let Some(usual_score) = self.index.largest().and_then(|segment| segment.calibration.usual_score) else {
            return false;
        };
        let usual = self.index.shown(usual_score);
        let nearest = answers.iter().filter_map(|matches| matches.first());
        let farther = nearest.filter(|nearest| !self.index.asked.distance.is_within(nearest.distance, usual));
        farther.count() as f64 <= MOST_FARTHER * answers.len() as f64
    }

    /// The share of a query's true neighbours that was found, if it has any. One that ties with them is as good.
    fn recall_of(&self, found: &[Match], truth: &[Match]) -> Option<f64> {
        let farthest = truth.last()?.distance;
        let distance = self.index.asked.distance;
        let good = found
            .iter()
            .filter(|found| distance.is_within(found.distance, farthest));
        Some(good.count().min(truth.len()) as f64 / truth.len() as f64)
    }

    /// What the answers to the start of the sample show. None if more are needed.
    fn verdict(&self, answers: &[Vec<Match>], is_expected: bool) -> Option<Verdict> {
        let is_last = answers.len() == self.sample.len();
        let pairs = answers.iter().zip(&self.truths);
        let recalls: Vec<f64> = pairs
            .filter_map(|(found, truth)| self.recall_of(found, truth))
            .collect();
        let queries = recalls.len();
        if queries == 0 {
            return is_last.then_some(Verdict::Suffices(Recall::Unmeasured));
        }
        let sample = Recalls::of(recalls);
        let misses = (1.0 - sample.mean()) / (1.0 - self.unseen());
        let most = TOLERANCE * self.allowed;
        // A sample with few misses by luck also varies too little. In doubt, it is taken to vary as one with the most.
        let uncertainty = match is_expected {
            true => sample.uncertainty(),
            false => DOUBT * sample.uncertainty_at(1.0 - most),
        };
        let leeway = if is_expected { LEEWAY } else { 1.0 };
        let is_safe = misses <= leeway * self.allowed && misses + uncertainty <= most;
        if is_safe || is_last && misses == 0.0 {
            let recall = 1.0 - misses;
            return Some(Verdict::Suffices(Recall::Measured { recall, queries }));
        }
        // An effort that was expected to suffice is given up less readily, since the next one costs more than a trial.
        let benefit = sample.uncertainty() * if is_expected { 1.0 } else { 0.5 };
        let is_hopeless = misses - benefit > self.allowed;
        (is_last || is_hopeless).then_some(Verdict::Misses(misses))
    }
}
