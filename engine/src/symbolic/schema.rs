//! The names of the columns, and choosing features by name or number.

use serde::{Deserialize, Serialize};

use crate::Error;

/// What the columns of the training data were called. A model keeps it, to match test files and explain itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schema {
    /// The name of each feature; empty if the data had no header.
    pub feature_names: Vec<String>,
    /// The name of the class column; empty if the data had no header.
    pub class_name: String,
}
crate::persist::persist_values!(Schema);

impl Schema {
    /// The features, counted from 0, that a list such as `1,4-6,age` names among `width`. Its numbers count from 1.
    pub fn select(&self, list: &str, width: usize) -> Result<Vec<usize>, Error> {
        let mut features = Vec::new();
        for item in list.split(',').map(str::trim) {
            let (first, last) = item.split_once('-').unwrap_or((item, item));
            let named = self.feature_names.iter().position(|name| name.to_lowercase() == item.to_lowercase());
            match (named, first.parse::<usize>(), last.parse::<usize>()) {
                (Some(feature), ..) => features.push(feature),
                (None, Ok(first @ 1..), Ok(last)) if first <= last && last <= width => features.extend(first - 1..last),
                _ => {
                    return Err(Error::Options(format!(
                        "there is no feature {item:?}; use a name from the header, or numbers from 1 to {width}"
                    )));
                }
            }
        }
        Ok(features)
    }
}
