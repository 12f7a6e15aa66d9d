//! `-t leave_one_out` and `-t cross_validate`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::evaluation::{Folds, LeaveOneOut, Report};
use crate::files::Input;
use crate::{Dataset, EngineError, Error};
use nimbl_storage::Places;
use nimbl_storage::timbl::{self, DataReader};

use super::Settings;
use super::log::Log;
use super::output::{Test, Written};
use super::refuse;

/// The file of `-f`, which evaluation needs and an instance base cannot stand in for.
fn evaluated_data(settings: &Settings) -> Result<PathBuf, EngineError> {
    match &settings.files.data {
        Some(data) if settings.files.base.is_none() && !settings.prune => Ok(settings.input_path(data)),
        _ => refuse("leave_one_out and cross_validate need -f, and neither -i nor --prune"),
    }
}

pub fn leave_one_out(settings: &Settings, written: &mut Written, log: &mut Log<'_>) -> Result<Report, Error> {
    let data = evaluated_data(settings)?;
    let mut dataset = Dataset::default();
    let mut batches = Vec::new();
    let mut reader = DataReader::new(Input::open(&data)?, settings.layout);
    reader.read_into(&mut dataset, |batch| batches.push(batch))?;
    let layout = reader.layout();
    let places = reader.into_places();
    let options = settings.options(settings.defaults(), dataset.width())?;
    let evaluation = LeaveOneOut::new(dataset, &options, settings.sloppy).map_err(|error| places.locate(error))?;
    let model = evaluation.model();
    log.model(model)?;
    written.save(model, layout, log)?;

    let mut rows = 0..0;
    let answers = batches.into_iter().map(|batch| {
        rows = rows.end..rows.end + batch.examples.features.len();
        Ok((
            batch,
            evaluation.predict(rows.clone(), settings.fields().details(&options))?,
        ))
    });
    let path = settings.output_path(&data, &options, true);
    Test {
        model,
        path,
        inputs: vec![data],
        percentage: settings.percentage,
        started: Instant::now(),
    }
    .write(answers, written, log)
}

pub fn cross_validate(settings: &Settings, written: &mut Written, log: &mut Log<'_>) -> Result<Vec<Report>, Error> {
    let own = &settings.files;
    if [&own.output, &own.saved_base, &own.saved_weights, &own.names]
        .iter()
        .any(|file| file.is_some())
    {
        refuse("cross_validate has a model and an output for each fold; leave out -o, -I, -W and -n")?;
    }
    let list = timbl::read_list(Input::open(evaluated_data(settings)?)?)?;
    let files: Vec<PathBuf> = list
        .iter()
        .map(|(_, name)| settings.input_path(Path::new(name)))
        .collect();
    let mut dataset = Dataset::default();
    let mut layout = settings.layout;
    let mut places = Places::default();
    let mut read = vec![Vec::new(); files.len()];
    for (file, batches) in files.iter().zip(&mut read) {
        let mut reader = DataReader::new(Input::open(file)?, layout);
        reader.read_into(&mut dataset, |batch| batches.push(batch))?;
        layout = reader.layout();
        places.append(reader.into_places());
    }
    let folds = Folds::consecutive(&places.sizes())?;
    let options = settings.options(settings.defaults(), dataset.width())?;
    let locate = |error| match error {
        EngineError::NotANumber { .. } => places.locate(error).into(),
        other => Error::from(other),
    };

    let mut reports = Vec::new();
    for (fold, (file, batches)) in files.iter().zip(read).enumerate() {
        let started = Instant::now();
        let (model, _, predictions) = folds
            .test(fold, &dataset, &options, settings.fields().details(&options))
            .map_err(locate)?;
        let mut predictions = predictions.into_iter();
        let answers = batches.into_iter().map(|batch| {
            let own = predictions.by_ref().take(batch.examples.features.len()).collect();
            Ok((batch, own))
        });
        let path = settings.in_output_folder(file.with_added_extension("cv"));
        let inputs = [&files[fold..], &files[..fold]].concat();
        reports.push(
            Test {
                model: &model,
                path,
                inputs,
                percentage: true,
                started,
            }
            .write(answers, written, log)?,
        );
    }
    Ok(reports)
}
