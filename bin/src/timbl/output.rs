//! The files that a run writes, none of which may replace one that it reads.

use std::path::PathBuf;
use std::time::Instant;

use nimbl::evaluation::Report;
use nimbl::files::{FileError, Outputs};
use nimbl::timbl::weights_path;
use nimbl::{Error, Model, Prediction};
use nimbl_storage::timbl::{self, BaseStyle, Batch, DataFormat, Layout, LineWriter};

use super::Settings;
use super::log::Log;
use crate::arguments::with_weights;

/// The files that no output may replace. The base of `-i` is not among them, so that `-I` can update it.
fn data_files(settings: &Settings) -> Vec<PathBuf> {
    [&settings.files.data, &settings.files.test].into_iter().flatten().map(|file| settings.input_path(file)).collect()
}

/// Writes the files of `-W`, `-n` and `-I`.
pub fn save(model: &Model, layout: Layout, log: &mut Log<'_>) -> Result<(), Error> {
    let (settings, format, data) =
        (log.settings, layout.format.unwrap_or(DataFormat::Columns), data_files(log.settings));
    // A base or a weights file may be updated, but not replaced by anything else.
    let files = &settings.files;
    let base = files.base.iter().filter(|_| files.base != files.saved_base).flat_map(with_weights);
    let weights = files.weights.iter().filter(|_| files.weights != files.saved_weights).cloned();
    let rewritten = files.saved_base.as_deref().map(weights_path);
    let mut outputs = Outputs::apart_from(
        data.into_iter().chain(base).chain(weights.filter(|file| Some(file) != rewritten.as_ref())),
    );
    // A tree's base brings the same weights along.
    let comes_along = model.tree_size().is_some() && files.saved_weights == rewritten;
    if let Some(path) = files.saved_weights.as_ref().filter(|_| !comes_along) {
        log.say(format_args!("Saving Weights in {}", path.display()))?;
        outputs.write(path, |output| timbl::write_weights(output, model))?;
    }
    if let Some(path) = &settings.files.names {
        log.say(format_args!("Saving names in {}", path.display()))?;
        outputs.write(path, |output| timbl::write_names(output, model, format))?;
    }
    if let Some(path) = &settings.files.saved_base {
        log.say(format_args!("Writing Instance-Base in: {}", path.display()))?;
        let style = BaseStyle { hashed: !settings.unhashed, node_counts: settings.fields.node_counts, format };
        nimbl::timbl::save(model, path, style, &mut outputs)?;
    }
    Ok(())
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
        log: &mut Log<'_>,
    ) -> Result<Report, Error> {
        let (files, data) = (&log.settings.files, data_files(log.settings));
        let bases = [&files.base, &files.saved_base].into_iter().flatten().flat_map(with_weights);
        let others = [&files.weights, &files.saved_weights, &files.names].into_iter().flatten();
        let mut outputs = Outputs::apart_from(self.inputs.iter().chain(&data).chain(others).cloned().chain(bases));
        let mut writer = LineWriter::new(outputs.create(&self.path)?, self.model, log.settings.fields());
        log.say(format_args!("Starting to test, Testfile: {}", self.inputs[0].display()))?;
        log.say(format_args!("Writing output in:          {}", self.path.display()))?;

        let (mut report, mut format) = (Report::of(self.model), None);
        for answer in answers {
            let (batch, predictions) = answer?;
            let classes = batch.examples.classes.composed()?;
            predictions.iter().enumerate().for_each(|(row, prediction)| report.add(classes.cell(row, 0), prediction));
            writer.write(&batch, predictions)?;
            format = Some(batch.format);
        }
        let empty = || FileError::File {
            file: self.inputs[0].display().to_string(),
            problem: "it has no lines to test".into(),
        };
        let format = format.ok_or_else(empty)?;
        writer.commit()?;
        if self.percentage {
            let kept = self.path.extension().is_some_and(|extension| extension == "cv");
            let path = if kept { self.path.with_added_extension("%") } else { self.path.with_extension("%") };
            outputs.write(path, |output| timbl::write_percentage(output, &report))?;
        }
        log.summary(&report, self.model, format, self.started.elapsed().as_secs_f64())?;
        Ok(report)
    }
}
