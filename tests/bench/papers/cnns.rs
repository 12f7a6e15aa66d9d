//! TSK, the buckets of CNNS, and CNNSk, on vectors that the scripts have prepared.

use std::error::Error;

use nimbl::files::{Input, VectorData};
use nimbl::system::Workload;
use nimbl::vectors::{Clustering, CnnsModel, Effort, Embedding, IndexModel, IndexOptions, Search, Vectors};
use nimbl::{Distribution, Rows};
use nimbl_engine::vector::{Queries, Scratch};
use serde_json::json;

use crate::Outcome;

fn read(path: &str) -> Result<Vectors, Box<dyn Error>> {
    Ok(VectorData::read(Input::open(path)?, &Default::default())?.vectors)
}

fn scanned_share(scratch: &Scratch, queries: &Vectors, index: &IndexModel) -> f64 {
    scratch.counters.scanned as f64 / (queries.len() * index.len()) as f64
}

pub fn cluster(vectors: &str, options: &IndexOptions) -> Outcome {
    let found = Clustering::new(&read(vectors)?, options)?;
    Ok(json!({ "labels": found.labels, "support_vectors": found.representatives[..found.support_vectors] }))
}

/// Each query's first bucket, and its `k` nearest within the usual probes.
pub fn buckets(vectors: &str, queries: &str, k: usize, options: IndexOptions) -> Outcome {
    let index = IndexModel::build(
        &read(vectors)?,
        &IndexOptions {
            embedding: Some(Embedding::Spectral),
            ..options
        },
    )?;
    let search = Search {
        k,
        effort: Effort::Probes(index.usual_probes()),
    };
    let queries = Queries {
        vectors: read(queries)?,
        search,
    };
    let scratch = &mut Scratch::default();
    let routes = index.nearest_buckets(&queries.vectors, 1, scratch)?;
    let first: Vec<_> = routes.iter().map(|route| index.bucket(route[0] as usize)).collect();
    let answers = index.answer(&queries, scratch)?;
    let nearest: Vec<Vec<u32>> = answers
        .iter()
        .map(|answer| answer.iter().map(|found| found.id).collect())
        .collect();
    Ok(json!({ "first": first, "nearest": nearest, "scanned": scanned_share(scratch, &queries.vectors, &index) }))
}

/// `classes` has a line for each vector.
pub fn classify(vectors: &str, classes: &str, queries: &str, options: &IndexOptions) -> Outcome {
    let classes = Rows::collect(std::fs::read_to_string(classes)?.lines().map(|class| [class]))?;
    let model = CnnsModel::train(&read(vectors)?, &classes, None, options)?;
    let queries = read(queries)?;
    let scratch = &mut Scratch::default();
    let predictions = model.answer(&(queries.clone(), Distribution::None), scratch)?;
    let labels: Vec<_> = predictions.iter().map(|prediction| prediction.label.to_str()).collect();
    Ok(json!({ "labels": labels, "scanned": scanned_share(scratch, &queries, model.index()) }))
}
