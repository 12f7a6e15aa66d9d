//! `nimbl timbl` and TiMBL's files. The tests named `live` run the installed TiMBL beside it.

mod bases;
mod differences;
mod flags;
#[cfg(feature = "live-timbl")]
mod live;

use nimbl_tests::generate::file_text;

use crate::support::{Folder, words};

/// A folder with these files `train` and `test`.
fn folder(train: &str, test: &str) -> Folder {
    let folder = Folder::new();
    folder.write("train", train).write("test", test);
    folder
}

/// A folder with generated words in columns.
fn generated() -> Folder {
    let (train, test) = words(600, 80);
    folder(&file_text(&train, " "), &file_text(&test, " "))
}

/// The output file of a run that succeeds.
fn output(folder: &Folder, flags: &str) -> String {
    folder.run(&format!("timbl {flags} -o out"));
    folder.read("out")
}

/// The output file of training on `train` and testing on `test`.
fn tested(folder: &Folder, flags: &str) -> String {
    output(folder, &format!("-f train -t test {flags}"))
}
