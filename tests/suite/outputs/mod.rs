//! What happens to the files that nimbl writes: `paths` that lead elsewhere, `access` rights, `locks` between changes,
//! and runs that fail or are `interrupted`. Descriptors and devices are reached only through links in a test's own folder.

mod access;
mod interrupted;
mod locks;
mod paths;

use std::os::unix::fs::{MetadataExt, symlink};
use std::process::{Command, Output};

use crate::support::Folder;

/// A command line for each kind of output, in which `OUT` stands for the path.
const WRITERS: [&str; 11] = [
    "classify train test -o OUT",
    "evaluate train --report OUT",
    "train train -o OUT",
    "update model --add train -o OUT",
    "tune train --scores OUT",
    "window train -o OUT",
    "index points -o OUT",
    "search index points --distances OUT",
    "cluster points --plot OUT",
    "timbl -f train -t test -o OUT",
    "timbl -f train -I OUT",
];
/// The predictions for `test`, as `--emit labels` writes them.
const LABELS: &str = "x\ny\n";

/// A folder with data, a model of four instances and an index of four vectors.
fn folder() -> Folder {
    let folder = Folder::new();
    folder
        .write("train", "a p x\na q x\nb p y\nb q y\n")
        .write("test", "a p x\nb q y\n");
    folder.write("points", "0 0\n0 1\n5 5\n5 6\n");
    folder.run("train train -o model");
    folder.run("index points -o index");
    folder
}

fn link(folder: &Folder, name: &str, target: &str) {
    symlink(target, folder.path(name)).unwrap();
}

fn mode(folder: &Folder, name: &str) -> u32 {
    folder.path(name).metadata().unwrap().mode() & 0o7777
}

/// Runs a script in the folder, in which `$0` is the runner.
fn shell(folder: &Folder, script: &str) -> Output {
    let mut shell = Command::new("sh");
    shell
        .args(["-ec", script])
        .arg(folder.process("").get_program())
        .current_dir(folder.path(""))
        .output()
        .unwrap()
}

#[track_caller]
fn succeeds(folder: &Folder, script: &str) {
    let output = shell(folder, script);
    assert!(
        output.status.success(),
        "{script}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
}

/// Waits for another thread or process to get somewhere.
fn wait_until(mut has_happened: impl FnMut() -> bool) {
    while !has_happened() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}
