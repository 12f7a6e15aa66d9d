//! Reading a data file as TiMBL does, batch by batch.

use std::sync::Arc;

use nimbl_engine::symbolic::{Dataset, Examples};
use nimbl_engine::{Error as EngineError, Hint, Message, Rows, Span, message};

use super::split::{IMPLIED, next_line, split, starts_with};
use super::{DataFormat, Layout};
use crate::io::blocks::Blocks;
use crate::io::cells::slice;
use crate::{Error, Input, Places};

/// Short Sparse lines can imply very many cells, so a block may make several batches.
const BATCH_CELLS: usize = 1 << 20;

/// Some rows of a data file.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The rows.
    pub examples: Examples,
    /// The format that they were read in.
    pub format: DataFormat,
    /// Each row's line if the output would spell it just so, and otherwise nothing.
    pub(super) echoes: Rows,
}

/// Reads a data file in constant memory. A malformed line is an error, and ends the file.
pub struct DataReader {
    blocks: Blocks,
    layout: Layout,
    text: Arc<Vec<u8>>,
    /// The lines of `text` that are still to be read.
    unread: std::ops::Range<usize>,
    line: u64,
    places: Places,
    in_data: bool,
    failed: bool,
}

impl DataReader {
    /// Starts on a file.
    pub fn new(input: Input, layout: Layout) -> DataReader {
        let places = Places::of_file(input.name());
        let blocks = Blocks::new(input);
        let text = Arc::default();
        DataReader {
            blocks,
            layout,
            text,
            unread: 0..0,
            line: 0,
            places,
            in_data: false,
            failed: false,
        }
    }

    /// The layout, with the format and the number of features once a row has been read.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Adds all rows to a data set, and hands each batch to `keep`. A file without rows is an error.
    pub fn read_into(&mut self, dataset: &mut Dataset, mut keep: impl FnMut(Batch)) -> Result<(), Error> {
        while let Some(batch) = self.next().transpose()? {
            dataset
                .add(&batch.examples)
                .map_err(|error| self.places.locate(error))?;
            keep(batch);
        }
        if self.places.is_empty() {
            Err(self.places.locate(EngineError::NoInstances))
        } else {
            Ok(())
        }
    }

    /// Where the rows that were read stood.
    pub fn into_places(self) -> Places {
        self.places
    }

    fn read(&mut self) -> Result<Option<Batch>, Error> {
        let mut cells = Vec::new();
        let mut classes = Vec::new();
        let mut echoes = Vec::new();
        let mut examples = Examples::default();
        while classes.is_empty() {
            if self.unread.is_empty() {
                let Some(mut block) = self.blocks.next(self.line + 1)? else {
                    return Ok(None);
                };
                self.unread = 0..block.len();
                block.extend_from_slice(IMPLIED);
                self.text = Arc::new(block);
            }
            let text = Arc::clone(&self.text);
            if self.layout.format.is_none() {
                self.layout.format = self.layout.recognise(&text, self.unread.clone());
            }
            cells.reserve(self.unread.len() / 3);
            while cells.len() < BATCH_CELLS
                && let Some(line) = next_line(&text, &mut self.unread)
            {
                self.line += 1;
                if self.holds_row(slice(&text, line)) {
                    let first = cells.len();
                    let class = self.read_row(&text, line, &mut cells, &mut examples);
                    let class = class.map_err(|problem| Error::line(self.places.name(), self.line, problem))?;
                    if let Some(format) = self.layout.format {
                        echoes.push(format.echo(&text, &cells[first..], class));
                    }
                    classes.push(class);
                    self.places.push(self.line);
                }
            }
        }
        examples.features = Rows::from_spans(Arc::clone(&self.text), cells, self.layout.features.unwrap_or(0));
        examples.classes = examples.features.with_spans(classes, 1);
        let echoes = examples.features.with_spans(echoes, 1);
        Ok(self.layout.format.map(|format| Batch {
            examples,
            format,
            echoes,
        }))
    }

    #[inline]
    fn holds_row(&mut self, line: &[u8]) -> bool {
        if self.layout.format != Some(DataFormat::Arff) {
            return !line.is_empty();
        }
        self.in_data |= starts_with(line, b"@data");
        self.in_data && !matches!(line.first(), None | Some(b'%' | b'@'))
    }

    /// Appends the features of a line, and returns its class.
    #[inline]
    fn read_row(
        &mut self,
        text: &[u8],
        line: Span,
        cells: &mut Vec<Span>,
        examples: &mut Examples,
    ) -> Result<Span, Message> {
        let format = self.layout.format.unwrap_or(DataFormat::Columns);
        let first = cells.len();
        let line = self.layout.take_suffix(text, line, examples)?;
        split(text, line, format, self.layout.size(format)?, cells)?;
        let found = cells.len() - first;
        if found < 2 {
            return Err(message![
                format!("read as {format}, the line has no feature beside its class; check it, or give "),
                Hint::DataFormat
            ]);
        }
        let expected = *self.layout.features.get_or_insert(found - 1) + 1;
        if found != expected {
            return Err(message![
                format!("read as {format}, the line has {found} fields rather than {expected}; correct it, or give "),
                Hint::DataFormat
            ]);
        }
        let class = match self.layout.class_field.unwrap_or(found - 1) {
            field if field < found => cells.remove(first + field),
            field => {
                let number = field.saturating_add(1);
                return Err(message![
                    Hint::ClassField,
                    format!(" asks for field {number}, but the line has {found}")
                ]);
            }
        };
        if class.start == class.end {
            Err("the class is empty; give every line one".into())
        } else {
            Ok(class)
        }
    }
}

impl Iterator for DataReader {
    type Item = Result<Batch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = if self.failed { Ok(None) } else { self.read() };
        self.failed |= batch.is_err();
        batch.transpose()
    }
}
