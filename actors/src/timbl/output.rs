//! The files that a run writes, none of which may replace one that it reads. They are committed together.

use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::evaluation::Report;
use crate::files::{FileError, Output, Outputs};
use crate::timbl::weights_path;
use crate::{Error, Model, Prediction};
use nimbl_storage::timbl::{self, Batch, Layout, LineWriter};

use super::Settings;
use super::log::Log;

/// The two kinds of file that a run may both read and write.
#[derive(PartialEq)]
enum Learned {
    Base(PathBuf),
    Weights(PathBuf),
}

impl Learned {
    /// A base, the weights beside it if it may be a `tree`, and a weights file.
    fn files(base: &Option<PathBuf>, tree: bool, weights: &Option<PathBuf>) -> Vec<Learned> {
        let beside = base.as_deref().filter(|_| tree).map(weights_path);
        let weights = beside.into_iter().chain(weights.clone()).map(Learned::Weights);
        base.clone().map(Learned::Base).into_iter().chain(weights).collect()
    }

    fn into_path(self) -> PathBuf {
        let (Learned::Base(path) | Learned::Weights(path)) = self;
        path
    }
}

/// The files that a run reads, but for those that are `renewed`: only a base may replace a base, and weights weights.
fn inputs(settings: &Settings, renewed: &[Learned]) -> impl Iterator<Item = PathBuf> {
    let files = &settings.files;
    let data = [&files.data, &files.test]
        .into_iter()
        .flatten()
        .map(|file| settings.input_path(file));
    let kept = Learned::files(&files.base, true, &files.weights)
        .into_iter()
        .filter(|file| !renewed.contains(file));
    data.chain(kept.map(Learned::into_path))
}

/// The files that a run has written so far.
#[derive(Default)]
pub struct Written {
    /// Knows the files of `-W`, `-n` and `-I`, which no test may replace.
    outputs: Outputs,
    uncommitted: Vec<Output>,
}

impl Written {
    /// Starts a run. One that reads a base or weights first locks those that it will save, which may be the same.
    pub fn start(settings: &Settings) -> Result<Written, Error> {
        let files = &settings.files;
        let read = Vec::from_iter([files.base.as_deref(), files.weights.as_deref()].into_iter().flatten());
        if read.is_empty() {
            return Ok(Written::default());
        }
        let saved = Vec::from_iter(
            [files.saved_base.as_deref(), files.saved_weights.as_deref()]
                .into_iter()
                .flatten(),
        );
        Ok(Written {
            outputs: Outputs::default().updating(&read, &saved)?,
            uncommitted: Vec::new(),
        })
    }

    /// Writes the files of `-W`, `-n` and `-I`.
    pub fn save(&mut self, model: &Model, layout: Layout, log: &mut Log<'_>) -> Result<(), Error> {
        let settings = log.settings;
        let files = &settings.files;
        let style = settings.base_style(layout);
        let tree = model.tree_size().is_some();
        let renewed = Learned::files(&files.saved_base, tree, &files.saved_weights);
        self.outputs = std::mem::take(&mut self.outputs).also_apart_from(inputs(settings, &renewed));
        // A tree's base brings the same weights along.
        let along = files.saved_base.as_deref().filter(|_| tree).map(weights_path);
        if let Some(path) = files.saved_weights.as_ref().filter(|_| files.saved_weights != along) {
            log.say(format_args!("Saving Weights in {}", path.display()))?;
            self.uncommitted.push(
                self.outputs
                    .prepare(path, |output| timbl::write_weights(output, model))?,
            );
        }
        if let Some(path) = &files.names {
            log.say(format_args!("Saving names in {}", path.display()))?;
            self.uncommitted.push(
                self.outputs
                    .prepare(path, |output| timbl::write_names(output, model, style.format))?,
            );
        }
        if let Some(path) = &files.saved_base {
            log.say(format_args!("Writing Instance-Base in: {}", path.display()))?;
            self.uncommitted
                .extend(super::base::prepare(model, path, style, &mut self.outputs)?);
        }
        Ok(())
    }

    /// Commits early if the run is about to read a file that it wrote itself.
    pub fn before_reading(&mut self, path: &Path) -> Result<(), Error> {
        if self.uncommitted.iter().any(|output| output.will_replace(path)) {
            self.commit()
        } else {
            Ok(())
        }
    }

    /// Makes the files final.
    pub fn commit(&mut self) -> Result<(), Error> {
        Ok(Output::commit_all(self.uncommitted.drain(..))?)
    }
}

/// One output file with its summary.
pub struct Test<'a> {
    pub model: &'a Model,
    pub path: PathBuf,
    /// The file tested, and any others that the settings do not name.
    pub inputs: Vec<PathBuf>,
    pub percentage: bool,
    pub started: Instant,
}

impl Test<'_> {
    pub fn write(
        self,
        answers: impl Iterator<Item = Result<(Batch, Vec<Prediction>), Error>>,
        written: &mut Written,
        log: &mut Log<'_>,
    ) -> Result<Report, Error> {
        // Each test has its own copy, since a later line of a list may replace the output of an earlier one.
        let mut outputs = written
            .outputs
            .clone()
            .also_apart_from(inputs(log.settings, &[]).chain(self.inputs.clone()));
        let mut output = outputs.create(&self.path)?;
        let mut writer = LineWriter::new(self.model, log.settings.fields());
        log.say(format_args!("Starting to test, Testfile: {}", self.inputs[0].display()))?;
        log.say(format_args!("Writing output in:          {}", self.path.display()))?;

        let mut report = Report::of(self.model);
        let mut format = None;
        for answer in answers {
            let (batch, predictions) = answer?;
            let classes = batch.examples.classes.composed()?;
            for (row, prediction) in predictions.iter().enumerate() {
                report.add(classes.cell(row, 0), prediction);
            }
            output.write_with(|output| writer.write(&batch, predictions, output))?;
            format = Some(batch.format);
        }
        let empty = || FileError::File {
            file: self.inputs[0].display().to_string(),
            problem: "it has no lines to test".into(),
        };
        let format = format.ok_or_else(empty)?;
        written.uncommitted.push(output);
        if self.percentage {
            let kept = self.path.extension().is_some_and(|extension| extension == "cv");
            let path = if kept {
                self.path.with_added_extension("%")
            } else {
                self.path.with_extension("%")
            };
            written
                .uncommitted
                .push(outputs.prepare(path, |output| timbl::write_percentage(output, &report))?);
        }
        log.summary(&report, self.model, format, self.started.elapsed().as_secs_f64())?;
        Ok(report)
    }
}
