//! The stored vectors behind a prediction, spelled out in the order in which TiMBL lists them.

use std::cmp::Ordering;

use crate::base::class_sums::ClassSums;
use crate::predict::prediction::{ClassScore, Neighbour, Slot};
use crate::symbolic::model::Model;
use crate::symbolic::search::found::MergedFinding;
use crate::symbolic::search::nearest::Hit;
use crate::symbolic::search::query::EncodedQuery;

/// The order of a depth-first walk that takes the query's own value first at each level, then the others by token.
fn visiting_order(query: EncodedQuery<'_>) -> impl Fn(&Hit, &Hit) -> Ordering + Copy {
    let model = query.model;
    let tokens = query.model.vocabulary.tokens();
    move |a, b| {
        let row = |hit: &Hit| {
            model.segments[hit.segment as usize]
                .trie
                .leaves
                .row(hit.leaf as usize, 0)
        };
        let parting = row(a).zip(row(b)).enumerate().find(|(_, (a, b))| a != b);
        parting.map_or(a.class.cmp(&b.class), |(level, (a, b))| {
            let column = model.features[level].column;
            let own = query.text(level);
            let rank = |value| {
                (
                    model.vocabulary.features[column].get(value) != own,
                    tokens[column][value as usize],
                )
            };
            rank(a).cmp(&rank(b))
        })
    }
}

/// The first `most` distinct vectors in visiting order, each as its hits in the segments that hold it.
pub(crate) fn first_vectors<'a>(
    query: EncodedQuery<'a>,
    hits: &'a mut [Hit],
    most: usize,
) -> impl Iterator<Item = &'a [Hit]> {
    let order = visiting_order(query);
    let needed = most.saturating_mul(query.model.segments.len()).min(hits.len());
    if needed < hits.len() {
        hits.select_nth_unstable_by(needed, order);
    }
    hits[..needed].sort_unstable_by(order);
    hits[..needed].chunk_by(move |a, b| order(a, b).is_eq()).take(most)
}

/// Spells out the given slots, each a distance and the end of its tallies.
pub(crate) fn describe(
    query: EncodedQuery<'_>,
    merged: &mut MergedFinding,
    slots: &[(f64, usize)],
    most: usize,
    counter: &mut ClassSums<u32>,
) -> Vec<Slot> {
    let model = query.model;
    merged
        .members
        .sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance));
    let mut members = &mut merged.members[..];
    let mut start = 0;
    let mut described = Vec::with_capacity(slots.len());
    for &(distance, end) in slots {
        let tallies = &merged.tallies[std::mem::replace(&mut start, end)..end];
        tallies.iter().for_each(|tally| counter.add(tally.class, tally.count));
        let counts = drain_counts(model, counter);
        let len = members.partition_point(|hit| tallies.last().is_some_and(|last| hit.distance <= last.distance));
        let vectors = first_vectors(query, members.split_off_mut(..len).unwrap_or_default(), most);
        described.push(Slot {
            distance,
            counts,
            vectors: vectors.map(|copies| neighbour(query, copies, counter)).collect(),
        });
    }
    described
}

fn neighbour(query: EncodedQuery<'_>, copies: &[Hit], counter: &mut ClassSums<u32>) -> Neighbour {
    let model = query.model;
    let mut values = vec![None; model.width()];
    let row = model.segments[copies[0].segment as usize]
        .trie
        .leaves
        .row(copies[0].leaf as usize, 0);
    for (feature, value) in model.features.iter().zip(row) {
        values[feature.column] = Some(model.vocabulary.features[feature.column].get(value).into());
    }
    copies
        .iter()
        .flat_map(|hit| hit.classes(query))
        .for_each(|stored| counter.add(stored.class, stored.count));
    Neighbour {
        values,
        counts: drain_counts(model, counter),
    }
}

fn drain_counts(model: &Model, counter: &mut ClassSums<u32>) -> Vec<ClassScore> {
    counter
        .drain_sorted()
        .map(|(class, count)| model.class_score(class, count.into()))
        .collect()
}
