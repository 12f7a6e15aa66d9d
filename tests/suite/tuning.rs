//! Tuning scores each setting as training with it would, and finds the one that the data calls for.

use nimbl::evaluation::{Folds, Grid, Objective, Report, Round, Tuner};
use nimbl::{Algorithm, Dataset, Metric, Options};
use nimbl_tests::generate::{Column, Instance, Shape, dataset, file_text, seeded};
use rand::RngExt;

use crate::support::{Folder, words};

fn tune(data: &Dataset, tuner: &Tuner) -> Vec<Round> {
    let mut shown = Vec::new();
    let rounds = tuner.run(data, |round| shown.push(round.clone())).unwrap();
    assert!(rounds == shown);
    rounds
}

#[test]
fn a_shared_search_scores_each_setting_as_its_own_cross_validation_does() {
    let mixed = Shape {
        columns: vec![Column::Words(3), Column::Words(200), Column::Steps(4)],
        classes: 3,
    };
    let numeric = Shape {
        columns: vec![Column::Reals, Column::Steps(4)],
        classes: 3,
    };
    for (shape, numeric_features, algorithm, objective, settings) in [
        (&mixed, vec![2], Algorithm::Ib1, Objective::Accuracy, (555, 15)),
        (&mixed, vec![], Algorithm::Tribl2, Objective::MacroF, (555, 15)),
        (&mixed, vec![], Algorithm::IgTree, Objective::Accuracy, (3, 3)),
        (&numeric, vec![0, 1], Algorithm::Ib1, Objective::MacroF, (555, 15)),
    ] {
        let data = dataset(&shape.instances(&mut seeded(1), 150, 1.0));
        let base = Options {
            algorithm,
            numeric_features: numeric_features.into_iter().collect(),
            ..Options::default()
        };
        let [round] = &tune(
            &data,
            &Tuner {
                base,
                objective,
                seed: 3,
                ..Tuner::default()
            },
        )[..] else {
            panic!("a small file takes one round")
        };
        assert_eq!(((round.scores.len(), round.searches), round.test_rows), (settings, 150));
        assert!(round.scores.is_sorted_by(|a, b| a.1 >= b.1));
        for (options, score) in round
            .scores
            .iter()
            .enumerate()
            .filter(|(place, (options, _))| place % 9 == 0 || options.k == 1)
            .map(|(_, scored)| scored)
        {
            let mut report = Report::default();
            Folds::stratified(&data, 10, 3)
                .unwrap()
                .evaluate(&data, options)
                .unwrap()
                .iter()
                .for_each(|fold| report.absorb(fold));
            let expected = if objective == Objective::MacroF {
                report.macro_f_score()
            } else {
                report.accuracy()
            };
            assert!(
                (score - expected).abs() < 1e-12,
                "{score} for {expected} under {options:?}"
            );
        }
    }
}

/// The class follows the parities of two features of many values, with a fifth of the labels flipped.
fn noisy(len: usize) -> Vec<Instance> {
    let random = &mut seeded(2);
    let instance = |_| {
        let values: [u32; 3] = std::array::from_fn(|_| random.random_range(0..300));
        let class = (values[0] % 2 + values[1] % 2 == 2) != random.random_bool(0.2);
        Instance {
            values: values.map(|value| format!("v{value}")).into(),
            class: class.to_string(),
            count: 1,
            weight: None,
        }
    };
    (0..len).map(instance).collect()
}

#[test]
fn rounds_grow_and_thin_out_and_end_on_a_setting_that_suits_the_data() {
    let data = dataset(&noisy(16_000));
    let tuner = Tuner {
        grid: Grid {
            ks: vec![1, 3, 25],
            weightings: vec![Default::default()],
            ..Grid::default()
        },
        ..Tuner::default()
    };
    let rounds = tune(&data, &tuner);
    assert_eq!(
        rounds.iter().map(|round| round.training_rows).collect::<Vec<_>>(),
        [3200, 12_800]
    );
    assert!(rounds[1].scores.len() < rounds[0].scores.len());
    let (best, score) = rounds[1].best();
    assert!(
        best.k == 25 && best.metric != Metric::Overlap && *score > 0.77,
        "{score} with {best:?}"
    );
    let alone = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    assert!(alone.install(|| tune(&data, &tuner)) == rounds);
    assert!(tune(&data, &Tuner { seed: 1, ..tuner }) != rounds);
}

#[test]
fn the_runner_holds_options_fixed_and_saves_the_winner() {
    let folder = Folder::new();
    let (training, test) = words(300, 100);
    folder
        .write("train", file_text(&training, " "))
        .write("test", file_text(&test, " "));
    let (winner, log) = folder.run("tune train --ignore 2 --metric mvdm --min-frequency 2 --try-k 3,7 --try-decay inverse,linear -o model --scores scores.csv");
    assert!(
        log.contains("round 1") && log.contains("12 settings in 3 searches"),
        "{log}"
    );
    assert_eq!(
        folder
            .read("scores.csv")
            .lines()
            .filter(|line| line.contains(",mvdm,2,"))
            .count(),
        12
    );
    let [options, flags] =
        ["nimbl: ", "TiMBL: "].map(|prefix| winner.lines().find_map(|line| line.strip_prefix(prefix)).unwrap());
    let expected = folder.run("classify model test").0;
    assert_eq!(
        folder.run(&format!("classify train test --ignore 2 {options}")).0,
        expected
    );
    folder.run(&format!("timbl -f train -t test -o out {flags}"));
    assert_eq!(folder.read("out"), expected);
    folder.refuses("tune train --algorithm ib2", "IB2");
}
