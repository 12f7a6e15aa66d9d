//! Long work, done without the GIL, and interruptible by Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use nimbl::{Error, Workers};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::convert::error::OrRaise;

/// How long a signal may go unnoticed.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Whether the caller has stopped waiting.
#[derive(Default)]
pub struct Cancellation(AtomicBool);

impl Cancellation {
    /// Unwinds, without a message, if nobody wants the result any more.
    pub fn check(&self) {
        if self.0.load(Ordering::Relaxed) {
            resume_unwind(Box::new(()));
        }
    }
}

/// Runs work that may use rayon. It gets a pool of its own, since the global one has no threads after a `fork`.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    workers: Workers,
    work: impl FnOnce(&Cancellation) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(workers.count).build();
    let pool = pool
        .map_err(|error| Error::Thread(std::io::Error::other(error)))
        .or_raise()?;
    let (sender, receiver) = mpsc::channel();
    let cancellation = Arc::new(Cancellation::default());
    let theirs = Arc::clone(&cancellation);
    let caller = thread::current();
    pool.spawn(move || {
        _ = sender.send(catch_unwind(AssertUnwindSafe(|| work(&theirs))));
        caller.unpark();
    });
    let outcome = park_until(py, move || receiver.try_recv().ok());
    cancellation.0.store(true, Ordering::Relaxed);
    outcome?
        .map_err(|_| PyRuntimeError::new_err("this is a fault in nimbl, so please report it"))?
        .or_raise()
}

/// Waits for the actors. An interruption drops the request, which cancels the batches that have not started.
pub fn wait<T>(py: Python<'_>, pending: impl Future<Output = Result<T, Error>>) -> PyResult<T> {
    let mut pending = pin!(pending);
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let poll = move || match pending.as_mut().poll(&mut Context::from_waker(&waker)) {
        Poll::Ready(answers) => Some(answers),
        Poll::Pending => None,
    };
    park_until(py, poll)?.or_raise()
}

/// Lets other threads and signal handlers have a turn, in the middle of work that needs the lock.
pub fn yield_to_python(py: Python<'_>) -> PyResult<()> {
    py.detach(|| ());
    py.check_signals()
}

/// Sleeps until `ready` gives something. Whoever makes it so must unpark this thread.
pub fn park_until<T>(py: Python<'_>, mut ready: impl FnMut() -> Option<T>) -> PyResult<T> {
    loop {
        py.check_signals()?;
        match ready() {
            Some(outcome) => return Ok(outcome),
            None => py.detach(|| thread::park_timeout(SIGNAL_INTERVAL)),
        }
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
