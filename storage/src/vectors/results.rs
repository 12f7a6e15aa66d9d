//! Writing ids, distances and cluster labels.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use npyz::{AutoSerialize, WriterBuilder};

use crate::{Error, Output, Outputs};

/// Writes rows of numbers: as a NumPy array if the name ends in `.npy`, and otherwise as lines of text.
pub struct ArrayWriter<T> {
    output: Output,
    /// An array's header holds its length, so its numbers wait until that is known.
    held: Option<Vec<T>>,
    rows: u64,
}

impl<T: AutoSerialize + Display + Copy> ArrayWriter<T> {
    /// Starts one of the `outputs`.
    pub fn create(path: &Path, outputs: &mut Outputs) -> Result<Self, Error> {
        let held = path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
            .then(Vec::new);
        Ok(ArrayWriter {
            output: outputs.create(path)?,
            held,
            rows: 0,
        })
    }

    /// Adds rows, all of one length.
    pub fn write<R: IntoIterator<Item = T>>(&mut self, rows: impl ExactSizeIterator<Item = R>) -> Result<(), Error> {
        self.rows += rows.len() as u64;
        if let Some(held) = &mut self.held {
            held.extend(rows.flatten());
            return Ok(());
        }
        self.output.write_with(|output| {
            for row in rows {
                let mut separator = "";
                for number in row {
                    write!(output, "{separator}{number}")?;
                    separator = " ";
                }
                writeln!(output)?;
            }
            output.flush()
        })
    }

    /// Ends the array, and returns its output to be committed. Without a `width` the array has one dimension.
    pub fn finish(mut self, width: Option<usize>) -> Result<Output, Error> {
        if let Some(held) = self.held {
            let shape: Vec<u64> = [self.rows].into_iter().chain(width.map(|width| width as u64)).collect();
            self.output.write_with(|output| {
                let mut array = npyz::WriteOptions::new()
                    .default_dtype()
                    .shape(&shape)
                    .writer(output)
                    .begin_nd()?;
                array.extend(held)?;
                array.finish()
            })?;
        }
        Ok(self.output)
    }
}
