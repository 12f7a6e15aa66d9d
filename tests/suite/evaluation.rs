//! Leave-one-out and cross-validation equal training anew, and reports count what they say.

use nimbl::evaluation::{Folds, LeaveOneOut, Report};
use nimbl::{Algorithm, Classifier, Dataset, Details, Distribution, Metric, Options, Weighting};
use nimbl_tests::generate::{Column, Instance, Shape, dataset, file_text, pick, seeded};
use nimbl_tests::reference::{Answer, Reference};

use crate::support::{Folder, cases, words};

const VOTES: Details = Details {
    distribution: Distribution::All,
    neighbours: None,
};

fn case(seed: u64) -> (Vec<Instance>, Options) {
    let random = &mut seeded(seed);
    let shape = Shape::random(random);
    let size = pick(random, &[40, 150, 400]);
    let options = Options {
        algorithm: Algorithm::Ib1,
        ..shape.any_options(random)
    };
    (shape.instances(random, size, 1.0), options)
}

/// So few rows that leaving one out changes the weights a lot, under the metrics that are searched as points.
fn case_of_points(seed: u64) -> (Vec<Instance>, Options) {
    let random = &mut seeded(seed);
    let metric = [Metric::Euclidean, Metric::Cosine, Metric::DotProduct][seed as usize % 3];
    let shape = Shape {
        columns: vec![Column::Reals, Column::Steps(30), Column::Steps(30), Column::Gappy(8)],
        classes: 2,
    };
    let options = Options {
        metric,
        k: pick(random, &[1, 3]),
        bins: 3,
        diversify: seed.is_multiple_of(2),
        ..Options::default()
    };
    (shape.instances(random, 40, 1.0), options)
}

#[test]
fn exact_leave_one_out_equals_training_without_the_row() {
    let any = cases(120)
        .map(case)
        .filter(|(_, options)| options.weighting != Weighting::StandardDeviation);
    for (instances, options) in any.chain(cases(60).map(case_of_points)) {
        let order = Reference::train(&instances, &options).order();
        let predictions = LeaveOneOut::new(dataset(&instances), &options, false)
            .unwrap()
            .predict(0..instances.len(), VOTES)
            .unwrap();
        for row in (0..instances.len()).step_by(instances.len() / 40) {
            let mut others = instances.clone();
            let left_out = others.remove(row);
            let expected =
                Reference::train_in_order_of(&others, &options, &instances, Some(&order)).classify(&left_out.values);
            assert_eq!(
                Answer::from(&predictions[row]),
                expected,
                "row {row} of {}: {left_out:?} under {options:?}",
                instances.len()
            );
        }
    }
}

#[test]
fn standard_deviations_are_those_without_the_row() {
    let instances = Shape {
        columns: vec![Column::Reals, Column::Steps(90)],
        classes: 3,
    }
    .instances(&mut seeded(1), 60, 1.0);
    let options = Options {
        metric: Metric::Numeric,
        weighting: Weighting::StandardDeviation,
        ..Options::default()
    };
    let predictions = LeaveOneOut::new(dataset(&instances), &options, false)
        .unwrap()
        .predict(0..60, VOTES)
        .unwrap();
    for (row, prediction) in predictions.iter().enumerate() {
        let mut others = instances.clone();
        let query = others.remove(row).values;
        let expected = Reference::train(&others, &options).classify(&query).distance;
        assert!(
            (prediction.distance - expected).abs() <= 1e-12 * expected,
            "row {row}: {} for {expected}",
            prediction.distance
        );
    }
}

#[test]
fn sloppy_leave_one_out_keeps_the_statistics_of_all_rows() {
    for (instances, options) in cases(40).map(case) {
        let predictions = LeaveOneOut::new(dataset(&instances), &options, true)
            .unwrap()
            .predict(0..20, VOTES)
            .unwrap();
        for (left_out, prediction) in instances.iter().zip(&predictions) {
            let mut reference = Reference::train(&instances, &options);
            reference.forget(left_out);
            assert_eq!(
                Answer::from(prediction),
                reference.classify(&left_out.values),
                "{left_out:?} under {options:?}"
            );
        }
    }
}

#[test]
fn each_fold_is_classified_by_a_fresh_model_of_the_others() {
    for (seed, (instances, options)) in cases(20).map(|seed| (seed, case(seed))) {
        let data = dataset(&instances);
        let folds = Folds::stratified(&data, 3, seed).unwrap();
        for (fold, report) in folds.evaluate(&data, &options).unwrap().iter().enumerate() {
            let reference = Reference::train(
                &folds
                    .split(fold)
                    .0
                    .iter()
                    .map(|&row| instances[row].clone())
                    .collect::<Vec<_>>(),
                &options,
            );
            let (_, rows, predictions) = folds.test(fold, &data, &options, VOTES).unwrap();
            let expected: Vec<_> = rows
                .iter()
                .map(|&row| reference.classify(&instances[row].values))
                .collect();
            assert_eq!(
                predictions.iter().map(Answer::from).collect::<Vec<_>>(),
                expected,
                "{options:?}"
            );
            assert_eq!(
                report.correct as usize,
                rows.iter()
                    .zip(&expected)
                    .filter(|(row, answer)| instances[**row].class == answer.label)
                    .count()
            );
        }
    }
}

#[test]
fn folds_share_each_class_evenly_and_follow_the_seed() {
    let instances = words(1003, 0).0;
    let data = dataset(&instances);
    let folds = Folds::stratified(&data, 10, 1).unwrap();
    for class in ["C0", "C1", "C2", "C3"] {
        let shares: Vec<_> = (0..10)
            .map(|fold| {
                folds
                    .split(fold)
                    .1
                    .iter()
                    .filter(|&&row| instances[row].class == class)
                    .count()
            })
            .collect();
        assert!(
            shares.iter().max().unwrap() - shares.iter().min().unwrap() <= 1,
            "{shares:?}"
        );
    }
    assert_eq!(folds, Folds::stratified(&data, 10, 1).unwrap());
    assert_ne!(folds, Folds::stratified(&data, 10, 2).unwrap());
}

#[test]
fn a_class_that_is_never_predicted_scores_zero_in_the_macro_average() {
    let echo = Classifier::train(
        Dataset::collect([(["a"], "A"), (["b"], "B"), (["u"], "Unused")]).unwrap(),
        &Options::default(),
    )
    .unwrap();
    let mut report = Report::new(["A", "B", "Unused"]);
    for (expected, value) in [("A", "a"), ("A", "a"), ("A", "b"), ("B", "b"), ("C", "a")] {
        report.add(expected.as_bytes(), &echo.classify([value]).unwrap());
    }
    let classes = report.classes();
    assert_eq!(
        (report.accuracy(), classes[1].precision, classes[1].recall),
        (0.6, 0.5, 1.0)
    );
    assert_eq!(report.macro_f_score(), (2.0 / 3.0 + 2.0 / 3.0 + 0.0) / 3.0);
    assert_eq!(report.confusion(), [(0, 0, 2), (0, 1, 1), (1, 1, 1), (3, 0, 1)]);
}

fn json_report(folder: &Folder, arguments: &str) -> serde_json::Value {
    serde_json::from_str(&folder.run(&format!("{arguments} --report -")).0).unwrap()
}

#[test]
fn evaluate_reports_what_the_reference_finds() {
    let instances = words(150, 0).0;
    let folder = Folder::new();
    folder.write("data", file_text(&instances, " "));
    let options = Options {
        k: 3,
        metric: Metric::Mvdm,
        ..Options::default()
    };
    let correct = |test: std::ops::Range<usize>, order: Option<&[usize]>| {
        let others = [&instances[..test.start], &instances[test.end..]].concat();
        let history = if order.is_some() { &instances } else { &others };
        let reference = Reference::train_in_order_of(&others, &options, history, order);
        instances[test]
            .iter()
            .filter(|instance| reference.classify(&instance.values).label == instance.class)
            .count()
    };
    let order = Reference::train(&instances, &options).order();
    let left_out: usize = (0..150).map(|row| correct(row..row + 1, Some(&order))).sum();
    let text = folder.run("evaluate data --leave-one-out -k 3 --metric mvdm").0;
    assert!(text.ends_with(&format!("% ({left_out} of 150)\n")), "{text}");

    folder
        .write("first", file_text(&instances[..60], " "))
        .write("second", file_text(&instances[60..], " "));
    let report = json_report(&folder, "evaluate first second -k 3 --metric mvdm");
    assert_eq!(report["folds"][0]["correct"], correct(0..60, None));
    assert_eq!(report["correct"], correct(0..60, None) + correct(60..150, None));

    let dealt = json_report(&folder, "evaluate data --workers 1");
    assert_eq!(
        (dealt["folds"].as_array().unwrap().len(), &dealt["total"]),
        (10, &150.into())
    );
    assert_eq!(dealt, json_report(&folder, "evaluate data --workers 3"));
    assert_ne!(dealt, json_report(&folder, "evaluate data --seed 1"));

    folder.refuses("evaluate data --folds 151", "data: 150 rows cannot be divided");
    folder.refuses("evaluate first second --leave-one-out", "several files");
    folder.refuses("evaluate data --report data", "would replace an input");
    folder
        .write("narrow", "a b C\n")
        .refuses("evaluate data narrow", "narrow");
}

#[test]
fn the_report_is_a_table_for_people_and_json_for_programs() {
    let folder = Folder::new();
    folder
        .write("train", "a A\nb B\n")
        .write("test", "a A\na A\na B\nb B\nb A\n");
    let text = folder.run("classify train test --report report.json").1;
    let lines: Vec<_> = text
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    for expected in [
        "A 66.67% 66.67% 66.67% 3",
        "true \\ predicted A B",
        "A 2 1",
        "B 1 1",
        "accuracy 60.00% (3 of 5)",
    ] {
        assert!(
            lines.iter().any(|line| line == expected),
            "{expected:?} is not in:\n{text}"
        );
    }
    let report: serde_json::Value = serde_json::from_str(&folder.read("report.json")).unwrap();
    assert_eq!(
        (&report["accuracy"], &report["classes"][1]["recall"]),
        (&0.6.into(), &0.5.into())
    );
    assert_eq!(
        report["confusion"][1],
        serde_json::json!({"expected": "A", "predicted": "B", "count": 1})
    );
}

#[test]
fn a_report_on_very_many_classes_fits_a_screen() {
    let folder = Folder::new();
    folder.write(
        "data",
        (0..60_000)
            .map(|row| format!("v{} class{}\n", row / 3, row / 2))
            .collect::<String>(),
    );
    let text = folder
        .run("evaluate data --folds 2 --algorithm igtree --report report.json")
        .0;
    assert!(
        text.lines().count() < 50 && text.contains("and 29,975 more classes"),
        "{text}"
    );
    let report: serde_json::Value = serde_json::from_str(&folder.read("report.json")).unwrap();
    assert_eq!(report["classes"].as_array().unwrap().len(), 30_000);
}

#[test]
fn the_runner_reaches_every_learning_option() {
    let instances = words(100, 0).0;
    let folder = Folder::new();
    folder.write("data", file_text(&instances, " "));
    folder.run(
        "train data -o model --algorithm tribl --tribl-depth 2 --bins 4 \
         --feature-order info-gain/values --feature-limit 3 --diversify --tie-seed 5",
    );
    let classifier = Classifier::open(folder.path("model")).unwrap();
    let options = classifier.model().options().clone();
    assert_eq!(
        (options.tribl_depth, options.diversify, options.bins, options.tie_seed),
        (2, true, 4, Some(5))
    );
    assert_eq!(
        options.feature_order,
        nimbl::FeatureOrder::PerValue(Weighting::InfoGain)
    );
    assert_eq!(
        classifier
            .model()
            .features()
            .iter()
            .filter(|feature| feature.level.is_some())
            .count(),
        3
    );
    let options_of = |arguments: &str| {
        folder.run(&format!("train data -o other {arguments}"));
        Classifier::open(folder.path("other"))
            .unwrap()
            .model()
            .options()
            .clone()
    };
    assert_eq!(options_of("--algorithm ib2 --bootstrap 3").bootstrap, 3);
    assert!(!options_of("--algorithm igtree --node-counts=false").node_counts);
}
