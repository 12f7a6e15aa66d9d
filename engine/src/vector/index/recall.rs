//! Measuring the recall on a call's own queries, and searching harder until it holds.
//!
//! Efforts are put to `trials` on a sample of the queries, from the cheapest up. All trials are ordinary searches, so they
//! run on all workers, and the outcome depends on nothing but the queries.

use super::IndexModel;
use super::answer::Queries;
use super::radius::MATCHES_EXPECTED;
use super::sample::QuerySample;
use super::trials::{Trials, Verdict};
use crate::Error;
use crate::vector::request::{Effort, Match, Recall, Rule, Search};
use crate::vector::segment::plan::Reach;

/// The fewest queries of a call whose recall is measured. For fewer, the trials would take many times as long as the
/// call itself.
pub const FEWEST_MEASURED: usize = 1000;
/// After a failed trial, the next effort is calibrated to miss at most this share of what the last was.
const LEAST_STEP: f64 = 0.75;
/// The fixed rule gets a second chance if it missed less than this many times what it may.
const NEAR_MISS: f64 = 1.5;
/// The adaptive rule is tried with caution next if it missed more than this many times what it may.
const WIDE_MISS: f64 = 2.5;

/// How the queries of a call are to be searched, and what is known of the recall that this gives.
#[derive(Clone, Copy, Debug)]
pub struct Settlement {
    /// It holds for any batch of the queries.
    pub search: Search,
    /// What was measured.
    pub recall: Recall,
}

impl IndexModel {
    /// Whether a call with so many queries has its recall measured.
    #[doc(hidden)]
    pub fn measures(&self, queries: usize, search: Search) -> bool {
        queries >= FEWEST_MEASURED && matches!(search.effort, Effort::Recall(_))
    }

    /// How a call is searched without any trial.
    #[doc(hidden)]
    pub fn unmeasured(&self, search: Search) -> Settlement {
        let search = self.resolved(search);
        let recall = if self.is_exact(search) {
            Recall::Exact
        } else {
            Recall::Unmeasured
        };
        Settlement { search, recall }
    }

    /// The search with a recall turned into the effort that should reach it.
    pub(super) fn resolved(&self, search: Search) -> Search {
        let Effort::Recall(asked) = search.effort else {
            return search;
        };
        let recall = match &self.examples {
            Some(examples) => examples.claim_for(self.judged_k(search), asked),
            None => asked,
        };
        search.settled(Rule::Cautious, recall)
    }

    /// The k by which the effort of a search is first chosen.
    pub(super) fn judged_k(&self, search: Search) -> usize {
        match self.radius() {
            Some(_) if search.k == usize::MAX => MATCHES_EXPECTED[0],
            _ => search.k,
        }
    }

    pub(super) fn is_exact(&self, search: Search) -> bool {
        let k = self.judged_k(search);
        let mut segments = self.segments.iter().filter(|segment| segment.len() > 0);
        segments.all(|segment| segment.plan(Search { k, ..search }).reach == Reach::All)
    }

    /// Finds the least effort that reaches the recall on a sample of a call's queries. `ask` searches this index.
    #[doc(hidden)]
    pub async fn measure<E: From<Error>, F: Future<Output = Result<Vec<Vec<Match>>, E>>>(
        &self,
        sample: QuerySample,
        search: Search,
        ask: impl Fn(Queries) -> F,
    ) -> Result<Settlement, E> {
        search.check()?;
        let untried = self.unmeasured(search);
        // The start of a stream keeps the answers of a small call, unless those fall short.
        let is_start = sample.offered() < FEWEST_MEASURED;
        // The fixed rule is calibrated for the nearest of all vectors.
        let is_plain = (self.view.as_ref()).is_none_or(|view| !view.is_filtered && view.radius.is_none());
        let sample = sample.into_vectors();
        // A bad query is left for the search itself to report, which knows its row.
        let is_sound = self.prepare(&sample).and_then(|prepared| prepared.check(false)).is_ok();
        let (Effort::Recall(asked), true) = (search.effort, is_sound) else {
            return Ok(untried);
        };

        let allowed = 1.0 - asked;
        let mut trials = Trials::new(self, sample, search, allowed, ask);
        // The spectral embedding has only the fixed rule, so its small calls are exact.
        let adapts = untried.recall != Recall::Exact;
        let mut rule = match (is_start, is_plain) {
            (true, _) => Rule::Cautious,
            (false, true) => Rule::Fixed,
            (false, false) => Rule::Adaptive,
        };
        // The share of the neighbours that the calibration expects the effort to miss.
        let mut expected = allowed;
        loop {
            let effort = search.settled(rule, 1.0 - expected);
            if self.is_exact(effort) {
                return Ok(self.unmeasured(Search::exact(search.k)));
            }
            let misses = match trials.try_effort(effort).await? {
                Verdict::Suffices(recall) => return Ok(Settlement { search: effort, recall }),
                Verdict::Misses(misses) => misses,
            };
            // The true misses are taken to fall in proportion to the expected ones.
            let harder = expected * LEAST_STEP * (allowed / misses).min(1.0);
            let fell_just_short = expected == allowed && misses < NEAR_MISS * allowed;
            (rule, expected) = match rule {
                Rule::Fixed if adapts && !fell_just_short => (Rule::Adaptive, allowed),
                Rule::Adaptive if misses > WIDE_MISS * allowed => (Rule::Cautious, expected),
                _ => (rule, harder),
            };
            // If the adaptive rule is not enough for these queries as calibrated, it cannot serve as the truth.
            if rule != Rule::Fixed && expected < allowed {
                trials.judge_exactly();
            }
        }
    }
}
