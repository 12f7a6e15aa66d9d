//! `-t leave_one_out` and `-t cross_validate`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use nimbl::evaluation::{Folds, LeaveOneOut, Report};
use nimbl::files::Input;
use nimbl::{Dataset, EngineError, Error};
use nimbl_storage::timbl::{self, DataReader};

use super::Settings;
use super::log::Log;
use super::output::{Test, save};

/// The file of `-f`, which evaluation needs and an instance base cannot stand in for.
fn evaluated_data(settings: &Settings) -> Result<PathBuf, EngineError> {
    let data = settings.files.data.as_ref().filter(|_| settings.files.base.is_none() && !settings.prune);
    Ok(settings.input_path(
        data.ok_or_else(|| {
            EngineError::options("leave_one_out and cross_validate need -f, and neither -i nor --prune")
        })?,
    ))
}

pub fn leave_one_out(settings: &Settings, log: &mut Log<'_>) -> Result<Report, Error> {
    let (data, mut dataset, mut batches) = (evaluated_data(settings)?, Dataset::default(), Vec::new());
    let mut reader = DataReader::new(Input::open(&data)?, settings.layout);
    reader.read_into(&mut dataset, |batch| batches.push(batch))?;
    let options = settings.options(settings.defaults(), dataset.width())?;
    let evaluation = LeaveOneOut::new(dataset, &options, settings.sloppy).map_err(|error| reader.locate(error))?;
    let model = evaluation.model();
    log.model(model)?;
    save(model, reader.layout(), log)?;

    let mut rows = 0..0;
    let answers = batches.into_iter().map(|batch| {
        rows = rows.end..rows.end + batch.examples.features.len();
        Ok((batch, evaluation.predict(rows.clone(), settings.fields().details(&options))?))
    });
    let path = settings.output_path(&data, &options, true);
    Test { model, path, inputs: vec![data], percentage: settings.percentage, started: Instant::now() }
        .write(answers, log)
}

pub fn cross_validate(settings: &Settings, log: &mut Log<'_>) -> Result<Vec<Report>, Error> {
    let own = &settings.files;
    if [&own.output, &own.saved_base, &own.saved_weights, &own.names].iter().any(|file| file.is_some()) {
        return Err(EngineError::options(
            "cross_validate has a model and an output for each fold; leave out -o, -I, -W and -n",
        )
        .into());
    }
    let list = timbl::read_list(Input::open(evaluated_data(settings)?)?)?;
    let files: Vec<PathBuf> = list.iter().map(|(_, name)| settings.input_path(Path::new(name))).collect();
    let (mut dataset, mut layout, mut read) = (Dataset::default(), settings.layout, Vec::new());
    for file in &files {
        let (mut reader, mut batches, first) = (DataReader::new(Input::open(file)?, layout), Vec::new(), dataset.len());
        reader.read_into(&mut dataset, |batch| batches.push(batch))?;
        layout = reader.layout();
        read.push((first..dataset.len(), reader, batches));
    }
    let folds = Folds::consecutive(&read.iter().map(|(rows, ..)| rows.len()).collect::<Vec<_>>())?;
    let options = settings.options(settings.defaults(), dataset.width())?;
    let locate = |error| match error {
        EngineError::NotANumber { feature, row, value } => {
            let (rows, reader, _) = &read[read.partition_point(|(rows, ..)| rows.end <= row)];
            reader.locate(EngineError::NotANumber { feature, row: row - rows.start, value }).into()
        }
        other => Error::from(other),
    };

    let mut reports = Vec::new();
    for (fold, (file, (_, _, batches))) in files.iter().zip(&read).enumerate() {
        let started = Instant::now();
        let (model, _, predictions) =
            folds.test(fold, &dataset, &options, settings.fields().details(&options)).map_err(locate)?;
        let mut predictions = predictions.into_iter();
        let answers = batches
            .iter()
            .map(|batch| Ok((batch.clone(), predictions.by_ref().take(batch.examples.features.len()).collect())));
        let (path, inputs) =
            (settings.in_output_folder(file.with_added_extension("cv")), [&files[fold..], &files[..fold]].concat());
        reports.push(Test { model: &model, path, inputs, percentage: true, started }.write(answers, log)?);
    }
    Ok(reports)
}
