//! Arrow's arrays as typed columns.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type, IntervalMonthDayNano, IntervalMonthDayNanoType};
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_cast::cast;
use arrow_schema::{ArrowError, DataType, Field, IntervalUnit, Schema, TimeUnit};
use nimbl_engine::{Column, Error, Table, seconds_of};

/// From here on, whole numbers that differ may be one float.
const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
/// In nanoseconds.
const DAY: i128 = 86_400_000_000_000;
/// As SQL compares intervals.
const DAYS_PER_MONTH: i128 = 30;

/// The columns of a record batch, with their names. The index of a pandas frame is left out.
pub fn table_of(batch: &RecordBatch) -> Result<Table, Error> {
    let index = index_columns(batch.schema_ref());
    let fields = batch.schema_ref().fields().iter();
    let columns = fields
        .zip(batch.columns())
        .filter(|(field, _)| !index.contains(field.name()));
    let columns = columns.map(|(field, array)| Ok((field.name().clone(), column_of(field, array)?)));
    Table::named(columns.collect::<Result<Vec<_>, Error>>()?)
}

/// An array as a column. Numbers of 64 bits with no null among them are not copied.
pub fn column_of(field: &Field, array: &ArrayRef) -> Result<Column, Error> {
    let name = field.name();
    if field.extension_type_name() == Some("pandas.period") {
        return Err(Error::data(format!(
            "column {name:?} holds periods, which Arrow has only as counts; make them dates with to_timestamp()"
        )));
    }
    convert(array).map_err(|problem| match problem {
        Problem::Engine(error) => error,
        Problem::Type => Error::data(format!(
            "column {name:?} has the type {}, whose cells are not single values; drop it from the table, or flatten it",
            array.data_type()
        )),
    })
}

/// The columns in which pandas stored the index of a frame.
pub fn index_columns(schema: &Schema) -> Vec<String> {
    let notes = schema.metadata().get("pandas");
    let notes: serde_json::Value = notes
        .and_then(|text| serde_json::from_str(text).ok())
        .unwrap_or_default();
    let columns = notes["index_columns"].as_array().into_iter().flatten();
    columns.filter_map(|name| Some(name.as_str()?.to_string())).collect()
}

enum Problem {
    Type,
    Engine(Error),
}

impl From<ArrowError> for Problem {
    fn from(_: ArrowError) -> Problem {
        Problem::Type
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Problem {
        Problem::Engine(error)
    }
}

fn convert(array: &ArrayRef) -> Result<Column, Problem> {
    Ok(match array.data_type() {
        DataType::Null => Column::numbers(vec![f64::NAN; array.len()]),
        DataType::Boolean => Column::booleans(array.as_boolean()),
        kind if kind.is_floating() => Column::numbers(floats(array)?),
        DataType::Int64 if array.null_count() == 0 => {
            Column::integers(array.as_primitive::<Int64Type>().values().clone())?
        }
        kind if kind.is_integer() => {
            let numbers = floats(array)?;
            if numbers.iter().any(|number| number.abs() >= EXACT_INTEGERS) {
                // Their digits show whether they are codes, as they would in a text file.
                text_of(array)?
            } else {
                Column::numbers(numbers)
            }
        }
        // Dividing by the scale may round otherwise than reading the digits does.
        kind if kind.is_numeric() => text_of(array)?,
        DataType::Date32 => Column::dates(seconds(array, DAY)?),
        DataType::Date64 => Column::dates(seconds(array, nanoseconds_in(TimeUnit::Millisecond))?),
        // A timestamp counts in UTC, whatever zone it is shown in.
        DataType::Timestamp(unit, _) => Column::dates(seconds(array, nanoseconds_in(*unit))?),
        DataType::Time32(unit) | DataType::Time64(unit) | DataType::Duration(unit) => {
            Column::durations(seconds(array, nanoseconds_in(*unit))?)
        }
        DataType::Interval(_) => {
            let intervals = cast(array, &DataType::Interval(IntervalUnit::MonthDayNano))?;
            let length = |interval: IntervalMonthDayNano| {
                let days = i128::from(interval.months) * DAYS_PER_MONTH + i128::from(interval.days);
                seconds_of(days * DAY + i128::from(interval.nanoseconds))
            };
            let intervals = intervals.as_primitive::<IntervalMonthDayNanoType>().iter();
            Column::durations(
                intervals
                    .map(|interval| interval.map_or(f64::NAN, length))
                    .collect::<Vec<_>>(),
            )
        }
        DataType::Dictionary(_, values) => convert(&cast(array, values)?)?.into_codes(),
        DataType::RunEndEncoded(_, values) => convert(&cast(array, values.data_type())?)?,
        DataType::FixedSizeBinary(_) => Column::strings(array.as_fixed_size_binary())?,
        DataType::Utf8 => Column::strings(array.as_string::<i32>())?,
        DataType::LargeUtf8 => Column::strings(array.as_string::<i64>())?,
        DataType::Utf8View => Column::strings(array.as_string_view())?,
        DataType::Binary => Column::strings(array.as_binary::<i32>())?,
        DataType::LargeBinary => Column::strings(array.as_binary::<i64>())?,
        DataType::BinaryView => Column::strings(array.as_binary_view())?,
        _ => return Err(Problem::Type),
    })
}

/// The numbers of an array, with NaN for each null.
fn floats(array: &ArrayRef) -> Result<arrow_buffer::ScalarBuffer<f64>, ArrowError> {
    let floats = cast(array, &DataType::Float64)?;
    let floats = floats.as_primitive::<Float64Type>();
    Ok(match floats.null_count() {
        0 => floats.values().clone(),
        _ => floats.iter().map(|number| number.unwrap_or(f64::NAN)).collect(),
    })
}

fn text_of(array: &ArrayRef) -> Result<Column, Problem> {
    Ok(Column::text(cast(array, &DataType::LargeUtf8)?.as_string::<i64>())?)
}

/// The seconds of an array that counts in steps of so many nanoseconds.
fn seconds(array: &ArrayRef, step: i128) -> Result<Vec<f64>, ArrowError> {
    let narrow = array.data_type().primitive_width() == Some(size_of::<i32>());
    let counts = if narrow {
        cast(array, &DataType::Int32)?
    } else {
        Arc::clone(array)
    };
    let counts = cast(&counts, &DataType::Int64)?;
    let seconds = |count: Option<i64>| count.map_or(f64::NAN, |count| seconds_of(i128::from(count) * step));
    Ok(counts.as_primitive::<Int64Type>().iter().map(seconds).collect())
}

fn nanoseconds_in(unit: TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}
