//! Reading training data whole.

use nimbl_engine::persist::SpillStore;
use nimbl_engine::symbolic::{Dataset, Doubt, Examples, Metric, Model, Options, SpillTrainer, Typing};

use crate::table::sniff::expected::{ClassColumn, Expected, Known};
use crate::table::{Origin, ReadOptions, Reader, Skips};
use crate::{Error, Input, Places, TableForm, Warning, WarningKind};

/// Training data, read whole.
#[non_exhaustive]
pub struct Training {
    /// The instances.
    pub dataset: Dataset,
    /// Where they came from.
    pub origin: Origin,
}

impl Reader {
    /// Reads a file in which every row has a class.
    pub fn training(input: Input, options: &ReadOptions) -> Result<Training, Error> {
        Reader::training_from([input], options)
    }

    /// As [`Reader::training`], but instances past the memory allowed go to the trainer, which then does the training.
    /// The types of the columns are recognised from the rows that fit.
    pub fn spilling(
        input: Input,
        options: &ReadOptions,
        trainer: &mut SpillTrainer<impl SpillStore>,
    ) -> Result<Training, Error> {
        let mut training = Training {
            dataset: Dataset::default(),
            origin: Origin::default(),
        };
        let mut reader = Reader::labelled(input, options);
        training.add(&mut reader, |training, reader| {
            if !trainer.is_due(&training.dataset) {
                return Ok(());
            }
            if trainer.is_empty() {
                training.recognise(&reader.typing()?, options)?;
                reader.expect_numbers(&training.dataset.schema);
            }
            trainer
                .take(&mut training.dataset)
                .map_err(|error| training.origin.locate(error))
        })?;
        training.origin.form = reader.form();
        if trainer.is_empty() {
            training.recognise(&reader.typing()?, options)?;
        }
        Ok(training)
    }

    /// Reads several such files as one data set. The columns of the others are matched to those of the first.
    pub fn training_from(inputs: impl IntoIterator<Item = Input>, options: &ReadOptions) -> Result<Training, Error> {
        let mut training = Training {
            dataset: Dataset::default(),
            origin: Origin::default(),
        };
        let mut typing = None;
        let mut class_spellings = Default::default();
        for input in inputs {
            let schema = training.dataset.schema.clone();
            let width = training.dataset.width();
            let known = Known {
                schema,
                width,
                model: None,
                class: ClassColumn::Needed,
            };
            let expected = if typing.is_none() {
                Expected::Labelled
            } else {
                Expected::Like(Box::new(known))
            };
            let mut reader = Reader::new(input, options, expected);
            reader.class_spellings = class_spellings;
            training.add(&mut reader, |_, _| Ok(()))?;
            if typing.is_none() {
                typing = Some(reader.typing()?);
                training.origin.form = reader.form();
            }
            class_spellings = reader.class_spellings;
        }
        training.recognise(&typing.unwrap_or_default(), options)?;
        Ok(training)
    }

    /// Reads all rows of a file of instances to add to a model or to remove from it.
    pub fn changes_for(input: Input, options: &ReadOptions, model: &Model) -> Result<(Vec<Examples>, Origin), Error> {
        let places = Places::of_file(input.name());
        let schema = model.schema().clone();
        let mut origin = Origin {
            places,
            schema,
            ..Origin::default()
        };
        let mut batches = Vec::new();
        let mut skips = Skips::default();
        for records in Reader::examples_for(input, options, model) {
            let records = records?;
            origin.places.extend(&records.lines);
            skips.add(&records);
            origin.warnings.extend_from_slice(&records.warnings);
            batches.push(records.into_examples());
        }
        origin.warnings.extend(skips.warning(origin.places.name()));
        Ok((batches, origin))
    }

    /// What the options and the file's own declarations say about the types, once the first batch is read.
    fn typing(&self) -> Result<Typing, Error> {
        let (Some(description), options) = (&self.description, self.options()) else {
            return Ok(Typing::default());
        };
        let roles = &description.roles;
        let commas_likely = description.commas_likely();
        let declared = roles
            .features
            .iter()
            .filter_map(|&field| description.attributes.get(field));
        let given = options
            .types(&roles.schema, roles.features.len())
            .map_err(|error| Error::about(self.name(), error))?;
        let numeric = declared
            .map(|attribute| attribute.numeric)
            .enumerate()
            .chain(given)
            .collect();
        Ok(Typing {
            numeric,
            decimal: options.decimal,
            commas_likely,
        })
    }

    fn form(&self) -> Option<TableForm> {
        let description = self.description.as_ref()?;
        Some(TableForm {
            format: description.style.dialect.format,
            has_header: description.has_header,
            titles: description.titles,
            indexed: description.roles.indexed,
        })
    }
}

impl Training {
    /// The default options, with what was recognised.
    pub fn options(&self) -> Options {
        self.origin.options.clone()
    }

    /// Calls `after_batch` each time that the data set has grown.
    fn add(
        &mut self,
        reader: &mut Reader,
        mut after_batch: impl FnMut(&mut Training, &mut Reader) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut skips = Skips::default();
        self.origin.places.append(Places::of_file(reader.name()));
        while let Some(records) = reader.next().transpose()? {
            if self.dataset.width() == 0 {
                self.dataset.schema = reader.schema().cloned().unwrap_or_default();
            }
            self.origin.places.extend(&records.lines);
            skips.add(&records);
            let examples = records.into_examples();
            self.dataset
                .add(&examples)
                .map_err(|error| Error::file(reader.name(), error))?;
            reader.spare_cells = examples.features.into_spans();
            after_batch(self, reader)?;
        }
        self.origin.warnings.extend(skips.warning(reader.name()));
        let is_empty = self.origin.sizes().last() == Some(&0);
        if is_empty {
            Err(Error::file(reader.name(), nimbl_engine::Error::NoInstances))
        } else {
            Ok(())
        }
    }

    fn recognise(&mut self, typing: &Typing, options: &ReadOptions) -> Result<(), Error> {
        let Training { dataset, origin } = self;
        origin.schema = dataset.schema.clone();
        origin.width = dataset.width();
        let odd_classes = match (dataset.len(), dataset.class_labels().len()) {
            (2.., 1) => Some(WarningKind::OneClass),
            (rows @ 50.., classes) if classes * 10 >= rows * 9 => Some(WarningKind::UniqueClasses),
            _ => None,
        };
        if let Some(kind) = odd_classes {
            origin.warnings.push(Warning::new(origin.places.name(), kind));
        }
        if options.is_literal() {
            let numeric = typing.numeric.iter().filter(|(_, numeric)| **numeric);
            origin.options.feature_metrics = numeric.map(|(&feature, _)| (feature, Metric::Numeric)).collect();
        } else {
            origin.doubts = dataset
                .recognise(typing)
                .map_err(|error| origin.locate_with(error, true))?;
            origin
                .doubts
                .retain(|(feature, doubt)| *doubt == Doubt::Identifier || !typing.numeric.contains_key(feature));
            origin.schema = dataset.schema.clone();
            origin.options = dataset.schema.options();
        }
        Ok(())
    }
}
