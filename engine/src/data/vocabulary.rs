//! The dictionaries of a model.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::column::Value;
use super::dictionary::{Dictionary, Interner, UNSEEN};
use super::instances::Instances;
use super::spelling::{Meaning, truth_of_answer};
use crate::persist::persist_record;

/// The ids of the symbols that are typed values too, by the usual text of those values.
type Aliases = FxHashMap<Vec<u8>, u32>;

/// A dictionary per feature, in column order, and one for the classes.
#[derive(Clone)]
pub(crate) struct Vocabulary {
    pub features: Vec<Dictionary>,
    pub classes: Dictionary,
    tokens: OnceLock<Vec<Vec<u32>>>,
    aliases: OnceLock<Vec<OnceLock<Aliases>>>,
}

persist_record! {
    Vocabulary {
        "features" => features,
        "classes" => classes,
    }
    unsaved { tokens, aliases }
}

impl Vocabulary {
    pub fn new(features: Vec<Dictionary>, classes: Dictionary) -> Vocabulary {
        Vocabulary {
            features,
            classes,
            tokens: OnceLock::new(),
            aliases: OnceLock::new(),
        }
    }

    /// The first symbol of a feature that means the same as a typed value, unless the `usual` text of that is one itself.
    pub fn other_spelling(&self, feature: usize, usual: &[u8]) -> Option<&[u8]> {
        let symbols = &self.features[feature];
        if symbols.find(usual.into()) != UNSEEN {
            return None;
        }
        let all = self.aliases.get_or_init(|| vec![OnceLock::new(); self.features.len()]);
        let aliases = all[feature].get_or_init(|| aliases_of(symbols));
        aliases.get(usual).map(|&id| symbols.get(id))
    }

    /// The same, with only the dictionaries of these columns.
    pub fn keeping(&self, columns: &[usize]) -> Vocabulary {
        let mut kept = vec![Dictionary::default(); self.features.len()];
        for &column in columns {
            kept[column] = self.features[column].clone();
        }
        Vocabulary::new(kept, self.classes.clone())
    }

    /// Only the strings that these instances use, in the same order. The instances are renumbered to match.
    pub fn in_use(&self, instances: &mut Instances) -> Vocabulary {
        let thin = |(old, ids): (&Dictionary, &mut Vec<u32>)| {
            // The ids in use are marked first, and `keeping` replaces each mark by the new id.
            let mut new_ids = vec![UNSEEN; old.len()];
            for &id in ids.iter() {
                new_ids[id as usize] = id;
            }
            let new = old.keeping(&mut new_ids);
            for id in ids {
                *id = new_ids[*id as usize];
            }
            new
        };
        Vocabulary::new(
            self.features.iter().zip(&mut instances.columns).map(thin).collect(),
            thin((&self.classes, &mut instances.classes)),
        )
    }

    /// For each feature and value, the place of its string among all strings, as the data is read line by line.
    /// TiMBL lists neighbours in this order.
    pub fn tokens(&self) -> &[Vec<u32>] {
        self.tokens.get_or_init(|| {
            let mut appearances = Vec::new();
            for (feature, dictionary) in self.features.iter().enumerate() {
                appearances.extend(dictionary.live_ids().map(|id| (dictionary.first_row(id), feature, id)));
            }
            appearances.sort_unstable();
            let mut strings = Interner::default();
            let mut tokens: Vec<_> = self
                .features
                .iter()
                .map(|dictionary| vec![0; dictionary.len()])
                .collect();
            for (row, feature, id) in appearances {
                tokens[feature][id as usize] = strings.intern(self.features[feature].get(id).into(), row);
            }
            tokens
        })
    }
}

fn aliases_of(symbols: &Dictionary) -> Aliases {
    let mut aliases = Aliases::default();
    for id in symbols.live_ids() {
        let value = match Meaning::of(symbols.get(id)) {
            Meaning::Boolean(truth) => Value::Boolean(truth),
            Meaning::Number([Some(number), _], "") => Value::Number(number),
            Meaning::Date([Some(one), Some(other)]) if one == other => Value::Date(one),
            Meaning::Duration(seconds) => Value::Duration(seconds),
            _ if let Some(truth) = truth_of_answer(symbols.get(id)) => Value::Boolean(truth),
            _ => continue,
        };
        let mut usual = Vec::new();
        value.write(&mut usual);
        if usual != symbols.get(id) {
            aliases.entry(usual).or_insert(id);
        }
    }
    aliases
}
