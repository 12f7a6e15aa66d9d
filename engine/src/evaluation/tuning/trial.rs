//! Scoring many settings with one search: the nearest distances at the largest k hold those at every smaller one.

use crate::Error;
use crate::data::dataset::Dataset;
use crate::predict::prediction::{Details, Distribution};
use crate::predict::report::Report;
use crate::symbolic::answer::batch::{Scratch, search_in_turns};
use crate::symbolic::metric::tolerance::scale_of;
use crate::symbolic::model::{Contents, Model, in_parallel_batches};
use crate::symbolic::options::Options;
use crate::symbolic::search::query::EncodedBatch;
use crate::symbolic::search::request::Request;

/// Trains on `training`, and adds how each setting does on the `test` rows of `all` to its report.
/// The settings differ only in k and decay.
pub(super) fn score(
    training: Dataset,
    all: &Dataset,
    test: &[usize],
    settings: &[Options],
    reports: &mut [Report],
) -> Result<(), Error> {
    let model = Model::train(training, &settings[0])?;
    let batches = in_parallel_batches(test, |rows, scratch| {
        Ok(vec![score_batch(&model, all, rows, settings, scratch)?])
    })?;
    for batch in batches {
        for (report, of_batch) in reports.iter_mut().zip(&batch) {
            report.absorb(of_batch);
        }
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
    let model = match &model.contents {
        Contents::Instances(model) => model,
        // A tree takes no k and no decay, so it has just one setting.
        Contents::Tree(tree) => {
            for (&row, prediction) in rows.iter().zip(&tree.classify(&text, Distribution::None)) {
                reports[0].add(all.class_of(row), prediction);
            }
            return Ok(reports);
        }
    };
    // Under k = 1 the search also notes an identical vector, which only that setting will use.
    let searching = Options {
        k: 1,
        ..model.basis.options.clone()
    };
    let batch = EncodedBatch::new(model, &text).map_err(|error| error.among(rows))?;
    let slots = settings.iter().map(|setting| setting.k).max().unwrap_or(1) + 1;
    let request = Request::whole(model, &searching, slots);
    search_in_turns(&batch, &request, scratch, |turn, places, found, scratch| {
        for (query_index, &place) in places.iter().enumerate() {
            if found.findings[query_index].postponed {
                continue;
            }
            let query = turn.get(query_index);
            let scale = scale_of(query);
            let mut needs_merging = true;
            for (setting, report) in settings.iter().zip(&mut reports) {
                if needs_merging {
                    scratch.merged.merge([(found, query_index)].into_iter());
                }
                let prediction = scratch
                    .decider
                    .decide(query, setting, scale, &mut scratch.merged, Details::default());
                // A retry after the shortcut rewrites the first slot, so the next setting needs a fresh copy.
                needs_merging = prediction.tie && setting.takes_shortcut();
                report.add(all.class_of(rows[place]), &prediction);
            }
        }
    });
    Ok(reports)
}
