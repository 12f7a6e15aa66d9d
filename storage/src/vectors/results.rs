//! Writing ids, distances and cluster labels.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use nimbl_engine::vector::Id;
use npyz::{AutoSerialize, WriterBuilder};

use crate::{Error, Output, Outputs};

/// Whether a file of this name is written as a NumPy array, which takes only rows of numbers that are all of one length.
pub fn is_array(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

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
        let held = is_array(path).then(Vec::new);
        Ok(ArrayWriter {
            output: outputs.create(path)?,
            held,
            rows: 0,
        })
    }

    /// Adds rows. Those of an array must all be of one length.
    pub fn write<R: IntoIterator<Item = T>>(&mut self, rows: impl ExactSizeIterator<Item = R>) -> Result<(), Error> {
        self.rows += rows.len() as u64;
        match &mut self.held {
            Some(held) => {
                held.extend(rows.flatten());
                Ok(())
            }
            None => write_lines(&mut self.output, rows),
        }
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

impl ArrayWriter<i64> {
    /// Adds rows of ids. An array takes only integers.
    pub fn write_ids<'a, R: Iterator<Item = Id<'a>>>(
        &mut self,
        rows: impl ExactSizeIterator<Item = R>,
    ) -> Result<(), Error> {
        match self.held {
            Some(_) => self.write(rows.map(|row| row.filter_map(Id::integer))),
            None => write_lines(&mut self.output, rows.map(|row| row.map(Cell))),
        }
    }
}

fn write_lines(output: &mut Output, rows: impl Iterator<Item: IntoIterator<Item: Display>>) -> Result<(), Error> {
    output.write_with(|output| {
        for row in rows {
            let mut separator = "";
            for cell in row {
                write!(output, "{separator}{cell}")?;
                separator = " ";
            }
            writeln!(output)?;
        }
        output.flush()
    })
}

/// An id on a line. A string that holds a space or a quote is put in quotes, as in CSV.
struct Cell<'a>(Id<'a>);

impl Display for Cell<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0 {
            Id::Text(text) if text.contains(|letter: char| letter == '"' || letter.is_whitespace()) => {
                write!(formatter, "\"{}\"", text.replace('"', "\"\""))
            }
            id => id.fmt(formatter),
        }
    }
}
