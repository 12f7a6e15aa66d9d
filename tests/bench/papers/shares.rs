//! The CPU time of every step of a classification. The real supervisor cuts the batches and hands them to real actors,
//! but only one step runs at a time, so that any number of actors can be timed on any machine.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use cpu_time::{ProcessTime, ThreadTime};
use nimbl::files::{Emit, Format, Input, Output, ReadOptions, Reader, Writer};
use nimbl::system::{Part, Workload};
use nimbl::{EngineError, Handle, Model, Prediction, Queries, Workers};
use nimbl_engine::symbolic::{Found, Scratch, SharedBounds};
use serde_json::{Value, json};

use crate::Outcome;

/// Queries that know where they came from: a block of the file, and a row of that block.
struct Batch {
    block: usize,
    first: usize,
    queries: Queries,
}

struct Timed {
    model: Model,
    /// A shared board flatters the parts that run last, which find all the others' limits on it.
    shares_board: bool,
    fewest_queries: usize,
    steps: Mutex<Vec<Value>>,
}

impl Timed {
    fn time<T>(&self, batch: &Batch, action: &str, work: impl FnOnce() -> T) -> T {
        let mut steps = self.steps.lock().unwrap_or_else(PoisonError::into_inner);
        let start = ThreadTime::now();
        let result = work();
        let seconds = start.elapsed().as_secs_f64();
        steps.push(json!({ "block": batch.block, "first": batch.first, "action": action, "seconds": seconds }));
        result
    }
}

impl Workload for Timed {
    type Queries = Batch;
    type Found = Found;
    type SharedBounds = SharedBounds;
    type Answer = Prediction;
    type Scratch = Scratch;

    fn count(batch: &Batch) -> usize {
        Model::count(&batch.queries)
    }

    fn slice(batch: &Batch, range: Range<usize>) -> Batch {
        Batch {
            block: batch.block,
            first: batch.first + range.start,
            queries: Model::slice(&batch.queries, range),
        }
    }

    fn batch_sizes(&self) -> (usize, usize) {
        let (fewest, most) = self.model.batch_sizes();
        (fewest.min(self.fewest_queries), most)
    }

    fn answer(&self, batch: &Batch, scratch: &mut Scratch) -> Result<Vec<Prediction>, EngineError> {
        self.time(batch, "answer", || self.model.answer(&batch.queries, scratch))
    }

    fn search(
        &self,
        batch: &Batch,
        part: Part,
        shared_bounds: &SharedBounds,
        scratch: &mut Scratch,
    ) -> Result<Found, EngineError> {
        let own = SharedBounds::default();
        let shared_bounds = if self.shares_board { shared_bounds } else { &own };
        self.time(batch, "search", || {
            self.model.search(&batch.queries, part, shared_bounds, scratch)
        })
    }

    fn merge(&self, batch: &Batch, parts: &[Found], scratch: &mut Scratch) -> Result<Vec<Prediction>, EngineError> {
        self.time(batch, "merge", || self.model.merge(&batch.queries, parts, scratch))
    }
}

/// The seconds of reading and of writing each block, of each step, and of the whole process while the steps ran.
pub fn measure(model: Model, test: &str, workers: Workers, shares_board: bool, fewest_queries: usize) -> Outcome {
    let options = ReadOptions {
        format: Some(Format::Columns),
        ..ReadOptions::default()
    };
    let mut blocks = Vec::new();
    let mut reading = Vec::new();
    let mut start = ThreadTime::now();
    for records in Reader::queries_for(Input::open(test)?, &options, &model) {
        blocks.push(records?);
        reading.push(std::mem::replace(&mut start, ThreadTime::now()).elapsed().as_secs_f64());
    }

    let timed = Timed {
        model,
        shares_board,
        fewest_queries,
        steps: Mutex::default(),
    };
    let handle = Handle::from(timed).with_workers(workers)?;
    let start = ProcessTime::now();
    let batches = blocks.into_iter().enumerate().map(|(block, records)| {
        let queries = records.features.clone().into();
        Ok((
            records,
            Batch {
                block,
                first: 0,
                queries,
            },
        ))
    });
    let answered = handle.pipe(batches)?.collect::<Result<Vec<_>, _>>()?;
    let process = start.elapsed().as_secs_f64();

    let mut writer = Writer::new(Output::create(format!("{test}.out"))?, Emit::Rows);
    let mut writing = Vec::new();
    for (records, predictions) in &answered {
        let start = ThreadTime::now();
        writer.write(records, predictions)?;
        writing.push(start.elapsed().as_secs_f64());
    }
    let timed = handle.model();
    let steps = timed.steps.lock().unwrap_or_else(PoisonError::into_inner);
    Ok(json!({ "reading": reading, "writing": writing, "steps": *steps, "process": process }))
}
