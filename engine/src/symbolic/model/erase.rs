//! Erasing the values and classes that only removed instances had, so that nothing saved or shown can hold them.
//!
//! A value keeps its id but loses its string, which spares the tries. Classes are renumbered, since callers count along
//! them.

use rayon::prelude::*;

use super::Model;
use super::update::Changes;
use crate::Error;
use crate::data::dictionary::{Dictionary, UNSEEN};
use crate::data::vocabulary::Vocabulary;
use crate::symbolic::statistics::Counts;
use crate::symbolic::statistics::value_class_counts::ValueClassCounts;
use crate::symbolic::store::trie::Trie;

/// The ids of erased values that even the smallest model may carry before it is built again without them.
const FEW_ERASED: usize = 1024;

/// The vocabulary without what `counts` no longer counts. The counts and the tries follow any renumbering.
pub(crate) fn erase_unused(vocabulary: &Vocabulary, counts: &mut Counts, tries: &mut [Trie]) -> Vocabulary {
    let erase = |(values, class_table): (&Dictionary, &ValueClassCounts)| {
        values.erasing(|id| class_table.frequencies()[id as usize] == 0)
    };
    let features = vocabulary
        .features
        .iter()
        .zip(&counts.value_counts)
        .map(erase)
        .collect();
    if !counts.classes.contains(&0) {
        return Vocabulary::new(features, vocabulary.classes.clone());
    }
    let mut new_ids: Vec<u32> = counts
        .classes
        .iter()
        .map(|&count| if count == 0 { UNSEEN } else { 0 })
        .collect();
    let classes = vocabulary.classes.keeping(&mut new_ids);
    counts.classes.retain(|&count| count > 0);
    counts.value_counts = counts
        .value_counts
        .par_iter()
        .map(|class_table| class_table.with_class_ids(&new_ids))
        .collect();
    for trie in tries {
        trie.renumber_classes(&new_ids);
    }
    Vocabulary::new(features, classes)
}

impl Model {
    /// This model, with anything erased that it lists but has no instance of.
    pub(crate) fn without_leftovers(self) -> Result<Model, Error> {
        let has_unused_value = |(values, class_table): (&Dictionary, &ValueClassCounts)| {
            let frequencies = class_table.frequencies();
            frequencies.contains(&0) && values.live_ids().any(|id| frequencies[id as usize] == 0)
        };
        let has_leftovers = self.statistics.class_counts.contains(&0)
            || self
                .vocabulary
                .features
                .iter()
                .zip(&self.statistics.value_counts)
                .any(has_unused_value);
        if has_leftovers && self.options.algorithm.is_complete() {
            self.updated(&Changes::default())
        } else {
            Ok(self)
        }
    }

    /// Builds the model again, in the same orders, once the ids of erased values outnumber its instances. So a model
    /// that forgets as much as it learns does not grow.
    pub(crate) fn reclaiming_ids(self) -> Result<Model, Error> {
        let erased = |feature: &crate::symbolic::statistics::feature::Feature| {
            feature.values - self.statistics.features[feature.column].values
        };
        if self.features.iter().map(erased).max().unwrap_or(0) <= FEW_ERASED + self.instances() {
            return Ok(self);
        }
        let rebuilt = self.relearned(&self.options_in_own_order())?;
        Ok(Model {
            options: self.options,
            ..rebuilt
        })
    }
}
