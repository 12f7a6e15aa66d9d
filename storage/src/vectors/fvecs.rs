//! The `.fvecs` of the nearest-neighbour benchmarks.

use nimbl_engine::vector::{MAX_DENSE_DIMENSIONS, Vectors};

use super::binary::read_values;
use crate::{Error, Input};

/// Rows that each start with their number of dimensions, followed by that many `f32`.
pub(super) struct Fvecs {
    input: Input,
    dimensions: usize,
    rows: usize,
}

impl Fvecs {
    /// The dimensions that a file with this start would have.
    pub fn dimensions(start: &[u8]) -> Option<usize> {
        Some(u32::from_le_bytes(*start.first_chunk()?) as usize)
            .filter(|dimensions| (1..=MAX_DENSE_DIMENSIONS).contains(dimensions))
    }

    pub fn open(mut input: Input) -> Result<Fvecs, Error> {
        let problem = format!(
            "an fvecs file starts with its number of dimensions, from 1 to {MAX_DENSE_DIMENSIONS}, and this does not; check its format"
        );
        let dimensions = Fvecs::dimensions(&input.peek(4)?).ok_or_else(|| Error::file(input.name(), problem))?;
        Ok(Fvecs {
            input,
            dimensions,
            rows: 0,
        })
    }

    pub fn read(&mut self, most_rows: usize) -> Result<Option<Vectors>, Error> {
        let expected = self.dimensions;
        let width = self.dimensions + 1;
        let (mut values, torn) = read_values::<f32>(&mut self.input, most_rows.saturating_mul(width))?;
        let rows = values.len() / width;
        let refuse = |problem: &dyn ToString| Error::file(self.input.name(), problem.to_string());
        if let Some(row) = values
            .iter()
            .step_by(width)
            .position(|found| found.to_bits() as usize != expected)
        {
            return Err(refuse(&nimbl_engine::Error::Dimensions {
                row: self.rows + row,
                expected,
                found: values[row * width].to_bits() as usize,
            }));
        }
        if torn || values.len() % width != 0 {
            return Err(refuse(&format!(
                "row {} is cut short; copy or save the file again",
                self.rows + rows + 1
            )));
        }
        (0..rows).for_each(|row| values.copy_within(row * width + 1..(row + 1) * width, row * expected));
        values.truncate(rows * expected);
        let vectors = (rows > 0)
            .then(|| Vectors::from_f32(values, expected))
            .transpose()
            .map_err(|error| refuse(&error));
        self.rows += rows;
        vectors
    }
}
