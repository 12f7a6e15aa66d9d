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

    /// The search with a recall turned into the adaptive effort that should reach it.
    pub(super) fn resolved(&self, search: Search) -> Search {
        let Effort::Recall(asked) = search.effort else {
            return search;
        };
        let recall = match &self.examples {
            Some(examples) => examples.claim_for(self.judged_k(search), asked),
            None => asked,
        };
        search.settled(Rule::Adaptive, recall)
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
        // The fixed rule is calibrated for the nearest of all vectors. It is also kept from the start of a stream, so
        // that a short one gets the answers of a small call unless those fall short.
        let is_plain = self
            .view
            .as_ref()
            .is_none_or(|view| !view.is_filtered && view.radius.is_none());
        let may_be_fixed = is_plain && sample.offered() >= FEWEST_MEASURED;
        let sample = sample.into_vectors();
        // A bad query is left for the search itself to report, which knows its row.
        let is_sound = self.prepare(&sample).and_then(|prepared| prepared.check(false)).is_ok();
        let (Effort::Recall(asked), Recall::Unmeasured, true) = (search.effort, untried.recall, is_sound) else {
            return Ok(untried);
        };

        let allowed = 1.0 - asked;
        let mut trials = Trials::new(self, sample, search, allowed, ask);
        if may_be_fixed {
            // The second chance is for queries like the stored vectors that fall just short.
            for expected in [allowed, LEAST_STEP * allowed] {
                let fixed = search.settled(Rule::Fixed, 1.0 - expected);
                if self.is_exact(fixed) {
                    break;
                }
                match trials.try_effort(fixed).await? {
                    Verdict::Suffices(recall) => return Ok(Settlement { search: fixed, recall }),
                    Verdict::Misses(misses) if misses > NEAR_MISS * allowed => break,
                    Verdict::Misses(_) => {}
                }
            }
        }
        // The share of the neighbours that the calibration expects the effort to miss.
        let mut expected = allowed;
        loop {
            let adaptive = search.settled(Rule::Adaptive, 1.0 - expected);
            if self.is_exact(adaptive) {
                return Ok(self.unmeasured(Search::exact(search.k)));
            }
            match trials.try_effort(adaptive).await? {
                Verdict::Suffices(recall) => {
                    return Ok(Settlement {
                        search: adaptive,
                        recall,
                    });
                }
                // The true misses are taken to fall in proportion to the expected ones.
                Verdict::Misses(misses) => expected *= LEAST_STEP * (allowed / misses).min(1.0),
            }
            // The calibration does not hold for these queries, so a search that goes by it cannot serve as the truth.
            trials.judge_exactly();
        }
    }
}
