//! Numbers as people write them, missing values and stray words.

use nimbl::columns::ColumnType;
use nimbl::files::Input;
use nimbl::{Classifier, Dataset, Metric, Rows, Schema};
use nimbl_engine::symbolic::Typing;
use nimbl_tests::generate::{pick, seeded};
use rand::RngExt;

use super::{LABELS, TEST, TRAIN, answers, field, files, labels};

#[test]
fn every_way_to_write_a_number_is_the_same_number() {
    let clean = answers(TRAIN, TEST, "");
    let spellings: [fn(&str) -> String; 6] = [
        |text| text.replace(',', ";").replace('.', ","),
        |text| {
            text.replace(',', ";")
                .replace('.', ",")
                .replace("1200", "1.200")
                .replace("1100", "1.100,00")
        },
        |text| text.replace("2.5", "\"2,5\"").replace("1.5", "\"1,5\""),
        |text| text.replace("1200", "\"1,200\"").replace("1100", "\"1,100\""),
        |text| text.replace("1200", "1\u{a0}200").replace("1100", "1'100"),
        |text| {
            text.replace("1200", "1.2e3")
                .replace(",1,", ",+1,")
                .replace(",9,", ",9.0,")
                .replace(",10,", ",1E1,")
        },
    ];
    for spell in spellings {
        assert_eq!(answers(spell(TRAIN), TEST, ""), clean);
        assert_eq!(answers(TRAIN, spell(TEST), ""), clean);
    }
    assert_eq!(
        labels("1.0,a\n2,b\n2.00,b\n", "1\n+1.00\n2\n", "--algorithm igtree"),
        "a\na\nb\n"
    );
}

#[test]
fn the_shortcut_for_plain_numbers_agrees_with_parsing_and_printing() {
    let mut random = seeded(1);
    let schema = Schema {
        columns: vec![ColumnType::Number.into()],
        ..Schema::default()
    };
    for _ in 0..50_000 {
        let text: String = (0..random.random_range(1..19))
            .map(|_| pick(&mut random, b"0000123456789999.-") as char)
            .collect();
        let number = text.parse::<f64>().ok();
        let printed = number.map(|number| nimbl_engine::format_number(number, <[u8]>::to_vec));
        // `Display` rounds a last digit that lies halfway up, where nimbl makes it even.
        let theirs = number.map(|number| (number + 0.0).to_string());
        let ours = printed.as_deref();
        assert_eq!(
            ours.map(|ours| &ours[..ours.len() - 1]),
            theirs.as_ref().map(|t| &t.as_bytes()[..t.len() - 1])
        );
        assert_eq!(ours.and_then(nimbl_engine::parse_number), number);
        let row = Rows::collect([[&text]]).unwrap();
        assert_eq!(
            schema.normalise(&row).unwrap().cell(0, 0),
            ours.unwrap_or(text.as_bytes()),
            "{text}"
        );
    }
}

#[test]
fn a_mark_that_could_be_either_is_a_question() {
    let train = "size;kind\n1,234;a\n5;b\n900;c\n";
    files(train, "2\n").refuses(
        "classify train test",
        "train:2: column 1 (\"size\") holds \"1,234\", whose mark may separate decimals or thousands; give --decimal",
    );
    assert_eq!(labels(train, "2\n", "--decimal comma"), "a\n");
    assert_eq!(labels(train, "2\n", "--decimal point"), "b\n");
    files(TRAIN, "red,\"1,234\"\n").refuses("classify train test", "test:1: column 2 (\"size\") holds \"1,234\"");
    files(train.replace(',', "."), "2\n").refuses("classify train test", "--decimal");
    assert_eq!(labels("size,kind\n1.234,a\n5,b\n900,c\n", "2\n", ""), "a\n");
}

#[test]
fn missing_numbers_are_equal_to_one_another_and_a_whole_range_from_the_rest() {
    for marker in ["", "NA", "NaN", "?", "null", "#N/A"] {
        let train = format!("x,kind\n0,low\n10,high\n{marker},unknown\n");
        let found = answers(train, "x,kind\nNA,a\n,a\n?,a\n8,a\n25,a\n", "--weighting none");
        assert_eq!(
            field(&found, "label"),
            ["unknown", "unknown", "unknown", "high", "unknown"]
        );
        assert_eq!(field(&found, "distance"), [0.0, 0.0, 0.0, 0.2, 1.0]);
    }
    assert_eq!(
        labels("v,kind\nNA,a\n?,b\n,c\nword,d\n", "v,kind\n,c\n?,b\nNA,a\n", "--header"),
        "c\nb\na\n"
    );
}

#[test]
fn a_stray_word_is_named_and_never_changes_the_type_in_silence() {
    for word in ["twelve", "inf", "#DIV/0!", "1e999"] {
        let folder = files(TRAIN.replace(",12,", &format!(",{word},")), TEST);
        folder.refuses(
            "classify train test",
            &format!("train:5: column 2 (\"size\") is numeric, but holds \"{word}\""),
        );
        folder.run("classify train test --ignore size");
        folder.run("classify train test --symbolic size --allow-unseen");
        files(TRAIN, TEST.replace("101", word))
            .refuses("classify train test", "test:3: column 2 (\"size\") is numeric");
    }
    files(TRAIN, "red,big\n").refuses("classify train test", "test:1: column 2");
    let doors = "2,a\n3,a\n4,b\n5more,b\n".repeat(5);
    let summary = files(doors, "2\n").run("classify train test").1;
    assert!(
        summary.contains("train:4: column 1 holds mostly numbers, but is symbolic for words such as \"5more\""),
        "{summary}"
    );
}

#[test]
fn the_metric_applies_to_the_other_columns_and_timbl_s_reading_recognises_nothing() {
    let folder = files(TRAIN, TEST);
    let metrics = |options: &str| {
        folder.run(&format!("train train -o model {options}"));
        Classifier::open(folder.path("model"))
            .unwrap()
            .model()
            .features()
            .iter()
            .map(|feature| feature.metric)
            .collect::<Vec<_>>()
    };
    assert_eq!(metrics("--metric mvdm"), [Metric::Mvdm, Metric::Numeric]);
    assert_eq!(metrics("--metric cosine --ignore 1"), [Metric::Ignore, Metric::Cosine]);
    folder.write("train", "a 1 X\nb 2 Y\n");
    assert_eq!(metrics("--format columns"), [Metric::Overlap; 2]);
    assert_eq!(
        metrics("--format columns --numeric 2"),
        [Metric::Overlap, Metric::Numeric]
    );
    folder
        .write("test", "a two\n")
        .refuses("classify model test --format columns", "test:1: column 2 is numeric");
}

#[test]
fn data_in_memory_is_recognised_as_a_file_is() {
    let cells = |text: &'static str| text.lines().skip(1).map(|line| line.split(',').collect::<Vec<_>>());
    let mut dataset = Dataset::collect(cells(TRAIN).map(|cells| ([cells[0], cells[1]], cells[2]))).unwrap();
    dataset.recognise(&Typing::default()).unwrap();
    let classifier = Classifier::train(dataset.clone(), &dataset.schema.options()).unwrap();
    let found: String = cells(TEST)
        .map(|cells| format!("{}\n", classifier.classify(&cells[..2]).unwrap().label))
        .collect();
    assert_eq!(found, LABELS);
}

#[test]
fn a_table_of_numbers_needs_no_class_and_names_any_other_cell() {
    let read = |text: &'static str| -> Result<Vec<f64>, String> {
        let data = nimbl::files::VectorData::read(Input::new("vectors", text.as_bytes()), &Default::default());
        let vectors = data.map_err(|error| error.to_string())?.vectors;
        Ok((0..vectors.len()).flat_map(|row| vectors.coordinates(row)).collect())
    };
    for text in ["1.5 2\n3 -4\n", ";x;y\n0;1,5;2\n1;3;-4\n", "1.5\n2\n3\n-4\n"] {
        assert_eq!(read(text), Ok(vec![1.5, 2.0, 3.0, -4.0]));
    }
    assert!(
        read("x,y\n1,2\n3,NA\n")
            .unwrap_err()
            .starts_with("vectors:3: column 2 (\"y\") is numeric, but holds \"NA\"")
    );
}

#[test]
fn another_type_is_offered_as_a_remedy_only_where_it_helps() {
    let folder = files(TRAIN.replace("blue,9,", "blue,nine,"), TEST);
    folder.refuses("classify train test", "give --symbolic 2 or --ignore 2");
    folder.run("classify train test --symbolic 2");
    folder.write("train", TRAIN);
    for options in ["--metric cosine", "--weighting standard-deviation", "--algorithm cnns"] {
        let remedy = "holds \"red\"; correct the cell, or leave the column out from the start with --ignore 1";
        folder.refuses(&format!("classify train test {options}"), remedy);
        folder.run(&format!("classify train test {options} --ignore 1"));
    }
}
