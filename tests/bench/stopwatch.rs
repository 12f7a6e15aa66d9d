//! Timings that need the library rather than the runner. Each prints one JSON object for the benchmark scripts.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use nimbl::Classifier;
use nimbl::files::{Format, Input, ReadOptions, Reader, Records};

type Outcome = Result<serde_json::Value, Box<dyn Error>>;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let result = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["latency", model, test] => latency(model, test),
        ["read", data] => scan(data),
        _ => Err("usage: nimbl-stopwatch latency MODEL TEST | read DATA".into()),
    };
    println!("{}", result?);
    Ok(())
}

fn read(classifier: &Classifier, test: &str) -> Result<Vec<Records>, Box<dyn Error>> {
    let options = ReadOptions { format: Some(Format::Columns), ..ReadOptions::default() };
    Ok(Reader::queries(Input::open(test)?, &options, classifier.model().width()).collect::<Result<_, _>>()?)
}

/// The seconds that one core takes to turn a file into batches of cells, and the bytes and rows in them.
fn scan(data: &str) -> Outcome {
    let (start, mut bytes, mut rows) = (Instant::now(), 0, 0);
    for records in Reader::labelled(Input::open(data)?, &ReadOptions::default()) {
        let records = black_box(records?);
        (bytes, rows) = (bytes + records.bytes, rows + records.features.len());
    }
    Ok(serde_json::json!({ "seconds": start.elapsed().as_secs_f64(), "bytes": bytes, "rows": rows }))
}

/// The microseconds that one query takes.
fn latency(model: &str, test: &str) -> Outcome {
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
