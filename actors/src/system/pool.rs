//! A supervisor on a thread of its own, for callers that are not actors.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::task::{Context, Poll};
use std::thread;

use actix::Addr;
use futures_channel::oneshot;

use super::messages::{Outcome, Shutdown, Submit};
use super::thread::ActorThread;
use super::{Current, Supervisor, Workers, Workload};
use crate::Error;

/// A batch's answers, beside what the caller sent along with it.
pub type Piped<T, W> = Result<(T, Vec<<W as Workload>::Answer>), Error>;

/// Answers that are on their way. Await them on any executor, or [wait](Pending::wait) for them on any thread.
/// Dropping them cancels the batches that have not started.
#[must_use = "dropping it cancels the work"]
pub struct Pending<A>(pub(super) oneshot::Receiver<Result<Vec<A>, Error>>);

impl<A> Pending<A> {
    /// Blocks until the answers are there.
    pub fn wait(self) -> Result<Vec<A>, Error> {
        pollster::block_on(self)
    }
}

impl<A> Future for Pending<A> {
    type Output = Result<Vec<A>, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0)
            .poll(context)
            .map(|reply| reply.unwrap_or(Err(Error::Stopped)))
    }
}

/// The supervisor's thread, and the process that it runs in: a child of `fork` has this struct but none of the threads.
struct Running<W: Workload> {
    supervisor: ActorThread<Supervisor<W>>,
    process: u32,
}

/// A workload with its actors, which start when they are first needed.
pub(crate) struct Pool<W: Workload> {
    pub workload: Arc<Current<W>>,
    pub workers: Workers,
    running: Mutex<Option<Running<W>>>,
    /// For queries answered on their callers' threads.
    scratches: Mutex<Vec<Box<W::Scratch>>>,
}

impl<W: Workload> Pool<W> {
    pub fn new(workload: Arc<Current<W>>, workers: Workers) -> Arc<Self> {
        Arc::new(Pool {
            workload,
            workers,
            running: Mutex::new(None),
            scratches: Mutex::default(),
        })
    }

    pub fn address(&self) -> Result<Addr<Supervisor<W>>, Error> {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        forget_inherited(&mut running);
        let running = match &mut *running {
            Some(running) => running,
            idle => {
                let supervisor = Supervisor::following(Arc::clone(&self.workload), self.workers)?;
                let supervisor = ActorThread::start("nimbl supervisor", || supervisor)?;
                idle.insert(Running {
                    supervisor,
                    process: std::process::id(),
                })
            }
        };
        Ok(running.supervisor.address.clone())
    }

    pub fn submit(&self, queries: Result<W::Queries, Error>) -> Pending<W::Answer> {
        self.submit_to(None, queries)
    }

    /// As [`Pool::submit`], for a certain version or view of the model if one is given.
    pub fn submit_to(&self, workload: Option<Arc<W>>, queries: Result<W::Queries, Error>) -> Pending<W::Answer> {
        let (reply, outcome) = oneshot::channel();
        match queries.and_then(|queries| Ok((queries, self.address()?))) {
            Ok((queries, address)) => address.do_send(Submit {
                workload,
                queries,
                reply,
            }),
            Err(error) => _ = reply.send(Err(error)),
        }
        Pending(outcome)
    }

    /// Answers on the calling thread, which for a few queries is sooner than any message could arrive.
    pub fn answer_here(&self, queries: &W::Queries) -> Outcome<W> {
        self.answer_here_with(&self.workload.get(), queries)
    }

    pub fn answer_here_with(&self, workload: &W, queries: &W::Queries) -> Outcome<W> {
        let scratches = || self.scratches.lock().unwrap_or_else(PoisonError::into_inner);
        let mut scratch = scratches().pop().unwrap_or_default();
        let answers = workload.answer(queries, &mut scratch);
        scratches().push(scratch);
        Ok(answers?)
    }

    pub fn is_too_few_to_share(&self, queries: usize) -> bool {
        queries < self.workload.get().batch_sizes().0 && self.workers.pattern == super::Pattern::Mumbl
    }

    /// Answers a batch, by the actors unless it is too small to share.
    pub fn answer(&self, queries: W::Queries) -> Outcome<W> {
        if self.is_too_few_to_share(W::count(&queries)) {
            self.answer_here(&queries)
        } else {
            self.submit(Ok(queries)).wait()
        }
    }

    /// Answers batch after batch, drawing only as far ahead as keeps the actors busy.
    pub fn stream(
        &self,
        mut batches: impl Iterator<Item = Result<W::Queries, Error>>,
    ) -> impl Iterator<Item = Outcome<W>> {
        let mut window = VecDeque::new();
        std::iter::from_fn(move || {
            let room = self.workers.window() - window.len();
            for queries in batches.by_ref().take(room) {
                window.push_back(self.submit(queries));
            }
            window.pop_front().map(Pending::wait)
        })
    }

    /// As [`Pool::stream`], but draws on another thread, so that a source which blocks does not hold back answers.
    /// The source submits each batch as it is drawn, with a `T` that is handed back beside its answers. The first error
    /// ends the stream.
    pub fn pipe<T: Send + 'static, S>(
        &self,
        batches: S,
    ) -> Result<impl Iterator<Item = Piped<T, W>> + use<W, T, S>, Error>
    where
        S: Iterator<Item = Result<(T, Pending<W::Answer>), Error>> + Send + 'static,
    {
        let (sender, receiver) = mpsc::sync_channel(self.workers.window());
        let draw = move || {
            for batch in batches {
                let failed = batch.is_err();
                let caller_has_gone = sender.send(batch).is_err();
                if failed || caller_has_gone {
                    break;
                }
            }
        };
        let builder = thread::Builder::new().name("nimbl reader".into());
        let mut reader = Some(builder.spawn(draw).map_err(Error::Thread)?);
        let answers = receiver.into_iter().map(|batch| {
            let (kept, pending) = batch?;
            Ok((kept, pending.wait()?))
        });
        // A source that panics must not look like one that has ended.
        let ending = std::iter::from_fn(move || match reader.take()?.join() {
            Ok(()) => None,
            Err(_) => Some(Err(Error::Stopped)),
        });
        Ok(answers.chain(ending))
    }
}

impl<W: Workload> Drop for Pool<W> {
    /// Lets the work in hand finish, and then ends all threads.
    fn drop(&mut self) {
        let running = self.running.get_mut().unwrap_or_else(PoisonError::into_inner);
        forget_inherited(running);
        if let Some(Running { supervisor, .. }) = running.take() {
            supervisor.address.do_send(Shutdown);
            supervisor.join();
        }
    }
}

/// Lets go of a system that was started before a `fork`, without waiting for threads that are not there.
fn forget_inherited<W: Workload>(running: &mut Option<Running<W>>) {
    std::mem::forget(running.take_if(|running| running.process != std::process::id()));
}
