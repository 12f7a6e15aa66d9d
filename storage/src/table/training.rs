//! Reading training data whole, and saying what was recognised in it.

use nimbl_engine::symbolic::{Dataset, Doubt, Examples, Metric, Model, Options, Schema, Spool, Typing};

use super::header::{Expected, Known};
use super::numbers::explain;
use super::{Format, ReadOptions, Reader, Records, Skipped};
use crate::shelf::usual_memory;
use crate::{DiskShelf, Error, Input};

/// Training data, read whole.
pub struct Training {
    /// The instances.
    pub dataset: Dataset,
    /// Where they came from.
    pub origin: Origin,
}

/// Knows the file and the line of each instance, and what was recognised.
#[derive(Default)]
pub struct Origin {
    /// Each file with its number of instances.
    files: Vec<(String, usize)>,
    /// Each row whose line does not follow that of the row before, with its line.
    jumps: Vec<(usize, u64)>,
    schema: Schema,
    options: Options,
    /// The format and the header of the first file, in words.
    form: String,
    width: usize,
    doubts: Vec<(usize, Doubt)>,
    /// Those that hold whatever the options are.
    warnings: Vec<String>,
}

impl Reader {
    /// Reads a file in which every row has a class.
    pub fn training(input: Input, options: &ReadOptions) -> Result<Training, Error> {
        Reader::training_from([input], options)
    }

    /// As [`Reader::training`], but instances past the memory allowed go to the spool, which then does the training.
    /// The types of the columns are recognised from the rows that fit.
    pub fn spooling(input: Input, options: &ReadOptions) -> Result<(Training, Spool<DiskShelf>), Error> {
        // Asking the system costs more than reading a small file does.
        let small = input.size().is_some_and(|size| size < 1 << 20);
        let memory = options.memory.unwrap_or_else(|| if small { usize::MAX } else { usual_memory() });
        let mut spool = Spool::new(DiskShelf::new(options.scratch.clone().unwrap_or_else(std::env::temp_dir)), memory);
        let (mut training, mut reader) =
            (Training { dataset: Dataset::default(), origin: Origin::default() }, Reader::labelled(input, options));
        training.add(&mut reader, |training, reader| {
            if !spool.is_due(&training.dataset) {
                return Ok(());
            }
            if spool.is_empty() {
                training.recognise(&reader.typing()?, options)?;
                reader.expect_numbers(&training.dataset.schema);
            }
            spool.take(&mut training.dataset).map_err(|error| training.origin.locate(error))
        })?;
        training.origin.form = reader.form();
        if spool.is_empty() {
            training.recognise(&reader.typing()?, options)?;
        }
        Ok((training, spool))
    }

    /// Reads several such files as one data set. The columns of the others are matched to those of the first.
    pub fn training_from(inputs: impl IntoIterator<Item = Input>, options: &ReadOptions) -> Result<Training, Error> {
        let mut training = Training { dataset: Dataset::default(), origin: Origin::default() };
        let (mut typing, mut class_spellings) = (None, Default::default());
        for input in inputs {
            let (schema, width) = (training.dataset.schema.clone(), training.dataset.width());
            let known = Known { schema, width, model: None, needs_class: true };
            let expected = if typing.is_none() { Expected::Labelled } else { Expected::Like(Box::new(known)) };
            let mut reader = Reader::new(input, options, expected);
            reader.class_spellings = class_spellings;
            training.add(&mut reader, |_, _| Ok(()))?;
            if typing.is_none() {
                (typing, training.origin.form) = (Some(reader.typing()?), reader.form());
            }
            class_spellings = reader.class_spellings;
        }
        training.recognise(&typing.unwrap_or_default(), options)?;
        Ok(training)
    }

    /// What the options and the file's own declarations say about the types, once the first batch is read.
    pub fn typing(&self) -> Result<Typing, Error> {
        let (Some(table), options) = (&self.table, self.options()) else { return Ok(Typing::default()) };
        let (layout, commas_likely) = (&table.layout, table.style.dialect.format == Format::Semicolons);
        let declared = layout.features.iter().filter_map(|&field| table.attributes.get(field));
        let given =
            options.types(&layout.schema, layout.features.len()).map_err(|error| Error::file(self.name(), error))?;
        let numeric = declared.map(|attribute| attribute.numeric).enumerate().chain(given).collect();
        Ok(Typing { numeric, decimal: options.decimal, commas_likely })
    }

    fn form(&self) -> String {
        let Some(table) = &self.table else { return String::new() };
        let header = if table.has_header { "a header" } else { "no header" };
        let mut form = format!("format {}, {header}", table.style.dialect.format);
        if table.titles > 0 {
            form += &format!(
                ", {} line{} above the table left out",
                table.titles,
                if table.titles == 1 { "" } else { "s" }
            );
        }
        form + if table.layout.indexed { ", an index column left out" } else { "" }
    }
}

impl Training {
    /// The default options, with what was recognised.
    pub fn options(&self) -> Options {
        self.origin.options.clone()
    }

    /// Calls `after_batch` each time that the data set has grown.
    fn add(
        &mut self,
        reader: &mut Reader,
        mut after_batch: impl FnMut(&mut Training, &mut Reader) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut places = Places::starting(&mut self.origin, reader.name());
        while let Some(records) = reader.next().transpose()? {
            if self.dataset.width() == 0 {
                self.dataset.schema = reader.schema().cloned().unwrap_or_default();
            }
            places.note(&mut self.origin, &records);
            self.dataset.add(&records.into_examples()).map_err(|error| Error::file(reader.name(), error))?;
            after_batch(self, reader)?;
        }
        places.finish(&mut self.origin);
        let is_empty = self.origin.sizes().last() == Some(&0);
        if is_empty { Err(Error::file(reader.name(), nimbl_engine::Error::NoInstances)) } else { Ok(()) }
    }

    fn recognise(&mut self, typing: &Typing, options: &ReadOptions) -> Result<(), Error> {
        let Training { dataset, origin } = self;
        (origin.schema, origin.width) = (dataset.schema.clone(), dataset.width());
        if dataset.len() > 1 && dataset.class_labels().len() == 1 {
            let file = origin.place(0).0;
            origin.warnings.push(format!("{file}: all rows have one class; name another class column with --class"));
        }
        if options.is_literal() {
            let numeric = typing.numeric.iter().filter(|(_, numeric)| **numeric);
            origin.options.feature_metrics = numeric.map(|(&feature, _)| (feature, Metric::Numeric)).collect();
        } else {
            origin.doubts = dataset.recognise(typing).map_err(|error| origin.locate(error))?;
            origin
                .doubts
                .retain(|(feature, doubt)| *doubt == Doubt::Identifier || !typing.numeric.contains_key(feature));
            (origin.schema, origin.options) = (dataset.schema.clone(), dataset.schema.options());
        }
        Ok(())
    }
}

/// Notes in an [`Origin`] where the rows of one more file stand.
struct Places {
    next_line: u64,
    skipped: usize,
    first_skipped: Option<Skipped>,
}

impl Places {
    fn starting(origin: &mut Origin, file: &str) -> Places {
        origin.files.push((file.into(), 0));
        Places { next_line: 0, skipped: 0, first_skipped: None }
    }

    fn note(&mut self, origin: &mut Origin, records: &Records) {
        for (row, &line) in (origin.sizes().iter().sum()..).zip(&records.lines) {
            origin.jumps.extend((line != self.next_line).then_some((row, line)));
            self.next_line = line + 1;
        }
        origin.files.last_mut().into_iter().for_each(|(_, size)| *size += records.lines.len());
        self.skipped += records.skipped.len();
        self.first_skipped = self.first_skipped.take().or_else(|| records.skipped.first().cloned());
    }

    fn finish(self, origin: &mut Origin) {
        let file = origin.files.last().map_or("", |(name, _)| name);
        origin.warnings.extend(self.first_skipped.map(|first| first.summary(file, self.skipped)));
    }
}

impl Reader {
    /// Reads all rows of a file of instances to add to a model or to remove from it.
    pub fn changes_for(input: Input, options: &ReadOptions, model: &Model) -> Result<(Vec<Examples>, Origin), Error> {
        let (mut batches, mut origin) = (Vec::new(), Origin { schema: model.schema().clone(), ..Origin::default() });
        let mut places = Places::starting(&mut origin, input.name());
        for records in Reader::examples_for(input, options, model) {
            let records = records?;
            places.note(&mut origin, &records);
            origin.warnings.extend_from_slice(&records.warnings);
            batches.push(records.into_examples());
        }
        places.finish(&mut origin);
        Ok((batches, origin))
    }
}

impl Origin {
    /// What the user should hear about rows that were skipped or look wrong.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Gives an error about the data the name of the file and, if it is about one instance, the line.
    pub fn locate(&self, error: nimbl_engine::Error) -> Error {
        let absent =
            if let nimbl_engine::Error::NotStored { row } = error { Some((row, error.to_string())) } else { None };
        match absent.or_else(|| explain(&error, &self.schema, true)) {
            Some((row, problem)) => {
                let (file, line) = self.place(row);
                Error::line(file, line, problem)
            }
            None => Error::file(self.place(0).0, error),
        }
    }

    /// The number of instances from each file.
    pub fn sizes(&self) -> Vec<usize> {
        self.files.iter().map(|&(_, size)| size).collect()
    }

    /// What to tell the user who trains with these options: a line with what was recognised, and then any warnings.
    pub fn notes(&self, options: &Options) -> Vec<String> {
        let (file, schema) = (self.place(0).0, &self.schema);
        let mut class = format!("column {}", schema.class_column.unwrap_or(self.width) + 1);
        if !schema.class_name.is_empty() {
            class += &format!(" ({:?})", schema.class_name);
        }
        let numeric = (0..self.width).filter(|&feature| options.metric_of(feature).is_numeric());
        let numeric = ranges(&numeric.map(|feature| schema.column_number(feature)).collect::<Vec<_>>());
        let recognised = format!("{file}: {}; class in {class}; numeric columns: {numeric}", self.form);
        let doubts = self.doubts.iter().filter(|(feature, _)| options.metric_of(*feature) != Metric::Ignore);
        let doubts = doubts.map(|&(feature, ref doubt)| {
            let (column, number) = (schema.describe(feature), schema.column_number(feature));
            match doubt {
                Doubt::Identifier => format!(
                    "{file}: {column} looks like a row identifier, which would take a high weight; \
                     leave it out with --ignore {number}"
                ),
                Doubt::MostlyNumbers { row, word } => {
                    let (file, line) = self.place(*row);
                    format!(
                        "{file}:{line}: {column} holds mostly numbers, but is symbolic for words such as {word:?}; \
                         correct them, or confirm it with --symbolic {number}"
                    )
                }
            }
        });
        let warnings = self.warnings.iter().cloned().chain(doubts).map(|warning| format!("warning: {warning}"));
        [recognised].into_iter().chain(warnings).collect()
    }

    fn place(&self, row: usize) -> (&str, u64) {
        let mut end = 0;
        let file = self.files.iter().find(|(_, size)| {
            end += size;
            row < end
        });
        let jump = self.jumps.iter().rfind(|&&(first, _)| first <= row);
        (
            file.or(self.files.first()).map_or("the training data", |(name, _)| name),
            jump.map_or(0, |&(first, line)| line + (row - first) as u64),
        )
    }
}

/// Rising numbers as the options take them: `1-3,7`.
fn ranges(numbers: &[usize]) -> String {
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    if numbers.is_empty() { "none".into() } else { runs.collect::<Vec<_>>().join(",") }
}
