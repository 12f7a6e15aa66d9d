//! The schedule, driven without actors by workers that finish in a seeded order.

use std::ops::Range;

use nimbl_engine::Error as EngineError;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

const FEWEST: usize = 2;
const MOST: usize = 5;
const PATTERNS: [Pattern; 2] = [Pattern::Mumbl, Pattern::Dimbl];

/// Answers each query with itself.
struct Echo {
    divisible: bool,
}

impl Workload for Echo {
    type Queries = Vec<usize>;
    type Found = Part;
    type SharedBounds = ();
    type Answer = usize;
    type Scratch = ();

    fn count(queries: &Vec<usize>) -> usize {
        queries.len()
    }

    fn slice(queries: &Vec<usize>, range: Range<usize>) -> Vec<usize> {
        queries[range].to_vec()
    }

    fn batch_sizes(&self) -> (usize, usize) {
        (FEWEST, MOST)
    }

    fn is_divisible(&self) -> bool {
        self.divisible
    }

    fn answer(&self, queries: &Vec<usize>, _: &mut ()) -> Result<Vec<usize>, EngineError> {
        Ok(queries.clone())
    }

    fn search(&self, _: &Vec<usize>, part: Part, _: &(), _: &mut ()) -> Result<Part, EngineError> {
        assert!(self.divisible);
        Ok(part)
    }

    fn merge(&self, queries: &Vec<usize>, parts: &[Part], _: &mut ()) -> Result<Vec<usize>, EngineError> {
        let mut covered: Vec<usize> = parts.iter().flat_map(|part| part.of(60)).collect();
        covered.sort_unstable();
        assert_eq!(covered, Vec::from_iter(0..60), "a merge gets every part once");
        Ok(queries.clone())
    }
}

fn request(schedule: &mut Schedule<Echo>, queries: Range<usize>, divisible: bool) -> oneshot::Receiver<Outcome<Echo>> {
    let (reply, outcome) = oneshot::channel();
    schedule.add(Arc::new(Echo { divisible }), queries.collect(), reply);
    outcome
}

fn outcome(mut receiver: oneshot::Receiver<Outcome<Echo>>) -> Outcome<Echo> {
    receiver.try_recv().unwrap().expect("the request has ended")
}

fn perform(attempt: &Attempt<Echo>) -> Receipt<Echo> {
    let Batch { workload, queries, .. } = &*attempt.step.batch;
    match &attempt.step.action {
        Action::Answer => Receipt::Answered(workload.answer(queries, &mut ()).unwrap()),
        Action::Search(part) => Receipt::Searched(workload.search(queries, *part, &(), &mut ()).unwrap()),
        Action::Merge(parts) => Receipt::Answered(workload.merge(queries, parts, &mut ()).unwrap()),
    }
}

/// Gives out steps until none is left. A random busy worker finishes next, with the receipt that `work` makes.
fn drain(schedule: &mut Schedule<Echo>, seed: u64, mut work: impl FnMut(&Attempt<Echo>) -> Receipt<Echo>) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let count = schedule.workers.count;
    let mut busy: Vec<(usize, Attempt<Echo>)> = Vec::new();
    loop {
        for worker in 0..count {
            if busy.iter().all(|(other, _)| *other != worker)
                && let Some(attempt) = schedule.next_for(worker)
            {
                if let Action::Search(part) = attempt.step.action {
                    assert_eq!(
                        Some(part),
                        Part::split(count).nth(worker),
                        "a worker searches only its own part"
                    );
                }
                busy.push((worker, attempt));
            }
        }
        assert!(schedule.status(0).in_flight <= 2 * count);
        if busy.is_empty() {
            break;
        }
        let (worker, attempt) = busy.swap_remove(random.random_range(0..busy.len()));
        let receipt = work(&attempt);
        schedule.settle(worker, attempt, receipt);
    }
    assert!(schedule.is_idle(), "work is left that no worker is given");
}

#[test]
fn every_request_gets_its_answers_in_order_despite_panics() {
    for seed in 0..300 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let workers = Workers {
            count: random.random_range(1..=5),
            pattern: PATTERNS[seed as usize % 2],
        };
        let mut schedule = Schedule::new(workers);
        let mut requests = Vec::new();
        for number in 0..random.random_range(1..8) {
            let queries = 100 * number..100 * number + random.random_range(0..60);
            let receiver = request(&mut schedule, queries.clone(), random.random_bool(0.8));
            requests.push((queries, receiver));
        }
        drain(&mut schedule, seed, |attempt| {
            assert!(attempt.step.batch.queries.len() <= MOST);
            let panics = attempt.failures + 1 < ATTEMPTS && random.random_bool(0.2);
            if panics {
                Receipt::Panicked("by chance".into())
            } else {
                perform(attempt)
            }
        });
        for (queries, receiver) in requests {
            assert_eq!(outcome(receiver).unwrap(), Vec::from_iter(queries), "seed {seed}");
        }
    }
}

#[test]
fn a_step_that_always_panics_fails_its_own_request_after_three_attempts() {
    for seed in 0..40 {
        let mut schedule = Schedule::new(Workers {
            count: 3,
            pattern: PATTERNS[seed as usize % 2],
        });
        let doomed = request(&mut schedule, 0..40, true);
        let sound = request(&mut schedule, 40..80, true);
        let mut attempts = 0;
        drain(&mut schedule, seed, |attempt| {
            if attempt.step.batch.queries.contains(&17) && !matches!(attempt.step.action, Action::Search(_)) {
                attempts += 1;
                return Receipt::Panicked("always".into());
            }
            perform(attempt)
        });
        assert_eq!(attempts, 3);
        assert!(matches!(outcome(doomed), Err(Error::BatchFailed { attempts: 3, cause, .. }) if cause == "always"));
        assert_eq!(outcome(sound).unwrap(), Vec::from_iter(40..80));
    }
}

#[test]
fn a_refused_step_is_not_tried_again_and_ends_its_request() {
    let mut schedule = Schedule::new(Workers {
        count: 1,
        pattern: Pattern::Mumbl,
    });
    let refused = request(&mut schedule, 0..40, true);
    let mut steps = 0;
    drain(&mut schedule, 0, |_| {
        steps += 1;
        Receipt::Refused(EngineError::NoInstances)
    });
    assert_eq!(steps, 1);
    assert!(outcome(refused).is_err());
}

#[test]
fn no_work_is_done_for_a_caller_that_has_gone() {
    for pattern in PATTERNS {
        let mut schedule = Schedule::new(Workers { count: 2, pattern });
        drop(request(&mut schedule, 0..40, true));
        let awaited = request(&mut schedule, 40..50, true);
        drain(&mut schedule, 0, |attempt| {
            assert!(attempt.step.batch.queries[0] >= 40);
            perform(attempt)
        });
        assert_eq!(outcome(awaited).unwrap(), Vec::from_iter(40..50));
    }
}

#[test]
fn a_request_is_shared_only_among_workers_that_would_be_idle() {
    let first_batch = |pattern, requests| {
        let mut schedule = Schedule::new(Workers { count: 2, pattern });
        let _receivers: Vec<_> = (0..requests)
            .map(|_| request(&mut schedule, 0..2 * FEWEST, true))
            .collect();
        schedule.next_for(0).unwrap().step.batch.queries.len()
    };
    assert_eq!(first_batch(Pattern::Mumbl, 1), FEWEST);
    assert_eq!(first_batch(Pattern::Mumbl, 2), 2 * FEWEST);
    assert_eq!(first_batch(Pattern::Dimbl, 1), 2 * FEWEST);
}
