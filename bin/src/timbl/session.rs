//! What TiMBL does with its flags: learn or load, save, and test.

use std::io::Write;
use std::path::Path;
use std::time::Instant;

use nimbl::evaluation::Report;
use nimbl::files::{FileError, Input};
use nimbl::{Classifier, Dataset, EngineError, Error, Model, Queries};
use nimbl_storage::timbl::{self, DataReader, Layout};

use super::Settings;
use super::evaluation::{cross_validate, leave_one_out};
use super::log::Log;
use super::output::{Test, Written};

/// Does all that the settings ask for, as the `timbl` command would. The log and the summary go to `log`.
/// Returns a report for each test or fold.
pub fn run(settings: &Settings, log: &mut dyn Write) -> Result<Vec<Report>, Error> {
    let mut written = Written::start(settings)?;
    let reports = write_files(settings, &mut written, &mut Log { settings, output: log })?;
    written.commit()?;
    Ok(reports)
}

fn write_files(settings: &Settings, written: &mut Written, log: &mut Log<'_>) -> Result<Vec<Report>, Error> {
    let test = settings
        .files
        .test
        .as_deref()
        .map(|test| (test, test.to_str().unwrap_or_default()));
    match test {
        Some((_, "leave_one_out")) => return leave_one_out(settings, written, log).map(|report| vec![report]),
        Some((_, "cross_validate")) => return cross_validate(settings, written, log),
        // A missing test file should not come to light only after training.
        Some((test, name)) if !name.starts_with('@') && !settings.input_path(test).exists() => {
            _ = Input::open(settings.input_path(test))?
        }
        _ => {}
    }
    let mut session = Session::start(settings)?;
    if settings.prune {
        session.classifier = session.classifier.model().pruned_in_own_order()?.into();
    }
    log.model(&session.classifier.model())?;
    written.save(&session.classifier.model(), session.layout, log)?;
    match test.filter(|_| !settings.prune) {
        None => Ok(Vec::new()),
        Some((test, name)) => match name.strip_prefix('@') {
            Some(list) => session.test_listed(settings, Path::new(list), written, log.output),
            None => Ok(vec![session.write_test(settings, test, written, log.output)?]),
        },
    }
}

/// A classifier that was trained or loaded as TiMBL's flags say.
#[derive(Clone, Debug)]
pub struct Session {
    /// The classifier.
    pub classifier: Classifier,
    /// How its training data was laid out, as far as that is known.
    pub layout: Layout,
}

impl Session {
    /// Learns from the file of `-f`, loads that of `-i`, or adds the one to the other.
    pub fn start(settings: &Settings) -> Result<Session, Error> {
        let files = &settings.files;
        let mut layout = settings.layout;
        let load = |base| {
            nimbl::timbl::load(base, layout.format, |options, _, width| {
                settings.options(options, width)
            })
        };
        let mut classifier = files.base.as_ref().map(load).transpose()?.map(Classifier::from);
        layout.features = classifier.as_ref().map(|loaded| loaded.model().width());
        if let Some(data) = &files.data {
            let mut reader = DataReader::new(Input::open(settings.input_path(data))?, layout);
            let mut dataset = Dataset::default();
            if let Some(loaded) = &classifier {
                dataset.schema = loaded.model().schema().clone();
            }
            reader.read_into(&mut dataset, drop)?;
            let model = match &classifier {
                Some(loaded) => dataset.examples().and_then(|added| {
                    loaded.model().updated(&nimbl::Changes {
                        add: vec![added],
                        remove: Vec::new(),
                    })
                }),
                None => {
                    let options = settings.options(settings.defaults(), dataset.width())?;
                    Model::train(dataset, &options)
                }
            };
            layout = reader.layout();
            classifier = Some(model.map_err(|error| reader.into_places().locate(error))?.into());
        }
        let classifier = classifier
            .ok_or_else(|| EngineError::options("name training data with -f, or an instance base with -i"))?;
        Ok(Session {
            classifier: classifier.with_workers(settings.workers())?,
            layout,
        })
    }

    /// Classifies a test file, writes TiMBL's output file, and writes the summary to `log`.
    pub fn test(&self, settings: &Settings, test: &Path, log: &mut dyn Write) -> Result<Report, Error> {
        let mut written = Written::default();
        let report = self.write_test(settings, test, &mut written, log)?;
        written.commit()?;
        Ok(report)
    }

    fn write_test(
        &self,
        settings: &Settings,
        test: &Path,
        written: &mut Written,
        log: &mut dyn Write,
    ) -> Result<Report, Error> {
        let model = self.classifier.model();
        let test = settings.input_path(test);
        written.before_reading(&test)?;
        let details = settings.fields().details(model.options());
        settings.check_fields(model.options())?;
        let reader = DataReader::new(
            Input::open(&test)?,
            Layout {
                suffix: settings.test_suffix,
                ..self.layout
            },
        );
        let batches = reader.map(move |batch| {
            let batch = batch?;
            let rows = batch.examples.features.clone();
            Ok((batch, Queries { rows, details }))
        });
        let path = settings.output_path(&test, model.options(), false);
        let test = Test {
            model: &model,
            path,
            inputs: vec![test],
            percentage: settings.percentage,
            started: Instant::now(),
        };
        test.write(
            self.classifier.pipe(batches)?,
            written,
            &mut Log { settings, output: log },
        )
    }

    /// Runs the test on each line of a file of flags. Options stay in force for the lines that follow.
    fn test_listed(
        mut self,
        settings: &Settings,
        list: &Path,
        written: &mut Written,
        log: &mut dyn Write,
    ) -> Result<Vec<Report>, Error> {
        let mut settings = settings.clone();
        let mut reports = Vec::new();
        for (line, flags) in timbl::read_list(Input::open(list)?)? {
            let at_line = |error: EngineError| FileError::Line {
                file: list.display().to_string(),
                line,
                problem: error.into(),
            };
            settings.files.test = None;
            settings.files.output = None;
            settings.typed.clear();
            settings
                .amend(flags.split_whitespace().map(Into::into))
                .map_err(at_line)?;
            let test = settings
                .files
                .test
                .clone()
                .ok_or_else(|| at_line(EngineError::options("name a test file with -t")))?;
            if let Some(weights) = &settings.files.weights {
                written.before_reading(weights)?;
            }
            let model = self.classifier.model();
            self.classifier = self
                .classifier
                .with_options(&settings.options(model.options().clone(), model.width())?)?;
            self.layout.format = settings.layout.format.or(self.layout.format);
            reports.push(self.write_test(&settings, &test, written, log)?);
        }
        Ok(reports)
    }
}
