//! Finding columns by their names.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::schema::Schema;
use crate::fold_case;

/// Where a schema's columns stand in another table, counted from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnPlaces {
    /// The place of each feature.
    pub features: Vec<usize>,
    /// The place of the class, if the table has it.
    pub class: Option<usize>,
}

impl Schema {
    /// Finds the features and the class among these names, in any order and letter case. Columns of one name are taken
    /// in their order. The error says which columns are lacking or extra.
    pub fn match_names(&self, names: &[String]) -> Result<ColumnPlaces, String> {
        let mut places: FxHashMap<_, VecDeque<usize>> = FxHashMap::default();
        for (place, name) in names.iter().enumerate() {
            places
                .entry(fold_case(name.trim().as_bytes()))
                .or_default()
                .push_back(place);
        }
        let mut take = |name: &String| {
            let candidates = places.get_mut(&fold_case(name.trim().as_bytes())[..])?;
            let exact = candidates.iter().position(|&place| names[place] == *name);
            candidates.remove(exact.unwrap_or(0))
        };
        let mut features = Vec::new();
        let mut lacking = Vec::new();
        for name in &self.feature_names {
            match take(name) {
                Some(place) => features.push(place),
                None => lacking.push(name),
            }
        }
        let class = Some(&self.class_name).filter(|name| !name.is_empty()).and_then(take);
        let mut extra: Vec<usize> = places.into_values().flatten().collect();
        extra.sort_unstable();
        let extra: Vec<&String> = extra.into_iter().map(|place| &names[place]).collect();
        let problem = match (list(&lacking), list(&extra)) {
            (None, None) => return Ok(ColumnPlaces { features, class }),
            (Some(lacking), None) => format!("lacks {lacking} of the training data; add it, or train without it"),
            (None, Some(extra)) => format!("has the extra {extra}, unknown to the training data; remove it"),
            (Some(lacking), Some(extra)) => {
                format!("lacks {lacking} of the training data, and has the extra {extra}; use the same names in both")
            }
        };
        Err(format!("the header {problem}"))
    }
}

/// The place of a name among `names`: exactly as given, or else in another letter case.
pub fn find_name(names: &[String], name: &str) -> Option<usize> {
    let folded = fold_case(name.as_bytes());
    let exact = names.iter().position(|other| other == name);
    exact.or_else(|| names.iter().position(|other| fold_case(other.as_bytes()) == folded))
}

fn list(names: &[&String]) -> Option<String> {
    const SHOWN: usize = 5;
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| format!("{name:?}")).collect();
    let shown = shown.join(", ");
    match names.len() {
        0 => None,
        1 => Some(format!("column {shown}")),
        2..=SHOWN => Some(format!("columns {shown}")),
        count => Some(format!("columns {shown} and {} more", count - SHOWN)),
    }
}
