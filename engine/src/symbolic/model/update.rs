//! Adding and removing instances. A new model shares nearly everything with the old one, which stays as it was.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::erase::{erase_unused, has_many_erased};
use super::train::share_exemplar_weights;
use super::{Contents, Model};
use crate::Error;
use crate::data::dataset::{Dataset, Examples, Typing};
use crate::data::instances::Instances;
use crate::data::vocabulary::Vocabulary;
use crate::error::{require, require_data};
use crate::symbolic::statistics::basis::Basis;
use crate::symbolic::statistics::{Counts, analyse};
use crate::symbolic::store::instance_model::InstanceModel;
use crate::symbolic::store::segment::Segment;
use crate::symbolic::store::trie::Trie;

/// A new segment is merged into the one before unless that is this many times larger, so there are only a few.
const SIZE_RATIO: usize = 8;
/// No merge makes a segment of more cells than this, which bounds the time and memory of one update.
const MERGED_CELLS: usize = 1 << 25;
/// A segment is rebuilt once one in this many of its leaves has lost an instance.
const REMOVED_SHARE: usize = 8;

/// Instances to add to a model, and instances to take out of it. Their values are matched as those of queries are.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// The batches to add.
    pub add: Vec<Examples>,
    /// The batches to remove, after the others are added. Each row takes away one occurrence, or as many as it gives.
    pub remove: Vec<Examples>,
}

impl Model {
    /// The model with these changes. It answers as one trained on the resulting data would, given this one's order of
    /// features, classes and values. Those that no instance has any more are erased. If any change is refused, none is
    /// made.
    pub fn updated(&self, changes: &Changes) -> Result<Model, Error> {
        if self.untyped_features().is_empty() {
            return self.changed(changes, false);
        }
        let table_of = |batch: &Examples| (batch.features.clone().into(), batch.classes.clone().into());
        let tables: Vec<_> = changes.add.iter().map(table_of).collect();
        let typed = self.typed_by(&tables, &Typing::default())?;
        typed.as_ref().unwrap_or(self).changed(changes, typed.is_some())
    }

    /// Makes the changes under the present types. If a feature has just got its type, it needs a `new_order` too.
    pub(super) fn changed(&self, changes: &Changes, new_order: bool) -> Result<Model, Error> {
        let (old, mut counts) = self.complete("be updated")?;
        let mut change = EncodedChanges::new(&old.basis, changes)?;
        inherit_exemplar_weights(old, &mut change.added)?;

        let mut tries: Vec<Trie> = old.tries().cloned().collect();
        if change.added.len() > 0 {
            tries.push(Trie::build(&change.added, 0..change.added.len(), &old.basis.order()));
        }
        take_out(&old.basis, &change.removed, &mut tries)?;
        require_data!(
            !tries.iter().all(Trie::is_empty),
            "that would remove every instance; a model needs at least one"
        );

        change.apply_to(&mut counts);
        let vocabulary = erase_unused(&change.vocabulary, &mut counts, &mut tries);
        let own_order = old.basis.options_in_own_order();
        let (statistics, features) = analyse(&vocabulary, &counts, &own_order, None)
            .map_err(|error| old.basis.schema.explain(change.locate(error)))?;
        let basis = Basis {
            options: old.basis.options.clone(),
            schema: old.basis.schema.clone(),
            vocabulary: Arc::new(vocabulary),
            statistics,
            features,
        };
        let refit = |(place, trie)| Segment::around(&basis, trie, old.segments.get(place));
        let segments = compact(&basis, tries.into_iter().enumerate().map(refit).collect());
        let updated = InstanceModel::new(basis, segments, Some(counts.value_counts));
        if new_order {
            return Model::relearned(&updated, &updated.basis.options);
        }
        if !has_many_erased(&updated.basis) {
            return Ok(updated.into());
        }
        // Building it again in the same orders frees the ids of the erased values, and changes no answer.
        let mut rebuilt = Model::relearned(&updated, &own_order)?;
        if let Contents::Instances(model) = &mut rebuilt.contents {
            model.basis.options = updated.basis.options;
        }
        Ok(rebuilt)
    }
}

/// Changes as ids, with the vocabulary that they extend the model's to.
struct EncodedChanges {
    vocabulary: Vocabulary,
    added: Instances,
    removed: Instances,
    /// The number under which the vocabulary knows the first added row.
    first_row: usize,
}

impl EncodedChanges {
    fn new(basis: &Basis, changes: &Changes) -> Result<EncodedChanges, Error> {
        let mut dataset = Dataset::following(&basis.schema, &basis.vocabulary, basis.instances());
        for batch in &changes.add {
            dataset.add(batch)?;
        }
        let additions = dataset.len();
        for batch in &changes.remove {
            dataset.add(batch)?;
        }
        let first_row = dataset.first_row();
        let (_, vocabulary, instances) = dataset.into_parts();
        Ok(EncodedChanges {
            vocabulary: vocabulary.keeping(&basis.order()),
            added: instances.select(0..additions),
            removed: instances.select(additions..instances.len()),
            first_row,
        })
    }

    /// Each changed row, with the number of occurrences by which it changes the counts.
    fn rows(&self) -> impl Iterator<Item = (&Instances, usize, i64)> {
        [(&self.added, 1), (&self.removed, -1)]
            .into_iter()
            .flat_map(|(instances, sign)| {
                (0..instances.len()).map(move |row| (instances, row, sign * i64::from(instances.count(row))))
            })
    }

    fn apply_to(&self, counts: &mut Counts) {
        counts.classes.resize(self.vocabulary.classes.len(), 0);
        for (instances, row, change) in self.rows() {
            let count = &mut counts.classes[instances.classes[row] as usize];
            *count = (i64::from(*count) + change) as u32;
        }
        counts
            .value_counts
            .par_iter_mut()
            .enumerate()
            .for_each(|(column, value_counts)| {
                // An ignored column has no values.
                let values = self.vocabulary.features[column].len();
                if values > 0 {
                    let cell = |(instances, row, change): (&Instances, usize, i64)| {
                        (instances.columns[column][row], instances.classes[row], change)
                    };
                    *value_counts = value_counts.changed(self.rows().map(cell).collect(), values);
                }
            });
    }

    /// Counts the row of an error from the first added one.
    fn locate(&self, mut error: Error) -> Error {
        if let Error::NotANumber { row, .. } = &mut error {
            *row = row.saturating_sub(self.first_row);
        }
        error
    }
}

/// An instance that is stored already keeps its exemplar weight.
fn inherit_exemplar_weights(model: &InstanceModel, added: &mut Instances) -> Result<(), Error> {
    if !model.has_exemplar_weights() {
        require!(
            added.weights.is_empty(),
            "the model was trained without exemplar weights; leave them out, or train it again"
        );
        return Ok(());
    }
    added.weights.resize(added.len(), 1.0);
    share_exemplar_weights(&model.basis, added);
    for row in 0..added.len() {
        let vector = model.basis.vector_of(added, row);
        let stored = model.tries().find_map(|trie| trie.find(&vector, added.classes[row]));
        if let Some(weight) = stored.and_then(|(_, stored)| stored.weight) {
            added.weights[row] = weight;
        }
    }
    Ok(())
}

/// Marks the removed instances in the tries that hold them.
fn take_out(basis: &Basis, removed: &Instances, tries: &mut [Trie]) -> Result<(), Error> {
    // For each trie, how many instances to take from each leaf and class.
    let mut taken = vec![BTreeMap::new(); tries.len()];
    for row in 0..removed.len() {
        let vector = basis.vector_of(removed, row);
        let class = removed.classes[row];
        let mut owed = removed.count(row);
        // The newest segments go first, since they are the smallest and the soonest rebuilt.
        for (trie, taken) in tries.iter().zip(&mut taken).rev() {
            if owed > 0
                && let Some((leaf, stored)) = trie.find(&vector, class)
            {
                let taken = taken.entry((leaf, class)).or_insert(0);
                let now = owed.min(stored.count - *taken);
                *taken += now;
                owed -= now;
            }
        }
        if owed > 0 {
            return Err(Error::NotStored { row });
        }
    }
    for (trie, taken) in tries.iter_mut().zip(taken) {
        trie.take_out(&taken);
    }
    Ok(())
}

/// Keeps many updates from slowing the search: small segments are merged, and those with many removals rebuilt.
fn compact(basis: &Basis, mut segments: Vec<Segment>) -> Vec<Segment> {
    segments.retain(|segment| !segment.trie.is_empty());
    let mut first = segments.len() - 1;
    let mut leaves = segments[first].trie.len();
    while first >= basis.options.segments
        && let previous = segments[first - 1].trie.len()
        && previous <= SIZE_RATIO * leaves
        && (previous + leaves) * basis.features.len() <= MERGED_CELLS
    {
        first -= 1;
        leaves += previous;
    }
    if first + 1 < segments.len() {
        let merged = Segment::merged(basis, &segments.split_off(first));
        segments.push(merged);
    }
    for segment in &mut segments {
        if segment.trie.removed_tallies() * REMOVED_SHARE > segment.trie.len() {
            *segment = Segment::merged(basis, std::slice::from_ref(segment));
        }
    }
    segments
}
