//! One classifier that was made by TiMBL's flags, and what can be done with it.

use std::io::{Cursor, Write};
use std::path::Path;
use std::time::Instant;

use nimbl_storage::timbl::{Batch, DataReader, LineWriter, write_weights};

use super::base::{self, Base};
use super::log::Log;
use super::output::{Test, Written};
use super::{DataFormat, Layout, Settings, Suffix, refuse};
use crate::evaluation::Report;
use crate::files::{Input, Output, Outputs};
use crate::{Changes, Classifier, Dataset, Details, EngineError, Error, Model, Prediction, Queries};

/// A classifier that was trained or loaded as TiMBL's flags say.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Session {
    /// The classifier.
    pub classifier: Classifier,
    /// How its training data was laid out, as far as that is known.
    pub layout: Layout,
}

impl Session {
    /// Learns from the file of `-f`, loads that of `-i`, or adds the one to the other.
    pub fn start(settings: &Settings) -> Result<Session, Error> {
        let mut layout = settings.layout;
        let mut loaded = None;
        if let Some(path) = &settings.files.base {
            let base = Base::open(path, layout.format)?;
            let options = settings.options(base.options(), base.width())?;
            loaded = Some(base.into_model(&options)?);
        }
        layout.features = loaded.as_ref().map(Model::width);
        let model = match (&settings.files.data, loaded) {
            (Some(data), loaded) => learn(settings, data, loaded, &mut layout)?,
            (None, Some(loaded)) => loaded,
            (None, None) => refuse("name training data with -f, or an instance base with -i")?,
        };
        Ok(Session {
            classifier: Classifier::from(model).with_workers(settings.workers())?,
            layout,
        })
    }

    /// Classifies one line in the format of the training data, on the calling thread. Its class is not looked at.
    pub fn classify_line(&self, line: &[u8], details: Details) -> Result<Prediction, Error> {
        // A reader costs more than most searches, so the usual lines go without.
        let separator = match (self.layout.format, self.layout.class_field) {
            (Some(DataFormat::Tabbed), None) => b'\t',
            (Some(DataFormat::Columns), None) => b' ',
            _ => {
                return self
                    .classifier
                    .explain(self.read_line(line)?.examples.features.row(0), details);
            }
        };
        let mut fields = line.split(|&byte| byte == separator);
        fields.next_back();
        self.classifier.explain(fields, details)
    }

    /// What TiMBL's output file would hold for one such line: the line with its prediction, and then any neighbours.
    pub fn output_for_line(&self, settings: &Settings, line: &[u8]) -> Result<Vec<u8>, Error> {
        let model = self.classifier.model();
        settings.check_fields(model.options())?;
        let batch = self.read_line(line)?;
        let details = settings.fields().details(model.options());
        let prediction = self.classifier.explain(batch.examples.features.row(0), details)?;
        let mut output = Vec::new();
        LineWriter::new(&model, settings.fields())
            .write(&batch, [prediction], &mut output)
            .expect("memory takes any bytes");
        Ok(output)
    }

    fn read_line(&self, line: &[u8]) -> Result<Batch, Error> {
        let input = Input::new("the features", Cursor::new(line.to_vec()));
        let layout = Layout {
            suffix: Suffix::None,
            ..self.layout
        };
        let batch = DataReader::new(input, layout).next().transpose()?;
        Ok(batch.ok_or(EngineError::NoInstances)?)
    }

    /// Writes the instance base and the weights, and replaces both files or neither.
    pub fn save(&self, settings: &Settings, base: &Path, weights: &Path) -> Result<(), Error> {
        let model = self.classifier.model();
        let mut outputs = Outputs::default();
        let mut files = vec![outputs.prepare(weights, |output| write_weights(output, &model))?];
        files.extend(base::prepare(
            &model,
            base,
            settings.base_style(self.layout),
            &mut outputs,
        )?);
        Ok(Output::commit_all(files)?)
    }

    /// Classifies a test file, writes TiMBL's output file, and writes the summary to `log`.
    pub fn test(&self, settings: &Settings, test: &Path, log: &mut dyn Write) -> Result<Report, Error> {
        let mut written = Written::default();
        let report = self.write_test(settings, test, &mut written, log)?;
        written.commit()?;
        Ok(report)
    }

    pub(super) fn write_test(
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
        let layout = Layout {
            suffix: settings.test_suffix,
            ..self.layout
        };
        let batches = DataReader::new(Input::open(&test)?, layout).map(move |batch| {
            let batch = batch?;
            let rows = batch.examples.features.clone();
            Ok((batch, Queries { rows, details }))
        });
        let test = Test {
            model: &model,
            path: settings.output_path(&test, model.options(), false),
            inputs: vec![test],
            percentage: settings.percentage,
            started: Instant::now(),
        };
        let answers = self.classifier.pipe(batches)?;
        test.write(answers, written, &mut Log { settings, output: log })
    }
}

/// Trains on a data file, or adds it to the `loaded` model. What the file shows of its layout goes into `layout`.
fn learn(settings: &Settings, data: &Path, loaded: Option<Model>, layout: &mut Layout) -> Result<Model, Error> {
    let mut reader = DataReader::new(Input::open(settings.input_path(data))?, *layout);
    let mut dataset = Dataset::default();
    if let Some(loaded) = &loaded {
        dataset.schema = loaded.schema().clone();
    }
    reader.read_into(&mut dataset, drop)?;
    *layout = reader.layout();
    let places = reader.into_places();
    let locate = |error| Error::from(places.locate(error));
    match loaded {
        Some(loaded) => {
            let changes = Changes {
                add: vec![dataset.examples().map_err(locate)?],
                remove: Vec::new(),
            };
            loaded.updated(&changes).map_err(locate)
        }
        None => {
            let options = settings.options(settings.defaults(), dataset.width())?;
            Model::train(dataset, &options).map_err(locate)
        }
    }
}
