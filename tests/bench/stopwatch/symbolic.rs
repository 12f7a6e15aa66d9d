//! Timings of readers and classifiers.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use nimbl::evaluation::{Folds, LeaveOneOut, Tuner};
use nimbl::files::{Format, Input, ReadOptions, Reader, Records};
use nimbl::{Changes, Classifier, Details, Distribution, Queries, Workers};

use crate::{Outcome, USAGE, timed};

fn columns() -> ReadOptions {
    ReadOptions {
        format: Some(Format::Columns),
        ..ReadOptions::default()
    }
}

fn read(classifier: &Classifier, test: &str) -> Result<Vec<Records>, Box<dyn Error>> {
    Ok(Reader::queries(Input::open(test)?, &columns(), classifier.model().width()).collect::<Result<_, _>>()?)
}

/// The seconds that one core takes to turn a file into batches of cells, and the bytes and rows in them.
pub fn scan(data: &str) -> Outcome {
    let start = Instant::now();
    let mut bytes = 0;
    let mut rows = 0;
    for records in Reader::labelled(Input::open(data)?, &ReadOptions::default()) {
        let records = black_box(records?);
        bytes += records.bytes;
        rows += records.features.len();
    }
    Ok(serde_json::json!({ "seconds": start.elapsed().as_secs_f64(), "bytes": bytes, "rows": rows }))
}

/// The microseconds that one query takes.
pub fn latency(model: &str, test: &str) -> Outcome {
    let classifier = Classifier::open(model)?;
    let mut times = Vec::new();
    for records in read(&classifier, test)? {
        for row in 0..records.features.len() {
            let start = Instant::now();
            black_box(classifier.classify(records.features.row(row))?);
            times.push(start.elapsed().as_secs_f64() * 1e6);
        }
    }
    times.sort_by(f64::total_cmp);
    Ok(serde_json::json!({ "median": times[times.len() / 2], "p99": times[times.len() * 99 / 100] }))
}

/// The rows per second that one worker classifies, from rows in memory.
pub fn batch(model: &str, test: &str) -> Outcome {
    let classifier = Classifier::open(model)?.with_workers(Workers {
        count: 1,
        ..Workers::default()
    })?;
    let batches = read(&classifier, test)?;
    let start = Instant::now();
    let mut rows = 0;
    for records in batches {
        rows += black_box(classifier.answer(records.features)?).len();
    }
    Ok(serde_json::json!({ "speed": rows as f64 / start.elapsed().as_secs_f64() }))
}

/// Times an operation on an open model, or with its options on data that has been read.
pub fn operate(operation: &str, model: &str, data: &str) -> Outcome {
    let classifier = Classifier::open(model)?;
    let model = classifier.model();
    let dataset = Reader::training(Input::open(data)?, &columns())?.dataset;
    let options = model.options();
    let ask = |distribution, neighbours| {
        let queries = Queries {
            rows: dataset.examples()?.features,
            details: Details {
                distribution,
                neighbours,
            },
        };
        timed(|| classifier.answer(queries))
    };
    match operation {
        "votes" => ask(Distribution::Top(5), None),
        "neighbours" => ask(Distribution::None, Some(5)),
        "train" => timed(|| Classifier::train(dataset, options)),
        "leave-one-out" => timed(|| LeaveOneOut::new(dataset, options, false)?.evaluate(|_| ())),
        "folds" => timed(|| Folds::stratified(&dataset, 10, 0)?.evaluate(&dataset, options)),
        "tune" => timed(|| {
            Tuner {
                base: options.clone(),
                ..Tuner::default()
            }
            .run(&dataset, |_| ())
        }),
        "prune" => timed(|| model.pruned()),
        "add" => {
            let changes = Changes {
                add: vec![dataset.examples()?],
                remove: Vec::new(),
            };
            timed(|| classifier.update(&changes))
        }
        _ => Err(USAGE.into()),
    }
}
