//! Timings of indexes and clustering.

use std::error::Error;
use std::hint::black_box;

use cpu_time::ProcessTime;
use nimbl::Workers;
use nimbl::files::{Input, Outputs, VectorData};
use nimbl::vectors::{Clustering, Index, IndexOptions, Search};
use nimbl_storage::vectors::ArrayWriter;

use crate::{Outcome, USAGE, timed};

/// An index with one worker.
pub fn open_index(path: &str, instructions: Option<&str>) -> Result<Index, Box<dyn Error>> {
    let mut index = Index::open(path)?;
    if let Some(instructions) = instructions {
        index = index.model().with_instructions(instructions.parse()?)?.into();
    }
    Ok(index.with_workers(Workers {
        count: 1,
        ..Workers::default()
    })?)
}

/// Queries per CPU second, of all threads together, in batches of the given size. A first pass warms the caches.
pub fn search(index: Index, queries: &str, search: Search, batch: usize, ids: &str) -> Outcome {
    let queries = VectorData::read(Input::open(queries)?, &Default::default())?.vectors;
    let batches: Vec<_> = (0..queries.len())
        .step_by(batch)
        .map(|first| queries.slice(first..queries.len().min(first + batch)))
        .collect();
    let mut output = ArrayWriter::create(ids.as_ref(), &mut Outputs::default())?;
    for batch in &batches {
        output.write(
            index
                .search(batch, search)?
                .iter()
                .map(|answer| answer.iter().map(|found| i64::from(found.id))),
        )?;
    }
    output.finish(Some(search.k))?.commit()?;
    let start = ProcessTime::now();
    let mut passes = 0;
    while start.elapsed().as_secs_f64() < 0.2 {
        batches
            .iter()
            .try_for_each(|batch| index.search(batch, search).map(|answers| drop(black_box(answers))))?;
        passes += 1;
    }
    Ok(serde_json::json!({ "speed": (passes * queries.len()) as f64 / start.elapsed().as_secs_f64() }))
}

/// Times an operation on an open index, or with its distance on vectors that have been read.
/// As many ids are removed as there are vectors.
pub fn operate(operation: &str, index: &str, data: &str) -> Outcome {
    let index = open_index(index, None)?;
    let vectors = VectorData::read(Input::open(data)?, &Default::default())?.vectors;
    let options = IndexOptions {
        distance: index.model().options().distance,
        ..IndexOptions::default()
    };
    match operation {
        "build" => timed(|| Index::build(&vectors, &options)),
        "cluster" => timed(|| {
            Clustering::new(
                &vectors,
                &IndexOptions {
                    clusters: Some(10),
                    ..options
                },
            )
        }),
        "add" => timed(|| index.update(Some(&vectors), &[])),
        "remove" => timed(|| index.update(None, &Vec::from_iter(0..vectors.len() as u32))),
        "search" => timed(|| index.search(&vectors, Search::nearest(10))),
        _ => Err(USAGE.into()),
    }
}
