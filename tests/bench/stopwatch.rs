//! Timings that need the library rather than the runner. Each prints one JSON object for the benchmark scripts.

use std::error::Error;
use std::hint::black_box;
use std::io::{BufWriter, Write};
use std::time::Instant;

use cpu_time::ProcessTime;
use nimbl::files::{Format, Input, Outputs, ReadOptions, Reader, Records, VectorData};
use nimbl::vectors::{Effort, Index, Search};
use nimbl::{Changes, Classifier, Loading, Workers};
use nimbl_storage::vectors::ArrayWriter;
use rand::RngExt;

type Outcome = Result<serde_json::Value, Box<dyn Error>>;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let result = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["latency", model, test] => latency(model, test),
        ["batch", model, test] => batch(model, test),
        ["read", data] => scan(data),
        ["update", model, added, training] => update(model, added, training),
        ["text", rows, seed] => return write_text(rows.parse()?, seed.parse()?),
        ["search", index, queries, k, effort, batch, ids, ref instructions @ ..] => {
            let effort = if effort == "exact" { Effort::Exact } else { Effort::Recall(effort.parse()?) };
            search(open_index(index, instructions.first().copied())?, queries, Search { k: k.parse()?, effort }, batch.parse()?, ids)
        }
        _ => Err("usage: nimbl-stopwatch latency|batch MODEL TEST | read DATA | update MODEL ADDED TRAINING | text ROWS SEED | search INDEX QUERIES K RECALL|exact BATCH IDS [INSTRUCTIONS]".into()),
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

/// The rows per second that one worker classifies, from rows in memory.
fn batch(model: &str, test: &str) -> Outcome {
    let classifier = Classifier::open(model)?.with_workers(Workers { count: 1, ..Workers::default() })?;
    let batches = read(&classifier, test)?;
    let (start, mut rows) = (Instant::now(), 0);
    for records in batches {
        rows += black_box(classifier.answer(records.features)?).len();
    }
    Ok(serde_json::json!({ "speed": rows as f64 / start.elapsed().as_secs_f64() }))
}

/// An index with one worker.
fn open_index(path: &str, instructions: Option<&str>) -> Result<Index, Box<dyn Error>> {
    let mut index = Index::open(path)?;
    if let Some(instructions) = instructions {
        index = index.model().with_instructions(instructions.parse()?)?.into();
    }
    Ok(index.with_workers(Workers { count: 1, ..Workers::default() })?)
}

/// Queries per CPU second, of all threads together, in batches of the given size. A first pass warms the caches.
fn search(index: Index, queries: &str, search: Search, batch: usize, ids: &str) -> Outcome {
    let queries = VectorData::read(Input::open(queries)?, &Default::default())?.vectors;
    let batches: Vec<_> =
        (0..queries.len()).step_by(batch).map(|first| queries.slice(first..queries.len().min(first + batch))).collect();
    let mut output = ArrayWriter::create(ids.as_ref(), &mut Outputs::default())?;
    for batch in &batches {
        output
            .write(index.search(batch, search)?.iter().map(|answer| answer.iter().map(|found| i64::from(found.id))))?;
    }
    output.commit(Some(search.k))?;
    let (start, mut passes) = (ProcessTime::now(), 0);
    while start.elapsed().as_secs_f64() < 0.2 {
        batches.iter().try_for_each(|batch| index.search(batch, search).map(|answers| drop(black_box(answers))))?;
        passes += 1;
    }
    Ok(serde_json::json!({ "speed": (passes * queries.len()) as f64 / start.elapsed().as_secs_f64() }))
}

/// The seconds that adding some rows to an open model takes, the first time and later, and those of training it.
fn update(model: &str, added: &str, training: &str) -> Outcome {
    let (classifier, read) =
        (Classifier::open(model)?, ReadOptions { format: Some(Format::Columns), ..ReadOptions::default() });
    let changes =
        Changes { add: Reader::changes_for(Input::open(added)?, &read, &classifier.model())?.0, remove: Vec::new() };
    let seconds = |action: &dyn Fn() -> Result<(), nimbl::Error>| {
        let start = Instant::now();
        action().map(|()| start.elapsed().as_secs_f64())
    };
    let updates = (0..50).map(|_| seconds(&|| classifier.update(&changes))).collect::<Result<Vec<_>, _>>()?;
    let train = || {
        let loading = Loading { read: read.clone(), ..Loading::default() };
        Classifier::load(training, &loading, |_, _, _| Ok(classifier.model().options().clone()), drop).map(drop)
    };
    Ok(
        serde_json::json!({ "first": updates[0], "mean": updates.iter().sum::<f64>() / 50.0, "training": seconds(&train)? }),
    )
}

/// Prints rows of four tokens and the next, from a vocabulary of 50,000 with Zipf's frequencies.
/// A token is usually one of those that the last one, or the last two, favour.
fn write_text(rows: usize, seed: u64) -> Result<(), Box<dyn Error>> {
    let (random, mut output) = (&mut nimbl_tests::generate::seeded(seed), BufWriter::new(std::io::stdout().lock()));
    let zipf = |share: f64, size: f64| ((size + 1.0).powf(share) - 1.0) as u64;
    let scatter = |key: u64| {
        (key.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(31).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 11) as f64
            / (1u64 << 53) as f64
    };
    let mut window = [0; 5];
    for _ in 0..rows {
        window.rotate_left(1);
        let share = match random.random_range(0..10) {
            0..4 => scatter(window[2] << 40 | window[3] << 16 | zipf(random.random(), 4.0) | 1 << 63),
            4..8 => scatter(window[3] << 16 | zipf(random.random(), 200.0)),
            _ => random.random(),
        };
        window[4] = zipf(share, 50_000.0);
        let [a, b, c, d, next] = window;
        writeln!(output, "w{a} w{b} w{c} w{d} w{next}")?;
    }
    Ok(output.flush()?)
}
