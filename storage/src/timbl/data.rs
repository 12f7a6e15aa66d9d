//! Reading a data file as TiMBL does, batch by batch.

use std::sync::Arc;

use nimbl_engine::symbolic::{Dataset, Examples};
use nimbl_engine::{Error as EngineError, Hint, Message, Rows, message};

use super::split::starts_with;
use super::{DataFormat, Layout, Suffix};
use crate::io::blocks::Blocks;
use crate::io::scanner::Scanner;
use crate::io::split::{Row, Split};
use crate::{Error, Input, Places};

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
    scanner: Scanner,
    layout: Layout,
    places: Places,
    started: bool,
    failed: bool,
}

impl DataReader {
    /// Starts on a file.
    pub fn new(input: Input, layout: Layout) -> DataReader {
        DataReader {
            places: Places::of_file(input.name()),
            scanner: Scanner::new(Blocks::new(input)),
            layout,
            started: false,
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

    /// Recognises the format, and goes to the first row.
    fn start(&mut self) -> Result<(), Error> {
        self.scanner.discard_while(|line| line.trim_ascii().is_empty())?;
        if self.layout.format.is_none() {
            self.layout.format = self.layout.recognise(&self.scanner.pending);
        }
        if self.layout.format == Some(DataFormat::Arff) {
            self.scanner.discard_while(|line| !starts_with(line, b"@data"))?;
        }
        Ok(())
    }

    fn read(&mut self) -> Result<Option<Batch>, Error> {
        if !std::mem::replace(&mut self.started, true) {
            self.start()?;
        }
        while let Some(split) = self.scanner.next(&mut self.layout)? {
            if let Some(format) = self.layout.format.filter(|_| !split.rows.is_empty()) {
                return self.batch_of(split, format).map(Some);
            }
        }
        Ok(None)
    }

    fn batch_of(&mut self, mut split: Split, format: DataFormat) -> Result<Batch, Error> {
        let mut examples = Examples::default();
        let mut classes = Vec::with_capacity(split.rows.len());
        let mut echoes = Vec::with_capacity(split.rows.len());
        let mut kept = 0;
        for row in &std::mem::take(&mut split.rows) {
            let checked = self.check(&split, row, format, &mut examples);
            let (width, class_field) = checked.map_err(|problem| self.scanner.error(row.line, problem))?;
            let class = split.cells[row.first_cell + class_field];
            // The features move down over the classes of the rows before.
            let cells = &mut split.cells;
            cells.copy_within(row.first_cell..row.first_cell + class_field, kept);
            cells.copy_within(
                row.first_cell + class_field + 1..=row.first_cell + width,
                kept + class_field,
            );
            echoes.push(format.echo(&split.text, &cells[kept..kept + width], class));
            classes.push(class);
            kept += width;
            self.places.push(row.line);
        }
        split.cells.truncate(kept);
        examples.features = Rows::from_spans(Arc::new(split.text), split.cells, self.layout.features.unwrap_or(0));
        examples.classes = examples.features.with_spans(classes, 1);
        Ok(Batch {
            echoes: examples.features.with_spans(echoes, 1),
            examples,
            format,
        })
    }

    /// Adds a row's weight or count to the examples. Returns its number of features, and the field of its class.
    #[inline]
    fn check(
        &mut self,
        split: &Split,
        row: &Row,
        format: DataFormat,
        examples: &mut Examples,
    ) -> Result<(usize, usize), Message> {
        if let Some(fault) = &row.fault {
            return Err(Message::clone(fault));
        }
        let mut found = row.fields;
        if self.layout.suffix != Suffix::None {
            found -= 1;
            self.layout.read_suffix(split.cell(row, found), examples)?;
        }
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
        match self.layout.class_field.unwrap_or(found - 1) {
            field if field >= found => Err(message![
                Hint::ClassField,
                format!(" asks for field {}, but the line has {found}", field.saturating_add(1))
            ]),
            field if split.cell(row, field).is_empty() => Err("the class is empty; give every line one".into()),
            field => Ok((found - 1, field)),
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
