//! The handle, from threads, from tokio and from a host's actors.

use nimbl::system::Ask;
use nimbl::{Classifier, Dataset, Details, EngineError, Error, Metric, Options, Prediction, Weighting, Workers};
use nimbl_tests::generate::{Instance, file_text, rows};

use crate::support::{Folder, train, words};

fn prepared() -> (Classifier, Vec<Instance>, Vec<Prediction>) {
    let (training, test) = words(400, 300);
    let classifier = Classifier::from(train(
        &training,
        &Options {
            k: 3,
            ..Options::default()
        },
    ));
    let expected = test
        .iter()
        .map(|query| classifier.classify(&query.values).unwrap())
        .collect();
    (classifier, test, expected)
}

#[test]
fn clones_answer_from_many_threads() {
    let (classifier, test, expected) = prepared();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            let classifier = classifier.clone();
            let values = test.iter().map(|query| &query.values);
            let test = &test;
            let expected = &expected;
            scope.spawn(move || {
                assert_eq!(classifier.classify_batch(values.clone()).unwrap(), *expected);
                assert_eq!(
                    classifier
                        .classify_stream(values, Details::default())
                        .collect::<Result<Vec<_>, _>>()
                        .unwrap(),
                    *expected
                );
                assert_eq!(classifier.classify(&test[7].values).unwrap(), expected[7]);
            });
        }
    });
}

#[test]
fn it_starts_answers_and_stops_inside_a_tokio_task() {
    let task = async {
        let (classifier, test, expected) = prepared();
        assert_eq!(classifier.submit(rows(&test)).await.unwrap(), expected);
        // More blocking calls than tokio lets a task make on its own channels before it must yield.
        for _ in 0..200 {
            assert_eq!(classifier.submit(rows(&test[..1])).wait().unwrap(), expected[..1]);
        }
    };
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .build()
        .unwrap();
    runtime.block_on(runtime.spawn(task)).unwrap();
}

#[test]
fn a_host_system_can_send_messages_to_the_handle_s_supervisor() {
    let (classifier, test, expected) = prepared();
    let asked = async { classifier.address().unwrap().send(Ask(rows(&test).into())).await };
    assert_eq!(actix::System::new().block_on(asked).unwrap().unwrap(), expected);
}

#[test]
fn a_file_trains_the_same_model_as_memory() {
    let folder = Folder::new();
    let (_, test, expected) = prepared();
    folder.write("train", file_text(&words(400, 0).0, ","));
    let classifier = Classifier::train_file(
        folder.path("train"),
        &Options {
            k: 3,
            ..Options::default()
        },
    )
    .unwrap();
    assert_eq!(classifier.submit(rows(&test)).wait().unwrap(), expected);
}

#[test]
fn a_bad_row_ends_a_stream_with_an_error() {
    let rows = (0..20_000).map(|row| vec!["a"; if row == 5000 { 4 } else { 5 }]);
    let (classifier, ..) = prepared();
    let mut outcomes: Vec<_> = classifier.classify_stream(rows, Details::default()).collect();
    assert!(matches!(
        outcomes.pop(),
        Some(Err(Error::Engine(EngineError::Width { expected: 5, found: 4 })))
    ));
    assert!(outcomes.len() <= 5000 && outcomes.iter().all(Result::is_ok));
}

#[test]
fn bad_data_and_options_are_errors() {
    let refusal = |data: &[(Vec<&str>, &str)], options: Options| {
        Dataset::collect(data.to_vec())
            .map_err(Error::from)
            .and_then(|data| Classifier::train(data, &options))
            .unwrap_err()
            .to_string()
    };
    let data = [(vec!["1", "x"], "A"), (vec!["two", "y"], "B")];
    let base = Options::default;
    for (message, expected) in [
        (refusal(&[], base()), "no training instances"),
        (refusal(&[(vec![], "A")], base()), "no feature is left"),
        (
            refusal(&[(vec!["a"], "A"), (vec!["a", "b"], "A")], base()),
            "expected 1 features in each row, found 2",
        ),
        (refusal(&data, Options { k: 0, ..base() }), "k is 0"),
        (
            refusal(
                &data,
                Options {
                    metric: Metric::Numeric,
                    ..base()
                },
            ),
            "feature 1 is numeric, but holds \"two\"",
        ),
        (
            refusal(
                &data,
                Options {
                    weighting: Weighting::Given(vec![1.0]),
                    ..base()
                },
            ),
            "1 weights are given for 2 features",
        ),
        (
            refusal(
                &data,
                Options {
                    weighting: Weighting::Given(vec![1.0, f64::NAN]),
                    ..base()
                },
            ),
            "weight number 2",
        ),
        (
            refusal(
                &data,
                Options {
                    feature_metrics: [(2, Metric::Mvdm)].into(),
                    ..base()
                },
            ),
            "feature 3, but there are only 2",
        ),
        (
            Classifier::train(
                Dataset::collect([(["1"], "A"), (["2"], "B")]).unwrap(),
                &Options {
                    metric: Metric::Numeric,
                    ..base()
                },
            )
            .unwrap()
            .classify(["two"])
            .unwrap_err()
            .to_string(),
            "feature 1 is numeric, but holds \"two\"",
        ),
        (
            prepared().0.classify(["a"]).unwrap_err().to_string(),
            "expected 5 features",
        ),
        (
            prepared()
                .0
                .with_workers(Workers {
                    count: 0,
                    ..Workers::default()
                })
                .unwrap_err()
                .to_string(),
            "0 workers",
        ),
    ] {
        assert!(message.contains(expected), "{message}");
    }
}
