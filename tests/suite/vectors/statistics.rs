//! Standardising and tf-idf: they follow removals, cost what the values cost, and work in any unit.

use nimbl::evaluation::{Folds, Report};
use nimbl::vectors::{CnnsClassifier, CnnsModel, Distance, Index, IndexOptions, Search, SparseRows, Vectors};
use nimbl::{Distribution, Prediction, Rows};
use nimbl_tests::generate::seeded;
use rand::RngExt;

use super::data::clouds;

fn doubles(points: &[Vec<f64>], scale: f64) -> Vectors {
    Vectors::from_f64(
        points.iter().flatten().map(|value| value * scale).collect::<Vec<_>>(),
        points[0].len(),
    )
    .unwrap()
}

fn counts(rows: usize, dimensions: usize) -> Vectors {
    let random = &mut seeded(0);
    let mut sparse = SparseRows::with_dimensions(dimensions).unwrap();
    for _ in 0..rows {
        let common = (0..5)
            .map(|word| 10 * word + random.random_range(0..10))
            .collect::<Vec<_>>();
        let rare = random.random_range(50..dimensions);
        let mut entries: Vec<_> = common.into_iter().chain([rare]).map(|word| (word, 2.0)).collect();
        sparse.push(&mut entries).unwrap();
    }
    sparse.finish()
}

fn labels(rows: std::ops::Range<usize>) -> Rows {
    Rows::collect(rows.map(|row| {
        [if row == 0 {
            "only-the-first".into()
        } else {
            format!("c{}", row % 3)
        }]
    }))
    .unwrap()
}

#[test]
fn after_a_removal_the_statistics_are_those_of_the_vectors_that_stay() {
    let mut points = clouds(0, 700, 5, 4);
    points[20][1] = f64::NAN;
    let standardise = |distance| IndexOptions {
        standardise: true,
        distance,
        ..IndexOptions::default()
    };
    for (all, options) in [
        (doubles(&points, 1.0), standardise(Distance::Euclidean)),
        (doubles(&points, 1.0), standardise(Distance::Cosine)),
        (
            counts(700, 5000),
            IndexOptions {
                tf_idf: true,
                ..IndexOptions::default()
            },
        ),
    ] {
        // The same rows stay under the same ids, so any difference between the files tells of those that left.
        let after_removing = |first: std::ops::Range<usize>| {
            let index = Index::build(
                &Vectors::concat(&[all.slice(first), all.slice(10..600)]).unwrap(),
                &options,
            )
            .unwrap();
            for row in 600..640 {
                index.update(Some(&all.slice(row..row + 1)), &[]).unwrap();
            }
            let reloaded = Index::from_bytes(&index.to_bytes()).unwrap();
            reloaded.update(Some(&all.slice(640..650)), &[0, 1, 2]).unwrap();
            reloaded
        };
        let index = after_removing(0..3);
        assert!(index.to_bytes() == after_removing(3..6).to_bytes());
        let distances = |index: &Index| -> Vec<f32> {
            let found = index.search(&all.slice(650..700), Search::exact(5)).unwrap();
            found.iter().flatten().map(|found| found.distance).collect()
        };
        assert_eq!(
            distances(&index),
            distances(&Index::build(&all.slice(10..650), &options).unwrap())
        );
    }
}

#[test]
fn the_size_of_a_sparse_index_follows_its_values() {
    let options = IndexOptions {
        tf_idf: true,
        ..IndexOptions::default()
    };
    let size = |dimensions| {
        Index::build(&counts(300, dimensions), &options)
            .unwrap()
            .to_bytes()
            .len()
    };
    assert!(size(1 << 26) < 2 * size(1 << 12));
}

#[test]
fn a_sparse_query_is_standardised_as_a_dense_one_is() {
    let options = IndexOptions {
        standardise: true,
        ..IndexOptions::default()
    };
    let index = Index::build(&doubles(&clouds(0, 50, 3, 2), 1.0), &options).unwrap();
    let mut sparse = SparseRows::default();
    sparse.push(&mut [(1, 2.0)]).unwrap();
    let expected = index.search_one(&[0.0, 2.0, 0.0], Search::exact(3)).unwrap();
    assert_eq!(index.search(&sparse.finish(), Search::exact(3)).unwrap(), [expected]);
}

#[test]
fn neighbours_and_cnns_labels_do_not_depend_on_the_unit() {
    let points = clouds(1, 260, 4, 3);
    for (standardise, distance) in [
        (false, Distance::Euclidean),
        (false, Distance::Cosine),
        (true, Distance::Euclidean),
    ] {
        let options = IndexOptions {
            standardise,
            distance,
            ..IndexOptions::default()
        };
        let at = |scale: f64| {
            let training = doubles(&points[..200], scale);
            let test = doubles(&points[200..], scale);
            let found = Index::build(&training, &options)
                .unwrap()
                .search(&test, Search::exact(3))
                .unwrap();
            let predictions = CnnsClassifier::train(&training, &labels(0..200), Some(4), &options)
                .unwrap()
                .classify(&test);
            let ids: Vec<_> = found.iter().flatten().map(|found| found.id).collect();
            (
                ids,
                predictions
                    .unwrap()
                    .into_iter()
                    .map(|prediction| prediction.label)
                    .collect::<Vec<_>>(),
            )
        };
        for scale in [1e-250, 1e-50, 1e-12, 1e13] {
            assert_eq!(at(scale), at(1.0), "{scale:e}, {options:?}");
        }
    }
}

#[test]
fn an_updated_cnns_model_answers_as_one_trained_anew() {
    let all = doubles(&clouds(2, 400, 4, 3), 1.0);
    for standardise in [false, true] {
        let options = IndexOptions {
            standardise,
            ..IndexOptions::default()
        };
        let train =
            |rows: std::ops::Range<usize>| CnnsModel::train(&all.slice(rows.clone()), &labels(rows), Some(5), &options);
        let answers = |model: CnnsModel| -> Vec<Prediction> {
            CnnsClassifier::from(model)
                .answer((all.slice(350..400), Distribution::All))
                .unwrap()
        };
        let model = train(0..300).unwrap();
        let added = (&all.slice(300..350), &labels(300..350));
        let updated = model
            .updated(Some(added), Some((&all.slice(0..20), &labels(0..20))))
            .unwrap();
        assert!(!String::from_utf8_lossy(&CnnsClassifier::from(updated.clone()).to_bytes()).contains("only-the-first"));
        assert_eq!(answers(updated), answers(train(20..350).unwrap()));
        let absent = model.updated(
            None,
            Some((&all.slice(1..3), &Rows::collect([["c1"], ["c1"]]).unwrap())),
        );
        assert_eq!(absent.unwrap_err(), nimbl::EngineError::NotStored { row: 1 });
    }
}

#[test]
fn each_fold_of_cnns_is_classified_by_a_model_of_the_others() {
    let all = doubles(&clouds(3, 120, 4, 3), 1.0);
    let options = IndexOptions::default();
    let reports = Folds::consecutive(&[50, 70])
        .unwrap()
        .evaluate_cnns(&all, &labels(0..120), Some(3), &options)
        .unwrap();
    for (report, (training, test)) in reports.iter().zip([(50..120, 0..50), (0..50, 50..120)]) {
        let classifier =
            CnnsClassifier::train(&all.slice(training.clone()), &labels(training), Some(3), &options).unwrap();
        let mut expected = Report::default();
        expected
            .add_known(&labels(test.clone()), &classifier.classify(&all.slice(test)).unwrap())
            .unwrap();
        assert_eq!((report.correct, report.total), (expected.correct, expected.total));
        assert_eq!(report.macro_f_score(), expected.macro_f_score());
    }
    let stratified = Folds::stratified_by(&labels(1..121), 4, 0).unwrap();
    assert!((0..4).all(|fold| stratified.split(fold).1.iter().filter(|&row| row % 3 == 0).count() == 10));
}

#[test]
fn rounding_that_goes_one_way_in_the_most_dimensions_loses_no_neighbour() {
    const MOST: usize = 65_536;
    // After the ones, every square is about half a unit in the last place of its lane's sum.
    let point = |rest: f32| -> Vec<f32> { (0..MOST).map(|at| if at < 16 { 1.0 } else { rest / 4096.0 }).collect() };
    let build = |rows: &[Vec<f32>], distance| {
        let options = IndexOptions {
            distance,
            ..IndexOptions::default()
        };
        Index::build(&Vectors::collect(rows).unwrap(), &options).unwrap()
    };

    let mut copies = vec![point(1.01); 4];
    for (row, copy) in copies.iter_mut().enumerate() {
        copy[0] += row as f32 * 1e-6;
    }
    let index = build(&copies, Distance::DotProduct);
    assert_eq!(index.search_one(&point(1.01), Search::exact(2)).unwrap().len(), 2);

    let index = build(&[point(0.99), point(0.7)], Distance::Cosine);
    let nearest = index.search_one(&vec![0.0; MOST], Search::exact(2)).unwrap();
    assert_eq!([nearest[0].distance, nearest[1].distance], [1.0, 1.0]);
}
