//! Parquet, svmlight's rows, quotes that may be words, and files that are no text.

use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::{ArrayRef, Date32Array, Float64Array, Int64Array, ListArray, RecordBatch, StringArray};
use nimbl_tests::generate::seeded;
use parquet::arrow::ArrowWriter;
use rand::RngExt;

use super::{LABELS, TEST, TRAIN, answers, files, labels};

fn parquet(columns: Vec<(&str, ArrayRef)>) -> Vec<u8> {
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

/// One of the usual files as Parquet.
fn as_parquet(text: &str) -> Vec<u8> {
    let column = |place| {
        text.lines()
            .skip(1)
            .map(move |line| line.split(',').nth(place).unwrap())
    };
    parquet(vec![
        ("colour", Arc::new(StringArray::from_iter_values(column(0)))),
        (
            "size",
            Arc::new(Float64Array::from_iter_values(
                column(1).map(|cell| cell.parse().unwrap()),
            )),
        ),
        ("kind", Arc::new(StringArray::from_iter_values(column(2)))),
    ])
}

#[test]
fn parquet_gives_the_answers_of_its_text_also_compressed_or_piped() {
    let clean = answers(TRAIN, TEST, "");
    assert_eq!(answers(as_parquet(TRAIN), TEST, ""), clean);
    assert_eq!(
        answers(TRAIN, zstd::encode_all(&as_parquet(TEST)[..], 1).unwrap(), ""),
        clean
    );
    let piped = files(TRAIN, "")
        .command("classify train - --emit jsonl")
        .write_stdin(as_parquet(TEST))
        .assert();
    piped.success().stdout(clean);
    let rows = |test: &[u8]| files(TRAIN, test).run("classify train test").0;
    assert_eq!(rows(&as_parquet(TEST)), rows(TEST.as_bytes()));
    assert_eq!(rows(&as_parquet("colour,size,kind\n")), "colour,size,kind,predicted\n");
}

#[test]
fn parquet_keeps_its_types_and_names_what_it_cannot_use() {
    let classes = |classes: [Option<&str>; 2]| Arc::new(StringArray::from(classes.to_vec())) as ArrayRef;
    let train = parquet(vec![
        ("day", Arc::new(Date32Array::from(vec![19_723, 19_823]))),
        ("id", Arc::new(Int64Array::from(vec![(1 << 60) + 1, 1 << 60]))),
        ("digits", classes([Some("1"), None])),
        ("kind", classes([Some("a"), Some("b,c")])),
    ]);
    let (output, summary) = files(&train, &train).run("classify train test");
    assert!(summary.contains("numeric columns: 1 (dates: 1)"), "{summary}");
    assert!(
        output.ends_with("\n2024-04-10,1152921504606846976,,\"b,c\",\"b,c\"\n"),
        "{output}"
    );

    let unlabelled = parquet(vec![
        ("word", classes([Some("x"), Some("y")])),
        ("kind", classes([Some("a"), None])),
    ]);
    files(&unlabelled, "y\n").refuses("classify train test", "train:2: the row has no class");
    assert_eq!(labels(unlabelled, "y\n", "--skip-bad-rows"), "a\n");
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1)]), Some([Some(2)])]);
    let nested = parquet(vec![
        ("tags", Arc::new(lists)),
        ("kind", classes([Some("a"), Some("b")])),
    ]);
    files(nested, "").refuses("train train -o model", "column \"tags\" has the type List");
    files(&train[..train.len() - 20], "").refuses("train train -o model", "cannot be read as Parquet");
}

#[test]
fn svmlight_s_rows_are_a_table_of_numbers_with_the_label_first() {
    let train = "0 1:5.1 2:0.2\n1 1:6.5 2:1.9 # a comment\n0 1:4.9 2:0.1\n2 2:7\n";
    let table = "5.1,0.2,0\n6.5,1.9,1\n4.9,0.1,0\n0,7,2\n";
    assert_eq!(answers(train, train, ""), answers(table, table, ""));
    assert_eq!(answers(table, train, ""), answers(train, table, ""));
    assert_eq!(
        files(train, "1:6 2:2 9:1\n").run("classify train test").0,
        "1:6 2:2 9:1 1\n"
    );
    assert_eq!(labels(train, "1:6 2:2\n\n2:9\n", "").lines().count(), 3);
    files("0 1:1 500000:1\n", "").refuses("train train -o model", "give --algorithm cnns");
    assert_eq!(labels("a 10:30 X\nb 11:45 Y\n", "b 11:40\n", ""), "Y\n");
}

#[test]
fn quotes_between_tabs_are_words_unless_a_row_needs_them() {
    let rows = "plain\tx\tA\n".repeat(300);
    for (odd, values) in [
        ("\"Blue\" Monday\ty\tB\n", &["\"Blue\" Monday"][..]),
        ("\"Blue\"\ty\tB\n", &["\"Blue\""]),
        (
            "\"Open\ty\tB\nmiddle\ty\tB\nclose\"\ty\tB\n",
            &["\"Open", "middle", "close\""],
        ),
        ("\"\t\"\tB\n", &["\""]),
        (
            "\"two\nlines\"\ty\tB\n\"a\ttab\"\ty\tB\n\"say \"\"so\"\"\"\ty\tB\n",
            &["two\nlines", "a\ttab", "say \"so\""],
        ),
    ] {
        for train in [format!("{rows}{odd}"), format!("plain\tx\tA\n{odd}{rows}")] {
            let folder = files(train, "");
            folder.run("train train -o model");
            let model = nimbl::Classifier::open(folder.path("model")).unwrap().model();
            let found: Vec<_> = model.values(0).skip(1).map(String::from_utf8_lossy).collect();
            assert_eq!(found, values);
        }
    }
    let open = "a,X\n\"b,Y\n";
    files(open, "").refuses("train train -o model", "train:2: a quote is opened and never closed; close it, double it if it is part of the value, or give --no-quotes");
    assert_eq!(labels(open, "\"b\n", "--no-quotes"), "Y\n");
    assert_eq!(labels("b\tY\n\"a\"\tX\nb\tY\n", "a\n", "--quotes"), "X\n");
}

#[test]
fn a_skippable_frame_before_zstd_is_passed_over() {
    let frame = zstd::encode_all(TEST.as_bytes(), 1).unwrap();
    let size = (frame.len() as u32).to_le_bytes();
    assert_eq!(
        labels(TRAIN, [&b"\x50\x2a\x4d\x18\x04\0\0\0"[..], &size, &frame].concat(), ""),
        LABELS
    );
}

#[test]
fn binary_data_is_refused_as_such() {
    let mut random = seeded(0);
    for len in [100, 1000, 100_000] {
        let bytes: Vec<u8> = (0..len).map(|_| random.random()).collect();
        for command in [
            "classify train test",
            "classify train test --format columns",
            "train test -o model",
            "index test -o index",
            "timbl -f test",
        ] {
            files("a X\nb Y\n", &bytes).refuses(command, "test: this is not text");
        }
    }
}

#[test]
fn a_stray_byte_proves_no_other_encoding() {
    assert_eq!(labels(b"\xd0 a\nx b\nx b\n", "мир\n", ""), "b\n");
    assert_eq!(labels(b"caf\xd0 a\nx b\nx b\n", "café\n", ""), "b\n");
}
