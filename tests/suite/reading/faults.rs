//! A full disk, a closed pipe and signals: the old file stays whole, and failure never exits 0.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};

use super::{TEST, TRAIN, files};
use crate::support::Folder;

/// Runs the runner from a shell, after `setup`, and returns its exit status and its messages.
fn in_shell(folder: &Folder, setup: &str, arguments: &str) -> (Option<i32>, String) {
    let script = format!("{setup}; exec \"$0\" {arguments}");
    let mut shell = Command::new("sh");
    let output = shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_nimbl-under-test")])
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    (
        output.status.code(),
        String::from_utf8_lossy(&output.stderr).into_owned(),
    )
}

#[test]
fn a_full_disk_is_an_error_and_leaves_the_old_file() {
    let folder = files(TRAIN, "red,10\n".repeat(5000));
    folder.write("old", "old");
    std::os::unix::fs::symlink("/dev/full", folder.path("full")).unwrap();
    for command in ["classify train test", "train train"] {
        folder.refuses(&format!("{command} -o full"), "No space left on device");
        let (status, message) = in_shell(&folder, "trap '' XFSZ; ulimit -f 1", &format!("{command} -o old"));
        assert_eq!(
            (status, message.contains("old: cannot write it")),
            (Some(1), true),
            "{message}"
        );
        assert_eq!(folder.read("old"), "old");
    }
    assert_eq!(folder.names(), ["full", "old", "test", "train"]);
}

#[test]
fn a_closed_pipe_is_a_failure_and_no_panic() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let folder = files(TRAIN, "red,10\n".repeat(100_000));
    let output = folder.process("classify train test").stdout(writer).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("standard output: cannot write it"));
}

#[test]
fn a_signal_in_the_middle_of_the_work_leaves_the_old_file() {
    let folder = files(TRAIN, TEST);
    folder.write("old", "old");
    for signal in ["TERM", "KILL"] {
        for command in ["classify train - -o old", "train - -o old"] {
            let mut child = folder
                .process(command)
                .stdin(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            // More than any buffer holds, so the runner is at work when this returns.
            let mut input = child.stdin.take().unwrap();
            input.write_all("red,10,bee\n".repeat(200_000).as_bytes()).unwrap();
            assert!(
                Command::new("sh")
                    .args(["-c", &format!("kill -{signal} {}", child.id())])
                    .status()
                    .unwrap()
                    .success()
            );
            assert!(!child.wait().unwrap().success());
            assert_eq!(folder.read("old"), "old");
        }
    }
}

#[test]
fn an_output_that_is_an_input_is_refused_under_any_name() {
    let folder = files(TRAIN, TEST);
    std::os::unix::fs::symlink("train", folder.path("soft")).unwrap();
    std::fs::hard_link(folder.path("train"), folder.path("hard")).unwrap();
    for output in ["./train", "soft", "hard"] {
        folder.refuses(&format!("train train -o {output}"), "would replace an input");
    }
    let redirected = folder
        .process("train - -o train")
        .stdin(File::open(folder.path("train")).unwrap())
        .output();
    let appended = folder
        .process("classify train test")
        .stdout(File::options().append(true).open(folder.path("test")).unwrap())
        .output();
    assert_eq!(
        [redirected, appended].map(|output| output.unwrap().status.code()),
        [Some(2); 2]
    );
    assert_eq!((folder.read("train"), folder.read("test")), (TRAIN.into(), TEST.into()));
}

#[test]
fn the_weights_beside_a_base_are_inputs_too() {
    let folder = files(TRAIN, TEST);
    folder.run("timbl -a1 -f train -I base -W weights");
    for arguments in [
        "classify base test -o base.wgt",
        "timbl -a1 -i base -t test -o base.wgt",
        "timbl -f train -w weights -I weights",
    ] {
        folder.refuses(arguments, "would replace an input");
    }
    assert_eq!(in_shell(&folder, "true", "info base >> base").0, Some(2));
    folder.run("timbl -a1 -f train -I named -W named.wgt");
    assert_eq!(folder.read("named.wgt"), folder.read("weights"));
    folder.run("timbl -a1 -f train -w base.wgt -I base");
    folder.run("classify base test");
}

#[test]
fn a_base_or_weights_give_way_only_to_their_own_kind() {
    let folder = files(TRAIN, TEST);
    folder.run("timbl -f train -I base -W base.wgt");
    let before = ["base", "base.wgt"].map(|name| folder.read(name));
    for (flags, message) in [
        ("-i base -I base -W base", "two outputs"),
        ("-i base -I base -n base", "two outputs"),
        ("-f train -w base.wgt -I base -n base.wgt", "would replace an input"),
        ("-i base -W base", "would replace an input"),
        ("-i base -I base.wgt", "would replace an input"),
    ] {
        folder.refuses(&format!("timbl {flags}"), message);
        assert_eq!(["base", "base.wgt"].map(|name| folder.read(name)), before, "{flags}");
    }
    folder.run("timbl -i base -w base.wgt -I base -W base.wgt");
    assert_eq!(folder.read("base.wgt"), before[1]);
}

#[test]
fn two_outputs_never_share_a_file() {
    let folder = files(TRAIN, TEST);
    folder
        .write("points", "0 0\n0 1\n5 5\n5 6\n")
        .write("old", "kept")
        .run("index points -o index");
    for arguments in [
        "classify train test -o x --report ./x",
        "classify train test -o old --report old",
        "classify train test --report -",
        "tune train -o x --scores ./x",
        "tune train -o -",
        "cluster points -o x --plot x",
        "search index points -o x --distances ./x",
        "timbl -f train -W y -I y",
        "timbl -a1 -f train -I other -t test -o other.wgt",
        "timbl -f train -t test -n names -o names",
        "timbl -f train -t test -o z.% +%",
    ] {
        folder.refuses(arguments, "two outputs would go to the same place");
    }
    assert_eq!(
        (folder.path("x").exists(), folder.read("old").as_str()),
        (false, "kept")
    );
    std::os::unix::fs::symlink("/dev/null", folder.path("null")).unwrap();
    folder.run("classify train test -o null --report null");
}

#[test]
fn what_is_past_a_limit_is_refused_within_a_cap_on_memory_and_time() {
    let folder = files(TRAIN, TEST);
    folder
        .write("long", "a".repeat(17 << 20))
        .write("wide", "a,".repeat(200_000) + "X\n")
        .write("open", format!("a,X\nb,X\n\"{}", "a,X\n".repeat(5_000_000)));
    folder.write(
        "declared",
        format!("@relation r\n{}", "@attribute a real\n".repeat(200_000)),
    );
    for (arguments, expected) in [
        ("train /dev/zero -o model", "/dev/zero: this is not text"),
        ("classify train /dev/zero", "/dev/zero: this is not text"),
        ("classify train long", "long:1: the row is longer than 16 MiB"),
        ("train wide -o model", "wide:1: too many features"),
        ("train declared -o model", "too many declarations"),
        ("train open -o model", "open:3: a quote is opened and never closed"),
    ] {
        let (status, message) = in_shell(
            &folder,
            "ulimit -d 500000; ulimit -t 30",
            &format!("{arguments} --workers 2"),
        );
        assert_eq!(
            (status, message.contains(expected)),
            (Some(1), true),
            "{arguments}: {message}"
        );
    }
}

#[test]
fn a_million_identical_or_sorted_rows_fit_the_same_cap() {
    let folder = files("", "7 a\n");
    for (train, label) in [
        ("7 a same\n".repeat(1_000_000), "7 a same\n"),
        (
            (0..1_000_000)
                .map(|row| format!("{row} a c{}\n", row / 250_000))
                .collect(),
            "7 a c0\n",
        ),
    ] {
        let (status, message) = in_shell(
            folder.write("train", train),
            "ulimit -d 500000; ulimit -t 30",
            "classify train test -o out --workers 2",
        );
        assert_eq!((status, &folder.read("out")[..]), (Some(0), label), "{message}");
    }
}

#[test]
fn a_million_queries_need_less_memory_than_their_text() {
    let folder = files(TRAIN, format!("{},10\n", "long".repeat(25)).repeat(1_000_000));
    let (status, message) = in_shell(
        &folder,
        "ulimit -d 80000",
        "classify train test --emit labels -o out --workers 2",
    );
    assert_eq!(status, Some(0), "{message}");
    assert!(folder.read("out") == "bee\n".repeat(1_000_000));
}
