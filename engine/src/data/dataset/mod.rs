//! Training data, with every value replaced by an id.
//!
//! Batches come in through `add`, and `intern` numbers their values. Once all are in, `recognise` gives each column its
//! type, with `tokens` to know a next-word file. `store` then gives the values the form of that type, and `doubts` looks
//! for the columns that their owner should hear about.

mod add;
mod doubts;
mod intern;
mod recognise;
mod store;
mod tokens;

use rayon::prelude::*;

use super::column::Declared;
use super::dictionary::{Dictionary, Interner, UNSEEN};
use super::instances::Instances;
use super::schema::Schema;
use super::vocabulary::Vocabulary;
use crate::{Error, Rows};
pub use doubts::{CATEGORIES, Doubt, Twins};
pub use recognise::Typing;
pub(crate) use store::store_as;

/// The greatest number of instances, with repeats counted.
pub(crate) const MAX_INSTANCES: usize = 4_000_000_000;

/// A batch of training instances.
#[derive(Clone, Debug, Default)]
pub struct Examples {
    /// The feature values.
    pub features: Rows,
    /// The class of each instance, as rows of one cell.
    pub classes: Rows,
    /// How often each instance occurs. Empty means once each.
    pub occurrences: Vec<u32>,
    /// Each instance's exemplar weight, by which distances to it are divided. Empty means none.
    pub exemplar_weights: Vec<f64>,
}

impl Examples {
    /// Checks that there is a class for each row, and a count and a weight if there are any.
    fn check_shape(&self) -> Result<(), Error> {
        let rows = self.features.len();
        self.classes.check_classes(rows)?;
        let optional = [
            ("occurrence counts", self.occurrences.len()),
            ("exemplar weights", self.exemplar_weights.len()),
        ];
        for (what, found) in optional {
            if found != rows && found != 0 {
                return Err(Error::Length { what, rows, found });
            }
        }
        Ok(())
    }
}

/// A training set, collected batch by batch.
#[derive(Clone, Default)]
pub struct Dataset {
    /// The names of the columns, and how their values are compared.
    pub schema: Schema,
    features: Vec<Interner>,
    classes: Interner,
    instances: Instances,
    occurrences: usize,
    /// The number of the first row that it holds. Earlier ones have been handed over, or are in a model.
    first_row: usize,
    /// What the sources of the features and then of the classes said that they hold.
    declared: Vec<Declared>,
    handed_over: HandedOver,
}

/// What a data set remembers about the rows that it has handed over.
#[derive(Clone, Default)]
struct HandedOver {
    /// For each feature, the number of those rows that have each value.
    frequencies: Vec<Vec<u32>>,
    /// For each feature and then the classes, the ids that their old ones have become since; empty if they stayed.
    new_ids: Vec<Vec<u32>>,
}

impl Dataset {
    /// Collects instances, each a list of feature values and a class.
    pub fn collect<F, C>(instances: impl IntoIterator<Item = (F, C)>) -> Result<Dataset, Error>
    where
        F: IntoIterator<Item: AsRef<[u8]>>,
        C: AsRef<[u8]>,
    {
        const BATCH: usize = 8192;
        let mut dataset = Dataset::default();
        let mut batch = Examples::default();
        for (features, class) in instances {
            batch.features.push(features)?;
            batch.classes.push([class])?;
            if batch.features.len() == BATCH {
                dataset.add(&std::mem::take(&mut batch))?;
            }
        }
        dataset.add(&batch)?;
        Ok(dataset)
    }

    /// The number of rows added.
    pub fn len(&self) -> usize {
        self.instances.len()
    }

    /// The number of rows added, with those that a [`SpillTrainer`](crate::symbolic::SpillTrainer) has taken over.
    #[doc(hidden)]
    pub fn total_rows(&self) -> usize {
        self.first_row + self.len()
    }

    /// Whether no row was added.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.features.len()
    }

    /// The data set that these rows alone would make, in this order.
    pub fn select(&self, rows: &[usize]) -> Result<Dataset, Error> {
        Error::check_rows(rows.iter().copied(), self.len())?;
        let mut instances = self.instances.select(rows.iter().copied());
        let renumber = |(old, ids): (&Interner, &mut Vec<u32>)| {
            let mut new = old.empty_like();
            let mut new_ids = vec![UNSEEN; old.len()];
            for (id, row) in ids.iter_mut().zip(0..) {
                if new_ids[*id as usize] == UNSEEN {
                    new_ids[*id as usize] = old.copy_to(*id, row, &mut new);
                }
                *id = new_ids[*id as usize];
            }
            new
        };
        let per_task = instances.columns_per_task();
        let features = self
            .features
            .par_iter()
            .zip(&mut instances.columns)
            .with_min_len(per_task)
            .map(renumber)
            .collect();
        let classes = renumber((&self.classes, &mut instances.classes));
        let occurrences = (0..instances.len()).map(|row| instances.count(row) as usize).sum();
        Ok(Dataset {
            schema: self.schema.clone(),
            features,
            classes,
            instances,
            occurrences,
            declared: self.declared.clone(),
            ..Dataset::default()
        })
    }

    /// The feature values of some rows.
    pub fn features_of(&self, rows: &[usize]) -> Result<Rows, Error> {
        Error::check_rows(rows.iter().copied(), self.len())?;
        Rows::collect(rows.iter().map(|&row| {
            self.features
                .iter()
                .zip(&self.instances.columns)
                .map(move |(values, ids)| values.get(ids[row]))
        }))
    }

    /// All its instances as one batch of text.
    pub fn examples(&self) -> Result<Examples, Error> {
        Ok(Examples {
            features: self.features_of(&(0..self.len()).collect::<Vec<_>>())?,
            classes: Rows::collect((0..self.len()).map(|row| [self.class_of(row)]))?,
            occurrences: self.instances.counts.clone(),
            exemplar_weights: self.instances.weights.clone(),
        })
    }

    /// The class of a row; empty for a row past the last.
    pub fn class_of(&self, row: usize) -> &[u8] {
        self.instances
            .classes
            .get(row)
            .map_or(&[], |&class| self.classes.get(class))
    }

    /// The classes, in order of first appearance.
    pub fn class_labels(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.classes.iter()
    }

    /// Whether several models of it are best trained side by side. One model of a larger set fills the cores alone.
    pub(crate) fn is_small(&self) -> bool {
        self.len() * self.width() <= 1 << 22
    }

    /// Whether some value of a feature occurs just once.
    pub(crate) fn has_unique_value(&self, feature: usize) -> bool {
        let mut counts = vec![0; self.features[feature].len()];
        for (row, &id) in self.instances.columns[feature].iter().enumerate() {
            counts[id as usize] += self.instances.count(row);
        }
        counts.contains(&1)
    }

    /// An empty data set for instances to be added to a model, which has this vocabulary and so many `occurrences`.
    /// Strings that the model knows keep their ids, and new ones are numbered after them.
    pub(crate) fn following(schema: &Schema, vocabulary: &Vocabulary, occurrences: usize) -> Dataset {
        let Vocabulary { features, classes, .. } = vocabulary;
        Dataset {
            schema: schema.clone(),
            features: features.iter().map(Dictionary::thaw).collect(),
            classes: classes.thaw(),
            instances: Instances {
                columns: vec![Vec::new(); features.len()],
                ..Instances::default()
            },
            occurrences,
            first_row: features
                .iter()
                .chain([classes])
                .map(Dictionary::next_row)
                .max()
                .unwrap_or(0) as usize,
            ..Dataset::default()
        }
    }

    /// The number of rows that came before those that it holds.
    pub(crate) fn first_row(&self) -> usize {
        self.first_row
    }

    /// Gives up the instances, and keeps the strings.
    pub(crate) fn hand_over(&mut self) -> Instances {
        let frequencies = &mut self.handed_over.frequencies;
        frequencies.resize_with(self.features.len(), Vec::new);
        for ((frequencies, values), ids) in frequencies.iter_mut().zip(&self.features).zip(&self.instances.columns) {
            count_into(frequencies, values, ids);
        }
        self.first_row += self.len();
        let empty = Instances {
            columns: vec![Vec::new(); self.width()],
            ..Instances::default()
        };
        std::mem::replace(&mut self.instances, empty)
    }

    /// The number of rows that have each value of a feature, with those that were handed over.
    fn frequencies(&self, feature: usize) -> Vec<u32> {
        let mut frequencies = self.handed_over.frequencies.get(feature).cloned().unwrap_or_default();
        count_into(
            &mut frequencies,
            &self.features[feature],
            &self.instances.columns[feature],
        );
        frequencies
    }

    /// For each feature and then the classes, what the ids that were handed over have become; empty if they stayed.
    pub(crate) fn take_new_ids(&mut self) -> Vec<Vec<u32>> {
        std::mem::take(&mut self.handed_over).new_ids
    }

    pub(crate) fn instances(&self) -> &Instances {
        &self.instances
    }

    pub(crate) fn into_parts(self) -> (Schema, Vocabulary, Instances) {
        let features = self.features.into_iter().map(Interner::freeze).collect();
        (
            self.schema,
            Vocabulary::new(features, self.classes.freeze()),
            self.instances,
        )
    }
}

/// Adds one to the frequency of each id.
fn count_into(frequencies: &mut Vec<u32>, values: &Interner, ids: &[u32]) {
    frequencies.resize(values.len(), 0);
    for &id in ids {
        frequencies[id as usize] += 1;
    }
}
