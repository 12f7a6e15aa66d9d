//! Training data, with every string replaced by an id.

pub(crate) mod recognise;

use rayon::prelude::*;

use super::dictionary::{Dictionary, Interner, UNSEEN};
use super::instances::{Instances, PARALLEL_CELLS};
use super::schema::Schema;
use super::vocabulary::Vocabulary;
use crate::error::require_data;
use crate::symbolic::options::MAX_FEATURES;
use crate::{Error, Rows};
pub use recognise::{Doubt, Typing};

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

    /// Adds a batch. A refused one changes nothing.
    pub fn add(&mut self, batch: &Examples) -> Result<(), Error> {
        batch.check_shape()?;
        if batch.features.is_empty() {
            return Ok(());
        }
        let values = self.schema.normalise(&batch.features)?;
        let classes = batch.classes.composed()?;
        self.occurrences = self.check(batch, values.text_len().max(classes.text_len()))?;
        let first = self.len();
        let len = batch.features.len();
        let width = batch.features.width();
        self.features.resize_with(width, Interner::default);
        self.instances.columns.resize_with(width, Vec::new);

        self.intern_batch(&values, &classes);
        extend_optional(&mut self.instances.counts, first, &batch.occurrences, len, 1);
        extend_optional(&mut self.instances.weights, first, &batch.exemplar_weights, len, 1.0);
        Ok(())
    }

    /// Appends the ids of a batch's values and classes. Each column has its own strings, so they are done in parallel.
    fn intern_batch(&mut self, values: &Rows, classes: &Rows) {
        /// One column of the batch, and where its ids go.
        struct Column<'a> {
            rows: &'a Rows,
            index: usize,
            strings: &'a mut Interner,
            ids: &'a mut Vec<u32>,
        }
        let first_row = self.first_row + self.len();
        let features = self.features.iter_mut().zip(&mut self.instances.columns).enumerate();
        let mut columns: Vec<_> = features
            .map(|(index, (strings, ids))| Column {
                rows: values,
                index,
                strings,
                ids,
            })
            .collect();
        columns.push(Column {
            rows: classes,
            index: 0,
            strings: &mut self.classes,
            ids: &mut self.instances.classes,
        });
        let per_task = PARALLEL_CELLS / values.len() + 1;
        columns.into_par_iter().with_min_len(per_task).for_each(|column| {
            let Column {
                rows,
                index,
                strings,
                ids,
            } = column;
            let cells = rows.column(index, 0..rows.len()).zip(first_row..);
            ids.extend(cells.map(|(cell, row)| strings.intern(cell, row.min(u32::MAX as usize) as u32)));
        });
    }

    /// The number of occurrences there will be with this batch, if it is acceptable. It brings `incoming` bytes.
    fn check(&self, batch: &Examples, incoming: usize) -> Result<usize, Error> {
        let rows = batch.features.len();
        let width = batch.features.width();
        Error::check_limit("features", width, MAX_FEATURES)?;
        let has_width = self.width() > 0 || self.first_row + self.len() > 0;
        if has_width && width != self.width() {
            return Err(Error::Width {
                expected: self.width(),
                found: width,
            });
        }
        require_data!(!batch.occurrences.contains(&0), "an instance must occur at least once");
        require_data!(
            batch
                .exemplar_weights
                .iter()
                .all(|weight| (1e-30..=1e30).contains(weight)),
            "an exemplar weight must lie from 1e-30 to 1e30"
        );
        let longest = self
            .features
            .iter()
            .chain([&self.classes])
            .map(Interner::text_len)
            .max()
            .unwrap_or(0);
        Error::check_limit(
            "bytes of distinct values in one column",
            longest + incoming,
            crate::data::dictionary::MAX_TEXT,
        )?;
        let repeats: usize = batch.occurrences.iter().map(|&count| count as usize - 1).sum();
        let occurrences = self.occurrences + rows + repeats;
        Error::check_limit("instances", occurrences, MAX_INSTANCES)?;
        Ok(occurrences)
    }

    /// The number of rows added.
    pub fn len(&self) -> usize {
        self.instances.len()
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
            let mut new = Interner::default();
            let mut new_ids = vec![UNSEEN; old.len()];
            for (id, row) in ids.iter_mut().zip(0..) {
                if new_ids[*id as usize] == UNSEEN {
                    new_ids[*id as usize] = new.intern(old.get(*id).into(), row);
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
            first_row: 0,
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
        }
    }

    /// The number of rows that came before those that it holds.
    pub(crate) fn first_row(&self) -> usize {
        self.first_row
    }

    /// Gives up the instances, and keeps the strings.
    pub(crate) fn hand_over(&mut self) -> Instances {
        self.first_row += self.len();
        let empty = Instances {
            columns: vec![Vec::new(); self.width()],
            ..Instances::default()
        };
        std::mem::replace(&mut self.instances, empty)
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

/// Appends to a list that stays empty for as long as it would hold nothing but `usual`.
fn extend_optional<T: Copy>(list: &mut Vec<T>, len: usize, added: &[T], rows: usize, usual: T) {
    if !list.is_empty() || !added.is_empty() {
        list.resize(len, usual);
        list.extend_from_slice(added);
        list.resize(len + rows, usual);
    }
}
