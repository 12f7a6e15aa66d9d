//! What must not change a label.

use nimbl::evaluation::LeaveOneOut;
use nimbl::{Classifier, Dataset, Details, Options, Text};
use nimbl_engine::symbolic::Typing;
use nimbl_tests::generate::{pick, seeded};
use rand::RngExt;

use crate::support::cases;

/// Two numbers in tenths, two symbols and a class.
type Row = ([i64; 2], [u8; 2], String);

fn rows(seed: u64, len: usize) -> Vec<Row> {
    let mut random = seeded(seed);
    let reach = pick(&mut random, &[8, 27, 45, 300]);
    let row = |_| {
        let numbers = [0; 2].map(|_| random.random_range(0..reach));
        let symbols = [3, 4].map(|size| random.random_range(0..size));
        let class = (numbers[0] * 3 / reach + i64::from(symbols[0]) + random.random_range(0..2)) % 3;
        (numbers, symbols, format!("c{class}"))
    };
    (0..len).map(row).collect()
}

fn cells((numbers, symbols, _): &Row, change: fn(i64) -> i64) -> Vec<String> {
    let tenths = |number: i64| format!("{}e-1", number);
    vec![
        tenths(change(numbers[0])),
        tenths(numbers[1]),
        format!("s{}", symbols[0]),
        format!("s{}", symbols[1]),
    ]
}

fn recognised(rows: &[Row], cells: impl Fn(&Row) -> Vec<String>) -> (Dataset, Options) {
    let mut dataset = Dataset::collect(rows.iter().map(|row| (cells(row), &row.2))).unwrap();
    dataset.recognise(&Typing::default()).unwrap();
    let options = dataset.schema.options();
    assert_eq!(options.numeric_features.len(), 2);
    (dataset, options)
}

fn labels(train: &[Row], test: &[Row], cells: impl Fn(&Row) -> Vec<String> + Copy) -> Vec<Text> {
    let (dataset, options) = recognised(train, cells);
    let predictions = Classifier::train(dataset, &options)
        .unwrap()
        .classify_batch(test.iter().map(cells))
        .unwrap();
    predictions.into_iter().map(|prediction| prediction.label).collect()
}

#[test]
fn labels_do_not_depend_on_column_order_sign_or_offset() {
    for seed in cases(30) {
        let all = rows(seed, 700);
        let (train, test) = all.split_at(400);
        let usual = labels(train, test, |row| cells(row, |number| number));
        assert!(
            labels(train, test, |row| cells(row, |number| number)
                .into_iter()
                .rev()
                .collect())
                == usual,
            "seed {seed}"
        );
        let changes: [fn(i64) -> i64; 3] = [
            |number| -number,
            |number| number + 10_000_000_000,
            |number| -number - 17_000_000_000_003,
        ];
        for change in changes {
            assert!(
                labels(train, test, |row| cells(row, change)) == usual,
                "seed {seed}, 1 as {}",
                change(1)
            );
        }
    }
}

#[test]
fn leaving_one_out_equals_retraining_with_recognised_numbers() {
    for seed in cases(8) {
        let all = rows(seed, 70);
        let cells = |row: &Row| cells(row, |number| number + 50_000_000);
        let (dataset, options) = recognised(&all, cells);
        let left_out = LeaveOneOut::new(dataset.clone(), &options, false)
            .unwrap()
            .predict(0..70, Details::default())
            .unwrap();
        for (index, prediction) in left_out.iter().enumerate() {
            let others: Vec<_> = (0..all.len()).filter(|&other| other != index).collect();
            let retrained = Classifier::train(dataset.select(&others).unwrap(), &options)
                .unwrap()
                .classify(cells(&all[index]))
                .unwrap();
            assert!(
                (retrained.distance - prediction.distance).abs() < 1e-12,
                "seed {seed}, row {index}"
            );
            assert!(
                retrained.tie || retrained.label == prediction.label,
                "seed {seed}, row {index}"
            );
        }
    }
}
