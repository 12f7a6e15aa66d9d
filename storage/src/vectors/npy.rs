//! NumPy's `.npy`.

use bytemuck::Pod;
use nimbl_engine::vector::{MAX_DENSE_DIMENSIONS, Vectors};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::binary::read_values;
use super::ids::whole;
use crate::{Error, Input};

/// Far more than the header of any plain array takes.
const MAX_HEADER: u64 = 4096;
const VECTORS: &str = "a vector in each row";

/// An array of one or two dimensions. One dimension is one vector.
pub(super) struct Npy {
    input: Input,
    kind: (TypeChar, u64),
    swapped: bool,
    by_column: bool,
    rows_left: usize,
    pub dimensions: usize,
}

impl Npy {
    pub fn open(input: Input) -> Result<Npy, Error> {
        let npy = Npy::of_any_width(input, VECTORS)?;
        let dimensions = npy.dimensions;
        if !(1..=MAX_DENSE_DIMENSIONS).contains(&dimensions) {
            let problem =
                format!("its vectors have {dimensions} dimensions, and from 1 to {MAX_DENSE_DIMENSIONS} are allowed");
            return Err(refusal(npy.input.name(), &problem, VECTORS));
        }
        Ok(npy)
    }

    /// Reads an array as one list of whole numbers, with none of the rounding that coordinates may have.
    pub fn integers(input: Input) -> Result<Vec<i64>, Error> {
        const WANTED: &str = "of whole numbers that int64 can hold; give strings as text, one on each line";
        let mut npy = Npy::of_any_width(input, WANTED)?;
        let rows = npy.rows_left;
        let integers: Vec<Option<i64>> = match npy.kind {
            (TypeChar::Int, 1) => npy.converted(rows, |value: i8| Some(value.into()))?,
            (TypeChar::Int, 2) => npy.converted(rows, |value: i16| Some(value.into()))?,
            (TypeChar::Int, 4) => npy.converted(rows, |value: i32| Some(value.into()))?,
            (TypeChar::Int, 8) => npy.converted(rows, Some)?,
            (TypeChar::Uint, 1) => npy.converted(rows, |value: u8| Some(value.into()))?,
            (TypeChar::Uint, 2) => npy.converted(rows, |value: u16| Some(value.into()))?,
            (TypeChar::Uint, 4) => npy.converted(rows, |value: u32| Some(value.into()))?,
            (TypeChar::Uint, 8) => npy.converted(rows, |value: u64| value.try_into().ok())?,
            (TypeChar::Float, 4) => npy.converted(rows, |value: f32| whole(value.into()))?,
            (TypeChar::Float, 8) => npy.converted(rows, whole)?,
            _ => vec![None],
        };
        let refuse = || refusal(npy.input.name(), "it holds something that is no id", WANTED);
        integers.into_iter().collect::<Option<_>>().ok_or_else(refuse)
    }

    /// Reads the header. A message says that an array is `wanted`.
    fn of_any_width(mut input: Input, wanted: &str) -> Result<Npy, Error> {
        let name = input.name().to_string();
        let refuse = |problem: String| refusal(&name, &problem, wanted);
        if !is_safe_to_parse(&input.peek(MAX_HEADER as usize)?) {
            return Err(refuse("its header is not that of an array of numbers".into()));
        }
        let header = NpyHeader::from_reader(&mut input.reader)
            .map_err(|error| refuse(format!("its header cannot be read: {error}")))?;
        let DType::Plain(kind) = header.dtype() else {
            return Err(refuse("it holds records".into()));
        };
        let (rows, dimensions) = match *header.shape() {
            [dimensions] => (1, dimensions),
            [rows, dimensions] => (rows, dimensions),
            ref shape => return Err(refuse(format!("its shape is {shape:?}"))),
        };
        Ok(Npy {
            input,
            kind: (kind.type_char(), kind.size_field()),
            swapped: kind.endianness() == Endianness::Big,
            by_column: header.order() == Order::Fortran,
            rows_left: rows as usize,
            dimensions: dimensions as usize,
        })
    }

    /// The next rows. An array that is stored by column comes whole.
    pub fn read(&mut self, most_rows: usize) -> Result<Option<Vectors>, Error> {
        let rows = if self.by_column {
            self.rows_left
        } else {
            self.rows_left.min(most_rows)
        };
        let dimensions = self.dimensions;
        if rows == 0 {
            return Ok(None);
        }
        self.rows_left -= rows;
        let vectors = match self.kind {
            (TypeChar::Float, 2) => Vectors::from_f32(
                self.converted(rows, |bits: u16| half::f16::from_bits(bits).to_f32())?,
                dimensions,
            ),
            (TypeChar::Float, 4) => Vectors::from_f32(self.values::<f32>(rows)?, dimensions),
            (TypeChar::Float, 8) => Vectors::from_f64(self.values::<f64>(rows)?, dimensions),
            (TypeChar::Uint | TypeChar::Bool, 1) => Vectors::from_u8(self.values::<u8>(rows)?, dimensions),
            (TypeChar::Int, 1) => Vectors::from_f32(self.converted::<i8, _>(rows, f32::from)?, dimensions),
            (TypeChar::Int, 2) => Vectors::from_f32(self.converted::<i16, _>(rows, f32::from)?, dimensions),
            (TypeChar::Uint, 2) => Vectors::from_f32(self.converted::<u16, _>(rows, f32::from)?, dimensions),
            (TypeChar::Int, 4) => Vectors::from_f64(self.converted::<i32, _>(rows, f64::from)?, dimensions),
            (TypeChar::Int, 8) => Vectors::from_f64(self.converted(rows, |value: i64| value as f64)?, dimensions),
            (kind, size) => {
                let problem = format!(
                    "its numbers are of type {}{size}; convert them with astype(\"float32\")",
                    kind.to_str()
                );
                return Err(Error::file(self.input.name(), problem));
            }
        };
        vectors.map(Some).map_err(|error| Error::file(self.input.name(), error))
    }

    fn converted<T: Pod, U>(&mut self, rows: usize, convert: impl Fn(T) -> U) -> Result<Vec<U>, Error> {
        Ok(self.values(rows)?.into_iter().map(convert).collect())
    }

    fn values<T: Pod>(&mut self, rows: usize) -> Result<Vec<T>, Error> {
        let count = rows.saturating_mul(self.dimensions);
        let mut values = read_values::<T>(&mut self.input, count)?.0;
        if values.len() < count {
            return Err(Error::file(
                self.input.name(),
                "the file is shorter than its header says; copy or save it again",
            ));
        }
        if self.swapped {
            for value in &mut values {
                bytemuck::bytes_of_mut(value).reverse();
            }
        }
        if self.by_column {
            values = (0..count)
                .map(|cell| values[cell % self.dimensions * rows + cell / self.dimensions])
                .collect();
        }
        Ok(values)
    }
}

fn refusal(name: &str, problem: &str, wanted: &str) -> Error {
    Error::file(name, format!("{problem}; save a plain array with numpy.save, {wanted}"))
}

/// The parser trusts the header's stated length and recurses on its brackets, so both are checked first.
fn is_safe_to_parse(start: &[u8]) -> bool {
    // The magic string, the version and the shortest form of the length come before the text.
    const PREAMBLE: usize = 10;
    const MOST_BRACKETS: usize = 4;
    let text = start.get(PREAMBLE..).unwrap_or_default();
    let line_len = text.iter().position(|&byte| byte == b'\n').map(|end| end + 1);
    // Version 1 states the length in two bytes, and later versions in four.
    let stated_end = start.get(6..12).map(|bytes| match bytes[0] {
        1 => PREAMBLE + usize::from(u16::from_le_bytes([bytes[2], bytes[3]])),
        _ => PREAMBLE + 2 + u32::from_le_bytes([bytes[2], bytes[3], bytes[4], bytes[5]]) as usize,
    });
    let line = &text[..line_len.unwrap_or(0)];
    let brackets = line.iter().filter(|byte| b"([{".contains(byte)).count();
    line_len.map(|len| PREAMBLE + len) == stated_end && brackets <= MOST_BRACKETS
}
