//! What the supervisor keeps track of: which step goes to which worker next, and whose answers are complete.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use futures_channel::oneshot;
use nimbl_engine::Part;

use super::classifier_actor::{Action, Batch, Receipt, Step};
use super::messages::{Outcome, Status};
use super::{Pattern, Workers, Workload};
use crate::Error;

/// How often a step is tried before its request fails.
const ATTEMPTS: u32 = 3;

/// A step, with the number of times that it has failed.
pub(super) struct Attempt<W: Workload> {
    pub step: Arc<Step<W>>,
    failures: u32,
}

impl<W: Workload> Attempt<W> {
    /// Lets go of the batch, and returns its number. The queries may borrow the caller's memory, which must be free by
    /// the time that it has the reply.
    fn end(self) -> u64 {
        self.step.batch.number
    }
}

/// A caller's queries before they are cut into batches, with the version of the model that is to answer them.
struct Arrival<W: Workload> {
    workload: Arc<W>,
    queries: W::Queries,
    reply: oneshot::Sender<Outcome<W>>,
}

/// A caller's queries, as a run of numbered batches.
struct Request<W: Workload> {
    answers: Vec<Vec<W::Answer>>,
    missing: usize,
    reply: oneshot::Sender<Outcome<W>>,
}

pub(super) struct Schedule<W: Workload> {
    workers: Workers,
    received: u64,
    arrivals: VecDeque<Arrival<W>>,
    /// By the number of their first batch.
    requests: BTreeMap<u64, Request<W>>,
    waiting: VecDeque<Arc<Batch<W>>>,
    /// The batches being worked on, each with what its parts have found so far.
    in_flight: BTreeMap<u64, Vec<W::Found>>,
    /// Steps that any worker may take.
    shared: VecDeque<Attempt<W>>,
    /// For each worker, the searches of its own part.
    own: Vec<VecDeque<Attempt<W>>>,
}

impl<W: Workload> Schedule<W> {
    pub fn new(workers: Workers) -> Self {
        Schedule {
            workers,
            received: 0,
            arrivals: VecDeque::new(),
            requests: BTreeMap::new(),
            waiting: VecDeque::new(),
            in_flight: BTreeMap::new(),
            shared: VecDeque::new(),
            own: (0..workers.count).map(|_| VecDeque::new()).collect(),
        }
    }

    fn divides(&self, workload: &W) -> bool {
        self.workers.pattern == Pattern::Dimbl && workload.is_divisible()
    }

    pub fn add(&mut self, workload: Arc<W>, queries: W::Queries, reply: oneshot::Sender<Outcome<W>>) {
        self.arrivals.push_back(Arrival {
            workload,
            queries,
            reply,
        });
    }

    /// Cuts a request into batches. Large batches are searched faster, so the more requests wait behind this one to keep
    /// the other workers busy, the fewer pieces it gets.
    fn cut(&mut self, arrival: Arrival<W>) {
        let Arrival {
            workload,
            queries,
            reply,
        } = arrival;
        let len = W::count(&queries);
        let (fewest, most) = workload.batch_sizes();
        let sharers = if self.divides(&workload) {
            1
        } else {
            self.workers.count.div_ceil(self.arrivals.len() + 1)
        };
        // Each sharer gets equally many batches, unless that would make them too small to be worth a message.
        let even = len.div_ceil(most).next_multiple_of(sharers);
        let count = even.min(len / fewest).max(1);
        let pieces = match count {
            1 => vec![queries],
            _ => Part::split(count)
                .map(|piece| W::slice(&queries, piece.of(len)))
                .collect(),
        };
        self.requests.insert(
            self.received + 1,
            Request {
                answers: (0..count).map(|_| Vec::new()).collect(),
                missing: count,
                reply,
            },
        );
        for queries in pieces {
            self.received += 1;
            self.waiting.push_back(Arc::new(Batch {
                number: self.received,
                workload: Arc::clone(&workload),
                queries,
                shared_bounds: W::SharedBounds::default(),
            }));
        }
    }

    /// The next step for a free worker: the one of the oldest batch.
    pub fn next_for(&mut self, worker: usize) -> Option<Attempt<W>> {
        self.admit();
        // Cutting is put off until a worker runs dry, when most is known about the work to come.
        while self.shared.is_empty() && self.own[worker].is_empty() && self.in_flight.len() < self.workers.window() {
            let arrival = self.arrivals.pop_front()?;
            self.cut(arrival);
            self.admit();
        }
        let age = |queue: &VecDeque<Attempt<W>>| queue.front().map_or(u64::MAX, |attempt| attempt.step.batch.number);
        if age(&self.shared) < age(&self.own[worker]) {
            self.shared.pop_front()
        } else {
            self.own[worker].pop_front()
        }
    }

    /// Turns waiting batches into steps while there is room in flight, and drops the requests whose callers have gone.
    fn admit(&mut self) {
        while self.in_flight.len() < self.workers.window()
            && let Some(batch) = self.waiting.pop_front()
        {
            if let Some((first, request)) = self.request_of(batch.number)
                && request.reply.is_canceled()
            {
                self.abandon(first);
                continue;
            }
            self.in_flight.insert(batch.number, Vec::new());
            if self.divides(&batch.workload) {
                for (queue, part) in self.own.iter_mut().zip(Part::split(self.workers.count)) {
                    queue.push_back(first_attempt(&batch, Action::Search(part)));
                }
            } else {
                self.shared.push_back(first_attempt(&batch, Action::Answer));
            }
        }
    }

    /// Records what a worker made of a step.
    pub fn settle(&mut self, worker: usize, attempt: Attempt<W>, receipt: Receipt<W>) {
        let batch = &attempt.step.batch;
        let failures = attempt.failures + 1;
        let Some(found) = self.in_flight.get_mut(&batch.number) else {
            return;
        };
        match receipt {
            Receipt::Searched(part) => {
                found.push(part);
                if found.len() == self.workers.count {
                    self.shared
                        .push_back(first_attempt(batch, Action::Merge(std::mem::take(found))));
                }
            }
            Receipt::Answered(answers) => self.complete(attempt.end(), answers),
            Receipt::Refused(error) => self.fail(attempt.end(), error.into()),
            Receipt::Panicked(cause) if failures == ATTEMPTS => {
                let batch = attempt.end();
                self.fail(
                    batch,
                    Error::BatchFailed {
                        batch,
                        attempts: failures,
                        cause,
                    },
                );
            }
            Receipt::Panicked(_) => self.own[worker].push_front(Attempt { failures, ..attempt }),
        }
    }

    /// The request that a batch belongs to, with the number of its first batch.
    fn request_of(&mut self, batch: u64) -> Option<(u64, &mut Request<W>)> {
        self.requests
            .range_mut(..=batch)
            .next_back()
            .map(|(&first, request)| (first, request))
    }

    fn complete(&mut self, batch: u64, answers: Vec<W::Answer>) {
        self.in_flight.remove(&batch);
        let Some((first, request)) = self.request_of(batch) else {
            return;
        };
        request.answers[(batch - first) as usize] = answers;
        request.missing -= 1;
        if request.missing == 0
            && let Some(Request { answers, reply, .. }) = self.requests.remove(&first)
        {
            let joined = answers.into_iter().reduce(|mut all, mut next| {
                all.append(&mut next);
                all
            });
            // A caller that has gone needs no answer.
            drop(reply.send(Ok(joined.unwrap_or_default())));
        }
    }

    fn fail(&mut self, batch: u64, error: Error) {
        if let Some((first, _)) = self.request_of(batch)
            && let Some(request) = self.abandon(first)
        {
            drop(request.reply.send(Err(error)));
        }
    }

    /// Drops a request with all its batches and steps.
    fn abandon(&mut self, first: u64) -> Option<Request<W>> {
        let request = self.requests.remove(&first)?;
        let numbers = first..first + request.answers.len() as u64;
        self.waiting.retain(|batch| !numbers.contains(&batch.number));
        self.in_flight.retain(|number, _| !numbers.contains(number));
        for queue in self.own.iter_mut().chain([&mut self.shared]) {
            queue.retain(|attempt| !numbers.contains(&attempt.step.batch.number));
        }
        Some(request)
    }

    pub fn is_idle(&self) -> bool {
        self.arrivals.is_empty() && self.requests.is_empty()
    }

    pub fn status(&self, restarts: u64) -> Status {
        let waiting = self.arrivals.len() + self.waiting.len();
        Status {
            received: self.received,
            waiting,
            in_flight: self.in_flight.len(),
            restarts,
        }
    }
}

fn first_attempt<W: Workload>(batch: &Arc<Batch<W>>, action: Action<W>) -> Attempt<W> {
    Attempt {
        step: Arc::new(Step {
            batch: Arc::clone(batch),
            action,
        }),
        failures: 0,
    }
}

#[cfg(test)]
mod tests;
