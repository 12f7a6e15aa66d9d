//! Scoring many settings with one search: the nearest distances at the largest k hold those at every smaller one.

use crate::data::dataset::Dataset;
use crate::predict::prediction::Details;
use crate::predict::report::Report;
use crate::symbolic::metric::scale::DistanceScale;
use crate::symbolic::model::Model;
use crate::symbolic::model::classify::{Scratch, search_in_turns};
use crate::symbolic::options::Options;
use crate::symbolic::search::query::EncodedBatch;
use crate::symbolic::search::searcher::Request;
use crate::{Error, Workload};

/// Trains on `training`, and adds how each setting does on the `test` rows of `all` to its report.
/// The settings differ only in k and decay.
pub(crate) fn score(
    training: Dataset,
    all: &Dataset,
    test: &[usize],
    settings: &[Options],
    reports: &mut [Report],
) -> Result<(), Error> {
    let model = Model::train(training, &settings[0])?;
    let batches = model.classify_in_parallel(test, |rows, scratch| {
        Ok(vec![score_batch(&model, all, rows, settings, scratch)?])
    })?;
    for batch in batches {
        reports
            .iter_mut()
            .zip(&batch)
            .for_each(|(report, batch)| report.absorb(batch));
    }
    Ok(())
}

fn score_batch(
    model: &Model,
    all: &Dataset,
    rows: &[usize],
    settings: &[Options],
    scratch: &mut Scratch,
) -> Result<Vec<Report>, Error> {
    let text = all.features_of(rows)?;
    let mut reports = vec![Report::default(); settings.len()];
    if !model.is_divisible() {
        let predictions = model.answer(&text.into(), scratch)?;
        rows.iter()
            .zip(&predictions)
            .for_each(|(&row, prediction)| reports[0].add(all.class_of(row), prediction));
        return Ok(reports);
    }
    // At k = 1 the search also notes an identical vector, which only that setting will use.
    let searching = Options {
        k: 1,
        ..model.options.clone()
    };
    let batch = EncodedBatch::new(model, &text).map_err(|error| error.among(rows))?;
    let slots = settings.iter().map(|setting| setting.k).max().unwrap_or(1) + 1;
    search_in_turns(
        &batch,
        &Request::whole(model, &searching, slots),
        scratch,
        |batch, queries, found, scratch| {
            for (place, &query_index) in queries
                .iter()
                .enumerate()
                .filter(|&(place, _)| !found.findings[place].postponed)
            {
                let query = batch.get(place);
                let scale = DistanceScale::of(query);
                let mut spoilt = true;
                for (setting, report) in settings.iter().zip(&mut reports) {
                    if spoilt {
                        scratch.merged.merge([(found, place)].into_iter());
                    }
                    let prediction =
                        scratch
                            .voter
                            .decide(query, setting, scale, &mut scratch.merged, Details::default());
                    // A retry after the shortcut rewrites the first slot.
                    spoilt = prediction.tie && setting.takes_shortcut();
                    report.add(all.class_of(rows[query_index]), &prediction);
                }
            }
        },
    );
    Ok(reports)
}
