//! From a data file to batches of instances or queries.

use std::borrow::Cow;
use std::sync::Arc;

use nimbl_engine::symbolic::{Model, Schema};
use nimbl_engine::{Hint, Message, Rows, Text, fold_case, message};
use rustc_hash::FxHashMap;

use super::drift::DriftDetector;
use super::numbers::{Numbers, Tolerance, locate_in_batch};
use crate::io::blocks::{BLOCK, Blocks};
use crate::table::sniff::description::{Description, Lines};
use crate::table::sniff::expected::{ClassColumn, Expected, Known};
use crate::table::split::block::{Row, Split};
use crate::table::split::splitter::split_block;
use crate::table::{ReadOptions, Records, Skipped};
use crate::{Error, Input, Warning, WarningKind};

/// Reads a data file in constant memory. The first error ends it.
pub struct Reader {
    lines: Lines,
    options: ReadOptions,
    expected: Expected,
    ignored: Vec<String>,
    /// Known once the first batch is read.
    pub(crate) description: Option<Description>,
    numbers: Option<Numbers>,
    drift: Option<DriftDetector>,
    /// Where case is folded, the first spelling of each class, which is the one that is predicted.
    pub(crate) class_spellings: FxHashMap<Vec<u8>, Text>,
    /// The cells of a batch that is done with. Fresh memory for each batch would cost as much as splitting it.
    pub(crate) spare_cells: Vec<nimbl_engine::Span>,
    /// Whether the pending lines are of no use without more.
    starved: bool,
    finished: bool,
}

impl Reader {
    pub(crate) fn new(input: Input, options: &ReadOptions, expected: Expected) -> Reader {
        // Until the lines show their length, a usual one is assumed.
        let blocks = Blocks::of_size(input, expected.batch_size().map_or(BLOCK, |rows| rows * 64));
        Reader {
            lines: Lines {
                blocks,
                pending: Vec::new(),
                line: 1,
            },
            options: options.clone(),
            expected,
            ignored: Vec::new(),
            description: None,
            numbers: None,
            drift: None,
            class_spellings: FxHashMap::default(),
            spare_cells: Vec::new(),
            starved: false,
            finished: false,
        }
    }

    /// Starts on a training file, for a caller that takes it batch by batch.
    ///
    /// The values come as they are written, since only the whole column shows whether it is numeric. After the first
    /// batch, [`Reader::schema`] has the names.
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

    /// Starts on a file with the columns of earlier data.
    pub(crate) fn like(
        input: Input,
        options: &ReadOptions,
        schema: Schema,
        width: usize,
        class: ClassColumn,
    ) -> Reader {
        Reader::new(
            input,
            options,
            Expected::Like(Box::new(Known {
                schema,
                width,
                model: None,
                class,
            })),
        )
    }

    /// Starts on a file whose rows have this many features, and either all or none a class.
    #[doc(hidden)]
    pub fn queries(input: Input, options: &ReadOptions, features: usize) -> Reader {
        Reader::like(input, options, Schema::default(), features, ClassColumn::Optional)
    }

    /// Starts on a test file for a model. Columns are matched by name, and numbers and spellings are checked.
    pub fn queries_for(input: Input, options: &ReadOptions, model: &Model) -> Reader {
        Reader::against(input, options, model, ClassColumn::Optional)
    }

    /// Starts on more training rows for a model. They are read as a test file is, but each needs a class.
    pub fn examples_for(input: Input, options: &ReadOptions, model: &Model) -> Reader {
        Reader::against(input, options, model, ClassColumn::Needed)
    }

    fn against(input: Input, options: &ReadOptions, model: &Model, class: ClassColumn) -> Reader {
        let schema = model.schema().clone();
        let labels = model.classes().filter(|_| schema.fold_case);
        let class_spellings = labels
            .map(|(label, _)| (fold_case(label.as_bytes()).into_owned(), label))
            .collect();
        let known = Known {
            schema,
            width: model.width(),
            model: Some(model.clone()),
            class,
        };
        let drift = (!options.is_literal()).then(|| DriftDetector::new(model));
        Reader {
            drift,
            class_spellings,
            ..Reader::new(input, options, Expected::Like(Box::new(known)))
        }
    }

    /// What the columns are called, once the first batch is read.
    pub fn schema(&self) -> Option<&Schema> {
        self.description.as_ref().map(|description| &description.roles.schema)
    }

    /// From here on, reads the numeric columns of the schema as those of a test file are read.
    pub(crate) fn expect_numbers(&mut self, schema: &Schema) {
        let commas_likely = self.description.as_ref().is_some_and(Description::commas_likely);
        let tolerances =
            (0..self.width()).map(|feature| schema.numeric.contains(&feature).then_some(Tolerance::Anything));
        self.numbers = Some(Numbers::new(tolerances.collect(), self.options.decimal, commas_likely));
    }

    /// The number of features, once the first batch is read.
    pub fn width(&self) -> usize {
        self.description
            .as_ref()
            .map_or(0, |description| description.roles.features.len())
    }

    pub(crate) fn name(&self) -> &str {
        &self.lines.blocks.input.name
    }

    pub(crate) fn options(&self) -> &ReadOptions {
        &self.options
    }

    fn read(&mut self) -> Result<Option<Records>, Error> {
        let mut description = match self.description.take() {
            Some(description) => description,
            None => {
                let Some(description) = Description::find(&mut self.lines, &self.expected, &self.options)? else {
                    return Ok(None);
                };
                self.numbers = Some(self.numbers_of(&description));
                description
            }
        };
        let records = self.next_of(&mut description);
        self.description = Some(description);
        records
    }

    fn numbers_of(&self, description: &Description) -> Numbers {
        let width = description.roles.features.len();
        let ignored: Vec<_> = self
            .ignored
            .iter()
            .flat_map(|list| description.roles.schema.select(list, width))
            .flatten()
            .collect();
        let tolerance = |feature| match &self.expected {
            Expected::Like(known) if known.needs_numbers(feature) => Some(Tolerance::Missing),
            Expected::Numbers if !ignored.contains(&feature) => Some(Tolerance::Missing),
            _ => description
                .roles
                .schema
                .numeric
                .contains(&feature)
                .then_some(Tolerance::Anything),
        };
        let tolerances = (0..width).map(tolerance).collect();
        Numbers::new(tolerances, self.options.decimal, description.commas_likely())
    }

    fn next_of(&mut self, description: &mut Description) -> Result<Option<Records>, Error> {
        while !self.finished {
            if self.starved || self.lines.pending.is_empty() && description.heading.is_empty() {
                self.lines.read()?;
            }
            let block = std::mem::take(&mut self.lines.pending);
            let ended = self.lines.blocks.ended;
            let cells = std::mem::take(&mut self.spare_cells);
            let split = split_block(block, cells, description.style.dialect, &description.attributes, ended);
            if let Some(rows) = self.expected.batch_size() {
                self.lines.blocks.fit(rows, split.lines, split.used);
            }
            self.lines.pending = split.text[split.used..split.len].to_vec();
            self.starved = split.unfinished;
            self.finished = ended && self.lines.pending.is_empty();
            let mut records = self.assemble(split, description)?;
            self.normalise_and_check(&mut records, &description.roles.schema)?;
            if records.lines.len() + records.skipped.len() + records.warnings.len() + records.heading.len() > 0 {
                return Ok(Some(records));
            }
        }
        Ok(None)
    }

    /// What is wrong with a row, if anything.
    #[inline]
    fn problem_of(&self, split: &Split, row: &Row, description: &Description) -> Option<Message> {
        let width = description.roles.width;
        let format = description.style.dialect.format;
        if let Some(fault) = row.fault {
            Some(fault.into())
        } else if !row.fits(width) {
            Some(format!("expected {width} fields, found {}; {}", row.fields, format.remedy()).into())
        } else if !self.expected.is_queries()
            && description
                .roles
                .class
                .is_some_and(|class| split.cell(row, class).is_empty())
        {
            Some(message![
                "the row has no class; give it one, or name the class column with ",
                Hint::Class
            ])
        } else {
            None
        }
    }

    fn assemble(&mut self, mut split: Split, description: &mut Description) -> Result<Records, Error> {
        let roles = &description.roles;
        let format = description.style.dialect.format;
        let first_line = self.lines.line;
        self.lines.line += split.lines;
        let mut rows = Vec::with_capacity(split.rows.len());
        let mut skipped = Vec::new();
        for row in &split.rows {
            let line = first_line + row.line;
            match self.problem_of(&split, row, description) {
                None => rows.push(row),
                Some(problem) if self.options.skip_bad_rows => skipped.push(Skipped {
                    line,
                    problem,
                    source: split.text_of(row.source).into(),
                }),
                Some(problem) if self.expected.may_skip_rows() => {
                    let problem = message![problem, " (", Hint::SkipBadRows, " goes on without it)"];
                    return Err(self.lines.error(line, problem));
                }
                Some(problem) => return Err(self.lines.error(line, problem)),
            }
        }
        let classes = roles
            .class
            .map(|class| rows.iter().map(|row| split.cells[row.first_cell + class]).collect());
        let source = rows
            .iter()
            .map(|row| split.without_trailing(row, roles.width, format))
            .collect();
        let lines = rows.iter().map(|row| first_line + row.line).collect();
        // The features take the place of the cells, since fresh memory for them would cost as much as splitting.
        let width = roles.features.len();
        let mut own = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            let cells = &split.cells[row.first_cell..][..roles.width];
            own.clear();
            own.extend(roles.features.iter().map(|&field| cells[field]));
            split.cells[index * width..][..width].copy_from_slice(&own);
        }
        split.cells.truncate(rows.len() * width);
        let features = Rows::from_spans(Arc::new(split.text), split.cells, width);
        Ok(Records {
            classes: classes.map(|classes| features.with_spans(classes, 1)),
            source: features.with_spans(source, 1),
            features,
            bytes: split.used as u64,
            lines,
            skipped,
            warnings: std::mem::take(&mut description.warnings),
            end: self.lines.line,
            style: description.style,
            heading: std::mem::take(&mut description.heading),
        })
    }

    /// Gives numbers and classes their usual spelling, and looks at that of the other columns.
    fn normalise_and_check(&mut self, records: &mut Records, schema: &Schema) -> Result<(), Error> {
        let name = &self.lines.blocks.input.name;
        let locate = |error| locate_in_batch(error, schema, name, &records.lines);
        if let Some(numbers) = &mut self.numbers {
            numbers.make_plain(&mut records.features).map_err(locate)?;
        }
        if let Some(classes) = &mut records.classes {
            let spellings = &mut self.class_spellings;
            let mut first_spelling = |class: &[u8]| {
                let usual = || nimbl_engine::compose(class)[..].into();
                spellings
                    .entry(fold_case(class).into_owned())
                    .or_insert_with(usual)
                    .as_bytes()
                    .to_vec()
            };
            let spelled = if schema.fold_case {
                classes.rewrite(|_, class| first_spelling(class).into())
            } else {
                classes.composed()
            };
            if let Cow::Owned(spelled) = spelled.map_err(locate)? {
                *classes = spelled;
            }
        }
        let Some(drift) = &mut self.drift else { return Ok(()) };
        if drift.observe(&records.features).map_err(locate)? || self.finished {
            for finding in drift.findings() {
                if finding.certain && !self.options.allow_unseen {
                    return Err(Error::file(
                        name,
                        message![finding.problem, "; ", Hint::AllowUnseen, " goes on regardless"],
                    ));
                }
                records
                    .warnings
                    .push(Warning::new(name, WarningKind::UnseenValues(finding.problem)));
            }
            self.drift = None;
        }
        Ok(())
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
