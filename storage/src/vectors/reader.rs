//! Reading vectors in any format, batch by batch.

use nimbl_engine::symbolic::Schema;
use nimbl_engine::vector::{CnnsModel, Columns, IndexModel, MAX_DENSE_DIMENSIONS, Vectors};
use strum::{Display, EnumString, VariantNames};

#[cfg(feature = "npy")]
use super::npy::Npy;
use super::packed::{self, Packed};
use super::svmlight::Svmlight;
use super::word2vec::{self, Word2vec};
use crate::table::{ClassCheck, ClassColumn, ReadOptions, Reader, Records, locate_in_batch};
use crate::{Error, Input, svmlight};
use nimbl_engine::{Hint, message};

/// Queries are read this many at a time: enough for several workers to have a good batch each.
const QUERY_ROWS: usize = 16_384;
/// The bytes by which the format is told.
const SAMPLE: usize = 4096;
pub(super) const NPY_MAGIC: &[u8] = b"\x93NUMPY";

/// How a file holds vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum VectorFormat {
    /// A NumPy array of floats or integers, in either order.
    Npy,
    /// For each vector its dimensions as an `i32`, then its coordinates as `f32`.
    Fvecs,
    /// As [`VectorFormat::Fvecs`], with coordinates of `i32`.
    Ivecs,
    /// As [`VectorFormat::Fvecs`], with coordinates of `u8`.
    Bvecs,
    /// The numbers of vectors and of dimensions as `u32`, then all coordinates as `f32`.
    Fbin,
    /// As [`VectorFormat::Fbin`], with coordinates of `i32`.
    Ibin,
    /// As [`VectorFormat::Fbin`], with coordinates of `u8`.
    U8bin,
    /// As [`VectorFormat::Fbin`], with coordinates of `i8`.
    I8bin,
    /// A line with the numbers of words and of dimensions, then a line for each word with its coordinates.
    Word2vec,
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

enum FormatReader {
    #[cfg(feature = "npy")]
    Npy(Npy),
    Packed(Packed),
    Word2vec(Word2vec),
    Svmlight(Svmlight),
    Table(Box<Reader>),
}

/// Reads vectors batch by batch. The first error ends it.
pub struct VectorReader {
    reader: Option<FormatReader>,
    pub(super) name: String,
    options: VectorOptions,
    pub(super) columns: Option<Columns>,
    /// Those of a NumPy array, which has them even without rows.
    pub(super) stated_dimensions: Option<usize>,
    /// For rows that a classifier will take.
    classes: Option<ClassCheck>,
    rows_at_once: usize,
    rows: usize,
}

impl VectorOptions {
    pub(super) fn format_of(&self, input: &mut Input) -> Result<VectorFormat, Error> {
        if let Some(format) = self.format.or(self.table.format.map(|_| VectorFormat::Table)) {
            return Ok(format);
        }
        let start = input.peek(SAMPLE)?;
        Ok(if start.starts_with(NPY_MAGIC) {
            VectorFormat::Npy
        } else if let Some(format) = packed::recognise(input, &start)? {
            format
        } else if word2vec::looks_like(&start) {
            VectorFormat::Word2vec
        } else if svmlight::looks_like(&start) {
            VectorFormat::Svmlight
        } else {
            VectorFormat::Table
        })
    }
}

impl VectorReader {
    pub(super) fn new(
        mut input: Input,
        options: &VectorOptions,
        like: Option<(Columns, ClassColumn)>,
        rows_at_once: usize,
    ) -> Result<VectorReader, Error> {
        let name = input.name().to_string();
        let format = options.format_of(&mut input)?;
        let refuse = |problem| Err(Error::file(&name, problem));
        if format != VectorFormat::Table && !options.ignore.is_empty() {
            return refuse(message![
                format!("only a table has columns to ignore, and this is {format}; leave "),
                Hint::Ignore(None),
                " out"
            ]);
        }
        let reader = match (format, &like) {
            #[cfg(not(feature = "npy"))]
            (VectorFormat::Npy, _) => {
                return refuse(message![
                    "it is a NumPy array, and nimbl was built without its `npy` feature; turn that on"
                ]);
            }
            #[cfg(feature = "npy")]
            (VectorFormat::Npy, _) => FormatReader::Npy(Npy::open(input)?),
            (VectorFormat::Word2vec, _) => FormatReader::Word2vec(Word2vec::new(input)),
            (VectorFormat::Svmlight, _) => {
                let start = input.peek(SAMPLE)?;
                FormatReader::Svmlight(Svmlight::new(input, &start))
            }
            (VectorFormat::Table, None) => {
                FormatReader::Table(Box::new(Reader::numbers(input, &options.table, &options.ignore)))
            }
            (VectorFormat::Table, Some((known, class))) => {
                let asked = Columns::new(known.schema.clone(), known.used.len(), &options.ignore);
                if !options.ignore.is_empty() && !asked.is_ok_and(|asked| asked.used == known.used) {
                    return refuse(message![
                        "the columns must be those that the index was built from; remove any others, and leave ",
                        Hint::Ignore(None),
                        " out"
                    ]);
                }
                FormatReader::Table(Box::new(Reader::numbers_like(
                    input,
                    &options.table,
                    known.clone(),
                    *class,
                )))
            }
            (format, _) => FormatReader::Packed(Packed::open(input, format)?),
        };
        let columns = like.map(|(columns, _)| columns);
        let stated_dimensions = match &reader {
            #[cfg(feature = "npy")]
            FormatReader::Npy(npy) => Some(npy.dimensions),
            _ => None,
        };
        Ok(VectorReader {
            stated_dimensions,
            reader: Some(reader),
            name,
            options: options.clone(),
            columns,
            classes: None,
            rows_at_once,
            rows: 0,
        })
    }

    /// Starts on queries for an index. The columns of a table are matched to those that it was built from.
    pub fn queries(input: Input, options: &VectorOptions, index: &IndexModel) -> Result<VectorReader, Error> {
        VectorReader::like(input, options, index, ClassColumn::Absent)
    }

    /// Likewise for a classifier, whose test rows may have a class.
    pub fn test_rows(input: Input, options: &VectorOptions, model: &CnnsModel) -> Result<VectorReader, Error> {
        VectorReader::labelled(input, options, model, ClassColumn::Optional)
    }

    /// Starts on rows whose classes are given the spellings of a classifier's.
    pub(super) fn labelled(
        input: Input,
        options: &VectorOptions,
        model: &CnnsModel,
        class: ClassColumn,
    ) -> Result<VectorReader, Error> {
        let classes = Some(ClassCheck::new(model.labels(), input.name(), &options.table));
        Ok(VectorReader {
            classes,
            ..VectorReader::like(input, options, model.index(), class)?
        })
    }

    fn like(
        input: Input,
        options: &VectorOptions,
        index: &IndexModel,
        class: ClassColumn,
    ) -> Result<VectorReader, Error> {
        let options = VectorOptions {
            allow_missing: index.options().standardise,
            ..options.clone()
        };
        let mut columns = index.columns().cloned();
        // A table's columns are otherwise told from many rows, for which a pipe must not be kept waiting.
        if columns.is_none()
            && input.interactive
            && options.ignore.is_empty()
            && index.dimensions() <= MAX_DENSE_DIMENSIONS
        {
            columns = Columns::new(Schema::default(), index.dimensions(), &[]).ok();
        }
        VectorReader::new(input, &options, columns.map(|columns| (columns, class)), QUERY_ROWS)
    }

    fn read(&mut self) -> Result<Option<VectorBatch>, Error> {
        let (vectors, mut records) = match &mut self.reader {
            None => (None, None),
            #[cfg(feature = "npy")]
            Some(FormatReader::Npy(npy)) => (npy.read(self.rows_at_once)?, None),
            Some(FormatReader::Packed(packed)) => (packed.read(self.rows_at_once)?, None),
            Some(FormatReader::Word2vec(words)) => (words.read()?, None),
            Some(FormatReader::Svmlight(rows)) => rows.read()?.unzip(),
            Some(FormatReader::Table(reader)) => {
                let Some(records) = reader.next().transpose()? else {
                    return Ok(None);
                };
                // The columns have their types once there has been a row.
                if self.rows == 0 {
                    self.columns.clone_from(&reader.vector_columns);
                }
                let columns = self.columns.get_or_insert_default();
                let locate = |error| locate_in_batch(error, &columns.schema, &self.name, &records.lines);
                let vectors = columns
                    .vectors(&records.features, self.options.allow_missing)
                    .map_err(locate)?;
                (Some(vectors), Some(records))
            }
        };
        if let Some((check, records)) = self.classes.as_mut().zip(records.as_mut()) {
            check.read(records)?;
        }
        let batch = vectors.map(|vectors| VectorBatch {
            vectors: vectors.numbered_from(self.rows),
            records,
        });
        self.rows += batch.as_ref().map_or(0, |batch| batch.vectors.len());
        Ok(batch)
    }
}

impl Iterator for VectorReader {
    type Item = Result<VectorBatch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = self.read();
        if batch.is_err() {
            self.reader = None;
        }
        batch.transpose()
    }
}

#[cfg(all(test, not(feature = "npy")))]
mod tests {
    use super::{Input, NPY_MAGIC, VectorOptions, VectorReader};

    #[test]
    fn an_array_is_refused_rather_than_read_as_a_table() {
        let reader = VectorReader::new(Input::new("data", NPY_MAGIC), &VectorOptions::default(), None, 1);
        assert!(reader.err().unwrap().to_string().contains("without its `npy` feature"));
    }
}
