//! From a data file to batches of instances or queries.

use nimbl_engine::symbolic::{Model, Schema, Typing};
use nimbl_engine::vector::Columns;
use nimbl_engine::{Column, Hint, Interpreter, Rows, Table, are_typed, is_missing, message};

use super::batch::{Batch, Description, Source};
use super::drift::{ClassCheck, FeatureCheck};
use super::origin::locate_in_batch;
use super::text::{TextFile, offering_to_skip};
use crate::table::expected::{ClassColumn, Expected};
use crate::table::{Format, ReadOptions, Records};
use crate::{Error, Input, TableForm};

/// The bytes by which the kind of file is told.
const START: usize = 4096;

/// Reads a data file in constant memory. The first error ends it.
pub struct Reader {
    name: String,
    options: ReadOptions,
    expected: Expected,
    /// Until the first batch is asked for.
    input: Option<Input>,
    /// From then on, unless the file holds no table.
    opened: Option<(Box<dyn Source>, Description)>,
    /// For a table of numbers: the lists of columns that may hold anything, and then the columns that follow from them.
    ignored: Vec<String>,
    pub(crate) vector_columns: Option<Columns>,
    interpreter: Option<Interpreter>,
    classes: Option<ClassCheck>,
    features: Option<FeatureCheck>,
    /// Whether a class so far was no number and no boolean. It is kept up only while bad rows are skipped.
    has_word_classes: bool,
    finished: bool,
}

impl Reader {
    pub(crate) fn new(input: Input, options: &ReadOptions, expected: Expected) -> Reader {
        Reader {
            name: input.name().into(),
            options: options.clone(),
            expected,
            input: Some(input),
            opened: None,
            ignored: Vec::new(),
            vector_columns: None,
            interpreter: None,
            classes: None,
            features: None,
            has_word_classes: options.is_literal(),
            finished: false,
        }
    }

    /// Starts on a training file, for a caller that takes it batch by batch.
    ///
    /// The values come as they are written, since only the whole column shows its type. After the first batch,
    /// [`Reader::schema`] has the names.
    pub fn labelled(input: Input, options: &ReadOptions) -> Reader {
        Reader::new(input, options, Expected::Labelled)
    }

    /// Starts on a table of numbers, with no class. Only the columns in the `ignored` lists may hold words.
    pub(crate) fn numbers(input: Input, options: &ReadOptions, ignored: &[String]) -> Reader {
        Reader {
            ignored: ignored.to_vec(),
            ..Reader::new(input, options, Expected::Numbers)
        }
    }

    /// Starts on a table with the columns that an index was built from.
    pub(crate) fn numbers_like(input: Input, options: &ReadOptions, columns: Columns, class: ClassColumn) -> Reader {
        let expected = Expected::like(&columns.schema, columns.used.len(), None, class);
        Reader {
            vector_columns: Some(columns),
            ..Reader::new(input, options, expected)
        }
    }

    /// Starts on a file whose rows have this many features, and either all or none a class.
    #[doc(hidden)]
    pub fn queries(input: Input, options: &ReadOptions, features: usize) -> Reader {
        Reader::new(
            input,
            options,
            Expected::like(&Schema::default(), features, None, ClassColumn::Optional),
        )
    }

    /// Starts on a test file for a model. Columns are matched by name, and read as the model's schema says.
    pub fn queries_for(input: Input, options: &ReadOptions, model: &Model) -> Reader {
        Reader::against(input, options, model, ClassColumn::Optional)
    }

    /// Starts on more training rows for a model. They are read as a test file is, but each needs a class.
    pub fn examples_for(input: Input, options: &ReadOptions, model: &Model) -> Reader {
        Reader::against(input, options, model, ClassColumn::Needed)
    }

    fn against(input: Input, options: &ReadOptions, model: &Model, class: ClassColumn) -> Reader {
        let expected = Expected::like(model.schema(), model.width(), Some(model), class);
        Reader {
            features: Some(FeatureCheck::new(model, input.name(), options)),
            classes: Some(ClassCheck::new(model.labels(), input.name(), options)),
            ..Reader::new(input, options, expected)
        }
    }

    /// What the columns are called, once the first batch is read.
    pub fn schema(&self) -> Option<&Schema> {
        self.description().map(|description| &description.roles.schema)
    }

    /// The number of features, once the first batch is read.
    pub fn width(&self) -> usize {
        self.description()
            .map_or(0, |description| description.roles.features.len())
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn form(&self) -> Option<TableForm> {
        self.description().map(|description| description.form)
    }

    /// What the options and the file's own declarations say about the types, once the first batch is read.
    pub(super) fn typing(&self) -> Result<Typing, Error> {
        let Some(description) = self.description() else {
            return Ok(Typing::default());
        };
        let given = self.options.types(&description.roles.schema, self.width());
        let mut numeric = description.numeric.clone();
        numeric.extend(given.map_err(|error| Error::about(&self.name, error))?);
        Ok(Typing {
            numeric,
            notation: description.notation,
        })
    }

    fn description(&self) -> Option<&Description> {
        self.opened.as_ref().map(|(_, description)| description)
    }

    fn open(&mut self, mut input: Input) -> Result<(), Error> {
        // Only queries are answered one by one. For anything else the rows must not depend on how a pipe cuts them.
        input.interactive &= self.expected.is_queries();
        let start = input.peek(START)?;
        // The mark is followed by a number in Thrift's encoding or, in a file without rows, by the list of contents.
        let is_parquet = start.starts_with(b"PAR1\x15") || start.starts_with(b"PAR1") && start.contains(&0);
        self.opened = if is_parquet || self.options.format == Some(Format::Parquet) {
            Some(open_parquet(input, &self.expected, &self.options)?)
        } else {
            let opened = TextFile::open(input, &start, &self.expected, &self.options)?;
            opened.map(|(file, description)| (Box::new(file) as Box<dyn Source>, description))
        };
        let Some((_, Description { roles, notation, .. })) = &self.opened else {
            return Ok(());
        };
        if matches!(self.expected, Expected::Numbers) {
            let columns = Columns::new(roles.schema.clone(), roles.features.len(), &self.ignored);
            self.vector_columns = Some(columns.map_err(|error| Error::about(&self.name, error))?);
            // The first rows will show the types.
            return Ok(());
        }
        let model = self.expected.known().and_then(|known| known.model.as_ref());
        let of_columns = self
            .vector_columns
            .as_ref()
            .map(|columns| columns.interpreter(*notation));
        self.interpreter = model.map(|model| model.interpreter(*notation)).or(of_columns);
        Ok(())
    }

    /// The next rows, with their features as the file has them. If they need classes, they have them.
    pub(super) fn next_batch(&mut self) -> Result<Option<Batch>, Error> {
        if let Some(input) = self.input.take() {
            self.open(input)?;
        }
        let Some((source, description)) = &mut self.opened else {
            return Ok(None);
        };
        let Some(mut batch) = source.next(&description.roles)? else {
            return Ok(None);
        };
        if let Some(columns) = self
            .vector_columns
            .as_mut()
            .filter(|_| self.interpreter.is_none() && !batch.features.is_empty())
        {
            columns.take_types_from(&batch.features);
            self.interpreter = Some(columns.interpreter(description.notation));
        }
        if let Some(check) = &mut self.classes
            && let Some(classes) = batch.classes.take()
        {
            let classes = classes.into_rows().map_err(|error| Error::file(&self.name, error))?;
            batch.records.classes = Some(classes);
            check.read(&mut batch.records)?;
            batch.classes = batch
                .records
                .classes
                .take()
                .map(|classes| Column::from(classes).into_strings());
        }
        if self.expected.needs_classes() {
            self.leave_out_rows_without_class(&mut batch)?;
        }
        Ok(Some(batch))
    }

    pub(super) fn recycle(&mut self, features: Table) {
        if let Some((source, _)) = &mut self.opened {
            source.recycle(features);
        }
    }

    /// A row without a class is a bad row. ARFF has a mark for a class that is not known, so there it is no error.
    fn leave_out_rows_without_class(&mut self, batch: &mut Batch) -> Result<(), Error> {
        let skips = self.options.skip_bad_rows;
        if !skips
            && batch
                .classes
                .as_ref()
                .is_none_or(|classes| classes.first_empty().is_none())
        {
            return Ok(());
        }
        let about_file = |error| Error::file(&self.name, error);
        let classes = batch
            .classes
            .clone()
            .map_or(Ok(Rows::default()), Column::into_rows)
            .map_err(about_file)?;
        let all = || (0..classes.len()).map(|row| classes.cell(row, 0));
        // Among numbers `NA` is no class. Unless such rows are skipped here, training refuses them once it has seen all.
        self.has_word_classes = self.has_word_classes || skips && !are_typed(all().chain([&b"0"[..]]));
        let is_absent = |class: &[u8]| class.is_empty() || skips && !self.has_word_classes && is_missing(class);
        let Some(first) = all().position(is_absent) else {
            return Ok(());
        };
        if skips || self.form().is_some_and(|form| form.format == Format::Arff) {
            let problem = "the row has no class".into();
            return batch
                .skip(|row| is_absent(classes.cell(row, 0)), &problem)
                .map_err(about_file);
        }
        let problem = message![
            "the row has no class; give it one, or name the class column with ",
            Hint::Class
        ];
        Err(Error::line(
            &self.name,
            batch.records.lines[first],
            offering_to_skip(problem),
        ))
    }

    /// The rows of a batch as the model's schema reads them, or else as text.
    pub(super) fn records_of(&mut self, batch: Batch) -> Result<Records, Error> {
        let Batch {
            features,
            classes,
            mut records,
        } = batch;
        let features = match &mut self.interpreter {
            Some(interpreter) => interpreter.read(features),
            None => features.into_rows(),
        };
        let no_schema = Schema::default();
        let schema = self.schema().unwrap_or(&no_schema);
        let locate = |error| locate_in_batch(error, schema, &self.name, &records.lines);
        records.features = features.map_err(locate)?;
        records.classes = classes.map(Column::into_rows).transpose().map_err(locate)?;
        if let Some((check, (source, _))) = self.features.as_mut().zip(self.opened.as_ref()) {
            check.read(&mut records, source.has_ended())?;
        }
        Ok(records)
    }

    /// Whether the spelling of the features has yet to be judged.
    pub(super) fn checks_features(&self) -> bool {
        self.features.as_ref().is_some_and(|check| !check.is_done())
    }

    fn read(&mut self) -> Result<Option<Records>, Error> {
        while let Some(batch) = self.next_batch()? {
            let records = self.records_of(batch)?;
            if !records.is_empty() {
                return Ok(Some(records));
            }
        }
        Ok(None)
    }
}

impl Iterator for Reader {
    type Item = Result<Records, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let outcome = if self.finished { None } else { self.read().transpose() };
        self.finished |= !matches!(outcome, Some(Ok(_)));
        outcome
    }
}

#[cfg(feature = "arrow")]
fn open_parquet(
    input: Input,
    expected: &Expected,
    options: &ReadOptions,
) -> Result<(Box<dyn Source>, Description), Error> {
    let (file, description) = super::parquet::ParquetFile::open(input, expected, options)?;
    Ok((Box::new(file), description))
}

#[cfg(not(feature = "arrow"))]
fn open_parquet(input: Input, _: &Expected, _: &ReadOptions) -> Result<(Box<dyn Source>, Description), Error> {
    let problem = "it is Parquet, and nimbl was built without its `arrow` feature; save it as CSV, or turn that on";
    Err(Error::file(input.name(), problem))
}
