//! The supervisor: it starts the classifier actors, keeps them busy, and replaces those that fail.

use std::sync::Arc;

use actix::{Actor, ActorContext, ActorFutureExt, Addr, AsyncContext, Context, Handler, MessageResult, ResponseFuture};
use futures_channel::oneshot;

use super::classifier_actor::{ClassifierActor, Perform, Receipt};
use super::messages::{Ask, GetStatus, Outcome, Shutdown, Submit, Trial};
use super::schedule::{Attempt, Schedule};
use super::thread::ActorThread;
use super::{Current, Pending, Workers, Workload};
use crate::Error;

/// The place of one classifier actor.
struct Seat<W: Workload> {
    actor: ActorThread<ClassifierActor<W>>,
    busy: bool,
}

impl<W: Workload> Seat<W> {
    fn new() -> Result<Self, Error> {
        Ok(Seat {
            actor: ActorThread::start("nimbl worker", ClassifierActor::new)?,
            busy: false,
        })
    }
}

/// Runs MUMBL or DIMBL over numbered batches. Send it [`Ask`], [`GetStatus`] and [`Shutdown`].
///
/// A classifier that panics is replaced and its batch is sent again. After three failures the request gets
/// [`Error::BatchFailed`], and other requests go on.
pub struct Supervisor<W: Workload> {
    workload: Arc<Current<W>>,
    seats: Vec<Seat<W>>,
    schedule: Box<Schedule<W>>,
    /// The requests that are being settled, and are not in the schedule yet.
    settling: usize,
    restarts: u64,
    /// Those who wait for the shutdown that they asked for.
    closers: Vec<oneshot::Sender<()>>,
}

impl<W: Workload> Supervisor<W> {
    /// A supervisor to [start](Actor::start) in an actix system. Its classifiers all share the one `workload`.
    pub fn new(workload: Arc<W>, workers: Workers) -> Result<Self, Error> {
        Supervisor::following(Current::new(workload), workers)
    }

    pub(super) fn following(workload: Arc<Current<W>>, workers: Workers) -> Result<Self, Error> {
        let schedule = Box::new(Schedule::new(workers.check()?));
        let seats = (0..workers.count).map(|_| Seat::new()).collect::<Result<_, _>>()?;
        Ok(Supervisor {
            workload,
            seats,
            schedule,
            settling: 0,
            restarts: 0,
            closers: Vec::new(),
        })
    }

    fn accept(&mut self, request: Submit<W>, context: &mut Context<Self>) {
        // Dropping the reply tells the caller that the engine has stopped.
        if !self.closers.is_empty() {
            return;
        }
        let Submit {
            workload,
            queries,
            reply,
        } = request;
        let workload = workload.unwrap_or_else(|| self.workload.get());
        if !workload.needs_settling(&queries) {
            self.schedule.add(workload, queries, reply);
            return self.advance(context);
        }
        self.settling += 1;
        let settled = settle(Arc::clone(&workload), queries, context.address());
        context.spawn(
            actix::fut::wrap_future(settled).map(|settled, supervisor: &mut Self, context| {
                supervisor.settling -= 1;
                match settled {
                    Ok(queries) => supervisor.schedule.add(workload, queries, reply),
                    Err(error) => drop(reply.send(Err(error))),
                }
                supervisor.advance(context);
            }),
        );
    }

    /// Frees a worker that has done a step, or replaces it if it panicked.
    fn receive(&mut self, worker: usize, attempt: Attempt<W>, receipt: Receipt<W>) {
        let seat = &mut self.seats[worker];
        seat.busy = false;
        // If no new thread can be started, the next step fails too, and uses up one of its attempts.
        if matches!(receipt, Receipt::Panicked(_))
            && let Ok(new) = Seat::new()
        {
            std::mem::replace(seat, new).actor.join();
            self.restarts += 1;
        }
        self.schedule.settle(worker, attempt, receipt);
    }

    /// Gives each free worker a step, and stops if that is all there is left to do.
    fn advance(&mut self, context: &mut Context<Self>) {
        for (worker, seat) in self.seats.iter_mut().enumerate().filter(|(_, seat)| !seat.busy) {
            let Some(attempt) = self.schedule.next_for(worker) else {
                continue;
            };
            seat.busy = true;
            let sent = seat.actor.address.send(Perform(Arc::clone(&attempt.step)));
            let reply = actix::fut::wrap_future(sent).map(move |receipt, supervisor: &mut Self, context| {
                let receipt = receipt.unwrap_or_else(|error| Receipt::Panicked(error.to_string()));
                supervisor.receive(worker, attempt, receipt);
                supervisor.advance(context);
            });
            context.spawn(reply);
        }
        let is_idle = self.settling == 0 && self.schedule.is_idle() && self.seats.iter().all(|seat| !seat.busy);
        if is_idle && !self.closers.is_empty() {
            context.stop();
        }
    }
}

/// Fixes what depends on a request as a whole, before it is cut. Its trials go through the supervisor like any request.
async fn settle<W: Workload>(
    workload: Arc<W>,
    queries: W::Queries,
    supervisor: Addr<Supervisor<W>>,
) -> Result<W::Queries, Error> {
    let ask = |queries| {
        let (reply, outcome) = oneshot::channel();
        let workload = Arc::clone(&workload);
        supervisor.do_send(Trial {
            workload,
            queries,
            reply,
        });
        Pending(outcome)
    };
    workload.settle(queries, ask).await
}

impl<W: Workload> Actor for Supervisor<W> {
    type Context = Context<Self>;

    fn stopped(&mut self, _: &mut Context<Self>) {
        for seat in self.seats.drain(..) {
            seat.actor.join();
        }
        self.closers.clear();
    }
}

impl<W: Workload> Handler<Submit<W>> for Supervisor<W> {
    type Result = ();

    fn handle(&mut self, request: Submit<W>, context: &mut Context<Self>) {
        self.accept(request, context);
    }
}

impl<W: Workload> Handler<Trial<W>> for Supervisor<W> {
    type Result = ();

    fn handle(&mut self, trial: Trial<W>, context: &mut Context<Self>) {
        self.schedule.add(trial.workload, trial.queries, trial.reply);
        self.advance(context);
    }
}

impl<W: Workload> Handler<Ask<W>> for Supervisor<W> {
    type Result = ResponseFuture<Outcome<W>>;

    fn handle(&mut self, Ask(queries): Ask<W>, context: &mut Context<Self>) -> Self::Result {
        let (reply, outcome) = oneshot::channel();
        let workload = None;
        self.accept(
            Submit {
                workload,
                queries,
                reply,
            },
            context,
        );
        Box::pin(Pending(outcome))
    }
}

impl<W: Workload> Handler<GetStatus> for Supervisor<W> {
    type Result = MessageResult<GetStatus>;

    fn handle(&mut self, _: GetStatus, _: &mut Context<Self>) -> Self::Result {
        MessageResult(self.schedule.status(self.restarts))
    }
}

impl<W: Workload> Handler<Shutdown> for Supervisor<W> {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, _: Shutdown, context: &mut Context<Self>) -> Self::Result {
        let (closer, closed) = oneshot::channel();
        self.closers.push(closer);
        self.advance(context);
        Box::pin(async { _ = closed.await })
    }
}
