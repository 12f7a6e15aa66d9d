//! Files as people save them, and what must never be lost.

mod classes;
mod columns;
mod containers;
mod degenerate;
mod dialects;
mod faults;
mod invariance;
mod numbers;
mod text;
mod types;

use crate::support::Folder;

/// By size, 10 is nearest to 9 and 101 to 100. As symbols they are unseen, and the colour would decide otherwise.
const TRAIN: &str = "colour,size,kind\nred,1,ant\nred,2.5,ant\nblue,9,bee\nblue,12,bee\nred,11,bee\nblue,100,cow\nred,1200,cow\nblue,2,ant\n";
const TEST: &str = "colour,size,kind\nred,10,bee\nblue,101,cow\nblue,1.5,ant\nred,1100,cow\n";
const LABELS: &str = "bee\ncow\nant\ncow\n";

fn files(train: impl AsRef<[u8]>, test: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write("train", train).write("test", test);
    folder
}

/// Everything that is predicted, distances included. A saved model must give the same as the data.
#[track_caller]
fn answers(train: impl AsRef<[u8]>, test: impl AsRef<[u8]>, options: &str) -> String {
    let folder = files(train, test);
    let direct = folder.run(&format!("classify train test --emit jsonl {options}")).0;
    folder.run(&format!("train train -o model {options}"));
    assert_eq!(
        folder.run(&format!("classify model test --emit jsonl {options}")).0,
        direct
    );
    direct
}

fn field(answers: &str, name: &str) -> Vec<serde_json::Value> {
    answers
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()[name].clone())
        .collect()
}

#[track_caller]
fn labels(train: impl AsRef<[u8]>, test: impl AsRef<[u8]>, options: &str) -> String {
    field(&answers(train, test, options), "label")
        .iter()
        .map(|label| format!("{}\n", label.as_str().unwrap()))
        .collect()
}

/// Rewrites each line, given its number from 0 and its cells.
fn each_line(text: &str, rewrite: impl Fn(usize, Vec<&str>) -> String) -> String {
    text.lines()
        .enumerate()
        .map(|(number, line)| rewrite(number, line.split(',').collect()) + "\n")
        .collect()
}

#[test]
fn the_clean_file_gives_the_right_labels_and_says_what_it_is() {
    let (output, summary) = files(TRAIN, TEST).run("classify train test");
    assert_eq!(
        output,
        "colour,size,kind,predicted\nred,10,bee,bee\nblue,101,cow,cow\nblue,1.5,ant,ant\nred,1100,cow,cow\n"
    );
    assert!(
        summary.starts_with("train: format csv, a header; class in column 3 (\"kind\"); numeric columns: 2\n"),
        "{summary}"
    );
    assert_eq!(labels(TRAIN, TEST, ""), LABELS);
    assert_ne!(labels(TRAIN, TEST, "--symbolic size --allow-unseen"), LABELS);
}
