//! From a data file to batches of instances or queries.

use std::sync::Arc;

use nimbl_engine::Rows;
use nimbl_engine::symbolic::{Dataset, Examples};

use super::Format;
use super::blocks::Blocks;
use super::split::split;
use crate::{Error, Input};

/// How to read a data file. What is left open is recognised from the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReadOptions {
    /// How the fields are separated.
    pub format: Option<Format>,
}

/// A batch of rows of a data file.
#[derive(Clone, Debug)]
pub struct Records {
    /// The feature values.
    pub features: Rows,
    /// The class of each row, if the file has a class column.
    pub classes: Option<Rows>,
    /// The bytes of the file that these rows took.
    pub bytes: u64,
    pub(super) format: Format,
    /// Each row as it stands in the file.
    pub(super) source: Rows,
    lines: Vec<u64>,
}

/// A training file, read whole.
pub struct Training {
    /// The instances.
    pub dataset: Dataset,
    /// Where they came from.
    pub origin: Origin,
}

/// Knows the line of each instance of a training file.
pub struct Origin {
    file: String,
    /// Each row whose line does not follow that of the row before, with its line.
    jumps: Vec<(usize, u64)>,
}

impl Origin {
    /// Gives an error about the data the name of the file and, if it is about one instance, the line.
    pub fn locate(&self, error: nimbl_engine::Error) -> Error {
        match error {
            nimbl_engine::Error::NotANumber { row, .. } => {
                let jump = self.jumps.iter().rfind(|&&(first, _)| first <= row);
                Error::line(&self.file, jump.map_or(0, |&(first, line)| line + (row - first) as u64), error)
            }
            _ => Error::file(&self.file, error),
        }
    }
}

/// Reads a data file in constant memory.
pub struct Reader {
    blocks: Blocks,
    format: Option<Format>,
    /// The number of features, if a model sets it.
    features: Option<usize>,
    /// The number of fields, once the first row has set it.
    fields: Option<usize>,
    line: u64,
}

impl Reader {
    /// Reads a file in which every row ends in its class.
    pub fn training(input: Input, options: &ReadOptions) -> Result<Training, Error> {
        let mut origin = Origin { file: input.name.clone(), jumps: Vec::new() };
        let (mut dataset, mut next_line) = (Dataset::default(), 0);
        for records in (Reader { features: None, ..Reader::queries(input, options, 0) }) {
            let Records { features, classes, lines, .. } = records?;
            for (row, line) in (dataset.len()..).zip(lines) {
                origin.jumps.extend((line != next_line).then_some((row, line)));
                next_line = line + 1;
            }
            let examples = Examples { features, classes: classes.unwrap_or_default(), ..Examples::default() };
            dataset.add(&examples).map_err(|error| origin.locate(error))?;
        }
        Ok(Training { dataset, origin })
    }

    /// Starts on a file whose rows have this many features, and either all or none a class.
    pub fn queries(input: Input, options: &ReadOptions, features: usize) -> Reader {
        Reader { blocks: Blocks::new(input), format: options.format, features: Some(features), fields: None, line: 1 }
    }

    fn read(&mut self) -> Result<Option<Records>, Error> {
        while let Some(mut block) = self.blocks.next(self.line)? {
            if self.line == 1 && block.starts_with("\u{feff}".as_bytes()) {
                block.drain(..3);
            }
            let (first_line, bytes) = (self.line, block.len() as u64);
            let format = self.format.unwrap_or_else(|| self.guess(&block));
            let split = split(&mut block, format);
            self.line += split.lines;
            if let Some(rest) = split.unfinished {
                if self.blocks.ended {
                    return Err(self.error(
                        self.line,
                        "a quote is opened and never closed; close it, or double it if it is part of the value",
                    ));
                }
                self.blocks.unread(&block[rest.start as usize..rest.end as usize]);
            }
            let Some(first) = split.rows.first() else { continue };
            self.format = Some(format);
            let fields = self.settle_fields(first.fields, first_line + first.line, format)?;
            if let Some(row) = split.rows.iter().find(|row| row.fields != fields) {
                return Err(self.error(
                    first_line + row.line,
                    format!("expected {fields} fields, found {}; {}", row.fields, format.remedy()),
                ));
            }

            let (text, width) = (Arc::new(block), self.features.unwrap_or(fields - 1));
            let rows = |cells, width| Rows::from_spans(Arc::clone(&text), cells, width);
            let classes =
                (fields > width).then(|| rows(split.cells.iter().copied().skip(width).step_by(fields).collect(), 1));
            let mut cells = split.cells;
            (1..split.rows.len()).for_each(|row| cells.copy_within(row * fields..row * fields + width, row * width));
            cells.truncate(split.rows.len() * width);
            let source = rows(split.rows.iter().map(|row| row.source).collect(), 1);
            let lines = split.rows.iter().map(|row| first_line + row.line).collect();
            return Ok(Some(Records { features: rows(cells, width), classes, bytes, format, source, lines }));
        }
        Ok(None)
    }

    /// The format under which most of the first rows have one number of fields, and a usable one.
    fn guess(&self, block: &[u8]) -> Format {
        const SAMPLE: usize = 16 << 10;
        let end = block
            .get(SAMPLE..)
            .and_then(|rest| memchr::memchr(b'\n', rest))
            .map_or(block.len(), |end| SAMPLE + end + 1);
        let agreeing = |format| {
            let rows = split(&mut block[..end].to_vec(), format).rows;
            let usable = |&fields: &usize| {
                self.features.map_or(fields > 1, |features| fields == features || fields == features + 1)
            };
            rows.first()
                .map(|row| row.fields)
                .filter(usable)
                .map_or(0, |fields| rows.iter().filter(|row| row.fields == fields).count())
        };
        // Of equals the last wins.
        [Format::Columns, Format::Csv, Format::Tsv]
            .into_iter()
            .max_by_key(|&format| (agreeing(format), block.contains(&format.separator())))
            .unwrap_or(Format::Columns)
    }

    fn settle_fields(&mut self, found: usize, line: u64, format: Format) -> Result<usize, Error> {
        let problem = match (self.fields, self.features) {
            (Some(fields), _) => return Ok(fields),
            (None, None) if found < 2 => {
                format!("a row needs at least one feature and a class, but read as {format} it has one field")
            }
            (None, Some(features)) if found != features && found != features + 1 => {
                format!(
                    "the model needs {features} features, with or without a class, but read as {format} the row has {found} fields"
                )
            }
            _ => return Ok(*self.fields.insert(found)),
        };
        Err(self.error(line, format!("{problem}; check the file, or name its format")))
    }

    fn error(&self, line: u64, problem: impl ToString) -> Error {
        Error::line(&self.blocks.input.name, line, problem)
    }
}

impl Iterator for Reader {
    type Item = Result<Records, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}
