//! The lock under which an estimator is changed.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::waiting::park_until;

/// Lets threads make their changes one at a time, in order of arrival, so that a stream of small changes cannot starve
/// a large one. A thread that waits has released the interpreter, and hears Ctrl-C. Queries never take it.
#[pyclass(frozen, module = "nimbl._native")]
#[derive(Default)]
pub struct Lock {
    /// The thread that holds the lock, and then those that wait for it.
    queue: Mutex<VecDeque<Thread>>,
}

impl Lock {
    fn queue(&self) -> MutexGuard<'_, VecDeque<Thread>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Lock {
    #[new]
    fn new() -> Lock {
        Lock::default()
    }

    /// Calls `change` with the lock held, and returns its result.
    fn run<'py>(&self, change: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let place = Place::take(self)?;
        park_until(change.py(), || place.is_first().then_some(()))?;
        change.call0()
    }
}

/// The current thread's place in the queue, which it gives up however the call ends.
struct Place<'a>(&'a Lock);

impl<'a> Place<'a> {
    fn take(lock: &'a Lock) -> PyResult<Place<'a>> {
        let mut queue = lock.queue();
        // A signal handler runs on the thread that it interrupts, which would wait for itself.
        if queue.iter().any(is_current) {
            return Err(PyRuntimeError::new_err(
                "this thread is in the middle of a change; make the next one after it",
            ));
        }
        queue.push_back(thread::current());
        Ok(Place(lock))
    }

    fn is_first(&self) -> bool {
        self.0.queue().front().is_some_and(is_current)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut queue = self.0.queue();
        queue.retain(|thread| !is_current(thread));
        if let Some(next) = queue.front() {
            next.unpark();
        }
    }
}

fn is_current(thread: &Thread) -> bool {
    thread.id() == thread::current().id()
}
