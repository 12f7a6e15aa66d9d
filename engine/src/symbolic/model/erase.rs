//! Erasing the values and classes that only removed instances had, so that nothing saved or shown can hold them.
//!
//! A value keeps its id but loses its string, which spares the tries. Classes are renumbered, since callers count along
//! them.

use rayon::prelude::*;

use super::Model;
use crate::data::dictionary::{Dictionary, UNSEEN};
use crate::data::vocabulary::Vocabulary;
use crate::symbolic::statistics::Counts;
use crate::symbolic::statistics::basis::Basis;
use crate::symbolic::statistics::feature::Feature;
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
    /// Whether it lists a class or a value that none of its instances has, as an imported model may.
    #[doc(hidden)]
    pub fn lists_unused(&self) -> bool {
        let basis = self.basis();
        let has_unused_value = |feature: &Feature| {
            let in_use = basis.statistics.features[feature.column].values;
            feature.values > in_use && self.values(feature.column).nth(in_use).is_some()
        };
        basis.statistics.class_counts.contains(&0) || basis.features.iter().any(has_unused_value)
    }
}

/// Whether the ids of erased values outnumber the instances. The model is then built again, so that one which forgets
/// as much as it learns does not grow.
pub(super) fn has_many_erased(basis: &Basis) -> bool {
    basis.features.iter().any(|feature| {
        let erased = feature.values - basis.statistics.features[feature.column].values;
        erased > FEW_ERASED + basis.instances()
    })
}
