//! The files that a run writes, none of which may replace one that it reads.

use std::path::{Path, PathBuf};
use std::time::Instant;

use nimbl::files::{FileError, Output};
use nimbl::timbl::{self, BaseStyle, Batch, DataFormat, Layout, LineWriter};
use nimbl::{Error, Model, Prediction, Report};

use super::Settings;
use super::log::Log;
use crate::report::write_file;

/// The files that no output may replace. The base of `-i` is not among them, so that `-I` can update it.
fn data_files(settings: &Settings) -> Vec<PathBuf> {
    [&settings.files.data, &settings.files.test].into_iter().flatten().map(|file| settings.input_path(file)).collect()
}

/// Writes the files of `-W`, `-n` and `-I`.
pub fn save(model: &Model, layout: Layout, log: &mut Log<'_>) -> Result<(), Error> {
    let (settings, format, data) =
        (log.settings, layout.format.unwrap_or(DataFormat::Columns), data_files(log.settings));
    let data: Vec<&Path> = data.iter().map(PathBuf::as_path).collect();
    let inputs = [&data[..], settings.files.base.as_deref().as_slice()].concat();
    if let Some(path) = &settings.files.saved_weights {
        log.say(format_args!("Saving Weights in {}", path.display()))?;
        write_file(path, &inputs, |output| timbl::write_weights(output, model))?;
    }
    if let Some(path) = &settings.files.names {
        log.say(format_args!("Saving names in {}", path.display()))?;
        write_file(path, &inputs, |output| timbl::write_names(output, model, format))?;
    }
    if let Some(path) = &settings.files.saved_base {
        log.say(format_args!("Writing Instance-Base in: {}", path.display()))?;
        let style = BaseStyle { hashed: !settings.unhashed, node_counts: settings.fields.node_counts, format };
        timbl::save(model, path, style, &data)?;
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
        let others = [&files.base, &files.weights, &files.saved_base, &files.saved_weights].into_iter().flatten();
        let inputs: Vec<&Path> = self.inputs.iter().chain(&data).chain(others).map(PathBuf::as_path).collect();
        let mut writer =
            LineWriter::new(Output::create_apart_from(&self.path, &inputs)?, self.model, log.settings.fields());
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
            write_file(path, &inputs, |output| timbl::write_percentage(output, &report))?;
        }
        log.summary(&report, self.model, format, self.started.elapsed().as_secs_f64())?;
        Ok(report)
    }
}
