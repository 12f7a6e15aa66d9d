//! Adding and removing instances. A new model shares nearly everything with the old one, which stays as it was.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::erase::erase_unused;
use super::{Model, Runtime};
use crate::Error;
use crate::data::dataset::{Dataset, Examples};
use crate::data::instances::Instances;
use crate::error::{require, require_data};
use crate::symbolic::options::{Algorithm, Options};
use crate::symbolic::statistics::{Counts, analyse};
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
        self.check_complete("be updated")?;
        let mut dataset = Dataset::following(&self.schema, &self.vocabulary, self.instances());
        changes.add.iter().try_for_each(|batch| dataset.add(batch))?;
        let count = dataset.len();
        changes.remove.iter().try_for_each(|batch| dataset.add(batch))?;
        let first_row = dataset.first_row();
        let (_, vocabulary, instances) = dataset.into_parts();
        let mut added = instances.select(0..count);
        let removed = instances.select(count..instances.len());
        self.inherit_exemplar_weights(&mut added)?;

        let mut model = Model {
            vocabulary: Arc::new(vocabulary.keeping(&self.order())),
            runtime: Runtime::default(),
            ..self.clone()
        };
        let mut tries: Vec<Trie> = self.segments.iter().map(|segment| segment.trie.clone()).collect();
        tries.extend((count > 0).then(|| Trie::build(&added, 0..count, &self.order())));
        self.take_out(&removed, &mut tries)?;
        require_data!(
            tries.iter().any(|trie| !trie.is_emptied(0..trie.len())),
            "that would remove every instance; a model needs at least one"
        );

        let mut counts = self.changed_counts(&model, &added, &removed);
        model.vocabulary = Arc::new(erase_unused(&model.vocabulary, &mut counts, &mut tries));
        let options = self.options_in_own_order();
        (model.statistics, model.features) =
            analyse(&model.vocabulary, counts, &options, None).map_err(|error| match error {
                Error::NotANumber { feature, row, value } => Error::NotANumber {
                    feature,
                    row: row.saturating_sub(first_row),
                    value,
                },
                other => other,
            })?;
        let mut old = std::mem::take(&mut model.segments).into_iter();
        model.segments = tries.into_iter().map(|trie| model.refit(trie, old.next())).collect();
        model.compact();
        model.reclaiming_ids()
    }

    /// A model of the same instances with its feature order derived afresh.
    pub fn rebuilt(&self) -> Result<Model, Error> {
        self.check_complete("be rebuilt")?;
        self.relearned(&self.options)
    }

    /// A model trained anew on the stored instances, with only the values and classes that they have.
    pub(crate) fn relearned(&self, options: &Options) -> Result<Model, Error> {
        let mut instances = self.stored_instances(&self.segments);
        let vocabulary = self.vocabulary.in_use(&mut instances);
        Model::learn(self.schema.clone(), vocabulary, instances, options)
    }

    pub(crate) fn check_complete(&self, action: &str) -> Result<(), Error> {
        let reason = match self.options.algorithm {
            Algorithm::IgTree => "has been pruned to the nodes that change an answer",
            Algorithm::Ib2 => "kept only the instances that it got wrong at the time",
            _ => return Ok(()),
        };
        Err(Error::options(format!(
            "an {} model {reason}, so it cannot {action}; train it again from the data",
            self.options.algorithm
        )))
    }

    /// The values of one row, in feature order.
    fn vector_of(&self, instances: &Instances, row: usize) -> Vec<u32> {
        self.features
            .iter()
            .map(|feature| instances.columns[feature.column][row])
            .collect()
    }

    /// An instance that is stored already keeps its exemplar weight.
    fn inherit_exemplar_weights(&self, added: &mut Instances) -> Result<(), Error> {
        if !self.has_exemplar_weights() {
            require!(
                added.weights.is_empty(),
                "the model was trained without exemplar weights; leave them out, or train it again"
            );
            return Ok(());
        }
        added.weights.resize(added.len(), 1.0);
        self.settle_exemplar_weights(added);
        for row in 0..added.len() {
            let vector = self.vector_of(added, row);
            let stored = self
                .segments
                .iter()
                .find_map(|segment| segment.trie.find(&vector, added.classes[row]));
            added.weights[row] = stored
                .and_then(|(_, stored)| stored.weight)
                .unwrap_or(added.weights[row]);
        }
        Ok(())
    }

    fn take_out(&self, removed: &Instances, tries: &mut [Trie]) -> Result<(), Error> {
        let mut taken = vec![BTreeMap::new(); tries.len()];
        for row in 0..removed.len() {
            let vector = self.vector_of(removed, row);
            let class = removed.classes[row];
            let mut owed = removed.count(row);
            // The newest segments are the smallest, and the soonest rebuilt.
            for (trie, taken) in tries.iter().zip(&mut taken).rev() {
                if let Some((leaf, stored)) = trie.find(&vector, class).filter(|_| owed > 0) {
                    let taken = taken.entry((leaf, class)).or_insert(0);
                    let now = owed.min(stored.count - *taken);
                    *taken = *taken + now;
                    owed = owed - now;
                }
            }
            if owed > 0 {
                return Err(Error::NotStored { row });
            }
        }
        tries
            .iter_mut()
            .zip(taken)
            .for_each(|(trie, taken)| trie.take_out(&taken));
        Ok(())
    }

    fn changed_counts(&self, new: &Model, added: &Instances, removed: &Instances) -> Counts {
        let rows = || {
            [(added, 1), (removed, -1)].into_iter().flat_map(|(instances, sign)| {
                (0..instances.len()).map(move |row| (instances, row, sign * i64::from(instances.count(row))))
            })
        };
        let mut classes = self.statistics.class_counts.to_vec();
        classes.resize(new.vocabulary.classes.len(), 0);
        for (instances, row, change) in rows() {
            let count = &mut classes[instances.classes[row] as usize];
            *count = (i64::from(*count) + change) as u32;
        }
        let class_table = |(column, class_table): (
            usize,
            &crate::symbolic::statistics::value_class_counts::ValueClassCounts,
        )| match new.vocabulary.features[column].len() {
            0 => class_table.clone(),
            values => class_table.changed(
                rows()
                    .map(|(instances, row, change)| (instances.columns[column][row], instances.classes[row], change))
                    .collect(),
                values,
            ),
        };
        Counts {
            classes,
            value_counts: self
                .statistics
                .value_counts
                .par_iter()
                .enumerate()
                .map(class_table)
                .collect(),
        }
    }

    /// Keeps many updates from slowing the search: segments with many removals are rebuilt, and small ones merged.
    fn compact(&mut self) {
        let mut segments = std::mem::take(&mut self.segments);
        segments.retain(|segment| !segment.trie.is_emptied(0..segment.trie.len()));
        let mut first = segments.len() - 1;
        let mut leaves = segments[segments.len() - 1].trie.len();
        while first >= self.options.segments
            && let previous = segments[first - 1].trie.len()
            && previous <= SIZE_RATIO * leaves
            && (previous + leaves) * self.features.len() <= MERGED_CELLS
        {
            first = first - 1;
            leaves = previous + leaves;
        }
        if first + 1 < segments.len() {
            let merged = self.merged(&segments.split_off(first));
            segments.push(merged);
        }
        for segment in segments
            .iter_mut()
            .filter(|segment| segment.trie.removed_tallies() * REMOVED_SHARE > segment.trie.len())
        {
            *segment = self.merged(std::slice::from_ref(segment));
        }
        self.segments = segments;
    }
}
