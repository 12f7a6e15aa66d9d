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

#[test]
fn results_serialise() {
    use nimbl::evaluation::Report;
    use nimbl::vectors::{Clustering, Index, IndexOptions, Search, Vectors};
    use serde_json::{json, to_value};

    let dataset = Dataset::collect([(["x"], "es"), (["t"], "s")]).unwrap();
    let classifier = Classifier::train(dataset, &Options::default()).unwrap();
    let prediction = classifier.classify(["t"]).unwrap();
    let serialised = to_value(&prediction).unwrap();
    assert_eq!(serialised["label"], "s");
    assert_eq!(serialised["class"], 1);
    assert_eq!(serialised.get("node"), None);
    assert_eq!(to_value(classifier.model().features()).unwrap()[0]["weight"], 1.0);

    let mut report = Report::of(&classifier.model());
    report.add(b"es", &prediction);
    assert_eq!(
        to_value(&report).unwrap()["confusion"],
        json!([{"expected": "es", "predicted": "s", "count": 1}])
    );

    let points = Vectors::collect([[0.0, 0.0], [0.0, 1.0], [9.0, 9.0], [9.0, 8.0]]).unwrap();
    let index = Index::build(&points, &IndexOptions::default()).unwrap();
    let nearest = index.search_one(&[0.0, 3.0], Search::exact(1)).unwrap();
    assert_eq!(to_value(nearest).unwrap(), json!([{"id": 1, "distance": 2.0}]));
    let clustering = Clustering::new(&points, &IndexOptions::default()).unwrap();
    let serialised = to_value(&clustering).unwrap();
    assert_eq!(serialised["labels"], json!(clustering.labels));
    assert_eq!(serialised.get("prepared"), None);
}

#[test]
fn given_options_go_over_a_saved_model_s_own() {
    use nimbl::{GivenOptions, Hint, Loading};

    let folder = Folder::new();
    folder.write("train", "id,letter,plural\na,x,es\nb,t,s\nc,x,es\nd,t,s\n");
    let load = |name: &str, given: GivenOptions| Classifier::load(folder.path(name), &Loading::default(), &given, drop);
    let first = GivenOptions {
        k: Some(3),
        ignore: vec!["1".into()],
        ..GivenOptions::default()
    };
    load("train", first).unwrap().save(folder.path("model")).unwrap();

    let second = GivenOptions {
        metric: Some(Metric::Mvdm),
        ..GivenOptions::default()
    };
    let options = load("model", second).unwrap().model().options().clone();
    assert_eq!(
        (options.k, options.metric_of(0), options.metric_of(1)),
        (3, Metric::Ignore, Metric::Mvdm)
    );

    let unused = GivenOptions {
        tribl_depth: Some(2),
        refuse_unused: true,
        ..GivenOptions::default()
    };
    let error = load("model", unused).unwrap_err();
    assert_eq!(
        error.to_string(),
        "`tribl_depth` is for tribl only; add `algorithm: tribl`, or leave it out"
    );
    assert_eq!(
        error.message().hints().next(),
        Some(&Hint::Learning("tribl_depth", None))
    );

    let too_few =
        nimbl::evaluation::LeaveOneOut::new(Dataset::collect([(["x"], "es")]).unwrap(), &Options::default(), false);
    assert!(matches!(too_few, Err(EngineError::Data(_))));
}
