//! Timings that need the library rather than the runner. Each prints one JSON object for the benchmark scripts.

mod symbolic;
mod text;
mod vectors;

use std::error::Error;
use std::time::Instant;

use nimbl::vectors::{Effort, Search};

type Outcome = Result<serde_json::Value, Box<dyn Error>>;

const USAGE: &str = "usage: nimbl-stopwatch latency|batch MODEL TEST | read DATA | text ROWS SEED \
    | model train|leave-one-out|folds|tune|votes|neighbours|prune|add MODEL DATA \
    | vectors build|cluster|add|remove|search INDEX DATA \
    | search INDEX QUERIES K RECALL|exact BATCH IDS [INSTRUCTIONS]";

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let result = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["latency", model, test] => symbolic::latency(model, test),
        ["batch", model, test] => symbolic::batch(model, test),
        ["read", data] => symbolic::scan(data),
        ["text", rows, seed] => return text::write_text(rows.parse()?, seed.parse()?),
        ["model", operation, model, data] => symbolic::operate(operation, model, data),
        ["vectors", operation, index, data] => vectors::operate(operation, index, data),
        ["search", index, queries, k, effort, batch, ids, ref instructions @ ..] => {
            let effort = if effort == "exact" {
                Effort::Exact
            } else {
                Effort::Recall(effort.parse()?)
            };
            let index = vectors::open_index(index, instructions.first().copied())?;
            vectors::search(index, queries, Search { k: k.parse()?, effort }, batch.parse()?, ids)
        }
        _ => Err(USAGE.into()),
    };
    println!("{}", result?);
    Ok(())
}

/// The seconds that an action takes.
fn timed<T, E: Error + 'static>(action: impl FnOnce() -> Result<T, E>) -> Outcome {
    let start = Instant::now();
    let _result = std::hint::black_box(action()?);
    Ok(serde_json::json!({ "seconds": start.elapsed().as_secs_f64() }))
}
