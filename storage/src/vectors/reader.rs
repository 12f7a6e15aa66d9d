//! Reading vectors in any format, whole or batch by batch.

use nimbl_engine::Rows;
use nimbl_engine::vector::{Columns, IndexModel, Vectors};
use strum::{Display, EnumString, VariantNames};

use super::binary::{Fvecs, NPY_MAGIC, Npy};
use super::svmlight::{self, Svmlight};
use crate::table::{ReadOptions, Reader, Records, Training, explain};
use crate::{Error, Input};

/// Queries are read this many at a time: enough for several workers to have a good batch each.
const QUERY_ROWS: usize = 16_384;
/// The bytes by which the format is told.
const SAMPLE: usize = 4096;

/// How a file holds vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum VectorFormat {
    /// A NumPy array of floats or integers, in either order.
    Npy,
    /// For each vector its dimensions as an `i32`, then its coordinates as `f32`.
    Fvecs,
    /// A line for each sparse vector: a label if any, then `index:value` pairs.
    Svmlight,
    /// A data file of numbers, in any of the formats of [`ReadOptions`].
    Table,
}

/// How to read a file of vectors. What is left open is recognised from the file.
#[derive(Clone, Debug, Default)]
pub struct VectorOptions {
    /// The format.
    pub format: Option<VectorFormat>,
    /// How a table is read.
    pub table: ReadOptions,
    /// Lists of columns of a table, such as `1,4-6,name`, that are no dimensions.
    pub ignore: Vec<String>,
    /// Reads missing values in a table as NaN, for standardising to fill in.
    pub allow_missing: bool,
}

/// Some vectors of a file.
pub struct VectorBatch {
    /// The vectors.
    pub vectors: Vectors,
    /// Their rows and classes. A binary file has none.
    pub records: Option<Records>,
}

/// A file of vectors, read whole.
pub struct VectorData {
    /// The vectors.
    pub vectors: Vectors,
    /// The class of each, if they were asked for.
    pub classes: Rows,
    /// The columns, if the file was a table.
    pub columns: Option<Columns>,
    /// What to tell the user: what was recognised, and any warnings.
    pub notes: Vec<String>,
    name: String,
    /// The line of each vector of a text file.
    lines: Vec<u64>,
}

enum Source {
    Npy(Npy),
    Fvecs(Fvecs),
    Svmlight(Svmlight),
    Table(Box<Reader>),
}

/// Reads vectors batch by batch. The first error ends it.
pub struct VectorReader {
    source: Option<Source>,
    name: String,
    options: VectorOptions,
    columns: Option<Columns>,
    rows_at_once: usize,
    rows: usize,
}

impl VectorOptions {
    fn format_of(&self, input: &mut Input) -> Result<VectorFormat, Error> {
        if let Some(format) = self.format.or(self.table.format.map(|_| VectorFormat::Table)) {
            return Ok(format);
        }
        let start = input.peek(SAMPLE)?;
        Ok(match () {
            () if start.starts_with(NPY_MAGIC) => VectorFormat::Npy,
            () if Fvecs::dimensions(&start).is_some() => VectorFormat::Fvecs,
            () if svmlight::looks_like(&start) => VectorFormat::Svmlight,
            () => VectorFormat::Table,
        })
    }
}

impl VectorReader {
    fn new(
        mut input: Input,
        options: &VectorOptions,
        columns: Option<Columns>,
        rows_at_once: usize,
    ) -> Result<VectorReader, Error> {
        let (name, format) = (input.name().to_string(), options.format_of(&mut input)?);
        if format != VectorFormat::Table && !options.ignore.is_empty() {
            return Err(Error::file(
                name,
                format!("only a table has columns to ignore, and this is {format}; leave --ignore out"),
            ));
        }
        let source = match (format, &columns) {
            (VectorFormat::Npy, _) => Source::Npy(Npy::open(input)?),
            (VectorFormat::Fvecs, _) => Source::Fvecs(Fvecs::open(input)?),
            (VectorFormat::Svmlight, _) => Source::Svmlight(Svmlight::new(input)),
            (VectorFormat::Table, None) => {
                Source::Table(Box::new(Reader::numbers(input, &options.table, &options.ignore)))
            }
            (VectorFormat::Table, Some(known)) => {
                Source::Table(Box::new(Reader::like(input, &options.table, known.schema.clone(), known.used.len())))
            }
        };
        Ok(VectorReader { source: Some(source), name, options: options.clone(), columns, rows_at_once, rows: 0 })
    }

    /// Starts on queries for an index. The columns of a table are matched to those that it was built from.
    pub fn queries(input: Input, options: &VectorOptions, index: &IndexModel) -> Result<VectorReader, Error> {
        let options = VectorOptions { allow_missing: index.options().standardise, ..options.clone() };
        VectorReader::new(input, &options, index.columns().cloned(), QUERY_ROWS)
    }

    fn read(&mut self) -> Result<Option<VectorBatch>, Error> {
        let (vectors, records) = match &mut self.source {
            None => (None, None),
            Some(Source::Npy(npy)) => (npy.read(self.rows_at_once)?, None),
            Some(Source::Fvecs(fvecs)) => (fvecs.read(self.rows_at_once)?, None),
            Some(Source::Svmlight(rows)) => rows.read()?.unzip(),
            Some(Source::Table(reader)) => {
                let Some(records) = reader.next().transpose()? else { return Ok(None) };
                let found =
                    || Columns::new(reader.schema().cloned().unwrap_or_default(), reader.width(), &self.options.ignore);
                let columns =
                    self.columns.take().map_or_else(found, Ok).map_err(|error| Error::file(&self.name, error))?;
                let columns = self.columns.insert(columns);
                let vectors = columns.vectors(&records.features, self.options.allow_missing).map_err(|error| {
                    match explain(&error, &columns.schema, false) {
                        Some((row, problem)) => Error::line(&self.name, records.lines[row], problem),
                        None => Error::file(&self.name, error),
                    }
                })?;
                (Some(vectors), Some(records))
            }
        };
        let batch = vectors.map(|vectors| VectorBatch { vectors: vectors.numbered_from(self.rows), records });
        self.rows += batch.as_ref().map_or(0, |batch| batch.vectors.len());
        Ok(batch)
    }
}

impl Iterator for VectorReader {
    type Item = Result<VectorBatch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().inspect_err(|_| self.source = None).transpose()
    }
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

    fn collect(mut reader: VectorReader) -> Result<VectorData, Error> {
        let (mut batches, mut classes, mut lines, mut skipped) = (Vec::new(), Rows::default(), Vec::new(), Vec::new());
        while let Some(VectorBatch { vectors, records }) = reader.next().transpose()? {
            batches.push(vectors);
            let Some(records) = records else { continue };
            let mut labels = records.classes.iter().flat_map(|labels| (0..labels.len()).map(|row| labels.row(row)));
            labels.try_for_each(|label| classes.push(label)).map_err(|error| Error::file(&reader.name, error))?;
            lines.extend(records.lines);
            skipped.extend(records.skipped);
        }
        let VectorReader { name, columns, .. } = reader;
        let vectors = Vectors::concat(&batches)
            .ok_or_else(|| Error::file(&name, "there are no vectors in it; check the file"))?;
        let header = columns
            .as_ref()
            .map_or("", |columns| if columns.schema.feature_names.is_empty() { ", no header" } else { ", a header" });
        let kind = if vectors.is_sparse() { "sparse" } else { "dense" };
        let mut notes =
            vec![format!("{name}: {} {kind} vectors of {} dimensions{header}", vectors.len(), vectors.dimensions())];
        notes.extend(skipped.first().map(|first| {
            format!("warning: {}; the other rows are numbered without them", first.summary(&name, skipped.len()))
        }));
        Ok(VectorData { vectors, classes, columns, notes, name, lines })
    }

    /// Reads a table with a class column, or svmlight rows with labels.
    pub fn read_labelled(mut input: Input, options: &VectorOptions) -> Result<VectorData, Error> {
        let (name, format) = (input.name().to_string(), options.format_of(&mut input)?);
        if format == VectorFormat::Table {
            return VectorData::of_training(name, Reader::training(input, &options.table)?, options);
        }
        let data = VectorData::read(input, &VectorOptions { format: Some(format), ..options.clone() })?;
        if data.classes.is_empty() {
            return Err(Error::file(name, format!("{format} holds no classes; give a table or svmlight rows")));
        }
        match (0..data.classes.len()).find(|&row| data.classes.cell(row, 0).is_empty()) {
            Some(row) => Err(Error::line(name, data.lines[row], "the row has no class; start it with one")),
            None => Ok(data),
        }
    }

    fn of_training(name: String, training: Training, options: &VectorOptions) -> Result<VectorData, Error> {
        let (dataset, rows) = (&training.dataset, (0..training.dataset.len()).collect::<Vec<_>>());
        let convert = || {
            if dataset.is_empty() {
                return Err(nimbl_engine::Error::NoInstances);
            }
            let columns = Columns::new(dataset.schema.clone(), dataset.width(), &options.ignore)?;
            let vectors = columns.vectors(&dataset.features_of(&rows)?, options.allow_missing)?;
            Ok((columns, vectors, Rows::collect(rows.iter().map(|&row| [dataset.class_of(row)]))?))
        };
        let (columns, vectors, classes) = convert().map_err(|error| training.origin.locate(error))?;
        let metric = |&used: &bool| {
            if used { nimbl_engine::symbolic::Metric::Numeric } else { nimbl_engine::symbolic::Metric::Ignore }
        };
        let feature_metrics = columns.used.iter().map(metric).enumerate().collect();
        let notes = training.origin.notes(&nimbl_engine::symbolic::Options { feature_metrics, ..training.options() });
        Ok(VectorData { vectors, classes, columns: Some(columns), notes, name, lines: Vec::new() })
    }

    /// Gives an error about the vectors the name of the file and, where there is one, the line.
    pub fn locate(&self, error: nimbl_engine::Error) -> Error {
        match error {
            nimbl_engine::Error::Coordinate { row, .. } if row < self.lines.len() => {
                Error::line(&self.name, self.lines[row], error)
            }
            _ => Error::file(&self.name, error),
        }
    }
}

/// Reads a list of ids: the numbers of an array or a table, in any shape.
pub fn read_ids(input: Input) -> Result<Vec<u32>, Error> {
    let data = VectorData::read(input, &VectorOptions::default())?;
    let id = |number: f64| {
        let refusal = || Error::file(&data.name, format!("{number} is no id; ids are whole numbers from 0"));
        Some(number as u32).filter(|&id| f64::from(id) == number).ok_or_else(refusal)
    };
    (0..data.vectors.len()).flat_map(|row| data.vectors.coordinates(row)).map(id).collect()
}
