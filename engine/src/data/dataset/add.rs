//! Adding batches of text and typed tables to a data set.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use super::intern::{Source, Target};
use super::{Dataset, Examples, MAX_INSTANCES};
use crate::data::column::{Cells, Declared};
use crate::data::dictionary::{Interner, MAX_TEXT};
use crate::data::instances::PARALLEL_CELLS;
use crate::error::require_data;
use crate::symbolic::options::MAX_FEATURES;
use crate::{Column, Error, Interpreter, Notation, Rows, Table};

impl Dataset {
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

    /// Appends `len` rows, given as their features and then their classes. `repeats` counts their occurrences past the
    /// first.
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
}

/// Appends to a list that stays empty for as long as it would hold nothing but `usual`.
fn extend_optional<T: Copy>(list: &mut Vec<T>, len: usize, added: &[T], rows: usize, usual: T) {
    if !list.is_empty() || !added.is_empty() {
        list.resize(len, usual);
        list.extend_from_slice(added);
        list.resize(len + rows, usual);
    }
}
