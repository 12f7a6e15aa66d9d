//! The `nimbl` command, as a user runs it.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use nimbl::{Decay, Metric, Options};
use nimbl_tests::generate::file_text;
use nimbl_tests::reference::Reference;

use crate::support::{Folder, words};

fn tiny() -> Folder {
    let folder = Folder::new();
    folder
        .write("train", "c a t s\nd o g s\nb o x es\nt a x es\n")
        .write("test", "f o x es\nh a t es\n");
    folder
}

#[test]
fn every_format_pattern_and_source_gives_the_reference_labels() {
    let folder = Folder::new();
    let (training, test) = words(300, 200);
    let reference = Reference::train(
        &training,
        &Options {
            k: 5,
            metric: Metric::Mvdm,
            decay: Decay::Linear,
            ..Options::default()
        },
    );
    let labels: Vec<_> = test
        .iter()
        .map(|query| reference.classify(&query.values).label)
        .collect();
    let correct = test
        .iter()
        .zip(&labels)
        .filter(|(query, label)| query.class == **label)
        .count();
    for separator in [" ", ",", "\t"] {
        let text = file_text(&test, separator);
        let expected: String = text
            .lines()
            .zip(&labels)
            .map(|(line, label)| format!("{line}{separator}{label}\n"))
            .collect();
        folder
            .write("train", file_text(&training, separator))
            .write("test", text);
        folder.run("train train -o remembered -k 5 --metric mvdm --decay linear --segments 2");
        folder.run("train train -o plain");
        for source in [
            "train -k 5 --metric mvdm --decay linear",
            "remembered",
            "plain -k 5 --metric mvdm --decay linear",
        ] {
            for pattern in ["mumbl", "dimbl"] {
                let (output, summary) = folder.run(&format!("classify {source} test --pattern {pattern} --workers 3"));
                assert_eq!(output, expected);
                assert!(summary.contains(&format!("({correct} of 200)")), "{summary}");
            }
        }
    }
}

#[test]
fn rows_without_a_class_get_labels_and_no_accuracy() {
    let folder = tiny();
    let (output, summary) = folder
        .write("bare", "f o x\r\n\r\n  h  a t \r\n")
        .run("classify train bare");
    assert_eq!(output, "f o x es\r\n\r\n  h  a t s\r\n");
    assert!(!summary.contains("accuracy"));
    assert_eq!(folder.run("classify train test --emit labels").0, "es\ns\n");
}

#[test]
fn quoted_values_are_read_and_written() {
    let folder = Folder::new();
    folder
        .write("train", "\"a,b\",x,\"one, \"\"two\"\"\"\n\"c\nd\",,other\n")
        .write("test", "\"a,b\",x\n\"c\nd\",\n");
    assert_eq!(
        folder.run("classify train test --format csv").0,
        "\"a,b\",x,\"one, \"\"two\"\"\"\n\"c\nd\",,other\n"
    );
}

#[test]
fn json_lines_hold_the_votes_and_the_neighbours() {
    let output = tiny()
        .run("classify train test --weighting none --distribution --neighbours")
        .0;
    let first: serde_json::Value = serde_json::from_str(output.lines().next().unwrap()).unwrap();
    assert_eq!(
        (&first["label"], &first["expected"], &first["distance"]),
        (&"es".into(), &"es".into(), &1.0.into())
    );
    assert_eq!(
        first["distribution"],
        serde_json::json!([{"label": "es", "score": 1.0}])
    );
    assert_eq!(
        first["neighbours"][0]["vectors"][0]["values"],
        serde_json::json!(["b", "o", "x"])
    );
}

#[test]
fn votes_can_be_normalised_and_cut_to_a_beam() {
    let output = tiny()
        .run("classify train test --weighting none -k 2 --normalise smoothed:2 --beam 1")
        .0;
    let first: serde_json::Value = serde_json::from_str(output.lines().next().unwrap()).unwrap();
    // Two votes for `es` and one for `s`, and two more for each.
    assert_eq!(
        first["distribution"],
        serde_json::json!([{"label": "es", "score": 4.0 / 7.0}])
    );
}

#[test]
fn a_pipe_gets_each_answer_before_it_sends_the_next_row() {
    let folder = tiny();
    let mut child = folder
        .process("classify train - --emit labels")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
    for (row, label) in [("f o x", "es"), ("h a t", "s"), ("w a x", "es")] {
        writeln!(input, "{row}").unwrap();
        assert_eq!(output.next().unwrap().unwrap(), label);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_test_file_of_many_blocks_keeps_its_order() {
    let folder = tiny();
    let row = |row: usize| format!("row{row} a {}", if row.is_multiple_of(7) { "x" } else { "t" });
    folder.write("long", (0..120_000).map(|index| row(index) + "\n").collect::<String>());
    let expected: String = (0..120_000)
        .map(|index| row(index) + if index.is_multiple_of(7) { " es\n" } else { " s\n" })
        .collect();
    assert!(folder.run("classify train long --workers 4").0 == expected);
}

#[test]
fn bad_input_is_named_and_leaves_the_old_output() {
    let folder = tiny();
    folder
        .write("out", "old")
        .write("ragged", "a b c X\n\na b X\na b c X\n")
        .write("narrow", "a X\n")
        .write("empty", "\n");
    folder
        .write("numbers", "1 A\n\n2 B\nthree A\n")
        .write("open", "a,b,X\n\"a,b,X\n");
    folder.refuses(
        "classify ragged test -o out --format columns",
        "ragged:3: expected 4 fields, found 3",
    );
    folder.refuses(
        "classify train ragged -o out --format columns",
        "ragged:3: expected 4 fields, found 3",
    );
    folder.refuses("classify train narrow -o out", "narrow:1: the model needs 3 features");
    folder.refuses(
        "train numbers --format columns --metric numeric -o out",
        "numbers:4: column 1 is numeric, but holds \"three\"",
    );
    folder.refuses("train open -o out", "open:2: a quote is opened and never closed");
    folder.refuses("train empty -o out", "empty: there are no training instances");
    folder.refuses("classify absent test -o out", "absent: cannot open it");
    folder.refuses("classify train test -o test", "the output would replace an input");
    folder.refuses("classify train test -k 0 -o out", "k is 0");
    folder.refuses("classify train test --ignore 9 -o out", "there is no feature \"9\"");
    folder.refuses("classify train test --metric cheese", "possible values: overlap");
    assert_eq!(folder.read("out"), "old");
    assert_eq!(
        folder.names(),
        ["empty", "narrow", "numbers", "open", "out", "ragged", "test", "train"]
    );
}

#[test]
fn info_shows_the_options_and_the_features() {
    let folder = tiny();
    folder.run("train train -o model -k 3 --weights 0.25,0.5,2 --feature-metric 2=mvdm --ignore 1");
    let info = folder.run("info model").0;
    let lines: Vec<_> = info
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    for expected in [
        "k 3",
        "instances 4",
        "1 ignored ignore 0 0.000000 -",
        "2 symbolic mvdm 2 0.500000 2",
        "3 symbolic overlap 3 2.000000 1",
    ] {
        assert!(
            lines.iter().any(|line| line.starts_with(expected)),
            "{expected:?} is not in:\n{info}"
        );
    }
}

#[test]
fn wrong_options_exit_with_2_and_other_failures_with_1() {
    let folder = tiny();
    folder.write("points", "0 0\n0 1\n").run("index points -o index");
    for (status, arguments, expected) in [
        (2, "classify train test -k 10001", "choose it from 1 to 10000"),
        (2, "classify train test --workers 0", "0 workers"),
        (2, "classify train test --emit labels --beam 2", "no room"),
        (2, "classify train test --distribution=2 --beam 2", "need all votes"),
        (2, "classify train test --bootstrap 2", "for ib2 only"),
        (2, "classify train test --format npy", "a format of vectors"),
        (
            2,
            "classify train test --algorithm igtree --neighbours",
            "IGTree has no neighbours",
        ),
        (2, "classify train test --no-such-option", "unexpected"),
        (2, "evaluate train test --folds 2", "the folds themselves"),
        (2, "search index points --recall 2", "the recall is 2"),
        (2, "classify train test --weights 1", "1 weights are given"),
        (2, "classify train test --numeric 9", "no feature"),
        (2, "classify train test -o x --report x", "two outputs"),
        (2, "evaluate train --folds 1", "folds"),
        (2, "update index --add - --remove -", "only one of the inputs"),
        (2, "timbl -t test", "name training data"),
        (2, "timbl -f train -k0", "-k"),
        (1, "classify train absent", "absent"),
        (1, "classify train points", "points:1"),
        (1, "search index train", "train"),
        (1, "timbl -f absent", "absent"),
    ] {
        let output = folder.command(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(
            (output.status.code(), message.contains(expected)),
            (Some(status), true),
            "{arguments}: {message}"
        );
    }
}

#[test]
fn messages_and_options_count_columns_wherever_the_class_is() {
    let folder = Folder::new();
    folder.write("data", "kind,size,colour\nA,1,red\nB,7,blue\nA,2,red\nB,9,red\n");
    folder.refuses(
        "train data -o model --class 1 --feature-metric 2=cosine",
        "column 2 (\"size\") cannot have it alone",
    );
    folder.refuses(
        "train data -o model --class 1 --feature-order 2",
        "leaves out column 3 (\"colour\")",
    );
    folder.run("train data -o model --class kind --feature-order colour,size");
    assert!(folder.run("info model").0.contains("order       3,2\n"));
}

#[test]
fn a_model_of_its_best_features_refuses_options_that_could_choose_others() {
    let folder = Folder::new();
    let (training, test) = words(300, 50);
    folder
        .write("train", file_text(&training, " "))
        .write("test", file_text(&test, " "));
    folder.run("train train -o model --feature-limit 2");
    for options in ["--feature-limit 3", "--weighting none --feature-order columns"] {
        folder.refuses(&format!("classify model test {options}"), "kept only its best features");
    }
    let labels = |source| {
        folder
            .run(&format!("classify {source} test --feature-limit 2 --metric mvdm -k 3"))
            .0
    };
    assert_eq!(labels("model"), labels("train"));
}

#[test]
fn a_report_is_opened_first_and_never_left_stale() {
    let folder = tiny();
    folder.refuses("classify train test -o out --report absent/report", "absent/report");
    assert!(!folder.path("out").exists());
    let (_, summary) = folder
        .write("report", "old")
        .write("bare", "f o x\n")
        .run("classify train bare --report report");
    assert!(
        summary.contains("no row has a class") && folder.read("report").contains("\"total\": 0"),
        "{summary}"
    );
}

#[test]
fn a_label_with_a_line_break_stays_one_record() {
    let folder = Folder::new();
    folder
        .write("train", "a,b,\"x\ny\"\nc,d,z\nc,e,z\n")
        .write("test", "a,b\n");
    assert_eq!(
        folder.run("classify train test --no-header --emit labels").0,
        "\"x\ny\"\n"
    );
}

#[test]
fn both_lines_of_tuning_spell_the_model_that_it_saved() {
    let folder = Folder::new();
    let (training, test) = words(200, 100);
    folder
        .write("train", file_text(&training, " "))
        .write("test", file_text(&test, " "));
    let fixed =
        "--algorithm tribl --tribl-depth 2 --ignore 1 --diversify --feature-limit 3 --feature-order info-gain/values";
    let lines = folder
        .run(&format!("tune train -o tuned --try-k 3,5 {fixed}"))
        .0
        .replace('\'', "");
    let (own, theirs) = lines.trim_start_matches("nimbl: ").split_once("\nTiMBL: ").unwrap();
    let expected = folder.run("classify tuned test").0;
    assert_eq!(folder.run(&format!("classify train test {own}")).0, expected, "{own}");
    folder.run(&format!("timbl -f train -t test -o out {theirs}"));
    assert_eq!(folder.read("out"), expected, "{theirs}");
}

#[test]
fn completions_know_the_commands_and_their_values() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Folder::new().run(&format!("completions {shell}")).0;
        assert!(
            ["evaluate", "leave-one-out", "jensen-shannon"]
                .iter()
                .all(|word| script.contains(word)),
            "{shell}"
        );
    }
}

#[test]
fn tokens_become_windows_and_the_tagged_file_keeps_its_sentences() {
    let folder = Folder::new();
    folder
        .write("tokens", "the D B\ncat N I\nsat V O\n\n\r\ndogs\tN  B\r\n\nbark V O")
        .write("ragged", "a X\nb c X\n");
    let windows =
        "_ the cat _ D N B\nthe cat sat D N V I\ncat sat _ N V _ O\n\n\n_ dogs _ _ N _ B\n\n_ bark _ _ V _ O\n";
    assert_eq!(folder.run("window tokens --left 1 --right 1").0, windows);
    assert!(
        folder
            .run("window tokens --left 0 --right 1 --unlabelled")
            .0
            .starts_with("the cat D N B I\ncat sat N V I O\n")
    );
    assert!(
        folder
            .run("window tokens --left 3 --right 0")
            .0
            .contains("\n_ the cat sat _ D N V O\n")
    );
    folder
        .write("tabbed", "# id = 1\n10 000\tCD\n#\tSYM\n\n")
        .write("commas", "Well U\n, ,\nhe N\n\n".repeat(4));
    assert_eq!(
        folder.run("window tabbed --left 0 --right 1").0,
        "10_000 # CD\n# _ SYM\n\n"
    );
    let commas = folder.run("window commas").0;
    let output = folder.write("windows", &commas).run("classify windows windows").0;
    assert!(
        output.starts_with("_ _ Well , he U U\n") && output.ends_with("N N\n\n"),
        "{output}"
    );
    folder.refuses("window ragged", "ragged:2: expected 2 fields, found 3");
    folder.refuses(
        "window tokens --left 18446744073709551615",
        "tokens:1: too many features",
    );

    let tagged = |line: &str| format!("{line}{}\n", &line[line.len().saturating_sub(2)..]);
    let output = folder
        .write("windows", windows)
        .run("classify windows windows --no-header")
        .0;
    assert_eq!(output, windows.lines().map(tagged).collect::<String>());
}

#[test]
fn a_class_column_of_identifiers_is_pointed_out() {
    let folder = Folder::new();
    folder.write(
        "data",
        (0..60)
            .map(|row| format!("{},id{row}\n", ["a", "b"][row % 2]))
            .collect::<String>(),
    );
    assert!(
        folder
            .run("train data -o model")
            .1
            .contains("nearly every row has a class of its own")
    );
    assert!(
        !folder
            .run("train data -o model --class 1")
            .1
            .contains("a class of its own")
    );
}

#[test]
fn a_tree_without_node_counts_has_votes_only_at_its_root() {
    let folder = Folder::new();
    folder.write("train", "a p\na p\na p\nb q\n").write("test", "b\nc\n");
    let output = folder
        .run("classify train test --algorithm igtree --node-counts=false --distribution")
        .0;
    let answers: Vec<serde_json::Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let votes = |row: usize| {
        (
            answers[row]["confidence"].as_f64(),
            answers[row].get("distribution").is_some(),
        )
    };
    assert_eq!([votes(0), votes(1)], [(Some(0.0), false), (Some(0.75), true)]);
}
