//! Reading training data whole.

use nimbl_engine::persist::SpillStore;
use nimbl_engine::symbolic::{Dataset, Metric, Model, Options, SpillTrainer, Typing};
use nimbl_engine::{Column, Error as EngineError, Table};

use super::batch::Batch;
use crate::table::expected::{ClassColumn, Expected};
use crate::table::{Origin, ReadOptions, Reader, Skips};
use crate::{Error, Input, Places, Warning, WarningKind};

/// Training data, read whole.
#[non_exhaustive]
pub struct Training {
    /// The instances.
    pub dataset: Dataset,
    /// Where they came from.
    pub origin: Origin,
}

/// The rows of a file of instances to add to a model or to remove from it.
#[derive(Default)]
#[non_exhaustive]
pub struct Update {
    /// The features and the classes, batch by batch.
    pub tables: Vec<(Table, Column)>,
    /// What the options and the file say about their types and spellings.
    pub typing: Typing,
    /// Where they came from.
    pub origin: Origin,
}

impl Reader {
    /// Reads a file in which every row has a class.
    pub fn training(input: Input, options: &ReadOptions) -> Result<Training, Error> {
        Reader::training_from([input], options)
    }

    /// Reads several such files as one data set. The columns of the others are matched to those of the first.
    pub fn training_from(inputs: impl IntoIterator<Item = Input>, options: &ReadOptions) -> Result<Training, Error> {
        Training::read(inputs, options, |_| Ok(()))
    }

    /// As [`Reader::training`], but instances past the memory allowed go to the trainer, which then does the training.
    pub fn spilling(
        input: Input,
        options: &ReadOptions,
        trainer: &mut SpillTrainer<impl SpillStore>,
    ) -> Result<Training, Error> {
        let spill = |dataset: &mut Dataset| {
            if trainer.is_due(dataset) {
                trainer.take(dataset)
            } else {
                Ok(())
            }
        };
        Training::read([input], options, spill)
    }

    /// Reads all rows of a file of instances to add to a model or to remove from it.
    pub fn changes_for(input: Input, options: &ReadOptions, model: &Model) -> Result<Update, Error> {
        let mut update = Update::default();
        update.origin.schema = model.schema().clone();
        let mut reader = Reader::examples_for(input, options, model);
        reader.read_whole(
            &mut update.origin,
            |reader,
             Batch {
                 features,
                 classes,
                 records,
             }| {
                update.tables.extend(classes.map(|classes| (features.clone(), classes)));
                if !reader.checks_features() {
                    return Ok(records.warnings);
                }
                Ok(reader
                    .records_of(Batch {
                        features,
                        classes: None,
                        records,
                    })?
                    .warnings)
            },
        )?;
        update.typing = reader.typing()?;
        Ok(update)
    }

    /// Hands each batch to `take`, which returns any warnings about it, and notes where its rows stood.
    fn read_whole(
        &mut self,
        origin: &mut Origin,
        mut take: impl FnMut(&mut Reader, Batch) -> Result<Vec<Warning>, Error>,
    ) -> Result<(), Error> {
        let mut skips = Skips::default();
        origin.places.append(Places::of_file(self.name()));
        while let Some(batch) = self.next_batch()? {
            origin.places.extend(&batch.records.lines);
            skips.add(&batch.records);
            origin.warnings.extend(take(self, batch)?);
        }
        origin.warnings.extend(skips.warning(self.name()));
        Ok(())
    }
}

impl Training {
    /// The default options, with what was recognised.
    pub fn options(&self) -> Options {
        self.origin.options.clone()
    }

    /// Calls `after_batch` each time that the data set has grown. The types are settled at the end, from all rows.
    fn read(
        inputs: impl IntoIterator<Item = Input>,
        options: &ReadOptions,
        mut after_batch: impl FnMut(&mut Dataset) -> Result<(), EngineError>,
    ) -> Result<Training, Error> {
        let mut dataset = Dataset::default();
        let mut origin = Origin::default();
        let mut typing = None;
        for input in inputs {
            let expected = match typing {
                None => Expected::Labelled,
                Some(_) => Expected::like(&dataset.schema, dataset.width(), None, ClassColumn::Needed),
            };
            let mut reader = Reader::new(input, options, expected);
            reader.read_whole(&mut origin, |reader, batch| {
                if dataset.width() == 0 {
                    dataset.schema = reader.schema().cloned().unwrap_or_default();
                }
                let added = batch
                    .classes
                    .map_or(Ok(()), |classes| dataset.add_table(&batch.features, &classes));
                reader.recycle(batch.features);
                let outcome = added.and_then(|()| after_batch(&mut dataset));
                outcome.map_err(|error| Error::about(reader.name(), error))?;
                // What was left out above the table is part of the note on how the file was read.
                Ok(Vec::new())
            })?;
            if origin.sizes().last() == Some(&0) {
                return Err(Error::file(reader.name(), EngineError::NoInstances));
            }
            if typing.is_none() {
                typing = Some(reader.typing()?);
                origin.form = reader.form();
            }
        }
        let mut training = Training { dataset, origin };
        training.recognise(&typing.unwrap_or_default(), options)?;
        Ok(training)
    }

    fn recognise(&mut self, typing: &Typing, options: &ReadOptions) -> Result<(), Error> {
        let Training { dataset, origin } = self;
        origin.schema = dataset.schema.clone();
        origin.width = dataset.width();
        if options.is_literal() {
            dataset.fold_classes().map_err(|error| origin.locate(error))?;
            let numeric = typing.numeric.iter().filter(|(_, numeric)| **numeric);
            origin.options.feature_metrics = numeric.map(|(&feature, _)| (feature, Metric::Numeric)).collect();
        } else {
            origin.doubts = dataset
                .recognise(typing)
                .map_err(|error| origin.locate_with(error, true))?;
            origin.schema = dataset.schema.clone();
            origin.options = dataset.schema.options();
            let twins = dataset
                .twin_classes()
                .map(|twins| origin.warning_of_twins("the class column".into(), &twins));
            origin.warnings.extend(twins);
        }
        let odd_classes = match (dataset.total_rows(), dataset.class_labels().len()) {
            (2.., 1) => Some(WarningKind::OneClass),
            (rows @ 50.., classes) if classes * 10 >= rows * 9 => Some(WarningKind::UniqueClasses),
            _ => None,
        };
        origin
            .warnings
            .extend(odd_classes.map(|kind| Warning::new(origin.places.name(), kind)));
        Ok(())
    }
}
