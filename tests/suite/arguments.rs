//! An argument of the wrong shape is refused with its cause, and a position out of range reads nothing.

use std::fmt::Debug;

use nimbl::evaluation::{Folds, LeaveOneOut, Report};
use nimbl::system::{Part, Workload};
use nimbl::vectors::{CnnsClassifier, Effort, Index, IndexOptions, Search, SparseRows, VectorQueries, Vectors};
use nimbl::{Changes, Classifier, Dataset, Details, Distribution, Examples, Options, Rows};

const PLURALS: [([&str; 2], &str); 4] = [
    (["a", "t"], "s"),
    (["o", "x"], "es"),
    (["o", "g"], "s"),
    (["a", "x"], "es"),
];

fn dataset() -> Dataset {
    Dataset::collect(PLURALS).unwrap()
}

fn classifier() -> Classifier {
    Classifier::train(dataset(), &Options::default()).unwrap()
}

fn points() -> Vectors {
    Vectors::collect([[0.0, 0.0], [3.0, 4.0], [1.0, 0.0]]).unwrap()
}

fn sparse(index: usize) -> Vectors {
    let mut rows = SparseRows::default();
    rows.push(&mut [(index, 1.0)]).unwrap();
    rows.finish()
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T, impl ToString + Debug>, cause: &str) {
    let message = outcome.err().expect("it was accepted").to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn examples_of_the_wrong_shape_change_neither_a_dataset_nor_a_model() {
    let sound = Examples {
        features: Rows::collect([["a", "t"], ["o", "x"]]).unwrap(),
        classes: Rows::collect([["s"], ["es"]]).unwrap(),
        ..Examples::default()
    };
    let with_classes = |classes: &[&[&str]]| Examples {
        classes: Rows::collect(classes.to_vec()).unwrap(),
        ..sound.clone()
    };
    let cases = [
        (with_classes(&[&["s", "es"]]), "rows of 2 cells"),
        (with_classes(&[&["s", "s"], &["es", "es"]]), "rows of 2 cells"),
        (with_classes(&[&[], &[]]), "rows of 0 cells"),
        (with_classes(&[&["s"]]), "2 rows but 1 classes"),
        (with_classes(&[]), "2 rows but 0 classes"),
        (
            Examples {
                features: Rows::default(),
                ..sound.clone()
            },
            "0 rows but 2 classes",
        ),
        (
            Examples {
                features: Rows::collect([["a"], ["o"]]).unwrap(),
                ..sound.clone()
            },
            "expected 2 features",
        ),
        (
            Examples {
                occurrences: vec![1],
                ..sound.clone()
            },
            "2 rows but 1 occurrence counts",
        ),
        (
            Examples {
                occurrences: vec![1, 0],
                ..sound.clone()
            },
            "at least once",
        ),
        (
            Examples {
                exemplar_weights: vec![1.0; 3],
                ..sound.clone()
            },
            "2 rows but 3 exemplar weights",
        ),
        (
            Examples {
                occurrences: vec![1],
                ..Examples::default()
            },
            "0 rows but 1 occurrence counts",
        ),
    ];
    let mut dataset = dataset();
    let classifier = classifier();
    for (batch, cause) in cases {
        assert_refused(dataset.add(&batch), cause);
        assert_refused(
            classifier.update(&Changes {
                add: vec![batch.clone()],
                remove: Vec::new(),
            }),
            cause,
        );
        assert_refused(
            classifier.update(&Changes {
                add: Vec::new(),
                remove: vec![batch],
            }),
            cause,
        );
    }
    dataset.add(&sound).unwrap();
    assert_eq!((dataset.len(), dataset.class_of(5)), (6, &b"es"[..]));
    assert_eq!(classifier.model().instances(), 4);
}

#[test]
fn other_lists_of_classes_are_checked_alike() {
    let predictions = classifier().classify_batch([["a", "t"]; 3]).unwrap();
    let cases = [
        (Rows::collect([["s", "s", "s"]]), "rows of 3 cells"),
        (Rows::collect([["s"]]), "3 rows but 1 classes"),
    ];
    for (classes, cause) in cases {
        let classes = classes.unwrap();
        assert_refused(
            CnnsClassifier::train(&points(), &classes, None, &IndexOptions::default()),
            cause,
        );
        assert_refused(Report::default().add_known(&classes, &predictions), cause);
    }
}

#[test]
fn names_and_types_must_be_those_of_the_features() {
    let mut named = dataset();
    named.schema.feature_names = vec!["vowel".into()];
    assert_refused(
        Classifier::train(named, &Options::default()),
        "1 names are given for 2 features",
    );
    let options = Options {
        numeric_features: [2].into(),
        ..Options::default()
    };
    assert_refused(
        Classifier::train(dataset(), &options),
        "feature 3 is said to be numeric",
    );
}

#[test]
fn a_position_out_of_range_reads_nothing() {
    let rows = Rows::collect([["a", "b"], ["c", "d"]]).unwrap();
    assert_eq!(rows.get(1, 0), Some(&b"c"[..]));
    for (row, column) in [(0, 2), (2, 0), (usize::MAX, usize::MAX)] {
        assert_eq!(rows.get(row, column), None);
        assert_eq!(rows.cell(row, column), b"");
    }
    assert_eq!(rows.row(2).len(), 0);
    assert_eq!((rows.slice(1..usize::MAX).len(), rows.slice(5..9).len()), (1, 0));
    assert_eq!(points().slice(2..usize::MAX).coordinates(0), [1.0, 0.0]);
    assert!(points().coordinates(3).is_empty() && sparse(0).slice(4..9).is_empty());

    let model = classifier().model();
    assert!(model.values(2).count() == 0 && !model.knows(2, b"a"));
    assert!(dataset().class_of(4).is_empty());
    assert_eq!(
        LeaveOneOut::new(dataset(), &Options::default(), false)
            .unwrap()
            .class_of(4),
        None
    );
    assert!(
        Index::build(&points(), &IndexOptions::default())
            .unwrap()
            .model()
            .bucket(1 << 32)
            .is_empty()
    );
    assert_eq!(
        Part::split(3).next_back().unwrap().of(usize::MAX),
        usize::MAX / 3 * 2..usize::MAX
    );
}

#[test]
fn rows_and_folds_that_are_not_there_are_refused() {
    assert_refused(dataset().select(&[0, 4]), "no row 4 among 4");
    assert_refused(dataset().features_of(&[4]), "no row 4 among 4");
    assert_refused(points().select(&[3]), "no row 3 among 3");
    let folds = Folds::consecutive(&[2, 2]).unwrap();
    assert_refused(
        folds.test(2, &dataset(), &Options::default(), Details::default()),
        "no fold 2 among 2",
    );
    assert_refused(
        Folds::consecutive(&[1, 1])
            .unwrap()
            .evaluate(&dataset(), &Options::default()),
        "4 rows but 2",
    );
    assert_refused(Folds::consecutive(&[usize::MAX, 1]), "too many instances");
}

#[test]
fn only_vectors_of_one_kind_are_joined() {
    let wider = Vectors::collect([[1.0, 2.0, 3.0]]).unwrap();
    assert_refused(Vectors::concat(&[points(), wider]), "row 4 has 3 dimensions, but 2");
    for other in [Vectors::from_u8([1, 2], 2).unwrap(), sparse(1)] {
        assert_refused(Vectors::concat(&[points(), other.clone()]), "row 4 is not stored as");
        assert_refused(Vectors::concat(&[other, points()]), "row 2 is not stored as");
    }
    assert_eq!(
        Vectors::concat(&[points(), points()]).unwrap().coordinates(4),
        [3.0, 4.0]
    );
    assert_eq!(
        Vectors::concat(&[sparse(0), sparse(2)]).unwrap().coordinates(1),
        [0.0, 0.0, 1.0]
    );
    assert!(Vectors::concat(&[]).unwrap().is_empty());
}

#[test]
fn a_merge_needs_something_to_merge() {
    let queries = Rows::collect([["a", "t"]]).unwrap().into();
    assert_refused(
        classifier().model().merge(&queries, &[], &mut Default::default()),
        "no search results",
    );
    let index = Index::build(&points(), &IndexOptions::default()).unwrap();
    let queries = VectorQueries {
        vectors: points(),
        search: Search::nearest(1),
    };
    assert_refused(
        index.model().merge(&queries, &[], &mut Default::default()),
        "no search results",
    );
}

#[test]
fn the_largest_count_asks_for_all_there_is() {
    let details = Details {
        distribution: Distribution::Top(usize::MAX),
        neighbours: Some(usize::MAX),
    };
    let prediction = classifier().explain(["i", "x"], details).unwrap();
    assert_eq!(
        (prediction.distribution.len(), prediction.neighbours[0].vectors.len()),
        (1, 2)
    );
    let huge = IndexOptions {
        bucket_limit: Some(usize::MAX),
        ..IndexOptions::default()
    };
    for vectors in [points(), Vectors::concat(&[sparse(0), sparse(1), sparse(2)]).unwrap()] {
        let index = Index::build(&vectors, &huge).unwrap();
        for effort in [Effort::Exact, Effort::Recall(0.9), Effort::Probes(usize::MAX)] {
            assert_eq!(
                index.search(&vectors, Search { k: usize::MAX, effort }).unwrap()[0].len(),
                3
            );
        }
    }
}
