//! A whole file of vectors.

use nimbl_engine::Rows;
use nimbl_engine::symbolic::{Metric, Options};
use nimbl_engine::vector::{CnnsModel, Columns, IndexModel, Vectors};

use super::reader::{VectorBatch, VectorFormat, VectorOptions, VectorReader};
use crate::table::{ClassColumn, Reader, Skips, Training};
use crate::{Error, Input, Note, Places};

/// A file of vectors, read whole.
pub struct VectorData {
    /// The vectors.
    pub vectors: Vectors,
    /// The class of each, if they were asked for.
    pub classes: Rows,
    /// The columns, if the file was a table.
    pub columns: Option<Columns>,
    /// What to tell the user: what was recognised, and any warnings.
    pub notes: Vec<Note>,
    places: Places,
}

impl VectorData {
    /// Reads a file whose rows have no class, or one that is not wanted.
    pub fn read(input: Input, options: &VectorOptions) -> Result<VectorData, Error> {
        VectorData::collect(VectorReader::new(input, options, None, usize::MAX)?)
    }

    /// Reads more vectors for an index, as its queries are read.
    pub fn read_for(input: Input, options: &VectorOptions, index: &IndexModel) -> Result<VectorData, Error> {
        VectorData::collect(VectorReader::queries(input, options, index)?)
    }

    /// Reads more rows with their classes for CNNSk, in the columns that it learned from.
    pub fn read_labelled_for(input: Input, options: &VectorOptions, model: &CnnsModel) -> Result<VectorData, Error> {
        VectorData::collect(VectorReader::labelled(input, options, model, ClassColumn::Needed)?)?.with_every_class()
    }

    fn with_every_class(self) -> Result<VectorData, Error> {
        if self.classes.is_empty() {
            return Err(Error::file(
                self.places.name(),
                "it holds no classes; give a table or svmlight rows",
            ));
        }
        match (0..self.classes.len()).find(|&row| self.classes.cell(row, 0).is_empty()) {
            Some(row) => Err(self.places.error_at(row, "the row has no class; start it with one")),
            None => Ok(self),
        }
    }

    fn collect(mut reader: VectorReader) -> Result<VectorData, Error> {
        let mut batches = Vec::new();
        let mut classes = Rows::default();
        let mut places = Places::of_file(&reader.name);
        let mut skips = Skips::default();
        let mut warnings = Vec::new();
        while let Some(VectorBatch { vectors, records }) = reader.next().transpose()? {
            batches.push(vectors);
            let Some(records) = records else { continue };
            if let Some(labels) = &records.classes {
                for row in 0..labels.len() {
                    classes
                        .push(labels.row(row))
                        .map_err(|error| Error::file(&reader.name, error))?;
                }
            }
            places.extend(&records.lines);
            skips.add(&records);
            warnings.extend(records.warnings);
        }
        let VectorReader {
            name,
            columns,
            stated_dimensions,
            ..
        } = reader;
        let mut vectors = Vectors::concat(&batches).map_err(|error| Error::file(&name, error))?;
        // An array without rows is meant to be empty, and can start an index.
        if vectors.is_empty() {
            let dimensions =
                stated_dimensions.ok_or_else(|| Error::file(&name, "there are no vectors in it; check the file"))?;
            vectors = Vectors::from_f32([], dimensions).map_err(|error| Error::file(&name, error))?;
        }
        let has_header = columns.as_ref().map(|columns| !columns.schema.feature_names.is_empty());
        let mut notes = vec![Note::Vectors {
            file: name.clone(),
            sparse: vectors.is_sparse(),
            rows: vectors.len(),
            dimensions: vectors.dimensions(),
            has_header,
        }];
        warnings.extend(skips.warning_about(&name, true));
        notes.extend(warnings.into_iter().map(Note::Warning));
        Ok(VectorData {
            vectors,
            classes,
            columns,
            notes,
            places,
        })
    }

    /// Reads a table with a class column, or svmlight rows with labels.
    pub fn read_labelled(mut input: Input, options: &VectorOptions) -> Result<VectorData, Error> {
        let format = options.format_of(&mut input)?;
        if format == VectorFormat::Table {
            return VectorData::of_training(Reader::training(input, &options.table)?, options);
        }
        let data = VectorData::read(
            input,
            &VectorOptions {
                format: Some(format),
                ..options.clone()
            },
        )?;
        data.with_every_class()
    }

    fn of_training(training: Training, options: &VectorOptions) -> Result<VectorData, Error> {
        let dataset = &training.dataset;
        let rows = (0..training.dataset.len()).collect::<Vec<_>>();
        let convert = || {
            if dataset.is_empty() {
                return Err(nimbl_engine::Error::NoInstances);
            }
            let columns = Columns::new(dataset.schema.clone(), dataset.width(), &options.ignore)?;
            let vectors = columns.vectors(&dataset.features_of(&rows)?, options.allow_missing)?;
            Ok((
                columns,
                vectors,
                Rows::collect(rows.iter().map(|&row| [dataset.class_of(row)]))?,
            ))
        };
        let (columns, vectors, classes) = convert().map_err(|error| training.origin.locate(error))?;
        let metric = |&used: &bool| if used { Metric::Numeric } else { Metric::Ignore };
        let feature_metrics = columns.used.iter().map(metric).enumerate().collect();
        let notes = training.origin.notes(&Options {
            feature_metrics,
            ..training.options()
        });
        Ok(VectorData {
            vectors,
            classes,
            columns: Some(columns),
            notes,
            places: training.origin.places,
        })
    }

    /// Gives an error about the vectors the name of the file and, where there is one, the line.
    pub fn locate(&self, error: nimbl_engine::Error) -> Error {
        self.places.locate(error)
    }
}
