//! A run that fails or is stopped replaces nothing, and leaves nothing.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::{folder, link, succeeds, wait_until};

#[test]
fn no_output_is_replaced_if_another_cannot_be_written() {
    let folder = folder();
    for name in ["full", "old.%", "tree.wgt", "train.cv.%"] {
        link(&folder, name, "/dev/full");
    }
    folder
        .write("tests", "-t test -o old\n-t test -o full\n")
        .write("folds", "test\ntrain\n");
    let olds = ["old", "tree", "test.cv"];
    for name in olds {
        folder.write(name, "kept");
    }
    let before = folder.names();
    for command in [
        "classify train test -o old --report full",
        "classify train test -o full --report old",
        "search index points -o old --distances full",
        "search index points -o full --distances old",
        "cluster points -o old --plot full",
        "cluster points -o full --plot old",
        "tune train -o old --scores full",
        "tune train -o full --scores old",
        "timbl -f train -I old -W full",
        "timbl -f train -W old -n new -t test -o full",
        "timbl -f train -I old -t leave_one_out -o full",
        "timbl -f train -t test -o old +%",
        "timbl -a1 -f train -W old -I tree",
        "timbl -f train -t @tests",
        "timbl -f folds -t cross_validate",
    ] {
        folder.refuses(command, "No space left on device");
        assert_eq!(olds.map(|name| folder.read(name)), ["kept"; 3], "{command}");
        assert_eq!(folder.names(), before, "{command}");
    }
}

#[test]
fn a_list_of_tests_may_be_long_and_read_or_replace_its_own_outputs() {
    let folder = folder();
    let many: String = (0..100).map(|number| format!("-t test -o out{number}\n")).collect();
    folder.write("tests", many + "-t train -o out0\n-t test -o last -w weights\n");
    succeeds(&folder, "ulimit -Sn 64; $0 timbl -f train -W weights -t @tests");
    assert_eq!(
        ["out0", "out99", "last"].map(|name| folder.read(name).lines().count()),
        [4, 2, 2]
    );
}

#[test]
fn a_signal_leaves_no_file_even_if_it_also_ends_the_input() {
    let folder = folder();
    let before = folder.names();
    for signal in [Signal::TERM, Signal::KILL] {
        let mut child = folder
            .process("classify model - -o new --report json")
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let mut input = child.stdin.take().unwrap();
        // More than a pipe holds, so the runner is at work when this returns.
        input.write_all("a p x\n".repeat(50_000).as_bytes()).unwrap();
        assert_eq!(folder.names(), before);
        kill_process(Pid::from_child(&child), signal).unwrap();
        drop(input);
        assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
        assert_eq!(folder.names(), before);
    }
}

#[test]
fn a_signal_waits_while_a_temporary_file_has_a_name() {
    let folder = folder();
    // The more files there are, the longer the first has its temporary name.
    folder.write(
        "tests",
        String::from_iter((0..200).map(|number| format!("-t test -o out{number}\n"))),
    );
    let count = |prefix| folder.names().iter().filter(|name| name.starts_with(prefix)).count();
    let mut child = folder
        .process("timbl -f train -t @tests")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| count(".nimbl-") > 0 || child.try_wait().unwrap().is_some());
    if child.try_wait().unwrap().is_none() {
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    }
    child.wait().unwrap();
    assert_eq!((count(".nimbl-"), count("out")), (0, 200));
}
