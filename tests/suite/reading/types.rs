//! Dates, amounts, codes, booleans and missing values, and when a column gets its type.

use nimbl::columns::{Column, ColumnType, Table, Typing, Value};
use nimbl::{Classifier, Dataset, Options};
use nimbl_tests::generate::seeded;
use rand::RngExt;

use super::{answers, field, files, labels};

/// The type that a column of these cells gets, and what they are stored as.
#[track_caller]
fn stored(cells: &[&str]) -> (ColumnType, Vec<String>) {
    let mut dataset = Dataset::collect(cells.iter().map(|cell| ([cell], "class"))).unwrap();
    dataset.recognise(&Typing::default()).unwrap();
    let rows = dataset.examples().unwrap().features;
    let values = (0..rows.len()).map(|row| String::from_utf8(rows.cell(row, 0).into()).unwrap());
    (dataset.schema.column(0).kind, values.collect())
}

#[track_caller]
fn assert_all_are(kind: ColumnType, value: &str, spellings: &[&str]) {
    for spelling in spellings {
        assert_eq!(stored(&[spelling]), (kind, vec![value.to_string()]), "{spelling}");
    }
}

#[test]
fn every_spelling_of_a_moment_is_its_seconds_since_1970() {
    let days = [
        "2024-01-31",
        "2024/1/31",
        "2024.01.31",
        "31/01/2024",
        "1/31/2024",
        "31.01.24",
        "1/31/24",
        "31-01-2024",
        "31 January 2024",
        "31-Jan-24",
        "Jan 31, 2024",
        "Wed, 31st jan. 2024",
        "2024-01-31T00:00:00Z",
        "31Jan2024",
        "2024年1月31日",
    ];
    assert_all_are(ColumnType::Date, "1706659200", &days);
    let moments = [
        "2024-01-31 13:30",
        "2024-01-31T13:30:00.000000000",
        "2024-01-31 14:30:00+01:00",
        "2024-01-31T08:00:00-0530",
        "1/31/2024 1:30 PM",
        "20240131T133000Z",
        "Wed Jan 31 13:30:00 2024",
        "Wed Jan 31 14:30:00 +0100 2024",
        "31/Jan/2024:13:30:00 +0000",
        "2024-01-31 14:30 CET",
        "Wed, 31 Jan 2024 13:30:00 GMT",
        "2024-02-01 00:30:00 +11",
    ];
    assert_all_are(ColumnType::Date, "1706707800", &moments);
    assert_all_are(
        ColumnType::Date,
        "1704067200",
        &["2024-01", "Jan 2024", "01/2024", "2024/01", "01/01/2024"],
    );
    assert_all_are(ColumnType::Date, "-0.25", &["1969-12-31 23:59:59.75"]);
    assert_all_are(
        ColumnType::Duration,
        "48600",
        &["13:30", "1:30 pm", "13:30:00.0", "0 days 13:30:00", "810 minutes"],
    );
    assert_all_are(
        ColumnType::Duration,
        "-3600",
        &["-1:00", "-1 days +23:00:00", "-1 day, 23:00:00"],
    );
    for other in [
        "2024-02-30",
        "1.2.10",
        "24-01-31",
        "1234-05",
        "12:60",
        "2024-01-31 12:00 CST",
        "May",
        "3 apples",
    ] {
        assert_eq!(stored(&[other]), (ColumnType::Symbol, vec![other.to_string()]));
    }
}

#[test]
fn a_typed_time_and_its_text_are_stored_alike() {
    let mut random = seeded(0);
    for _ in 0..2000 {
        let step = 10i128.pow(random.random_range(0..11));
        let reach = 10i128.pow(random.random_range(3..19));
        let seconds = nimbl::columns::seconds_of(random.random_range(-reach..reach) / step * step);
        for value in [Value::Date(seconds), Value::Duration(seconds)] {
            let mut text = Vec::new();
            value.write(&mut text);
            let text = String::from_utf8(text).unwrap();
            assert_eq!(stored(&[&text]).1[0].parse(), Ok(seconds), "{text}");
        }
    }
}

#[test]
fn the_days_between_the_training_days_get_the_label_of_their_neighbours() {
    let day = |number: usize| (1 + number / 28, 1 + number % 28);
    let rows = |first: usize, spell: fn((usize, usize)) -> String| -> String {
        let label = |number| if number < 101 { "early" } else { "late" };
        let numbers = (first..200).step_by(2).filter(|&number| number != 101);
        numbers
            .map(|number| format!("{},{}\n", spell(day(number)), label(number)))
            .collect()
    };
    let spellings: [fn((usize, usize)) -> String; 3] = [
        |(month, day)| format!("2024-{month:02}-{day:02}"),
        |(month, day)| format!("{day}.{month}.2024"),
        |(month, day)| format!("2024-{month:02}-{day:02}T02:00:00+02:00"),
    ];
    for train in spellings {
        for test in spellings {
            let summary = files(rows(0, train), rows(1, test)).run("classify train test").1;
            assert!(
                summary.contains("(dates: 1)") && summary.contains("(99 of 99)"),
                "{summary}"
            );
        }
    }
}

#[test]
fn a_day_and_month_that_could_be_either_are_a_question() {
    let train = "day,n,kind\n01/02/2024,1,a\n02/01/2024,1,b\n";
    let folder = files(train, "2024-02-02,1\n");
    folder.refuses(
        "classify train test",
        "train:2: column 1 (\"day\") holds \"01/02/2024\", whose day and month could be either; give --date-order day-first",
    );
    folder.run("classify train test --ignore day");
    assert_eq!(labels(train, "2024-02-02,1\n", "--date-order day-first"), "a\n");
    assert_eq!(labels(train, "2024-02-02,1\n", "--date-order month-first"), "b\n");

    // The model keeps the order that its training file proved.
    let proven = format!("{train}25/12/2024,1,c\n");
    assert_eq!(labels(&proven, "02/01/2024,1\n", ""), "b\n");
    files(&proven, "12/25/2024,1\n").refuses(
        "classify train test",
        "test:1: column 1 (\"day\") holds day-first dates",
    );
    files("2024-01-02,a\n2024-02-01,b\n", "01/02/2024\n").refuses("classify train test", "could be either");
    files(&proven, "19723,1\n").refuses("classify train test", "holds dates, but has \"19723\"");
    files(format!("{proven}2024,1,c\n"), "").refuses("train train -o model", "train:5: column 1 (\"day\") holds dates");
}

#[test]
fn a_year_that_may_come_first_is_a_question() {
    let train = "24/01/05,a\n24/01/25,b\n24/02/14,c\n";
    files(train, "").refuses(
        "train train -o model",
        "train:1: column 1 holds \"24/01/05\", whose year could be first or last",
    );
    files("2024-01-05,a\n2024-01-25,b\n", train).refuses("classify train test", "--date-order year-first");
    assert_eq!(
        labels(train, "24/01/24\n24/02/10\n", "--date-order year-first"),
        "b\nc\n"
    );
}

#[test]
fn a_decimal_mark_that_shows_too_late_is_an_error() {
    let test = "1,250;big\n".repeat(100_000) + "1,300.5;big\n";
    files("x;class\n1,5;small\n1300,5;big\n", test).refuses("classify train test -o out", "give --decimal point");
}

#[test]
fn amounts_are_numbers_if_they_have_one_unit() {
    let amounts = [
        "$1,250",
        "$1,250.00",
        "1250 USD",
        "1.250,00 €",
        "€ 1250",
        "R$ 1.250,0",
        "1250%",
        "１２５０",
    ];
    assert_all_are(ColumnType::Number, "1250", &amounts);
    assert_all_are(ColumnType::Number, "-5", &["-$5", "$-5", "($5.00)", "-5 £"]);
    assert_eq!(stored(&["$5", "€5"]).0, ColumnType::Symbol);
    assert_eq!(stored(&["CSE 101", "CSE 102"]).0, ColumnType::Symbol);
    let train = "price,kind\n$5,cheap\n$95,fair\n\"$1,200\",dear\n";
    assert_eq!(labels(train, "$90\n1000\n$7.50\n", ""), "fair\ndear\ncheap\n");
    files(train, "€90\n").refuses("classify train test", "holds \"€90\"");
    files("0.1,a\n0.5,b\n", "10%\n").refuses("classify train test", "holds \"10%\"");
}

#[test]
fn codes_stay_apart() {
    assert_eq!(labels("01234,a\n1234,b\n77,c\n", "1234\n01234\n", ""), "b\na\n");
    assert_eq!(labels("01234,a\n56789,b\n", "56789.0\n", ""), "b\n");
    assert_eq!(labels("01234,a\n77,b\n", "1230\n", "--numeric 1"), "a\n");
    let long = "9007199254740993,a\n9007199254740992,b\n5,c\n";
    assert_eq!(labels(long, long, ""), "a\nb\nc\n");
    assert_eq!(
        stored(&["0.123456789012345678901", "0.123456789012345678902"]).0,
        ColumnType::Symbol
    );
    assert_eq!(
        stored(&["0.1", "0.10000000000000001", "1e17", "100000000000000000"]).0,
        ColumnType::Number
    );
    assert_eq!(labels("1,a\n2,b\n2,b\n", "1.0\n", "--symbolic 1"), "a\n");
}

#[test]
fn token_ids_are_symbols_and_a_count_beside_them_is_not() {
    let mut random = seeded(0);
    let tokens: Vec<u32> = (0..6000).map(|_| random.random_range(0..3000)).collect();
    let rows = tokens
        .windows(3)
        .map(|ids| format!("{} {} {} {}\n", ids[0], ids[1], ids[0] % 50, ids[2]));
    let summary = files(rows.collect::<String>(), "").run("train train -o model").1;
    assert!(summary.contains("numeric columns: 3\n"), "{summary}");

    let summary = |class: fn(u32, u32) -> u32| {
        let rows = tokens
            .chunks(2)
            .map(|pair| format!("{} {}\n", pair[0], class(pair[0], pair[1])));
        files(rows.collect::<String>(), "").run("train train -o model").1
    };
    assert!(summary(|_, next| next).contains("numeric columns: none"));
    assert!(summary(|area, noise| area * 9 / 10 + noise % 50).contains("numeric columns: 1\n"));
}

#[test]
fn booleans_have_one_spelling() {
    let train = "flag,kind\nTRUE,a\nfalse,b\nNA,c\n";
    assert_eq!(
        labels(train, "flag,kind\nTrue,a\n0,b\n,c\n1.0,a\nFALSE,b\n", ""),
        "a\nb\nc\na\nb\n"
    );
    for options in ["--metric euclidean", "--algorithm cnns -k 1"] {
        assert_eq!(labels("true,a\nfalse,b\n", "FALSE\n1\n", options), "b\na\n");
    }
    assert_eq!(labels("0,a\n1,b\n", "true\nFalse\n", ""), "b\na\n");
}

#[test]
fn a_row_of_missing_values_keeps_its_place_if_training_had_such_values() {
    let train = "v,class\nu,a\n,b\nw,c\n";
    assert_eq!(labels(train, "v\nu\n\"\"\nw\n", ""), "a\nb\nc\n");
    assert_eq!(labels(train, "v\nu\n\nw\n", ""), "a\nb\nc\n");
    let towns = "town,class\nGent,a\nNew York,b\n,c\n";
    assert_eq!(
        labels(towns, "town\nNew York\nNew York\n\"\"\nGent\n", ""),
        "b\nb\nc\na\n"
    );
    assert_eq!(
        labels("v,n,kind\nu,1,a\n,,b\nw,2,c\n", "v,n\nu,1\n,\nw,2\n", ""),
        "a\nb\nc\n"
    );
}

#[test]
fn the_types_and_the_answers_do_not_depend_on_the_memory_or_on_a_pipe() {
    let row = |row: usize| {
        let late = if row < 30_000 {
            "NA".into()
        } else {
            format!("{}.0", row % 1000)
        };
        let code = if row == 39_000 {
            "007".into()
        } else {
            (row % 9).to_string()
        };
        let class = ["0", "1", "0.0", "1.0"][usize::from(row % 1000 < 500) + row % 2 * 2];
        format!("{late},{code},2024-01-{:02},{class}\n", 1 + row % 28)
    };
    let train: String = (0..40_000).map(row).collect();
    let test: String = (0..100).map(|row| format!("{}.5,3,2024-01-05\n", row * 10)).collect();
    let whole = answers(&train, &test, "");
    assert_eq!(answers(&train, &test, "--memory 1M"), whole);
    assert_eq!(field(&whole, "label")[..45], ["1"; 45]);
    let piped = files("", &test)
        .command("classify - test --emit jsonl --memory 1M")
        .write_stdin(train)
        .assert();
    piped.success().stdout(whole);
}

#[test]
fn a_column_without_values_gets_its_type_from_an_update() {
    let old = "n,m,kind\n,a,x\nNA,b,y\n,a,y\n";
    for new in [
        "1,a,x\n90,b,y\n",
        "$1,a,x\n$90,b,y\n",
        "word,a,x\nNA,b,y\n",
        "25/01/2024,a,x\n01/02/2024,b,y\n",
    ] {
        let test = format!("{new},b,x\nNA,a,x\n");
        let folder = files(old, &test);
        folder.write("new", new).run("train train -o model");
        folder.run("update model --add new");
        assert_eq!(
            folder.run("classify model test --emit jsonl").0,
            answers(format!("{old}{new}"), &test, "")
        );
    }
}

#[test]
fn timbl_s_reading_recognises_none_of_them() {
    let folder = files(
        "2024-01-01 $5 true 0\n2024-01-02 $6 TRUE 0.0\n",
        "2024-01-03 $7 TRUE None\nx y true ?\n",
    );
    let (output, summary) = folder.run("classify train test --format columns --emit labels");
    assert_eq!(output, "0.0\n0\n");
    folder.run("train train -o model --format columns");
    assert!(folder.run("classify model test").1.contains("(0 of 2)"));
    assert!(
        summary.contains("numeric columns: none") && summary.contains("(0 of 2)"),
        "{summary}"
    );
}

#[test]
fn typed_columns_are_matched_by_name_and_can_be_added_and_removed() {
    let table = |sizes: &[i64], colours: &[&str]| {
        let colours = Column::strings(colours.iter().map(Some)).unwrap();
        Table::named([("Colour", colours), ("size", Column::integers(sizes.to_vec()).unwrap())]).unwrap()
    };
    let classes = |labels: &[&str]| Column::strings(labels.iter().map(Some)).unwrap();
    let sizes = Column::numbers([1.0, 9.0]);
    let first = Table::named([("size", sizes), ("colour", classes(&["1", "2"]))]).unwrap();
    let classifier = Classifier::train_table(&first, &classes(&["ant", "bee"]), &Options::default()).unwrap();
    let kinds: Vec<_> = classifier
        .model()
        .schema()
        .columns
        .iter()
        .map(|column| column.kind)
        .collect();
    assert_eq!(kinds, [ColumnType::Number, ColumnType::Symbol]);

    let label = || {
        classifier
            .classify_table(&table(&[90], &["3"]))
            .unwrap()
            .remove(0)
            .label
    };
    assert_eq!(label(), "bee");
    classifier
        .add_table(&table(&[100], &["4"]), &classes(&["cow"]))
        .unwrap();
    assert_eq!(label(), "cow");
    classifier
        .remove_table(&table(&[100], &["4"]), &classes(&["cow"]))
        .unwrap();
    assert_eq!(label(), "bee");

    let no_class = Column::strings([None::<&str>]).unwrap();
    let error = classifier.add_table(&table(&[5], &["1"]), &no_class).unwrap_err();
    assert!(error.to_string().contains("no class"), "{error}");
    assert!(Table::new(vec![Column::numbers([1.0]), Column::numbers([])]).is_err());
}
