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
/// effort for the first of these, and is searched again with the next if it finds more. Past the last it is exact.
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
            "the radius takes in more than {MAX_MATCHES} matches, which is the limit; narrow it, or give fewer queries at once"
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
        let [search, harder @ ..] = searches else {
            unreachable!("the last search is exact")
        };
        let plan = segment.plan_within(self.limit, *search);
        let found = segment.find(queries, plan, Part::WHOLE, scratch)?;
        let is_crowded = |query: &usize| found.of(*query).len() > search.k;
        let crowded: Vec<_> = (0..queries.len()).filter(is_crowded).map(|query| (0, query)).collect();
        if crowded.is_empty() || !matches!(plan.reach, Reach::Adaptive(_)) {
            return Ok(found);
        }
        let again = self.find(
            segment,
            &Vectors::gather_on(Threads::Own, &[queries], &crowded),
            harder,
            scratch,
        )?;
        let mut all = Found::default();
        let mut searched_again = 0;
        for query in 0..queries.len() {
            if is_crowded(&query) {
                all.push(again.of(searched_again));
                searched_again += 1;
            } else {
                all.push(found.of(query));
            }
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
