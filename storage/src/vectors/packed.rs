//! The binary files of the nearest-neighbour benchmarks.
//!
//! In `.fvecs`, `.ivecs` and `.bvecs`, each row starts with its number of dimensions. `.fbin` and its kin start with the
//! numbers of rows and of dimensions. None says what type its coordinates have.

use std::path::Path;

use nimbl_engine::vector::{MAX_DENSE_DIMENSIONS, Vectors};

use super::VectorFormat;
use super::binary::read_values;
use crate::{Error, Input};

const COUNT: usize = size_of::<u32>();
/// The type of the coordinates is judged from twice this many, or from two rows.
const JUDGED_NUMBERS: usize = 1 << 12;
/// Whole numbers of less than this size have the bits of floats below 1e-28 or of NaN, which no data set is made of.
const SMALL_INTEGERS: u32 = 1 << 28;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Element {
    Float,
    Integer,
    Byte,
    SignedByte,
}

/// Each format, with its coordinates and whether every row has a count before it.
const FORMATS: [(VectorFormat, Element, bool); 7] = [
    (VectorFormat::Fvecs, Element::Float, true),
    (VectorFormat::Ivecs, Element::Integer, true),
    (VectorFormat::Bvecs, Element::Byte, true),
    (VectorFormat::Fbin, Element::Float, false),
    (VectorFormat::Ibin, Element::Integer, false),
    (VectorFormat::U8bin, Element::Byte, false),
    (VectorFormat::I8bin, Element::SignedByte, false),
];

pub(super) struct Packed {
    input: Input,
    element: Element,
    dimensions: usize,
    /// The number of rows that the file starts with, unless each row has a count before it.
    stated_rows: Option<usize>,
    rows: usize,
}

fn count_at(bytes: &[u8], place: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(place..)?.first_chunk()?) as usize)
}

fn dimensions_at(bytes: &[u8], place: usize) -> Option<usize> {
    count_at(bytes, place).filter(|dimensions| (1..=MAX_DENSE_DIMENSIONS).contains(dimensions))
}

/// The format of a file that starts so, if it is one of these. Its name says which layout it has, or else its bytes do.
pub(super) fn recognise(input: &mut Input, start: &[u8]) -> Result<Option<VectorFormat>, Error> {
    use VectorFormat::{Bvecs, Fbin, Fvecs, I8bin, Ibin, Ivecs, U8bin};
    let counted = dimensions_at(start, 0);
    let stated = count_at(start, 0).zip(dimensions_at(start, COUNT));
    if counted.is_none() && stated.is_none() {
        return Ok(None);
    }
    let start = input.peek(2 * COUNT * (counted.unwrap_or(0).max(JUDGED_NUMBERS) + 2))?;
    let name = input.name().trim_end_matches(".gz").trim_end_matches(".zst");
    let extension = Path::new(name).extension().and_then(|extension| extension.to_str());
    let named = extension.and_then(|extension| extension.parse::<VectorFormat>().ok());

    // Whether the size fits the stated rows, and how many counted rows the start has, for coordinates of so many bytes.
    let fits_size = |bytes: usize| {
        stated.is_some_and(|(rows, width)| input.size() == Some((2 * COUNT + rows * width * bytes) as u64))
    };
    let counted_rows = |bytes: usize| counted.map_or(0, |dimensions| counted_rows(&start, dimensions, bytes));
    let words = |is_count: &dyn Fn(usize) -> bool, floats, integers| {
        if named == Some(integers) || has_integers(&start, is_count) {
            integers
        } else {
            floats
        }
    };
    let vecs = || words(&|place| place % (counted.unwrap_or(0) + 1) == 0, Fvecs, Ivecs);
    let bin = || words(&|place| place < 2, Fbin, Ibin);
    Ok(Some(match named {
        Some(format @ (Bvecs | U8bin | I8bin)) => format,
        Some(Fvecs | Ivecs) => vecs(),
        Some(Fbin | Ibin) => bin(),
        _ if counted_rows(1) > 1 => Bvecs,
        _ if counted_rows(COUNT) > 1 => vecs(),
        _ if fits_size(COUNT) => bin(),
        _ if fits_size(1) => {
            let problem = "its bytes may be signed or not; name its format, which is u8bin or i8bin";
            return Err(Error::file(input.name(), problem));
        }
        _ if counted_rows(1) == 1 => Bvecs,
        _ if counted_rows(COUNT) == 0 && stated.is_some() && input.size().is_none() => bin(),
        _ if counted.is_some() => vecs(),
        _ => return Ok(None),
    }))
}

/// The number of rows that begin in the start of a file, or 0 unless each has the count of its `dimensions` before it.
fn counted_rows(start: &[u8], dimensions: usize, bytes: usize) -> usize {
    let rows = start.chunks(COUNT + dimensions * bytes);
    let is_whole = start.len() == COUNT + dimensions * bytes || count_at(start, COUNT + dimensions * bytes).is_some();
    let are_counted = rows
        .clone()
        .all(|row| count_at(row, 0).is_none_or(|count| count == dimensions));
    if is_whole && are_counted { rows.len() } else { 0 }
}

/// Whether the coordinates are whole numbers rather than floats. The counts, which are too, are told by their places.
fn has_integers(start: &[u8], is_count: &dyn Fn(usize) -> bool) -> bool {
    let words = start
        .as_chunks()
        .0
        .iter()
        .enumerate()
        .filter(|&(place, _)| !is_count(place));
    let largest = words.map(|(_, &word)| i32::from_le_bytes(word).unsigned_abs()).max();
    largest.is_some_and(|largest| (1..SMALL_INTEGERS).contains(&largest))
}

impl Packed {
    pub fn open(mut input: Input, format: VectorFormat) -> Result<Packed, Error> {
        let (_, element, has_counts) = FORMATS
            .into_iter()
            .find(|(own, ..)| *own == format)
            .unwrap_or(FORMATS[0]);
        let start = if has_counts {
            input.peek(COUNT)?
        } else {
            read_values(&mut input, 2 * COUNT)?.0
        };
        let problem = format!(
            "an {format} file states its number of dimensions, from 1 to {MAX_DENSE_DIMENSIONS}, at its start, \
             and this does not; check its format"
        );
        let dimensions = dimensions_at(&start, if has_counts { 0 } else { COUNT });
        Ok(Packed {
            dimensions: dimensions.ok_or_else(|| Error::file(input.name(), problem))?,
            stated_rows: count_at(&start, 0).filter(|_| !has_counts),
            input,
            element,
            rows: 0,
        })
    }

    pub fn read(&mut self, most_rows: usize) -> Result<Option<Vectors>, Error> {
        let dimensions = self.dimensions;
        let vectors = match self.element {
            Element::Float => self
                .values(most_rows)?
                .map(|values| Vectors::from_f32(values, dimensions)),
            Element::Byte => self
                .values(most_rows)?
                .map(|values| Vectors::from_u8(values, dimensions)),
            Element::Integer => self
                .values::<i32>(most_rows)?
                .map(|values| Vectors::from_f64(values.into_iter().map(f64::from).collect::<Vec<_>>(), dimensions)),
            Element::SignedByte => self
                .values::<i8>(most_rows)?
                .map(|values| Vectors::from_f32(values.into_iter().map(f32::from).collect::<Vec<_>>(), dimensions)),
        };
        vectors
            .transpose()
            .map_err(|error| Error::file(self.input.name(), error))
    }

    /// The coordinates of the next rows, unless the file has ended.
    fn values<T: bytemuck::Pod>(&mut self, most_rows: usize) -> Result<Option<Vec<T>>, Error> {
        let expected = self.dimensions;
        let prefix = if self.stated_rows.is_some() {
            0
        } else {
            COUNT / size_of::<T>()
        };
        let width = prefix + expected;
        let (mut values, torn) = read_values::<T>(&mut self.input, most_rows.saturating_mul(width))?;
        let rows = values.len() / width;
        let refuse = |problem: &dyn ToString| Error::file(self.input.name(), problem.to_string());
        let counts = values
            .chunks(width)
            .map(|row| count_at(bytemuck::cast_slice(row), 0).unwrap_or(expected));
        if let Some((row, found)) = (self.rows..)
            .zip(counts)
            .find(|&(_, found)| prefix > 0 && found != expected)
        {
            return Err(refuse(&nimbl_engine::Error::Dimensions { row, expected, found }));
        }
        self.rows += rows;
        let has_ended = rows < most_rows;
        if torn || values.len() % width != 0 || has_ended && self.stated_rows.is_some_and(|stated| self.rows < stated) {
            return Err(refuse(&format!(
                "row {} is cut short; copy or save the file again",
                self.rows + 1
            )));
        }
        if self.stated_rows.is_some_and(|stated| self.rows > stated) {
            return Err(refuse(&"it is longer than its first numbers say; check its format"));
        }
        // Each row moves down over the counts that stand before it.
        for row in (0..rows).filter(|_| prefix > 0) {
            values.copy_within(row * width + prefix..(row + 1) * width, row * expected);
        }
        values.truncate(rows * expected);
        Ok((rows > 0).then_some(values))
    }
}
