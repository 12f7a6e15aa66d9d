//! Every way of searching gives the brute-force answer, to the last bit.

use nimbl::system::Workload;
use nimbl::{
    Classifier, Details, Distribution, Metric, Model, Options, Pattern, Prediction, Queries, Weighting, Workers,
};
use nimbl_engine::Instructions;
use nimbl_engine::Part;
use nimbl_engine::symbolic::Method;
use nimbl_engine::symbolic::{Scratch, SharedBounds};
use nimbl_storage::container;
use nimbl_tests::generate::{Column, Instance, Random, Shape, pick, rows, seeded};
use nimbl_tests::reference::{Answer, Reference};
use rand::RngExt;

use crate::support::{all_details, cases, train, words};

struct Case {
    name: String,
    training: Vec<Instance>,
    test: Vec<Instance>,
    options: Options,
}

impl Case {
    fn new(seed: u64, sizes: &[usize], options: fn(&Shape, &mut Random) -> Options) -> Case {
        let random = &mut seeded(seed);
        let shape = Shape::random(random);
        let options = options(&shape, random);
        let size = pick(random, sizes);
        let mut training = shape.instances(random, size, 1.0);
        match random.random_range(0..10) {
            0 => training
                .iter_mut()
                .for_each(|instance| instance.count = pick(random, &[1, 1, 2, 300])),
            1 => training
                .iter_mut()
                .for_each(|instance| instance.weight = Some(pick(random, &[0.5, 1.0, 1.0, 3.0]))),
            _ => {}
        }
        let mut test = shape.instances(random, 36, 1.15);
        test.extend(training.iter().take(4).cloned());
        Case {
            name: format!("seed {seed}, {size} rows of {shape:?}, {options:?}"),
            training,
            test,
            options,
        }
    }

    fn queries(&self) -> Queries {
        Queries {
            rows: rows(&self.test),
            details: all_details(&self.options),
        }
    }

    /// The model, and its predictions after checking them against brute force.
    fn checked(&self) -> (Model, Vec<Prediction>) {
        let model = train(&self.training, &self.options);
        let reference = Reference::train(&self.training, &self.options);
        let predictions = model.answer(&self.queries(), &mut Scratch::default()).unwrap();
        for (query, prediction) in self.test.iter().zip(&predictions) {
            assert_eq!(
                Answer::from(prediction),
                reference.classify(&query.values),
                "{:?} in {}",
                query.values,
                self.name
            );
        }
        (model, predictions)
    }

    fn assert_same(&self, found: &[Prediction], expected: &[Prediction], how: &str) {
        assert_eq!(found.len(), expected.len());
        for ((found, expected), query) in found.iter().zip(expected).zip(&self.test) {
            assert_eq!(found, expected, "{how} differs on {:?} in {}", query.values, self.name);
        }
    }

    fn check_methods(&self, scratch: &mut Scratch) {
        let (model, expected) = self.checked();
        let queries = self.queries();
        for method in [Method::Walk, Method::Blocks, Method::Table, Method::Tiles] {
            for instructions in Instructions::available() {
                let Ok(model) = model.with_search(method, Some(instructions)) else {
                    continue;
                };
                self.assert_same(
                    &model.answer(&queries, scratch).unwrap(),
                    &expected,
                    &format!("{method} on {instructions}"),
                );
                let count = 2 + self.training.len() % 7 + instructions as usize;
                // Under one family of instructions the parts keep to themselves, as on separate machines.
                let shared = SharedBounds::default();
                let apart = instructions == Instructions::Portable;
                let mut search = |part| {
                    model
                        .search(
                            &queries,
                            part,
                            [&shared, &SharedBounds::default()][usize::from(apart)],
                            scratch,
                        )
                        .unwrap()
                };
                let parts: Vec<_> = Part::split(count).rev().map(&mut search).collect();
                self.assert_same(
                    &model.merge(&queries, &parts, scratch).unwrap(),
                    &expected,
                    &format!("{method} in {count} parts"),
                );
            }
        }
    }
}

#[test]
fn every_method_and_instruction_set_equals_brute_force() {
    // One scratch serves all models, as it may in a worker.
    let mut scratch = Scratch::default();
    cases(150).for_each(|seed| Case::new(seed, &[1, 2, 9, 70, 300, 1500], Shape::options).check_methods(&mut scratch));
}

#[test]
fn every_algorithm_and_metric_equals_brute_force() {
    let mut scratch = Scratch::default();
    cases(200)
        .for_each(|seed| Case::new(seed + 1_000_000, &[1, 9, 70, 330], Shape::any_options).check_methods(&mut scratch));
}

#[test]
fn tries_of_many_blocks_equal_brute_force() {
    for (seed, metric) in [
        (0, Metric::Overlap),
        (1, Metric::Mvdm),
        (2, Metric::Overlap),
        (3, Metric::Jeffrey),
    ] {
        let shape = Shape {
            columns: [4, 9, 9000, 30, 700, 2].map(Column::Words).to_vec(),
            classes: 5,
        };
        let random = &mut seeded(seed);
        let options = Options {
            metric,
            k: 1 + seed as usize,
            min_frequency: 1 + seed as u32 / 2,
            ..Options::default()
        };
        let training = shape.instances(random, 20_000, 1.0);
        let test = shape.instances(random, 34, 1.05);
        Case {
            name: format!("{options:?}"),
            training,
            test,
            options,
        }
        .check_methods(&mut Scratch::default());
    }
}

#[test]
fn heavy_ties_equal_brute_force() {
    for seed in cases(8) {
        // Values that differ only beyond their low byte look alike to the scan.
        let shape = Shape {
            columns: [2, 3, 3000, 2, 600, 4, 2].map(Column::Words).to_vec(),
            classes: 9,
        };
        let random = &mut seeded(seed);
        let options = Options {
            k: pick(random, &[1, 3, 60]),
            weighting: pick(random, &[Weighting::None, Weighting::GainRatio]),
            ..Options::default()
        };
        let training = shape.instances(random, 3000, 1.0);
        let test = shape.instances(random, 30, 1.05);
        Case {
            name: format!("seed {seed}, {options:?}"),
            training,
            test,
            options,
        }
        .check_methods(&mut Scratch::default());
    }
}

#[test]
fn numbers_in_many_buckets_and_of_any_size_equal_brute_force() {
    let respellings: [fn(f64) -> f64; 5] = [|x| x, |x| x + 1e9, |x| x * 1e90, |x| x * 1e-120, |x| x.powi(9)];
    for seed in cases(30) {
        let random = &mut seeded(seed + 4_000_000);
        let kinds = [
            Column::Reals,
            Column::Reals,
            Column::Steps(30),
            Column::Steps(1),
            Column::Gappy(8),
        ];
        let columns: Vec<_> = (0..pick(random, &[2, 5, 19])).map(|_| pick(random, &kinds)).collect();
        let given = columns
            .iter()
            .map(|_| pick(random, &[0.0, 1e-9, 1.0, 1.0, 1e6]))
            .collect();
        let options = Options {
            metric: [Metric::Euclidean, Metric::Cosine, Metric::DotProduct][seed as usize % 3],
            k: pick(random, &[1, 4, 40]),
            weighting: pick(
                random,
                &[Weighting::None, Weighting::GainRatio, Weighting::Given(given)],
            ),
            ..Options::default()
        };
        let shape = Shape { columns, classes: 4 };
        let respell = respellings[seed as usize % 5];
        let mut training = shape.instances(random, 1400, 1.0);
        let mut test = shape.instances(random, 20, 3.0);
        test.extend(shape.instances(random, 20, 1.0));
        for value in training
            .iter_mut()
            .chain(&mut test)
            .flat_map(|instance| &mut instance.values)
        {
            *value = value
                .parse()
                .map_or(value.clone(), |number| format!("{:e}", respell(number)));
        }
        Case {
            name: format!("seed {seed}, {options:?}"),
            training,
            test,
            options,
        }
        .check_methods(&mut Scratch::default());
    }
}

#[test]
fn weights_of_very_different_sizes_equal_brute_force() {
    for seed in cases(12) {
        let shape = Shape {
            columns: [3, 4, 4, 5, 40, 4].map(Column::Words).to_vec(),
            classes: 2,
        };
        let random = &mut seeded(seed);
        let weights = [1.0, 1.0, 1e-4, 1e-6, 1e-6, 1e-9].map(|weight| weight * random.random::<f64>());
        let options = Options {
            metric: Metric::Mvdm,
            k: pick(random, &[2, 9]),
            weighting: Weighting::Given(weights.into()),
            ..Options::default()
        };
        // Several groups of queries, since the table scan fits its scale to the limits of the last.
        let training = shape.instances(random, 1000, 1.0);
        let test = shape.instances(random, 100, 1.02);
        Case {
            name: format!("seed {seed}, {options:?}"),
            training,
            test,
            options,
        }
        .check_methods(&mut Scratch::default());
    }
}

#[test]
fn spellings_of_any_length_and_script_equal_brute_force() {
    for seed in cases(10) {
        let random = &mut seeded(seed);
        let mut instances = |len: usize| {
            let mut word = || {
                (0..pick(random, &[0, 1, 2, 5, 15, 16, 17, 24]))
                    .map(|_| pick(random, &['a', 'b', 'é', '語']))
                    .collect()
            };
            let instance = |row| Instance {
                values: vec![word(), word()],
                class: format!("C{}", row % 3),
                count: 1,
                weight: None,
            };
            (0..len).map(instance).collect::<Vec<_>>()
        };
        let options = Options {
            metric: [Metric::Edit, Metric::Dice][seed as usize % 2],
            k: 3,
            ..Options::default()
        };
        let training = instances(200);
        let test = instances(40);
        Case {
            name: format!("seed {seed}, {options:?}"),
            training,
            test,
            options,
        }
        .check_methods(&mut Scratch::default());
    }
}

#[test]
fn a_saved_igtree_drops_the_values_that_it_never_asks_for_and_answers_the_same() {
    let shape = Shape {
        columns: [6, 40_000, 40_000].map(Column::Words).to_vec(),
        classes: 2,
    };
    let random = &mut seeded(0);
    let training = shape.instances(random, 12_000, 1.0);
    let test = [shape.instances(random, 100, 1.0), training[11_800..].to_vec()].concat();
    let case = Case {
        name: "a wide IGTree".into(),
        training,
        test,
        options: Options {
            algorithm: nimbl::Algorithm::IgTree,
            ..Options::default()
        },
    };
    let (model, expected) = case.checked();
    let saved = Classifier::from_bytes(&Classifier::from(model.clone()).to_bytes()).unwrap();
    assert!((1..3).all(|feature| saved.model().values(feature).count() < model.values(feature).count()));
    case.assert_same(&saved.answer(case.queries()).unwrap(), &expected, "the saved tree");
}

#[test]
fn each_scan_measures_few_of_the_rows_and_fewer_after_another_part() {
    let words = [9, 30, 700, 12, 40, 300].map(Column::Words).to_vec();
    let numbers = vec![Column::Reals; 6];
    for (metric, method, columns, most) in [
        (Metric::Overlap, Method::Blocks, &words, 480),
        (Metric::Mvdm, Method::Table, &words, 16),
        (Metric::Edit, Method::Table, &words, 16),
        (Metric::Dice, Method::Table, &words, 16),
        (Metric::Numeric, Method::Table, &numbers, 16),
        (Metric::Euclidean, Method::Tiles, &numbers, 24),
        (Metric::Cosine, Method::Tiles, &numbers, 24),
        (Metric::DotProduct, Method::Tiles, &numbers, 32),
    ] {
        let shape = Shape {
            columns: columns.clone(),
            classes: 5,
        };
        let random = &mut seeded(0);
        let training = shape.instances(random, 8000, 1.0);
        let queries = rows(&shape.instances(random, 100, 1.1)).into();
        let model = train(
            &training,
            &Options {
                metric,
                k: 3,
                segments: 2,
                ..Options::default()
            },
        );
        let measured = |model: &Model, boards: [&SharedBounds; 2]| {
            let mut scratch = Scratch::default();
            Part::split(2).zip(boards).for_each(|(part, shared_bounds)| {
                drop(model.search(&queries, part, shared_bounds, &mut scratch).unwrap())
            });
            scratch.measured()
        };
        let apart = measured(&model, [&SharedBounds::default(), &SharedBounds::default()]);
        let shared = SharedBounds::default();
        assert_eq!(
            measured(
                &model.with_search(method, None).unwrap(),
                [&SharedBounds::default(), &SharedBounds::default()]
            ),
            apart
        );
        assert!(apart / 100 <= most, "{metric} measures {apart}");
        assert!(measured(&model, [&shared; 2]) < apart, "{metric}");
    }
}

#[test]
fn patterns_workers_segments_and_a_reloaded_model_equal_brute_force() {
    for seed in cases(40) {
        let case = Case::new(seed + 2_000_000, &[3, 70, 330], Shape::any_options);
        let expected = case.checked().1;
        let mut bytes = Vec::new();
        container::write(
            &train(
                &case.training,
                &Options {
                    segments: 1 + seed as usize % 5,
                    ..case.options.clone()
                },
            ),
            &mut bytes,
        )
        .unwrap();
        let reloaded = Classifier::from(container::from_bytes::<Model>("bytes", &bytes).unwrap());
        for (pattern, count) in [
            (Pattern::Mumbl, 1),
            (Pattern::Mumbl, 3),
            (Pattern::Dimbl, 1),
            (Pattern::Dimbl, 2),
            (Pattern::Dimbl, 5),
        ] {
            let classifier = reloaded.with_workers(Workers { count, pattern }).unwrap();
            case.assert_same(
                &classifier.submit(case.queries()).wait().unwrap(),
                &expected,
                &format!("{pattern} with {count}"),
            );
        }
        let singly: Vec<_> = case
            .test
            .iter()
            .map(|query| reloaded.explain(&query.values, all_details(&case.options)).unwrap())
            .collect();
        case.assert_same(&singly, &expected, "one at a time");
    }
}

#[test]
fn changing_the_options_of_a_model_equals_training_with_them() {
    for seed in cases(40) {
        let case = Case::new(seed + 3_000_000, &[9, 330], Shape::options);
        let changed = train(&case.training, &Options::default())
            .with_options(&case.options)
            .unwrap();
        // Exemplar weights are settled among equal rows, and ignoring a feature makes more rows equal.
        if case.training[0].weight.is_none() {
            case.assert_same(
                &changed.answer(&case.queries(), &mut Scratch::default()).unwrap(),
                &case.checked().1,
                "overriding",
            );
        }
    }
}

#[test]
fn asking_for_details_changes_no_label() {
    let (training, test) = words(400, 300);
    let options = Options {
        weighting: Weighting::Given(vec![1.0, 0.0, 1.0, 0.0, 0.5]),
        ..Options::default()
    };
    let classifier = Classifier::from(train(&training, &options));
    let ask = |details| {
        classifier
            .submit(Queries {
                rows: rows(&test),
                details,
            })
            .wait()
            .unwrap()
    };
    let plain = ask(Details::default());
    let full = ask(Details::ALL);
    let top = ask(Details {
        distribution: Distribution::Top(2),
        neighbours: None,
    });
    for ((plain, full), top) in plain.iter().zip(&full).zip(&top) {
        assert_eq!(
            (&plain.label, plain.distance, plain.confidence()),
            (&full.label, full.distance, full.confidence())
        );
        assert_eq!(plain.score, top.distribution[0].score);
        let mut scores: Vec<_> = full.distribution.iter().map(|class| class.score).collect();
        assert!((scores.iter().sum::<f64>() - plain.total_score).abs() < 1e-9);
        scores.sort_by(|a, b| b.total_cmp(a));
        scores.truncate(2);
        assert_eq!(
            (
                &top.distribution[0].label,
                top.distribution.iter().map(|class| class.score).collect()
            ),
            (&plain.label, scores)
        );
    }
}

#[test]
fn neighbours_are_the_stored_vectors_in_timbl_order() {
    let data = [
        (["a", "x"], "P"),
        (["b", "y"], "Q"),
        (["a", "z"], "Q"),
        (["c", "y"], "P"),
        (["b", "y"], "P"),
        (["d", "w"], "Q"),
    ];
    let options = Options {
        k: 2,
        weighting: Weighting::None,
        feature_order: nimbl::FeatureOrder::Given(vec![0, 1]),
        ..Options::default()
    };
    let classifier = Classifier::train(nimbl::Dataset::collect(data).unwrap(), &options).unwrap();
    let slots = classifier.explain(["c", "z"], Details::ALL).unwrap().neighbours;
    let show = |counts: &[nimbl::ClassScore]| {
        counts
            .iter()
            .map(|class| format!("{}{}", class.label, class.score))
            .collect::<String>()
    };
    let vector = |vector: &nimbl::Neighbour| {
        format!(
            "{}:{}",
            vector
                .values
                .iter()
                .flatten()
                .map(ToString::to_string)
                .collect::<String>(),
            show(&vector.counts)
        )
    };
    let shown: Vec<_> = slots
        .iter()
        .map(|slot| {
            (
                slot.distance,
                show(&slot.counts),
                slot.vectors.iter().map(vector).collect::<Vec<_>>().join(" "),
            )
        })
        .collect();
    assert_eq!(
        shown,
        [
            (1.0, "P1Q1".into(), "cy:P1 az:Q1".into()),
            (2.0, "P2Q2".to_string(), "ax:P1 by:P1Q1 dw:Q1".to_string())
        ]
    );
}

#[test]
fn a_neighbour_with_the_same_number_comes_first_after_an_unseen_one() {
    let data = [(["0", "0", "4"], "P"), (["0", "4", "0"], "Q"), (["4", "9", "9"], "Q")];
    let options = Options {
        metric: Metric::Numeric,
        weighting: Weighting::None,
        feature_order: nimbl::FeatureOrder::Given(vec![0, 1, 2]),
        ..Options::default()
    };
    let classifier = Classifier::train(nimbl::Dataset::collect(data).unwrap(), &options).unwrap();
    for (own, first) in [("0", "P"), ("4", "Q")] {
        let nearest = &classifier.explain(["1", own, own], Details::ALL).unwrap().neighbours[0].vectors;
        assert_eq!(
            (nearest.len(), nearest[0].counts[0].label.to_string()),
            (2, first.into())
        );
    }
}
