//! The stored vectors behind a prediction, written out in the order in which TiMBL lists them.

use crate::base::class_sums::ClassSums;
use crate::predict::neighbourhood::Neighbourhood;
use crate::predict::prediction::{ClassScore, Neighbour, Slot};
use crate::symbolic::search::listing::first_vectors;
use crate::symbolic::search::nearest::Hit;
use crate::symbolic::search::query::EncodedQuery;

/// Writes out each slot, with its class counts and up to `most` of the `members` that lie in it.
pub(super) fn describe(
    query: EncodedQuery<'_>,
    nearest: Neighbourhood<'_>,
    mut members: &mut [Hit],
    most: usize,
    sums: &mut ClassSums<u32>,
) -> Vec<Slot> {
    members.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance));
    let mut described = Vec::with_capacity(nearest.slots.len());
    for (slot, tallies) in nearest.slots.iter().zip(nearest.tallies_by_slot()) {
        for tally in tallies {
            sums.add(tally.class, tally.count);
        }
        let counts = drain_counts(query, sums);
        let within = members.partition_point(|hit| tallies.last().is_some_and(|last| hit.distance <= last.distance));
        let own_members = members.split_off_mut(..within).unwrap_or_default();
        let vectors = first_vectors(query, own_members, most)
            .map(|copies| neighbour(query, copies, sums))
            .collect();
        described.push(Slot {
            distance: slot.shown,
            counts,
            vectors,
        });
    }
    described
}

/// One vector, from its copies in the segments that hold it.
fn neighbour(query: EncodedQuery<'_>, copies: &[Hit], sums: &mut ClassSums<u32>) -> Neighbour {
    let basis = &query.model.basis;
    let mut values = vec![None; basis.width()];
    for (feature, value) in basis.features.iter().zip(copies[0].values(query.model)) {
        let stored = basis.vocabulary.features[feature.column].get(value);
        values[feature.column] = Some(basis.schema.column(feature.column).shown(stored));
    }
    for stored in copies.iter().flat_map(|hit| hit.classes(query)) {
        sums.add(stored.class, stored.count);
    }
    Neighbour {
        values,
        counts: drain_counts(query, sums),
    }
}

fn drain_counts(query: EncodedQuery<'_>, sums: &mut ClassSums<u32>) -> Vec<ClassScore> {
    let labels = &query.model.basis.vocabulary.classes;
    sums.drain_sorted()
        .map(|(class, count)| ClassScore::of(labels, class, count.into()))
        .collect()
}
