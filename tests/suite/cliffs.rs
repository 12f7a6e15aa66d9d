//! Inputs whose cost could grow with the product of two of their sizes. The tests count work, and check the answers.

use nimbl::evaluation::LeaveOneOut;
use nimbl::system::{Part, Workload};
use nimbl::{Algorithm, Classifier, Details, Distribution, Metric, Options, Queries, Weighting};
use nimbl_engine::symbolic::{Scratch, SharedBounds};
use nimbl_storage::results::encode_found;
use nimbl_tests::generate::{Instance, dataset, pick, rows, seeded};
use nimbl_tests::reference::{Answer, Reference};
use rand::RngExt;

use crate::support::{cases, train};

const VOTES: Details = Details {
    distribution: Distribution::All,
    neighbours: None,
};

fn row(values: &[String], class: usize) -> Instance {
    Instance {
        values: values.to_vec(),
        class: format!("c{class}"),
        count: 1,
        weight: None,
    }
}

#[test]
fn rows_that_share_nothing_with_a_query_are_counted_and_not_measured() {
    let training: Vec<_> = (0..5000)
        .map(|at| row(&[format!("a{}", at / 2), format!("b{at}")], at % 7 % 3))
        .collect();
    let unseen = (0..50).map(|at| row(&[format!("x{at}"), format!("y{at}")], 0));
    let test: Vec<_> = unseen
        .chain((0..50).map(|at| row(&[format!("a{at}"), "y".into()], 0)))
        .collect();
    for (algorithm, metric) in [(Algorithm::Ib1, Metric::Overlap), (Algorithm::Tribl2, Metric::Mvdm)] {
        let options = Options {
            algorithm,
            metric,
            k: 3,
            min_frequency: 3,
            ..Options::default()
        };
        let scratch = &mut Scratch::default();
        let predictions = train(&training, &options).answer(
            &Queries {
                rows: rows(&test),
                details: VOTES,
            },
            scratch,
        );
        assert!(scratch.measured() < 5000, "{} rows were measured", scratch.measured());
        let reference = Reference::train(&training, &options);
        for (query, prediction) in test.iter().zip(&predictions.unwrap()).step_by(7) {
            assert_eq!(Answer::from(prediction), reference.classify(&query.values));
        }
    }
}

#[test]
fn queries_that_are_alike_share_one_search() {
    let training: Vec<_> = (0..9000)
        .map(|at| row(&[format!("a{at}"), format!("b{}", at % 2)], at % 6))
        .collect();
    let test: Vec<_> = (0..500)
        .map(|at| row(&[format!("x{at}"), format!("b{}", at % 2)], 0))
        .collect();
    for metric in [Metric::Overlap, Metric::Mvdm] {
        let scratch = &mut Scratch::default();
        train(
            &training,
            &Options {
                metric,
                ..Options::default()
            },
        )
        .answer(&rows(&test).into(), scratch)
        .unwrap();
        assert!(
            scratch.measured() <= 4 * 9000,
            "{} rows were measured",
            scratch.measured()
        );
    }
}

#[test]
fn findings_stay_bounded_when_every_query_meets_every_class() {
    let training: Vec<_> = (0..3000)
        .map(|at| row(&[format!("a{at}"), format!("b{at}")], at))
        .collect();
    let test: Vec<_> = (0..2000)
        .map(|at| row(&[format!("a{at}"), "unseen".into()], at))
        .collect();
    let options = Options {
        k: 2,
        decay: nimbl::Decay::Inverse,
        ..Options::default()
    };
    let model = train(&training, &options);
    let queries = rows(&test).into();
    let scratch = &mut Scratch::default();
    let parts: Vec<_> = Part::split(2)
        .map(|part| model.search(&queries, part, &SharedBounds::default(), scratch).unwrap())
        .collect();
    assert!(parts.iter().all(|part| encode_found(part).len() < 16 << 20));
    let predictions = model.answer(&queries, scratch).unwrap();
    assert!(
        test.iter()
            .zip(&predictions)
            .all(|(query, prediction)| prediction.label == &query.class[..])
    );
    assert!(model.merge(&queries, &parts, scratch).unwrap() == predictions);
}

#[test]
fn leaving_out_one_of_many_tied_rows_equals_training_without_it() {
    let training: Vec<_> = (0..600)
        .map(|at| row(&[format!("a{at}"), format!("b{}", at / 2), "c".into()], at % 5 % 3))
        .collect();
    for (weighting, metric) in [
        (Weighting::GainRatio, Metric::Overlap),
        (Weighting::ChiSquared, Metric::Mvdm),
    ] {
        let options = Options {
            weighting,
            metric,
            k: 2,
            min_frequency: 2,
            ..Options::default()
        };
        let order = Reference::train(&training, &options).order();
        let predictions = LeaveOneOut::new(dataset(&training), &options, false)
            .unwrap()
            .predict(0..600, VOTES)
            .unwrap();
        for left_out in (0..600).step_by(37) {
            let others = [&training[..left_out], &training[left_out + 1..]].concat();
            let reference = Reference::train_in_order_of(&others, &options, &training, Some(&order));
            assert_eq!(
                Answer::from(&predictions[left_out]),
                reference.classify(&training[left_out].values)
            );
        }
    }
}

#[test]
fn long_values_are_at_their_true_edit_and_dice_distances() {
    for seed in cases(30) {
        let random = &mut seeded(seed);
        let alphabet = pick(random, &[&['a', 'b'][..], &['a', 'b', 'c', 'é', '語']]);
        let mut texts: Vec<Vec<char>> = [1, 7, 63, 64, 65, 128, 129, 200]
            .map(|len| (0..len).map(|_| pick(random, alphabet)).collect())
            .to_vec();
        // Swaps, also across the boundaries of the words of bits.
        let mut swapped = texts[7].clone();
        [random.random_range(0..60), 63, 127]
            .into_iter()
            .for_each(|at| swapped.swap(at, at + 1));
        texts.push(swapped);
        let all: Vec<_> = texts
            .iter()
            .enumerate()
            .map(|(at, text)| row(&[text.iter().collect()], at))
            .collect();
        let options = Options {
            metric: pick(random, &[Metric::Edit, Metric::Edit, Metric::Dice]),
            k: 8,
            decay: nimbl::Decay::Inverse,
            ..Options::default()
        };
        let classifier = Classifier::from(train(&all[..8], &options));
        let reference = Reference::train(&all[..8], &options);
        for query in &all {
            assert_eq!(
                Answer::from(&classifier.explain(&query.values, VOTES).unwrap()),
                reference.classify(&query.values)
            );
        }
    }
}

#[test]
fn a_value_past_the_limit_of_the_edit_metric_is_refused() {
    let classifier = Classifier::from(train(
        &[row(&["a".into()], 0)],
        &Options {
            metric: Metric::Edit,
            ..Options::default()
        },
    ));
    assert!(classifier.classify(["x".repeat(100_000)]).is_ok());
    assert!(
        classifier
            .classify(["x".repeat(100_001)])
            .unwrap_err()
            .to_string()
            .contains("the limit is 100000")
    );
}
