//! Building a large segment in the background, so that no addition has to wait for all of it.
//!
//! Answers must not depend on how fast a machine is. So a merge does not take effect when it happens to be done, but
//! after a set number of further vectors have been added. Each of those additions waits for it a little, which gives it
//! the time that it needs even if they come without a pause.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::IndexModel;
use super::build::{merged, rows_of};
use crate::Error;
use crate::vector::options::IndexOptions;
use crate::vector::segment::Segment;

/// An addition counts as at most this many vectors, so that a large one does not have to wait for longer.
const VECTORS_PER_STEP: usize = 64;
/// How long an addition of that many waits for the merges that are under way.
const PATIENCE: Duration = Duration::from_millis(250);
/// The work that is expected of a merge for each step, where a vector counts its dimensions and [`WORK_PER_VECTOR`].
/// One core with AVX2 does that in about a tenth of a second.
const WORK_PER_STEP: usize = 600_000;
const WORK_PER_VECTOR: usize = 120;
/// Sparse rows count as having at most this many dimensions.
const MOST_SPARSE_DIMENSIONS: usize = 1024;
const POLLING_INTERVAL: Duration = Duration::from_millis(1);

type Outcome = Result<Option<Arc<Segment>>, Error>;

/// A run of segments that is being built into one.
#[derive(Clone)]
pub(super) struct Merge {
    /// The position of the first segment in the index.
    first: usize,
    /// The vectors still to be added before it takes effect.
    countdown: usize,
    job: Arc<Job>,
}

struct Job {
    options: IndexOptions,
    /// As they were at the start.
    segments: Vec<Arc<Segment>>,
    /// The thread that works on it holds a clone of this.
    outcome: Arc<OnceLock<Outcome>>,
    /// A child of `fork` does not have that thread.
    process: u32,
}

impl Job {
    fn is_running(&self) -> bool {
        self.outcome.get().is_none() && Arc::strong_count(&self.outcome) > 1 && self.process == std::process::id()
    }

    fn wait(&self, deadline: Option<Instant>) {
        while self.is_running() && deadline.is_none_or(|deadline| Instant::now() < deadline) {
            std::thread::sleep(POLLING_INTERVAL);
        }
    }

    /// Waits for the segment, or builds it here if no thread does.
    fn finish(&self) -> Outcome {
        self.wait(None);
        match self.outcome.get() {
            Some(outcome) => outcome.clone(),
            None => merged(&self.options, &self.segments, None),
        }
    }
}

impl Merge {
    /// Starts on the segments from the `first` on, with half the cores, so that searches keep the others.
    pub fn start(index: &IndexModel, first: usize) -> Merge {
        let job = Job {
            options: index.options_at(first),
            segments: index.segments[first..].to_vec(),
            outcome: Arc::default(),
            process: std::process::id(),
        };
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(rayon::current_num_threads().div_ceil(2))
            .thread_name(|_| "nimbl merge".into())
            .panic_handler(drop);
        if let Ok(threads) = threads.build() {
            let (options, segments, outcome) = (job.options.clone(), job.segments.clone(), Arc::clone(&job.outcome));
            threads.spawn(move || _ = outcome.set(merged(&options, &segments, None)));
        }
        let mut dimensions = index.dimensions();
        if job.segments[0].vectors.is_sparse() {
            dimensions = dimensions.min(MOST_SPARSE_DIMENSIONS);
        }
        let work = rows_of(&job.segments) * (dimensions + WORK_PER_VECTOR);
        Merge {
            first,
            countdown: work.div_ceil(WORK_PER_STEP) * VECTORS_PER_STEP,
            job: Arc::new(job),
        }
    }

    /// The position after its last segment.
    pub fn end(&self) -> usize {
        self.first + self.job.segments.len()
    }
}

impl IndexModel {
    /// Counts an addition towards the merges that are under way, and lets those take effect whose turn it is.
    pub(super) fn await_merges(&mut self, additions: usize) -> Result<(), Error> {
        let counted = additions.min(VECTORS_PER_STEP);
        let deadline = Instant::now() + PATIENCE.mul_f64(counted as f64 / VECTORS_PER_STEP as f64);
        for merge in &mut self.merges {
            merge.job.wait(Some(deadline));
            merge.countdown = merge.countdown.saturating_sub(counted);
        }
        while let Some(due) = self.merges.iter().position(|merge| merge.countdown == 0) {
            self.adopt(due)?;
        }
        Ok(())
    }

    pub(super) fn finish_merges(&mut self) -> Result<(), Error> {
        while !self.merges.is_empty() {
            self.adopt(0)?;
        }
        Ok(())
    }

    /// Puts a merge's segment in the place of its sources, without the vectors that were removed in the meantime.
    fn adopt(&mut self, which: usize) -> Result<(), Error> {
        let merge = self.merges.remove(which);
        let mut built = merge.job.finish()?;
        let sources = merge.first..merge.end();
        if let Some(built) = built.as_mut().map(Arc::make_mut) {
            for (then, now) in merge.job.segments.iter().zip(&self.segments[sources.clone()]) {
                let removed = then
                    .mask
                    .visible(0..then.places.len())
                    .filter(|&row| now.mask.hides(row));
                for id in removed.map(|row| then.id_of(row)) {
                    if let Some(row) = built.row_of(id) {
                        built.hide(row);
                    }
                }
            }
        }
        let fewer = sources.len() - usize::from(built.is_some());
        self.segments.splice(sources, built);
        for later in &mut self.merges[which..] {
            later.first -= fewer;
        }
        Ok(())
    }
}
