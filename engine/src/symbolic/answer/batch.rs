//! From a batch of encoded queries to its predictions, in as few searches and votes as will do.

use rustc_hash::FxHashMap;

use super::decide::Decider;
use crate::predict::prediction::{Details, Prediction};
use crate::symbolic::metric::tolerance::scale_of;
use crate::symbolic::search::found::{Found, MergedFinding};
use crate::symbolic::search::query::EncodedBatch;
use crate::symbolic::search::request::Request;
use crate::symbolic::search::searcher::Searcher;

/// A vote over more tallies than this costs more than looking for an earlier query that had the same.
const MANY_TALLIES: usize = 16;

/// One worker's buffers and caches. They make a search faster and never change its result.
#[derive(Default)]
pub struct Scratch {
    pub(crate) searcher: Searcher,
    pub(crate) decider: Decider,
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

/// Searches the whole model for each query, and votes.
pub(crate) fn classify(batch: &EncodedBatch<'_>, details: Details, scratch: &mut Scratch) -> Vec<Prediction> {
    let k = batch.model.basis.options.k;
    // Only a tie needs the distance after the k-th, and finding it adds at least one part in k + 1 to a search. So it is
    // left for a second search of the tied queries, unless those have been common.
    let in_two_steps = !scratch.often_tied;
    let mut predictions = search_and_vote(batch, if in_two_steps { k } else { k + 1 }, details, scratch);
    let tied: Vec<usize> = (0..predictions.len())
        .filter(|&query_index| predictions[query_index].tie)
        .collect();
    scratch.often_tied = tied.len() * (k + 2) > predictions.len();
    if in_two_steps && !tied.is_empty() {
        let again = search_and_vote(&batch.select(&tied), k + 1, details, scratch);
        put_back(&mut predictions, &tied, again);
    }
    predictions
}

/// Votes on what every part found. Queries that some part had no room for are searched here, in the whole model.
pub(crate) fn merge(
    batch: &EncodedBatch<'_>,
    parts: &[Found],
    details: Details,
    scratch: &mut Scratch,
) -> Vec<Prediction> {
    let mut predictions = vote(batch, parts, details, scratch);
    let is_postponed = |&query_index: &usize| parts.iter().any(|part| part.findings[query_index].postponed);
    let postponed: Vec<usize> = (0..batch.len()).filter(is_postponed).collect();
    if !postponed.is_empty() {
        let answers = classify(&batch.select(&postponed), details, scratch);
        put_back(&mut predictions, &postponed, answers);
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
    let mut places: Vec<usize> = (0..batch.len()).collect();
    let mut postponed = None;
    while !places.is_empty() {
        let turn = postponed.as_ref().unwrap_or(batch);
        let found = scratch.searcher.search(turn, request);
        take(turn, &places, &found, scratch);
        let mut findings = found.findings.iter();
        places.retain(|_| findings.next().is_some_and(|finding| finding.postponed));
        postponed = Some(batch.select(&places));
    }
}

fn search_and_vote(batch: &EncodedBatch<'_>, slots: usize, details: Details, scratch: &mut Scratch) -> Vec<Prediction> {
    let request = Request {
        neighbours: details.neighbours,
        ..Request::whole(batch.model, &batch.model.basis.options, slots)
    };
    let mut predictions = Vec::new();
    search_in_turns(batch, &request, scratch, |turn, places, found, scratch| {
        let voted = vote(turn, std::slice::from_ref(found), details, scratch);
        if predictions.is_empty() {
            predictions = voted;
        } else {
            put_back(&mut predictions, places, voted);
        }
    });
    predictions
}

fn put_back(predictions: &mut [Prediction], places: &[usize], new: Vec<Prediction>) {
    for (&place, prediction) in places.iter().zip(new) {
        predictions[place] = prediction;
    }
}

/// A prediction for each query; an empty one if some part postponed it.
#[expect(
    clippy::mutable_key_type,
    reason = "what a model caches is no part of a key's hash or equality"
)]
fn vote(batch: &EncodedBatch<'_>, parts: &[Found], details: Details, scratch: &mut Scratch) -> Vec<Prediction> {
    let options = &batch.model.basis.options;
    let mut predictions: Vec<Prediction> = Vec::with_capacity(batch.len());
    // A vote among thousands of classes is held once for all queries that are alike. A random draw and the order of
    // the neighbours both depend on the query's own text, so with them no two queries are alike.
    let may_repeat = options.tie_seed.is_none() && details.neighbours.is_none();
    let mut first_alike = FxHashMap::default();
    for query_index in 0..batch.len() {
        let query = batch.get(query_index);
        if parts.iter().any(|part| part.findings[query_index].postponed) {
            predictions.push(Prediction::default());
            continue;
        }
        let tallies: usize = parts.iter().map(|part| part.tallies_of(query_index, batch.model)).sum();
        if may_repeat && tallies > MANY_TALLIES {
            let findings = parts.iter().map(|part| &part.findings[query_index]);
            let matched = findings.map(|finding| {
                if finding.identical.is_empty() {
                    finding.depth
                } else {
                    query.values.len()
                }
            });
            let first = *first_alike
                .entry(query.likeness(matched.max().unwrap_or(0)))
                .or_insert(query_index);
            if first != query_index {
                predictions.push(predictions[first].clone());
                continue;
            }
        }
        scratch.merged.merge(parts.iter().map(|part| (part, query_index)));
        predictions.push(
            scratch
                .decider
                .decide(query, options, scale_of(query), &mut scratch.merged, details),
        );
    }
    predictions
}
