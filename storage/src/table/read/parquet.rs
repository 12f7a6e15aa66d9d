//! The rows of a Parquet file.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_array::{RecordBatch, RecordBatchReader};
use nimbl_engine::{Column, Error as EngineError, Notation, Rows, RowsBuilder, Table};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use parquet::errors::ParquetError;
use parquet::file::reader::ChunkReader;

use super::batch::{Batch, Description, Source};
use super::records::{PREDICTED, Style};
use crate::arrow::{column_of, index_columns};
use crate::table::expected::Expected;
use crate::table::roles::{ColumnRoles, FoundColumns, column_name};
use crate::table::write::write_label;
use crate::table::{Format, ReadOptions, Records};
use crate::{Error, Input, TableForm};

/// The cells in a batch, unless a model asks for another number of rows.
const BATCH_CELLS: usize = 1 << 20;

pub(super) struct ParquetFile {
    name: String,
    batches: ParquetRecordBatchReader,
    /// The header of the output, until the first batch has taken it.
    heading: Vec<u8>,
    /// Whether the rows will be written out again.
    keeps_source: bool,
    /// The number of the next row, counted from 1. It stands in for a line.
    row: u64,
    rows: u64,
    bytes_per_row: u64,
}

/// A file that is ready to be read.
struct Opened {
    batches: ParquetRecordBatchReader,
    rows: u64,
    has_index: bool,
}

impl ParquetFile {
    /// A plain file is read a batch at a time. Any other input is first read whole, since its contents are listed at its
    /// end.
    pub fn open(
        mut input: Input,
        expected: &Expected,
        options: &ReadOptions,
    ) -> Result<(ParquetFile, Description), Error> {
        let name = input.name().to_string();
        let opened = match input.file.take() {
            Some(file) => guarded(&name, || open(file, expected))?,
            None => {
                let bytes = bytes::Bytes::from(input.read_all()?);
                guarded(&name, || open(bytes, expected))?
            }
        };
        let schema = opened.batches.schema();
        let names: Vec<String> = schema
            .fields()
            .iter()
            .map(|field| column_name(field.name().as_bytes()))
            .collect();
        let mut heading = Vec::new();
        for name in &names {
            write_field(name.as_bytes(), &mut heading);
        }
        heading.extend([PREDICTED.as_bytes(), b"\n"].concat());
        let columns = FoundColumns::named(Format::Parquet, names);
        let roles = ColumnRoles::new(&columns, expected, options).map_err(|problem| Error::file(&name, problem))?;
        let description = Description {
            form: TableForm {
                format: Format::Parquet,
                has_header: true,
                titles: 0,
                indexed: opened.has_index || roles.indexed,
            },
            roles,
            notation: Notation {
                decimal: options.decimal,
                date_order: options.date_order,
                commas_likely: false,
            },
            numeric: BTreeMap::new(),
        };
        let file = ParquetFile {
            name,
            batches: opened.batches,
            heading,
            keeps_source: expected.is_queries(),
            row: 1,
            rows: opened.rows,
            bytes_per_row: input.size().unwrap_or(0) / opened.rows.max(1),
        };
        Ok((file, description))
    }

    fn batch_of(&mut self, batch: &RecordBatch, roles: &ColumnRoles) -> Result<Batch, EngineError> {
        let fields = batch.schema_ref().fields().iter();
        let columns: Vec<Column> = fields
            .zip(batch.columns())
            .map(|(field, array)| column_of(field, array))
            .collect::<Result<_, _>>()?;
        let style = Style {
            format: Format::Parquet,
            quotes: true,
            ending: b"\n",
            width: roles.width,
        };
        let rows = batch.num_rows() as u64;
        let first = self.row;
        self.row += rows;
        let records = Records {
            bytes: rows * self.bytes_per_row,
            lines: (first..self.row).collect(),
            heading: std::mem::take(&mut self.heading),
            source: if self.keeps_source {
                as_csv(&columns, batch.num_rows())?
            } else {
                Rows::default()
            },
            ..Records::empty(style, self.row)
        };
        Ok(Batch {
            features: Table::new(roles.features.iter().map(|&field| columns[field].clone()).collect())?,
            classes: roles.class.map(|field| columns[field].clone()),
            records,
        })
    }
}

impl Source for ParquetFile {
    fn next(&mut self, roles: &ColumnRoles) -> Result<Option<Batch>, Error> {
        let batches = &mut self.batches;
        let batch = match guarded(&self.name, || Ok(batches.next().transpose()?))? {
            Some(batch) => batch,
            None if self.heading.is_empty() => return Ok(None),
            None => RecordBatch::new_empty(self.batches.schema()),
        };
        let batch = self.batch_of(&batch, roles);
        batch.map(Some).map_err(|error| Error::file(&self.name, error))
    }

    fn has_ended(&self) -> bool {
        self.row > self.rows
    }
}

fn open(bytes: impl ChunkReader + 'static, expected: &Expected) -> Result<Opened, ParquetError> {
    let builder = ParquetRecordBatchReaderBuilder::try_new(bytes)?;
    let fields = builder.schema().fields();
    let index = index_columns(builder.schema());
    let kept: Vec<usize> = (0..fields.len())
        .filter(|&field| !index.contains(fields[field].name()))
        .collect();
    let has_index = kept.len() < fields.len();
    let rows = builder.metadata().file_metadata().num_rows().max(0) as u64;
    let batch_size = expected.batch_size().unwrap_or(BATCH_CELLS / kept.len().max(1) + 1);
    let projection = ProjectionMask::roots(builder.parquet_schema(), kept);
    Ok(Opened {
        batches: builder
            .with_projection(projection)
            .with_batch_size(batch_size)
            .build()?,
        rows,
        has_index,
    })
}

/// Makes an error of whatever stops the library, so that not even a panic of it on a damaged file ends the program.
fn guarded<T>(name: &str, read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, Error> {
    let cause = match catch_unwind(AssertUnwindSafe(read)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "its parts do not fit together".into(),
    };
    Err(Error::file(
        name,
        format!("it cannot be read as Parquet ({cause}); copy or save it again"),
    ))
}

/// Each row as a line of CSV.
fn as_csv(columns: &[Column], rows: usize) -> Result<Rows, EngineError> {
    let mut lines = RowsBuilder::new(rows, 1);
    let mut cell = Vec::new();
    for row in 0..rows {
        lines.push_with(|line| {
            for column in columns {
                cell.clear();
                column.get(row).write(&mut cell);
                write_field(&cell, line);
            }
            line.pop();
        });
    }
    lines.finish()
}

/// Appends a value and a comma.
fn write_field(value: &[u8], line: &mut Vec<u8>) {
    // Writing to a vector cannot fail.
    _ = write_label(line, value, |byte| b",\"".contains(&byte));
    line.push(b',');
}
