//! The dictionaries of a model.

use std::sync::OnceLock;

use super::dictionary::{Dictionary, Interner};
use crate::persist::persist_fields;

/// A dictionary per feature, in column order, and one for the classes.
#[derive(Clone)]
pub(crate) struct Vocabulary {
    pub features: Vec<Dictionary>,
    pub classes: Dictionary,
    tokens: OnceLock<Vec<Vec<u32>>>,
}
persist_fields!(Vocabulary { features, classes; tokens });

impl Vocabulary {
    pub fn new(features: Vec<Dictionary>, classes: Dictionary) -> Vocabulary {
        Vocabulary { features, classes, tokens: OnceLock::new() }
    }

    /// For each feature and value, the place of its string among all strings, as the data is read line by line.
    /// TiMBL lists neighbours in this order.
    pub fn tokens(&self) -> &[Vec<u32>] {
        self.tokens.get_or_init(|| {
            let mut appearances = Vec::new();
            for (feature, dictionary) in self.features.iter().enumerate() {
                appearances.extend((0..dictionary.len() as u32).map(|id| (dictionary.first_row(id), feature, id)));
            }
            appearances.sort_unstable();
            let mut strings = Interner::default();
            let mut tokens: Vec<_> = self.features.iter().map(|dictionary| vec![0; dictionary.len()]).collect();
            for (row, feature, id) in appearances {
                tokens[feature][id as usize] = strings.intern(self.features[feature].get(id).into(), row);
            }
            tokens
        })
    }
}
