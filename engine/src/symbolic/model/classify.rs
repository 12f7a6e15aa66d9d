//! Classifying a batch: whole, or as searches of parts that one vote then merges.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Model;
use crate::error::{require, require_data};
use crate::predict::prediction::{Details, Prediction};
use crate::symbolic::answer::vote::Voter;
use crate::symbolic::metric::scale::DistanceScale;
use crate::symbolic::options::Options;
use crate::symbolic::search::found::{Found, MergedFinding};
use crate::symbolic::search::query::EncodedBatch;
use crate::symbolic::search::searcher::{Request, Searcher};
use crate::symbolic::search::shared_bounds::SharedBounds;
use crate::{Error, Part, Rows, Workload};

/// The fewest queries worth a batch, and the most. Larger batches let the table scan group queries that are more alike;
/// smaller ones share out more evenly.
pub const BATCH_SIZES: (usize, usize) = (64, 4096);

/// A vote over more tallies than this costs more than looking for an earlier query that had the same.
const REPEATED_TALLIES: usize = 16;

/// A batch of rows to classify, and what should come with the answers.
#[derive(Clone, Debug, Default)]
pub struct Queries {
    /// The feature values, in column order, with no class.
    pub rows: Rows,
    /// What comes with each prediction.
    pub details: Details,
}

impl From<Rows> for Queries {
    fn from(rows: Rows) -> Queries {
        Queries {
            rows,
            details: Details::default(),
        }
    }
}

/// One worker's buffers and caches. They make a search faster and never change its result.
#[derive(Default)]
pub struct Scratch {
    pub(crate) searcher: Searcher,
    pub(crate) voter: Voter,
    pub(crate) merged: MergedFinding,
    /// Whether recent queries tied so often that searching twice would cost more than always looking further.
    often_tied: bool,
}

impl Scratch {
    /// The stored vectors whose distances searches have worked out to the end, which shows how well they prune.
    pub fn measured(&self) -> u64 {
        self.searcher.measured
    }
}

impl Workload for Model {
    type Queries = Queries;
    type Found = Found;
    type SharedBounds = SharedBounds;
    type Answer = Prediction;
    type Scratch = Scratch;

    fn count(queries: &Queries) -> usize {
        queries.rows.len()
    }

    fn slice(queries: &Queries, range: Range<usize>) -> Queries {
        Queries {
            rows: queries.rows.slice(range),
            details: queries.details,
        }
    }

    /// A tree has no scan to share, and is faster while a batch fits the cache.
    fn batch_sizes(&self) -> (usize, usize) {
        if self.tree.is_some() {
            (BATCH_SIZES.0, BATCH_SIZES.1 / 4)
        } else {
            BATCH_SIZES
        }
    }

    fn is_divisible(&self) -> bool {
        self.tree.is_none()
    }

    fn answer(&self, queries: &Queries, scratch: &mut Scratch) -> Result<Vec<Prediction>, Error> {
        self.check_details(queries.details)?;
        let rows = self.normalise(&queries.rows)?;
        Ok(match &self.tree {
            Some(tree) => tree.classify(self, &rows, queries.details.distribution),
            None => classify_batch(&EncodedBatch::new(self, &rows)?, queries.details, scratch),
        })
    }

    /// Finds the k + 1 nearest distances in one part: one more than k, for the retry on a tie.
    /// The `shared_bounds` must be new, or shared only with searches of this batch in this model.
    fn search(
        &self,
        queries: &Queries,
        part: Part,
        shared_bounds: &SharedBounds,
        scratch: &mut Scratch,
    ) -> Result<Found, Error> {
        let rows = self.normalise(&queries.rows)?;
        let whole = Request::whole(self, &self.options, self.options.k + 1);
        let request = Request {
            part,
            shared_bounds: Some(shared_bounds),
            neighbours: queries.details.neighbours,
            ..whole
        };
        Ok(scratch.searcher.search(&EncodedBatch::new(self, &rows)?, &request))
    }

    /// Merges what every part found, and votes. Queries that a part had no room for are searched here, in all parts.
    fn merge(&self, queries: &Queries, parts: &[Found], scratch: &mut Scratch) -> Result<Vec<Prediction>, Error> {
        let rows = self.normalise(&queries.rows)?;
        if !self.is_divisible() {
            return self.answer(queries, scratch);
        }
        require_data!(
            !parts.is_empty(),
            "there are no search results to merge; give those of every part"
        );
        if let Some(part) = parts.iter().find(|part| part.findings.len() != queries.rows.len()) {
            return Err(Error::Length {
                what: "search results",
                rows: queries.rows.len(),
                found: part.findings.len(),
            });
        }
        let batch = EncodedBatch::new(self, &rows)?;
        let mut predictions = vote(&batch, &self.options, parts, queries.details, scratch);
        let is_postponed = |&query_index: &usize| parts.iter().any(|part| part.findings[query_index].postponed);
        let postponed: Vec<usize> = (0..batch.len()).filter(is_postponed).collect();
        if !postponed.is_empty() {
            let answers = classify_batch(&batch.select(&postponed), queries.details, scratch);
            postponed
                .into_iter()
                .zip(answers)
                .for_each(|(query_index, prediction)| predictions[query_index] = prediction);
        }
        Ok(predictions)
    }
}

impl Model {
    /// Checks that the rows have the model's number of features.
    pub fn check(&self, rows: &Rows) -> Result<(), Error> {
        let fits = rows.is_empty() || rows.width() == self.width();
        if fits {
            Ok(())
        } else {
            Err(Error::Width {
                expected: self.width(),
                found: rows.width(),
            })
        }
    }

    /// Queries of the right width, spelled as the training data is.
    pub(crate) fn normalise<'a>(&self, rows: &'a Rows) -> Result<Cow<'a, Rows>, Error> {
        self.check(rows)?;
        self.schema.normalise(rows)
    }

    /// Checks that the model can give these details.
    pub fn check_details(&self, details: Details) -> Result<(), Error> {
        let has_them = self.tree.is_none() || details.neighbours.is_none();
        require!(
            has_them,
            "IGTree has no neighbours to show; ask for its votes, or use another algorithm"
        );
        Ok(())
    }

    /// Shares rows out over rayon's threads in batches, for work that is no concern of the actors.
    pub(crate) fn classify_in_parallel<T: Send>(
        &self,
        rows: &[usize],
        classify: impl Fn(&[usize], &mut Scratch) -> Result<Vec<T>, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let size = rows
            .len()
            .div_ceil(rayon::current_num_threads())
            .clamp(BATCH_SIZES.0, BATCH_SIZES.1);
        let batches = rows
            .par_chunks(size)
            .map_init(Scratch::default, |scratch, rows| classify(rows, scratch));
        Ok(batches.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }
}

pub(crate) fn classify_batch(batch: &EncodedBatch<'_>, details: Details, scratch: &mut Scratch) -> Vec<Prediction> {
    let options = &batch.model.options;
    let answer = |batch: &EncodedBatch<'_>, slots: usize, scratch: &mut Scratch| {
        let request = Request {
            neighbours: details.neighbours,
            ..Request::whole(batch.model, options, slots)
        };
        let mut predictions = Vec::new();
        search_in_turns(batch, &request, scratch, |batch, queries, found, scratch| {
            let voted = vote(batch, options, std::slice::from_ref(found), details, scratch);
            if predictions.is_empty() {
                predictions = voted;
            } else {
                queries
                    .iter()
                    .zip(voted)
                    .for_each(|(&query_index, prediction)| predictions[query_index] = prediction);
            }
        });
        predictions
    };
    // The distance after the k-th adds about one part in k + 1 to a search, or far more, and only a tie needs it.
    let in_two_steps = !scratch.often_tied;
    let mut predictions = answer(batch, options.k + usize::from(!in_two_steps), scratch);
    let tied: Vec<usize> = (0..predictions.len())
        .filter(|&query_index| predictions[query_index].tie)
        .collect();
    scratch.often_tied = tied.len() * (options.k + 2) > predictions.len();
    if in_two_steps && !tied.is_empty() {
        let again = answer(&batch.select(&tied), options.k + 1, scratch);
        tied.into_iter()
            .zip(again)
            .for_each(|(query_index, prediction)| predictions[query_index] = prediction);
    }
    predictions
}

/// Searches a batch, and then again and again the queries that were postponed. `take` is shown each turn's queries,
/// their places in the batch, and what was found.
pub(crate) fn search_in_turns(
    batch: &EncodedBatch<'_>,
    request: &Request<'_>,
    scratch: &mut Scratch,
    mut take: impl FnMut(&EncodedBatch<'_>, &[usize], &Found, &mut Scratch),
) {
    let mut queries: Vec<usize> = (0..batch.len()).collect();
    let mut postponed = None;
    while !queries.is_empty() {
        let turn = postponed.as_ref().unwrap_or(batch);
        let found = scratch.searcher.search(turn, request);
        take(turn, &queries, &found, scratch);
        let mut findings = found.findings.iter();
        queries.retain(|_| findings.next().is_some_and(|finding| finding.postponed));
        postponed = Some(batch.select(&queries));
    }
}

/// A prediction for each query; an empty one if some part postponed it.
fn vote(
    batch: &EncodedBatch<'_>,
    options: &Options,
    parts: &[Found],
    details: Details,
    scratch: &mut Scratch,
) -> Vec<Prediction> {
    let mut predictions: Vec<Prediction> = Vec::with_capacity(batch.len());
    // A vote among thousands of classes is held once for all queries that are alike.
    let may_repeat = options.tie_seed.is_none() && details.neighbours.is_none();
    let mut firsts = FxHashMap::default();
    for query_index in 0..batch.len() {
        let query = batch.get(query_index);
        let findings = parts.iter().map(|part| &part.findings[query_index]);
        if findings.clone().any(|finding| finding.postponed) {
            predictions.push(Prediction::default());
            continue;
        }
        let mut first = query_index;
        if may_repeat && findings.clone().map(|finding| finding.tallies.len()).sum::<usize>() > REPEATED_TALLIES {
            let has_identical = findings.clone().any(|finding| !finding.identical.is_empty());
            let depth = findings.map(|finding| finding.depth).max().unwrap_or(0);
            let likeness = query.likeness(if has_identical { query.values.len() } else { depth });
            first = *firsts.entry(likeness).or_insert(query_index);
        }
        predictions.push(predictions.get(first).cloned().unwrap_or_else(|| {
            scratch.merged.merge(parts.iter().map(|part| (part, query_index)));
            scratch
                .voter
                .decide(query, options, DistanceScale::of(query), &mut scratch.merged, details)
        }));
    }
    predictions
}
