//! What the papers' experiments need and the runner does not show. Each command prints one JSON object.

mod cnns;
mod shares;

use std::error::Error;

use nimbl::vectors::IndexOptions;
use nimbl::{Classifier, Workers};
use serde_json::json;

type Outcome = Result<serde_json::Value, Box<dyn Error>>;

const USAGE: &str = "usage: nimbl-papers cluster SEED VECTORS [CLUSTERS] | buckets SEED VECTORS QUERIES K | \
    cnnsk SEED VECTORS CLASSES QUERIES | statistics MODEL | shares MODEL TEST METHOD PATTERN WORKERS own|shared FEWEST";

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let seeded = |seed: &str| {
        seed.parse().map(|seed| IndexOptions {
            seed,
            ..IndexOptions::default()
        })
    };
    let result = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["cluster", seed, vectors] => cnns::cluster(vectors, &seeded(seed)?),
        ["cluster", seed, vectors, clusters] => cnns::cluster(
            vectors,
            &IndexOptions {
                clusters: Some(clusters.parse()?),
                ..seeded(seed)?
            },
        ),
        ["buckets", seed, vectors, queries, k] => cnns::buckets(vectors, queries, k.parse()?, seeded(seed)?),
        ["cnnsk", seed, vectors, classes, queries] => cnns::classify(vectors, classes, queries, &seeded(seed)?),
        ["statistics", model] => statistics(model),
        [
            "shares",
            model,
            test,
            method,
            pattern,
            workers,
            board @ ("own" | "shared"),
            fewest,
        ] => {
            let model = Classifier::open(model)?.model().with_search(method.parse()?, None)?;
            let workers = Workers {
                count: workers.parse()?,
                pattern: pattern.parse()?,
            };
            shares::measure(model, test, workers, board == "shared", fewest.parse()?)
        }
        _ => Err(USAGE.into()),
    };
    println!("{}", result?);
    Ok(())
}

fn statistics(model: &str) -> Outcome {
    let classifier = Classifier::open(model)?;
    let model = classifier.model();
    let features = classifier.model().features();
    Ok(json!({
        "instances": model.instances(),
        "classes": model.classes().len(),
        "entropy": model.entropy(),
        "values": features.iter().map(|feature| feature.statistics.values).collect::<Vec<_>>(),
        "weights": features.iter().map(|feature| feature.weight).collect::<Vec<_>>(),
    }))
}
