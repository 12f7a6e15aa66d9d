//! Finding all vectors within a radius.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::IndexModel;
use crate::error::{require, require_data};
use crate::vector::data::gather::Threads;
use crate::vector::data::vectors::Vectors;
use crate::vector::nearest::found::Found;
use crate::vector::nearest::scratch::Scratch;
use crate::vector::options::Distance;
use crate::vector::request::{Match, Search};
use crate::vector::segment::Segment;
use crate::vector::segment::plan::Reach;
use crate::vector::segment::search::EXACT_AT_ONCE;
use crate::{Error, Part};

/// The most matches that one call may return. They take 400 MB, and twice that while they are collected.
const MAX_MATCHES: usize = 50_000_000;
/// The effort that a recall takes grows with the number of matches, which is not known beforehand. So a query gets the
/// effort for the first of these, and is searched again with a later one if it finds more. The last is exact.
pub(super) const MATCHES_EXPECTED: [usize; 4] = [10, 100, 1000, usize::MAX];
/// The share by which the limit on scores is raised, so that it covers every distance that rounds to the radius.
const ROUNDING_MARGIN: f64 = 1e-6;

/// The radius of one call.
pub(super) struct Radius {
    /// It is compared with distances as they are returned, so that one of those can serve as a radius.
    shown: f32,
    /// No score above this is within the radius.
    limit: f64,
    /// The matches that the call's batches have found so far.
    matches: AtomicUsize,
}

impl Radius {
    pub fn new(radius: f64, index: &IndexModel) -> Result<Radius, Error> {
        let distance = index.asked.distance;
        require!(!radius.is_nan(), "the radius is not a number; give a distance");
        require!(
            radius >= 0.0 || distance == Distance::DotProduct,
            "the radius is {radius}; give a distance of 0 or more"
        );
        let factor = index.preparation.distance_factor();
        let limit = distance.score_of(radius) * factor * factor;
        Ok(Radius {
            shown: radius as f32,
            limit: limit * (1.0 + ROUNDING_MARGIN.copysign(limit)),
            matches: AtomicUsize::new(0),
        })
    }

    /// Forgets the matches of a trial, which the call does not return.
    pub fn start_again(&self) {
        self.matches.store(0, Ordering::Relaxed);
    }

    fn count(&self, matches: usize) -> Result<(), Error> {
        require_data!(
            self.matches.fetch_add(matches, Ordering::Relaxed) + matches <= MAX_MATCHES,
            "the radius takes in more than {MAX_MATCHES} matches, which is the limit; \
             narrow it, or give fewer queries at once"
        );
        Ok(())
    }

    /// One segment's matches for prepared queries, and possibly some just beyond the radius.
    fn find(
        &self,
        segment: &Segment,
        queries: &Vectors,
        searches: &[Search],
        scratch: &mut Scratch,
    ) -> Result<Found, Error> {
        let mut found = vec![Vec::new(); queries.len()];
        // For each query that is not done, the matches that it is known to have.
        let mut open: Vec<Option<usize>> = vec![Some(0); queries.len()];
        for &search in searches {
            let plan = segment.plan_within(self.limit, search);
            let most = if matches!(plan.reach, Reach::Adaptive(_)) {
                search.k
            } else {
                usize::MAX
            };
            let is_due = |query: &usize| open[*query].is_some_and(|matches| matches <= most);
            let due: Vec<_> = (0..queries.len()).filter(is_due).map(|query| (0, query)).collect();
            let matches = segment.find(
                &Vectors::gather_on(Threads::Own, &[queries], &due),
                plan,
                Part::WHOLE,
                scratch,
            )?;
            for (turn, (_, query)) in due.into_iter().enumerate() {
                found[query] = matches.of(turn).to_vec();
                open[query] = Some(found[query].len()).filter(|&matches| matches > most);
            }
        }
        let mut all = Found::default();
        for matches in found {
            all.push(&matches);
        }
        Ok(all)
    }
}

impl IndexModel {
    /// The matches of prepared queries within a radius, nearest first.
    pub(super) fn answer_within(
        &self,
        radius: &Radius,
        queries: &Vectors,
        search: Search,
        scratch: &mut Scratch,
    ) -> Result<Vec<Vec<Match>>, Error> {
        // The rows of a piece are copied, and would lose their numbers in a message.
        queries.check(false)?;
        let searches = MATCHES_EXPECTED.map(|k| self.resolved(Search { k, ..search }));
        // Even if every vector matches, one piece stays within the limit, so memory never grows far beyond it.
        let at_once = (MAX_MATCHES / self.len()).clamp(1, EXACT_AT_ONCE);
        let mut answers = Vec::with_capacity(queries.len());
        for first in (0..queries.len()).step_by(at_once) {
            let piece = queries.slice(first..first + at_once);
            let found = self.find_in_each(&piece, |segment| radius.find(segment, &piece, &searches, scratch))?;
            radius.count(found.iter().map(|found| found.entries.len()).sum())?;
            for mut matches in self.matches(&found, piece.len(), usize::MAX) {
                matches.retain(|found| self.asked.distance.is_within(found.distance, radius.shown));
                answers.push(matches);
            }
        }
        Ok(answers)
    }
}
