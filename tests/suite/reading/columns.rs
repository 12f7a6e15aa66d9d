//! Headers, names, the class column and bad rows.

use nimbl::files::{Input, ReadOptions, Reader};
use nimbl::{Classifier, Options};

use super::{LABELS, TEST, TRAIN, answers, each_line, files, labels};

fn input(name: &str, text: &'static str) -> Input {
    Input::new(name, text.as_bytes())
}

#[test]
fn test_columns_are_matched_by_name() {
    let shuffled = each_line(TEST, |_, cells| [cells[1], cells[2], cells[0]].join(",")).replace("size", "SIZE");
    assert_eq!(answers(TRAIN, shuffled, ""), answers(TRAIN, TEST, ""));
    assert_eq!(labels(TRAIN, "Size,Colour\n10,red\n", ""), "bee\n");
    files(TRAIN, "colour,kind\nred,bee\n").refuses("classify train test", "test:1: the header lacks column \"size\"");
    files(TRAIN, "colour,size,age\nred,1,2\n").refuses("classify train test", "the extra column \"age\"");
    files(TRAIN, "hue,mass,sort\nred,1,ant\n").refuses("classify train test", "lacks columns \"colour\", \"size\"");
}

#[test]
fn the_class_may_be_any_column_and_numbers_count_it() {
    let first = |text| each_line(text, |_, cells| [cells[2], cells[0], cells[1]].join(","));
    for options in ["--class KIND", "--class 1", "--class 1 --numeric 3 --symbolic 2"] {
        assert_eq!(answers(first(TRAIN), first(TEST), options), answers(TRAIN, TEST, ""));
    }
    assert_eq!(labels(first(TRAIN), "bee,red,10\n", "--class 1"), "bee\n");
    assert_eq!(labels(first(TRAIN), "red,10\n", "--class 1"), "bee\n");
    assert_eq!(
        answers(first(TRAIN), first(TEST), "--class 1 --ignore 2"),
        answers(TRAIN, TEST, "--ignore colour")
    );
    let folder = files(TRAIN, TEST);
    folder.refuses("classify train test --class weight", "there is no column \"weight\"");
    folder.run("train train -o model");
    for option in ["--class colour", "--fold-case", "--symbolic size"] {
        folder.refuses(&format!("classify model test {option}"), "train it again");
    }
}

#[test]
fn a_header_is_a_row_that_its_columns_would_not_hold() {
    let has_header = |train: &str, test: &str, options: &str| {
        files(train, test)
            .run(&format!("classify train test {options}"))
            .1
            .contains(", a header")
    };
    assert!(has_header("a,b\n1,x\n2,y\n", "1\n", ""));
    assert!(has_header("p,q,r\na,x,M\na,y,N\nb,x,M\nb,y,N\n", "a,x\n", ""));
    assert!(has_header("0,1,2\n5,7,a\n6,8,b\n", "5,7\n", ""));
    let few = "p,q,r\na,x,L\nb,y,M\nc,z,N\n";
    assert!(!has_header(few, "p,q,r\nb,y,M\n", ""));
    assert!(has_header(&few.replace('r', "Label"), "b,y,M\n", ""));
    assert!(has_header(
        "amount,hour,fraud\n5,1,ok\n900,3,fraud\n7,2,ok\n",
        "6,1\n",
        ""
    ));
    assert!(has_header("amount,fraud\n5,ok\n900,fraud\n7,ok\n", "6\n", ""));
    let words = "colour,shape,fraud\n".to_string() + &"red,round,ok\nblue,flat,fraud\n".repeat(10);
    assert!(has_header(&words, "red,round\n", ""));
    let years = "id,2019,2020,kind\n".to_string() + &"1,5,7,a\n2,6,8,b\n".repeat(10);
    assert!(has_header(&years, "1,5,7\n", ""));
    assert!(has_header(
        &years.replace("\n1,", "\nx,").replace("\n2,", "\ny,"),
        "x,5,7\n",
        ""
    ));
    assert!(has_header("zip,town\n01234,a\n04321,b\n", "01234\n", ""));
    assert!(!has_header(few, "b,y,M\n", ""));
    assert!(!has_header(few, few, ""));
    assert!(has_header(few, "b,y,M\n", "--header"));
    assert!(!has_header("c,z,M\na,x,M\na,y,N\na,x,N\n", "c,z,M\na,y,N\n", ""));
    assert!(!has_header("0.5,rare\n1.5,a\n2.5,a\n3.5,a\n", "1\n", ""));
    assert!(!has_header(
        "p,q,r\na,x,M\na,y,N\nb,x,M\nb,y,N\n",
        "a,x\n",
        "--no-header"
    ));
    assert!(!has_header("a b\n1 x\n2 y\n", "1\n", "--format columns"));
}

#[test]
fn a_row_identifier_gets_a_warning_until_it_is_ignored() {
    let train: String = (0..30)
        .map(|row| format!("{},r{row},{}.5,{}\n", row + 100, row * 7, row % 2))
        .collect();
    let warned = |options: &str| {
        let summary = files(&train, "").run(&format!("train train -o model {options}")).1;
        [1, 2, 3].map(|column| summary.contains(&format!("column {column} looks like a row identifier")))
    };
    assert_eq!(warned(""), [true, true, false]);
    assert_eq!(warned("--ignore 1"), [false, true, false]);
}

#[test]
fn a_bad_row_is_an_error_with_file_line_and_remedy() {
    let ragged = TEST.replace("blue,101,cow", "dark,blue,101,cow");
    files(TRAIN, ragged).refuses(
        "classify train test",
        "test:3: expected 3 fields, found 4; if a value contains a comma, put it in quotes",
    );
    let open = TRAIN.replace("red,2.5", "\"red,2.5");
    files(&open, TEST).refuses("classify train test", "train:3: a quote is opened and never closed");
    files(open.replace("red,11", "\"red\",11"), TEST)
        .refuses("classify train test", "train:3: a quote is opened and never closed");
    files(format!("{TRAIN}Total,1337.5,\n"), TEST).refuses("classify train test", "train:10: the row has no class");
    files("a,X\na,b,X\nc,d,Y\nc,b,X\n", "a,b\n").refuses("classify train test", "train:1: expected 3 fields, found 2");
}

#[test]
fn skipped_rows_are_counted_and_keep_their_place() {
    let folder = files(
        format!("{TRAIN}red\n"),
        "red,10\nblue\n\"red,1\nblue,101\nred,1100\nx,1,2,3\n",
    );
    let (output, summary) = folder.run("classify train test --skip-bad-rows");
    assert_eq!(
        output,
        "red,10,bee\nblue\n\"red,1\nblue,101,cow\nred,1100,cow\nx,1,2,3\n"
    );
    assert!(
        summary.contains("train: skipped 1 bad row, the first on line 10")
            && summary.contains("test: skipped 3 bad rows"),
        "{summary}"
    );
    assert_eq!(
        folder.run("classify train test --skip-bad-rows --emit labels").0,
        "bee\n\n\ncow\ncow\n\n"
    );
    let lines = super::field(
        &folder.run("classify train test --skip-bad-rows --emit jsonl").0,
        "line",
    );
    assert_eq!(
        lines.iter().map(|line| line.as_u64().unwrap_or(0)).collect::<Vec<_>>(),
        [0, 2, 3, 0, 0, 6]
    );
}

#[test]
fn rows_whose_class_is_left_open_are_labelled_but_not_scored() {
    let (output, summary) = files(TRAIN, TEST.replace("101,cow", "101,?").replace("1.5,ant", "1.5,"))
        .run("classify train test --emit labels");
    assert_eq!((&output[..], summary.contains("(2 of 2)")), (LABELS, true), "{summary}");
}

#[test]
fn several_files_make_one_data_set() {
    let options = ReadOptions::default();
    let both = |second| Reader::training_from([input("first", TRAIN), input("second", second)], &options).unwrap();
    let training = both("kind;size;colour\ndog;500;green\n");
    assert_eq!(training.origin.sizes(), [8, 1]);
    let classifier = Classifier::train(training.dataset.clone(), &training.options()).unwrap();
    assert_eq!(classifier.classify(["green", "480"]).unwrap().label, "dog");
    let stray = both("colour,size,kind\n\nred,big,cow\n");
    let error = nimbl::Model::train(stray.dataset.clone(), &stray.options()).unwrap_err();
    assert!(
        stray
            .origin
            .locate(error)
            .to_string()
            .starts_with("second:3: column 2 (\"size\")")
    );
}

#[test]
fn more_examples_are_read_against_a_model() {
    let folder = files(TRAIN, "");
    let classifier = Classifier::train_file(folder.path("train"), &Options::default()).unwrap();
    let read = |text| {
        Reader::examples_for(input("more", text), &ReadOptions::default(), &classifier.model())
            .next()
            .unwrap()
    };
    let examples = read("kind;size;colour\ndog;1.500,5;red\n").unwrap().into_examples();
    assert_eq!(
        examples
            .features
            .row(0)
            .chain(examples.classes.row(0))
            .collect::<Vec<_>>(),
        [&b"red"[..], b"1500.5", b"dog"]
    );
    assert!(
        read("colour,size\nred,1\n")
            .unwrap_err()
            .to_string()
            .contains("lacks column \"kind\"")
    );
}

#[test]
fn a_header_is_found_above_rows_that_are_longer_than_a_block() {
    let row = |cell: &dyn Fn(usize) -> String, class| {
        (0..40_000).map(|column| cell(column) + ",").collect::<String>() + class
    };
    let low = row(&|_| "1.000001".into(), "low\n");
    let high = row(&|_| "9.000001".into(), "high\n");
    let train = row(&|column| format!("gene{column}"), "level\n") + &low + &high;
    let (output, summary) = files(train, row(&|_| "8".into(), "high\n")).run("classify train test --emit labels");
    assert_eq!(
        (&output[..], summary.contains("a header; class in column 40001")),
        ("high\n", true),
        "{summary}"
    );
}

#[test]
fn a_test_row_that_gets_no_answer_and_a_single_class_are_mentioned() {
    let summary = |train: &str, test: &str| files(train, test).run("classify train test").1;
    let nameless = TRAIN.split_once('\n').unwrap().1;
    assert!(summary(nameless, TEST).contains("test: the text up to line 1 is taken for a title or a header"));
    assert!(summary(TRAIN, "Zoo\nred,10,bee\nred,1,ant\n").contains("test: the text up to line 1"));
    assert!(summary("a,x,seen\nb,y,seen\n", "a,x\n").contains("all rows have one class"));
    assert!(!summary(TRAIN, TEST).contains("warning"));
}
