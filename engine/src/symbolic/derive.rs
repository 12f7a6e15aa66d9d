//! New models from the instances of a complete one.

use std::sync::Arc;

use super::dataset::{Dataset, MAX_INSTANCES};
use super::dictionary::{Dictionary, Interner};
use super::model::Model;
use super::options::{Algorithm, Decay, FeatureOrder, Metric, Options};
use super::vocabulary::Vocabulary;
use crate::Error;
use crate::error::require;

impl Model {
    /// The IGTree of this model's instances, in this model's feature order.
    pub fn pruned(&self) -> Result<Model, Error> {
        if self.tree.is_some() {
            return Ok(self.clone());
        }
        // Numeric features stay so, since their bins decide their weights.
        let kept = self.features().into_iter().enumerate().filter_map(|(column, feature)| match feature.metric {
            Metric::Ignore => Some((column, Metric::Ignore)),
            metric => metric.is_numeric().then_some((column, Metric::Numeric)),
        });
        let options = Options {
            algorithm: Algorithm::IgTree,
            k: 1,
            decay: Decay::None,
            metric: Metric::Overlap,
            feature_metrics: kept.collect(),
            ..self.options_in_own_order()
        };
        let instances = self.stored_instances();
        let model = Model::without_instances(self.schema.clone(), Arc::clone(&self.vocabulary), &instances, options)?;
        Ok(model.holding(&instances))
    }

    /// The model with more instances. The statistics are taken anew; the feature, class and value orders are kept.
    /// The data set must have been given this model's schema before it was filled.
    pub fn with_instances(&self, added: Dataset) -> Result<Model, Error> {
        require!(
            !matches!(self.options.algorithm, Algorithm::IgTree | Algorithm::Ib2),
            "an {} model keeps only some of its instances, so none can be added; train it again on all the data",
            self.options.algorithm
        );
        if added.is_empty() {
            return Ok(self.clone());
        } else if added.width() != self.width() {
            return Err(Error::Width { expected: self.width(), found: added.width() });
        }
        require!(added.schema == self.schema, "the added instances must have the schema of the model");
        let ((_, words, new), mut instances) = (added.into_parts(), self.stored_instances());
        let occurrences = (0..new.len()).map(|row| new.count(row) as usize).sum::<usize>();
        Error::check_limit("instances", self.instances() + occurrences, MAX_INSTANCES)?;

        let known = &self.vocabulary;
        let firsts = known.features.iter().flat_map(|old| (0..old.len() as u32).map(|id| old.first_row(id)));
        let next_row = firsts.max().map_or(0, |row| row.saturating_add(1));
        let mut features = vec![Dictionary::default(); self.width()];
        for column in self.order() {
            let (old, ids) = (&known.features[column], &mut instances.columns[column]);
            features[column] = merge(old, &words.features[column], next_row, &new.columns[column], ids)?;
        }
        if !instances.weights.is_empty() || !new.weights.is_empty() {
            instances.weights.resize(instances.len(), 1.0);
            instances.weights.extend((0..new.len()).map(|row| new.weights.get(row).copied().unwrap_or(1.0)));
        }
        instances.counts.extend((0..new.len()).map(|row| new.count(row)));
        let classes = merge(&known.classes, &words.classes, next_row, &new.classes, &mut instances.classes)?;
        Model::learn(self.schema.clone(), Vocabulary::new(features, classes), instances, &self.options_in_own_order())
    }

    fn options_in_own_order(&self) -> Options {
        Options { order: FeatureOrder::Given(self.order()), ..self.options.clone() }
    }
}

/// The old strings followed by the new ones. Appends `new_ids`, renumbered, to `ids`.
fn merge(
    old: &Dictionary,
    new: &Dictionary,
    next_row: u32,
    new_ids: &[u32],
    ids: &mut Vec<u32>,
) -> Result<Dictionary, Error> {
    let bytes = old.iter().chain(new.iter()).map(<[u8]>::len).sum();
    Error::check_limit("bytes of distinct values in one column", bytes, u32::MAX as usize)?;
    let mut merged = Interner::default();
    old.iter().zip(0..).for_each(|(text, id)| _ = merged.intern(text.into(), old.first_row(id)));
    let renumber = |(text, id): (&[u8], u32)| merged.intern(text.into(), next_row.saturating_add(new.first_row(id)));
    let renumbered: Vec<u32> = new.iter().zip(0..).map(renumber).collect();
    ids.extend(new_ids.iter().map(|&id| renumbered[id as usize]));
    Ok(merged.freeze())
}
