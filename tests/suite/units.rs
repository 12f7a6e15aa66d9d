//! No label depends on the unit of the numbers.

use nimbl::system::Workload;
use nimbl::{Dataset, Decay, Metric, Model, Options, Weighting};
use nimbl_tests::generate::{Column, Instance, Shape, pick, rows, seeded};
use rand::RngExt;

use crate::support::{Folder, cases, train};

fn scaled(instances: &[Instance], offset: &str, exponent: i32) -> Vec<Instance> {
    let scale = |value: &String| match value.parse::<f64>() {
        Ok(number) if offset.is_empty() => format!("{number}e{exponent}"),
        Ok(number) => format!("{offset}{:09.5}e{exponent}", number + 10.0),
        Err(_) => value.clone(),
    };
    instances
        .iter()
        .map(|row| Instance {
            values: row.values.iter().map(scale).collect(),
            ..row.clone()
        })
        .collect()
}

fn labels(model: &Model, test: &[Instance]) -> Vec<String> {
    let predictions = model.answer(&rows(test).into(), &mut Default::default()).unwrap();
    predictions
        .iter()
        .map(|prediction| prediction.label.to_string())
        .collect()
}

#[test]
fn scaling_by_any_power_of_ten_changes_no_label() {
    for seed in cases(300) {
        let random = &mut seeded(seed);
        let kinds = [
            Column::Steps(1),
            Column::Steps(4),
            Column::Steps(3000),
            Column::Reals,
            Column::Gappy(8),
        ];
        let columns: Vec<_> = (0..pick(random, &[1, 2, 3, 6])).map(|_| pick(random, &kinds)).collect();
        let shape = Shape { columns, classes: 3 };
        let mut options = shape.any_options(random);
        let by_rows = matches!(options.metric, Metric::Cosine | Metric::DotProduct);
        // These decays take a distance that has a unit at its face value.
        let has_unit = match options.decay {
            Decay::Exponential { .. } => {
                options.metric == Metric::DotProduct || options.weighting == Weighting::StandardDeviation
            }
            Decay::Inverse => options.metric == Metric::DotProduct,
            _ => false,
        };
        if has_unit {
            options.decay = Decay::Linear;
        }
        let offset = if by_rows {
            ""
        } else {
            pick(random, &["", "", "1000000"])
        };
        if !offset.is_empty() {
            options.numeric_features = (0..shape.columns.len()).collect();
        }
        let size = pick(random, &[12, 300]);
        let training = shape.instances(random, size, 1.0);
        let test = shape.instances(random, 40, 1.1);
        let at = |exponent| {
            labels(
                &train(&scaled(&training, offset, exponent), &options),
                &scaled(&test, offset, exponent),
            )
        };
        let expected = at(0);
        for exponent in [
            random.random_range(-280..-30),
            random.random_range(-30..30),
            random.random_range(30..85),
        ] {
            assert_eq!(
                at(exponent),
                expected,
                "seed {seed}, 1e{exponent}, {shape:?}, {options:?}"
            );
        }
    }
}

#[test]
fn tiny_numbers_are_numbers_in_every_command() {
    let folder = Folder::new();
    let training: String = (1..=12).map(|row| format!("{row}e-19,c{row}\n")).collect();
    folder.write("train", training).write("test", "10.7e-19,c11\n");
    assert_eq!(folder.run("classify train test --emit labels").0, "c11\n");
    folder.run("timbl -f train -t test -mN -o out");
    assert_eq!(folder.read("out"), "10.7e-19,c11,c11\n");
}

#[test]
fn the_cosine_and_the_dot_product_pick_the_right_row_and_report_its_distance() {
    for exponent in [-200, -9, -8, 0, 40, 99] {
        for (metric, label) in [(Metric::Cosine, "parallel"), (Metric::DotProduct, "long")] {
            for lenient_numbers in [false, true] {
                let row = |x: u32, y: u32| [format!("{x}e{exponent}"), format!("{y}e{exponent}")];
                let data = Dataset::collect([(row(1, 0), "short"), (row(9, 1), "long"), (row(1, 2), "parallel")]);
                let options = Options {
                    metric,
                    lenient_numbers,
                    weighting: Weighting::None,
                    ..Options::default()
                };
                let prediction = nimbl::Classifier::train(data.unwrap(), &options)
                    .unwrap()
                    .classify(row(2, 4))
                    .unwrap();
                assert_eq!(prediction.label, label, "{metric} at 1e{exponent}");
                let product = 22.0 * 10f64.powi(2 * exponent);
                let distance = if metric == Metric::Cosine {
                    0.0
                } else {
                    1.0 - product / f64::from(i32::MAX)
                };
                assert!((prediction.distance - distance).abs() <= 1e-12 * distance.abs().max(1.0));
            }
        }
    }
}
