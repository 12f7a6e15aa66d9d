//! Searching an index for the queries of a file or a pipe.
//!
//! A file is one call: its recall is measured on a sample of all its rows before any is answered, so it gets the answers
//! that the same queries get in memory. A pipe cannot wait for that. It starts as a small call does, and is measured
//! again at set row numbers, each time on the rows since the last.

use std::path::PathBuf;
use std::sync::Arc;

use nimbl_engine::vector::{FEWEST_MEASURED, QuerySample, Settlement};
use nimbl_storage::vectors::{VectorBatch, VectorReader};

use super::{Answers, Index, IndexModel, Match, Recall, Request, VectorQueries, Vectors, naming};
use crate::files::{Input, VectorOptions, Warning};
use crate::{Error, Pending};

/// A file whose queries take up to this many bytes is kept in memory while it is sampled. A larger one is read twice.
const MOST_KEPT_BYTES: usize = 1 << 28;
/// A pipe's recall is measured after each of these numbers of rows. The last is also the interval from then on.
const CHECKPOINTS: [usize; 4] = [200, 1000, 4000, 16_000];

/// Some queries, and any warnings about their rows.
struct Batch {
    vectors: Vectors,
    warnings: Vec<Warning>,
}

type Batches = Box<dyn Iterator<Item = Result<Batch, Error>> + Send>;

/// Submits the batches of one input, each with the effort that has been settled for it.
struct Source {
    index: Index,
    /// The version that answers all of the input.
    model: Arc<IndexModel>,
    request: Request,
    batches: Batches,
    settlement: Settlement,
    /// What is left of a batch that was cut at a checkpoint.
    rest: Option<Batch>,
    /// For a pipe whose recall is measured, a sample of the rows since the last checkpoint.
    sample: Option<QuerySample>,
    /// The rows that have been submitted.
    rows: usize,
    checkpoint: usize,
}

/// A batch whose matches are on their way, with what is needed to make answers of them.
type Submitted = ((Vec<Warning>, Arc<IndexModel>, Recall), Pending<Vec<Match>>);

impl Index {
    /// Searches a file or a pipe of queries in bounded memory. Yields the answers batch by batch, each with any warnings
    /// about its rows.
    pub fn search_file(
        &self,
        input: Input,
        read: &VectorOptions,
        request: Request,
    ) -> Result<impl Iterator<Item = Result<(Vec<Warning>, Answers), Error>> + use<>, Error> {
        let named = naming(&input);
        let model = self.model();
        let path = input.path().map(PathBuf::from);
        let mut source = Source {
            index: self.clone(),
            settlement: model.view(&request, 0)?.unmeasured(request.search()),
            batches: batches_of(input, read, &model)?,
            rest: None,
            sample: None,
            rows: 0,
            checkpoint: CHECKPOINTS[0],
            model,
            request,
        };
        if source.model.measures(FEWEST_MEASURED, source.request.search()) {
            match path {
                Some(path) => source.measure_file(path, read).map_err(&named)?,
                None => source.sample = Some(QuerySample::default()),
            }
        }
        let answers = |((warnings, view, recall), matches)| (warnings, Answers::new(view, matches, recall));
        let batches = self
            .pool
            .pipe(std::iter::from_fn(move || source.submit_next().transpose()))?;
        Ok(batches.map(move |batch| batch.map(answers).map_err(&named)))
    }
}

fn batches_of(input: Input, read: &VectorOptions, model: &IndexModel) -> Result<Batches, Error> {
    let batch = |VectorBatch { vectors, records }| Batch {
        vectors,
        warnings: records.map(|records| records.warnings).unwrap_or_default(),
    };
    let reader = VectorReader::queries(input, read, model)?;
    Ok(Box::new(reader.map(move |read| Ok(batch(read?)))))
}

impl Source {
    /// A view for so many queries. Each batch gets its own, since the limit on a radius's matches counts for one view.
    fn view(&self, queries: usize) -> Result<Arc<IndexModel>, Error> {
        Ok(Arc::new(self.model.view(&self.request, queries)?))
    }

    fn measure(&mut self, sample: QuerySample) -> Result<(), Error> {
        let view = self.view(sample.offered())?;
        self.settlement = pollster::block_on(self.index.measure(&view, sample, self.request.search()))?;
        Ok(())
    }

    /// Reads all of a file for its sample, and starts on it again.
    fn measure_file(&mut self, path: PathBuf, read: &VectorOptions) -> Result<(), Error> {
        let mut sample = QuerySample::default();
        let mut kept = Vec::new();
        let mut bytes = 0;
        for batch in &mut self.batches {
            let batch = batch?;
            sample = sample.of(&batch.vectors);
            bytes += batch.vectors.size_in_bytes();
            kept.push(batch);
            if bytes > MOST_KEPT_BYTES {
                kept.clear();
            }
        }
        self.batches = if bytes > MOST_KEPT_BYTES {
            batches_of(Input::open(path)?, read, &self.model)?
        } else {
            Box::new(kept.into_iter().map(Ok))
        };
        if self.model.measures(sample.offered(), self.request.search()) {
            self.measure(sample)?;
        }
        Ok(())
    }

    fn submit_next(&mut self) -> Result<Option<Submitted>, Error> {
        let Some(batch) = self.rest.take().map(Ok).or_else(|| self.batches.next()) else {
            return Ok(None);
        };
        let Batch { mut vectors, warnings } = batch?;
        if let Some(sample) = self.sample.take() {
            vectors = self.sample_until_checkpoint(sample, vectors)?;
        }
        self.rows += vectors.len();
        let view = self.view(self.rows)?;
        let Settlement { search, recall } = self.settlement;
        let queries = VectorQueries { vectors, search };
        let pending = self.index.pool.submit_to(Some(Arc::clone(&view)), Ok(queries));
        Ok(Some(((warnings, view, recall), pending)))
    }

    /// Measures the recall if a checkpoint is due. Returns the queries up to the next one, and keeps the rest for later.
    fn sample_until_checkpoint(&mut self, mut sample: QuerySample, queries: Vectors) -> Result<Vectors, Error> {
        if self.rows == self.checkpoint {
            self.measure(std::mem::take(&mut sample))?;
            let later = CHECKPOINTS.into_iter().find(|&checkpoint| checkpoint > self.rows);
            self.checkpoint = later.unwrap_or(self.rows + CHECKPOINTS[CHECKPOINTS.len() - 1]);
        }
        let room = self.checkpoint - self.rows;
        self.rest = (queries.len() > room).then(|| Batch {
            vectors: queries.slice(room..queries.len()),
            warnings: Vec::new(),
        });
        let queries = queries.slice(0..room);
        self.sample = Some(sample.of(&queries));
        Ok(queries)
    }
}
