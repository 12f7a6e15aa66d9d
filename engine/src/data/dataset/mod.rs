//! Training data, with every value replaced by an id.
//!
//! This file collects batches, whose values `intern` numbers. Once all are in, `recognise` gives each column its type,
//! with `tokens` to know a next-word file.
//! `store` gives the values the form of that type, and `doubts` looks for the columns that their owner should hear about.

mod doubts;
mod intern;
mod recognise;
mod store;
mod tokens;

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use super::dictionary::{Dictionary, Interner, MAX_TEXT, UNSEEN};
use super::instances::{Instances, PARALLEL_CELLS};
use super::interpreter::Interpreter;
use super::schema::Schema;
use super::table::{Cells, Column, Declared, Table};
use super::vocabulary::Vocabulary;
use crate::error::require_data;
use crate::symbolic::options::MAX_FEATURES;
use crate::{Error, Notation, Rows};
pub use doubts::{CATEGORIES, Doubt, Twins};
use intern::{Source, Target};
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

    /// Adds a batch of text. A refused one changes nothing.
    pub fn add(&mut self, batch: &Examples) -> Result<(), Error> {
        batch.check_shape()?;
        require_data!(!batch.occurrences.contains(&0), "an instance must occur at least once");
        let is_sound = |weight: &f64| (1e-30..=1e30).contains(weight);
        require_data!(
            batch.exemplar_weights.iter().all(is_sound),
            "an exemplar weight must lie from 1e-30 to 1e30"
        );
        let values = self.schema.normalise(&batch.features)?;
        let classes = batch.classes.composed()?;
        let first = self.len();
        let len = batch.features.len();
        let features = (0..values.width()).map(|index| Source::Text(&values, index, Declared::Text));
        let sources = features.chain([Source::Text(&classes, 0, Declared::Text)]).collect();
        let repeats = batch.occurrences.iter().map(|&count| count as usize - 1).sum();
        self.append(sources, len, repeats)?;
        extend_optional(&mut self.instances.counts, first, &batch.occurrences, len, 1);
        extend_optional(&mut self.instances.weights, first, &batch.exemplar_weights, len, 1.0);
        Ok(())
    }

    /// Adds typed columns, with the class of each row. A refused table changes nothing. The first one gives the features
    /// their names. After the last, [`Dataset::recognise`] settles the types.
    pub fn add_table(&mut self, table: &Table, classes: &Column) -> Result<(), Error> {
        table.check_classes(classes)?;
        let labels;
        let class_source = match &classes.cells {
            Cells::Numbers(numbers) => Source::Numbers(numbers, classes.declared),
            Cells::Text(rows, index) => {
                labels = rows.composed()?;
                Source::Text(&labels, *index, classes.declared)
            }
        };
        let is_first = self.width() == 0;
        let table = if self.schema.columns.is_empty() {
            table.clone().in_order_of(&self.schema)?
        } else {
            let lenient = vec![false; self.schema.columns.len()];
            let rows = Interpreter::new(&self.schema, lenient, Notation::default()).read(table.clone())?;
            rows.into()
        };
        let text = self.normalise_text(&table)?;
        let features = table
            .columns()
            .iter()
            .zip(&text)
            .map(|(column, rows)| match (&column.cells, rows) {
                (Cells::Numbers(numbers), _) => Source::Numbers(numbers, column.declared),
                (Cells::Text(_, index), Some(rows)) => Source::Text(rows, *index, column.declared),
                (Cells::Text(rows, index), None) => Source::Text(rows, *index, column.declared),
            });
        let sources = features.chain([class_source]).collect();
        let first = self.len();
        self.append(sources, table.len(), 0)?;
        extend_optional(&mut self.instances.counts, first, &[], table.len(), 1);
        extend_optional(&mut self.instances.weights, first, &[], table.len(), 1.0);
        if is_first && self.schema.feature_names.is_empty() {
            self.schema.feature_names = table.names().to_vec();
        }
        Ok(())
    }

    /// For each column of text whose rows are not in their stored form, those rows in that form.
    fn normalise_text(&self, table: &Table) -> Result<Vec<Option<Arc<Rows>>>, Error> {
        // Neighbouring columns often share their rows.
        let mut last: Option<(&Arc<Rows>, Option<Arc<Rows>>)> = None;
        let mut normalised = Vec::new();
        for column in table.columns() {
            let Cells::Text(rows, _) = &column.cells else {
                normalised.push(None);
                continue;
            };
            if !last.as_ref().is_some_and(|(last, _)| Arc::ptr_eq(last, rows)) {
                let changed = match self.schema.normalise(rows)? {
                    Cow::Owned(changed) => Some(Arc::new(changed)),
                    Cow::Borrowed(_) => None,
                };
                last = Some((rows, changed));
            }
            normalised.push(last.as_ref().and_then(|(_, changed)| changed.clone()));
        }
        Ok(normalised)
    }

    /// Appends `len` rows, given as their features and then their classes. `repeats` counts their occurrences past the first.
    fn append(&mut self, sources: Vec<Source<'_>>, len: usize, repeats: usize) -> Result<(), Error> {
        if len == 0 {
            return Ok(());
        }
        let width = sources.len() - 1;
        Error::check_limit("features", width, MAX_FEATURES)?;
        let has_width = self.width() > 0 || self.total_rows() > 0;
        if has_width && width != self.width() {
            return Err(Error::Width {
                expected: self.width(),
                found: width,
            });
        }
        let longest = self
            .features
            .iter()
            .chain([&self.classes])
            .map(Interner::text_len)
            .max();
        let incoming = sources.iter().map(Source::text_len).max();
        let text_len = longest.unwrap_or(0) + incoming.unwrap_or(0);
        Error::check_limit("bytes of distinct values in one column", text_len, MAX_TEXT)?;
        Error::check_limit("instances", self.occurrences + len + repeats, MAX_INSTANCES)?;

        self.occurrences += len + repeats;
        self.features.resize_with(width, Interner::default);
        self.instances.columns.resize_with(width, Vec::new);
        if self.declared.is_empty() {
            self.declared = sources.iter().map(Source::declared).collect();
        }
        let first_row = self.total_rows();
        let is_typed = !self.schema.columns.is_empty();
        let values = self.features.iter_mut().chain([&mut self.classes]);
        let ids = self.instances.columns.iter_mut().chain([&mut self.instances.classes]);
        let mut columns = Vec::with_capacity(sources.len());
        for ((source, declared), (values, ids)) in sources.into_iter().zip(&mut self.declared).zip(values.zip(ids)) {
            let target = Target {
                values,
                ids,
                first_row,
                declared: (!is_typed).then_some(*declared),
                holds_classes: columns.len() == width,
            };
            // Sources that disagree meet as text, which is recognised as a file's is.
            if *declared != source.declared() {
                *declared = Declared::Text;
            }
            columns.push((source, target));
        }
        // Each column has its own values, so they are done in parallel.
        columns
            .into_par_iter()
            .with_min_len(PARALLEL_CELLS / len + 1)
            .for_each(|(source, target)| source.intern(target));
        Ok(())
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

/// Appends to a list that stays empty for as long as it would hold nothing but `usual`.
fn extend_optional<T: Copy>(list: &mut Vec<T>, len: usize, added: &[T], rows: usize, usual: T) {
    if !list.is_empty() || !added.is_empty() {
        list.resize(len, usual);
        list.extend_from_slice(added);
        list.resize(len + rows, usual);
    }
}
