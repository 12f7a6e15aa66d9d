//! The shell examples of the manual, run on small files of the names that they use. The Rust ones are doctests.
#![cfg(unix)]

use std::process::Command;

use nimbl_tests::generate::file_text;

use crate::support::{Folder, repository, words};
use crate::vectors::runner::floats;

fn folder_of_examples() -> Folder {
    let folder = Folder::new();
    let (training, test) = words(120, 30);
    for name in ["train", "train.txt", "data.txt", "fold1.txt", "fold2.txt", "fold3.txt"] {
        folder.write(name, file_text(&training, " "));
    }
    folder
        .write("test", file_text(&test, " "))
        .write("test.txt", file_text(&test, " "));
    let points: Vec<_> = (0..60)
        .map(|row| vec![f64::from(row % 3 * 50 + row % 7), f64::from(row % 11)])
        .collect();
    folder
        .write("base.npy", floats(&points))
        .write("queries.npy", floats(&points[..5]));
    folder
        .write(
            "names.txt",
            String::from_iter((0..points.len()).map(|row| format!("doc{row}\n"))),
        )
        .write("withdrawn.txt", "doc1\n")
        .write("recent.txt", "doc0\ndoc1\ndoc2\n");
    let table = |class: bool| {
        let row = |point: &Vec<f64>| {
            format!(
                "{},{}{}\n",
                point[0],
                point[1],
                [["", ""], [",low", ",high"]][usize::from(class)][usize::from(point[0] > 9.0)]
            )
        };
        format!(
            "width,height{}\n{}",
            if class { ",kind" } else { "" },
            points.iter().map(row).collect::<String>()
        )
    };
    folder
        .write("table.csv", table(false))
        .write("train.csv", table(true))
        .write("test.csv", table(true));
    folder.write(
        "instances.txt",
        "She had never been\nhad never been there\nHe had never had\n",
    );
    folder
        .write("more.txt", "It had never rained\n")
        .write("mistakes.txt", "He had never had\n");
    for name in ["train.conll", "test.conll"] {
        folder.write(name, "The DT B-NP\ncat NN I-NP\nsat VBD B-VP\n\nIt PRP B-NP\n");
    }
    std::fs::create_dir(folder.path("bin")).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_nimbl-under-test"), folder.path("bin/nimbl")).unwrap();
    std::os::unix::fs::symlink(repository().join("examples"), folder.path("examples")).unwrap();
    folder
}

/// Runs the shell blocks of a page in one folder, but for the lines that build or install. Returns all that they print.
fn run_page(page: &str) -> (String, String) {
    let text = std::fs::read_to_string(repository().join(page)).unwrap();
    let folder = folder_of_examples();
    let blocks = text
        .split("```sh\n")
        .skip(1)
        .map(|rest| rest.split_once("```").unwrap().0);
    let script: Vec<_> = blocks
        .flat_map(str::lines)
        .filter(|line| !line.contains("cargo ") && !line.starts_with("pip "))
        .collect();
    assert!(!script.is_empty(), "{page} has no example");
    let path = format!("{}:{}", folder.path("bin").display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("bash");
    shell
        .args(["-e", "-o", "pipefail", "-c", &script.join("\n")])
        .current_dir(folder.path(""));
    let output = shell.env("PATH", path).env("HOME", folder.path("")).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{page}: {printed}");
    (text, printed)
}

#[test]
fn the_readme_s_example_gives_the_accuracy_that_it_claims() {
    let (readme, printed) = run_page("README.md");
    assert!(
        readme.contains(printed.lines().find(|line| line.starts_with("accuracy")).unwrap()),
        "{printed}"
    );
}

#[test]
fn the_examples_of_each_page_run() {
    for (page, expected) in [
        ("runner", "learned 193 instances"),
        ("data", "accuracy 100.00% (4 of 4)"),
        ("evaluation", "3-fold cross-validation"),
        ("tuning", "TiMBL: -a0"),
        ("large-models", "\"label\":\"been\""),
        ("vectors", "answered 5 queries"),
        ("timbl", "Writing output in:          test.IB1.M.gr.k5.ID.out"),
    ] {
        let printed = run_page(&format!("docs/{page}.md")).1;
        assert!(printed.contains(expected), "{page}: {printed}");
    }
}
