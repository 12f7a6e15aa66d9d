//! The supervisor, driven by messages from a host's own actix system. No test sleeps: gates decide what happens when.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex};

use actix::{Actor, Addr, System};
use nimbl::system::{Ask, GetStatus, Part, Shutdown, Supervisor, Workload};
use nimbl::{
    Classifier, Details, EngineError, Error, Metric, Model, Options, Pattern, Prediction, Queries, Rows, Workers,
};
use nimbl_engine::symbolic::{Found, Scratch, SharedBounds};
use nimbl_tests::generate::rows;

use crate::support::{train, words};

const PATTERNS: [Pattern; 2] = [Pattern::Mumbl, Pattern::Dimbl];
const BATCH: usize = 10;

/// A real model that can be made to stall or to panic.
struct Rigged {
    model: Model,
    steps: AtomicUsize,
    largest_batch: AtomicUsize,
    /// The steps, counted from 0, that panic.
    faulty_steps: Vec<usize>,
    open: (Mutex<bool>, Condvar),
}

impl Rigged {
    fn step(&self, queries: &Queries) {
        drop(
            self.open
                .1
                .wait_while(self.open.0.lock().unwrap(), |open| !*open)
                .unwrap(),
        );
        assert!(
            !self.faulty_steps.contains(&self.steps.fetch_add(1, Ordering::SeqCst)),
            "an injected fault"
        );
        assert!(
            (0..queries.rows.len()).all(|row| queries.rows.cell(row, 0) != b"poison"),
            "a poisoned row"
        );
    }

    fn set_gate(&self, open: bool) {
        *self.open.0.lock().unwrap() = open;
        self.open.1.notify_all();
    }
}

impl Workload for Rigged {
    type Queries = Queries;
    type Found = Found;
    type SharedBounds = SharedBounds;
    type Answer = Prediction;
    type Scratch = Scratch;

    fn count(queries: &Queries) -> usize {
        Model::count(queries)
    }

    fn slice(queries: &Queries, range: Range<usize>) -> Queries {
        Model::slice(queries, range)
    }

    fn batch_sizes(&self) -> (usize, usize) {
        (BATCH, self.largest_batch.load(Ordering::SeqCst))
    }

    fn answer(&self, queries: &Queries, scratch: &mut Scratch) -> Result<Vec<Prediction>, EngineError> {
        self.step(queries);
        self.model.answer(queries, scratch)
    }

    fn search(
        &self,
        queries: &Queries,
        part: Part,
        shared_bounds: &SharedBounds,
        scratch: &mut Scratch,
    ) -> Result<Found, EngineError> {
        self.step(queries);
        self.model.search(queries, part, shared_bounds, scratch)
    }

    fn merge(&self, queries: &Queries, parts: &[Found], scratch: &mut Scratch) -> Result<Vec<Prediction>, EngineError> {
        self.step(queries);
        self.model.merge(queries, parts, scratch)
    }
}

/// Three classifiers over a model of two segments, and 300 queries with their right answers.
struct Stage {
    rigged: Arc<Rigged>,
    supervisor: Addr<Supervisor<Rigged>>,
    queries: Queries,
    expected: Vec<Prediction>,
}

fn on_stage<F: Future<Output = ()>>(faulty_steps: &[usize], test: impl Fn(Stage, Pattern) -> F) {
    let (training, test_rows) = words(500, 30 * BATCH);
    for pattern in PATTERNS {
        let model = train(
            &training,
            &Options {
                k: 3,
                metric: Metric::Mvdm,
                segments: 2,
                ..Options::default()
            },
        );
        let queries = Queries {
            rows: rows(&test_rows),
            details: Details::ALL,
        };
        let expected = model.answer(&queries, &mut Scratch::default()).unwrap();
        let rigged = Arc::new(Rigged {
            model,
            steps: 0.into(),
            largest_batch: BATCH.into(),
            faulty_steps: faulty_steps.to_vec(),
            open: (true.into(), Condvar::new()),
        });
        System::new().block_on(async {
            let supervisor = Supervisor::new(Arc::clone(&rigged), Workers { count: 3, pattern })
                .unwrap()
                .start();
            test(
                Stage {
                    rigged,
                    supervisor: supervisor.clone(),
                    queries,
                    expected,
                },
                pattern,
            )
            .await;
            _ = supervisor.send(Shutdown).await;
        });
    }
}

#[test]
fn answers_come_back_complete_and_in_order() {
    on_stage(&[], async |stage, pattern| {
        let first = Model::slice(&stage.queries, 0..250);
        let second = Model::slice(&stage.queries, 250..300);
        let first = stage.supervisor.send(Ask(first));
        let second = stage.supervisor.send(Ask(second));
        assert_eq!(second.await.unwrap().unwrap(), stage.expected[250..]);
        assert_eq!(first.await.unwrap().unwrap(), stage.expected[..250]);
        // Under DIMBL each batch is three searches and a merge.
        assert_eq!(
            stage.rigged.steps.load(Ordering::SeqCst),
            if pattern == Pattern::Dimbl { 120 } else { 30 }
        );
        assert_eq!(
            stage.supervisor.send(Ask(Queries::default())).await.unwrap().unwrap(),
            []
        );
    });
}

#[test]
fn a_classifier_that_panics_is_replaced_and_its_batch_is_sent_again() {
    on_stage(&[0, 17], async |stage, _| {
        assert_eq!(
            stage.supervisor.send(Ask(stage.queries)).await.unwrap().unwrap(),
            stage.expected
        );
        let status = stage.supervisor.send(GetStatus).await.unwrap();
        assert_eq!(
            (status.restarts, status.received, status.in_flight, status.waiting),
            (2, 30, 0, 0)
        );
    });
}

#[test]
fn a_batch_that_keeps_failing_is_named_and_other_requests_go_on() {
    on_stage(&[], async |stage, _| {
        let row = |row| if row == 4 * BATCH + 3 { ["poison"; 5] } else { ["a"; 5] };
        let poisoned = stage
            .supervisor
            .send(Ask(Rows::collect((0..20 * BATCH).map(row)).unwrap().into()));
        let sound = stage.supervisor.send(Ask(stage.queries));
        let error = poisoned.await.unwrap().unwrap_err();
        assert!(
            matches!(&error, Error::BatchFailed { batch: 5, attempts: 3, cause } if cause == "a poisoned row"),
            "{error}"
        );
        assert_eq!(sound.await.unwrap().unwrap(), stage.expected);
    });
}

#[test]
fn rows_of_the_wrong_width_are_refused_without_a_restart() {
    on_stage(&[], async |stage, _| {
        let error = stage
            .supervisor
            .send(Ask(Rows::collect([["a", "b"]]).unwrap().into()))
            .await
            .unwrap()
            .unwrap_err();
        assert!(
            matches!(error, Error::Engine(EngineError::Width { expected: 5, found: 2 })),
            "{error}"
        );
        assert_eq!(stage.supervisor.send(GetStatus).await.unwrap().restarts, 0);
    });
}

#[test]
fn a_request_is_cut_finer_the_fewer_wait_behind_it() {
    on_stage(&[], async |stage, pattern| {
        stage.rigged.largest_batch.store(stage.expected.len(), Ordering::SeqCst);
        stage.rigged.set_gate(false);
        let pending: Vec<_> = (0..6)
            .map(|_| stage.supervisor.send(Ask(stage.queries.clone())))
            .collect();
        stage.supervisor.send(GetStatus).await.unwrap();
        stage.rigged.set_gate(true);
        for answers in pending {
            assert_eq!(answers.await.unwrap().unwrap(), stage.expected);
        }
        // The first came alone. Under DIMBL every classifier works on every batch, so none is cut.
        let batches = if pattern == Pattern::Mumbl {
            [3, 1, 1, 1, 2, 3]
        } else {
            [1; 6]
        };
        assert_eq!(
            stage.supervisor.send(GetStatus).await.unwrap().received,
            batches.iter().sum::<u64>()
        );
    });
}

#[test]
fn work_in_flight_is_bounded() {
    on_stage(&[], async |stage, _| {
        stage.rigged.set_gate(false);
        let pending = stage.supervisor.send(Ask(stage.queries));
        let status = stage.supervisor.send(GetStatus).await.unwrap();
        stage.rigged.set_gate(true);
        assert_eq!((status.in_flight, status.waiting), (6, 24));
        assert_eq!(pending.await.unwrap().unwrap(), stage.expected);
    });
}

#[test]
fn shutdown_finishes_the_work_in_flight_and_refuses_more() {
    on_stage(&[], async |stage, _| {
        stage.rigged.set_gate(false);
        let before = stage.supervisor.send(Ask(stage.queries.clone()));
        let shutdown = stage.supervisor.send(Shutdown);
        let after = stage.supervisor.send(Ask(stage.queries)).await;
        stage.rigged.set_gate(true);
        assert!(matches!(after, Ok(Err(Error::Stopped))));
        assert_eq!(before.await.unwrap().unwrap(), stage.expected);
        shutdown.await.unwrap();
        assert!(stage.supervisor.send(GetStatus).await.is_err());
        assert_eq!(
            Arc::strong_count(&stage.rigged),
            1,
            "the actors have let go of the model"
        );
    });
}

#[test]
fn a_slow_consumer_holds_back_the_source() {
    for pattern in PATTERNS {
        let classifier = Classifier::from(train(&words(100, 0).0, &Options::default()))
            .with_workers(Workers { count: 2, pattern })
            .unwrap();
        let drawn = AtomicUsize::new(0);
        let source = std::iter::repeat(["a"; 5]).inspect(|_| _ = drawn.fetch_add(1, Ordering::SeqCst));
        let mut stream = classifier.classify_stream(source, Details::default());
        for taken in (1..=5).map(|round| round * 5000) {
            assert_eq!(stream.by_ref().take(5000).filter(Result::is_ok).count(), 5000);
            assert!((taken..taken + 20_000).contains(&drawn.load(Ordering::SeqCst)));
        }
    }
}

#[test]
fn dropping_the_handle_with_work_in_flight_still_answers_it() {
    let (training, test) = words(300, 5000);
    for pattern in PATTERNS {
        let classifier = Classifier::from(train(&training, &Options::default()))
            .with_workers(Workers { count: 2, pattern })
            .unwrap();
        let expected = classifier
            .model()
            .answer(&rows(&test).into(), &mut Scratch::default())
            .unwrap();
        let address = classifier.address().unwrap();
        let kept = classifier.submit(rows(&test));
        drop((classifier.submit(rows(&test)), classifier));
        assert_eq!(kept.wait().unwrap(), expected);
        assert!(!address.connected());
    }
}
