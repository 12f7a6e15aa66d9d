//! The settings of Frog, Mbt, Gecco and Olifant, and files that pass between TiMBL and nimbl.

use super::super::{generated, output};
use super::timbl;
use crate::support::Folder;

fn theirs(folder: &Folder, flags: &str) -> String {
    let (log, errors) = timbl(folder, &format!("{flags} -o theirs"));
    assert!(log.contains("overall accuracy"), "{flags}: {errors}");
    folder.read("theirs")
}

#[track_caller]
fn agree(folder: &Folder, flags: &str) {
    assert_eq!(output(folder, flags), theirs(folder, flags), "{flags}");
}

#[test]
fn live_pipeline_settings_give_timbl_s_files() {
    let folder = generated();
    for flags in [
        "-a1 -w2 +vs -vf",
        "-a1 +D +G0 +vS+db+di",
        "-a4 -mM -k5 -dID",
        "-mM -k19 -dID",
        "-T2 -mO:I3 -k3",
    ] {
        agree(&folder, &format!("-f train -t test {flags}"));
    }
    agree(&folder, "-f train -t test -a4 -mM -k5 -dID +vdb+di");
    // TiMBL keeps inverse-linear decay only until the first tie, so it gets one line at a time.
    let flags = "-a0 -w1 -mM -k9 -dIL +vdb+di";
    let ours = output(&folder, &format!("-f train -t test {flags}"));
    for (line, ours) in folder.read("test").lines().zip(ours.split_inclusive('\n')) {
        assert_eq!(
            ours,
            theirs(
                folder.write("one", format!("{line}\n")),
                &format!("-f train -t one {flags}")
            )
        );
    }
}

#[test]
fn live_bases_pass_both_ways() {
    let folder = generated();
    for (saving, loading) in [
        ("-a4 +D -F Columns", "-a4 +D -F Columns +vdb+di"),
        ("-a0", "-a4 +vdb+di"),
        ("-a0 -mO:I2", "-mM -k3 -w3 +vdb+di+n"),
        ("-a0 -H", "-k3 +vdb+di"),
        ("-a2 -q2", "-a2 -q2 -k2 +vdb+di"),
        ("-a1", "-a1 +vdi+md"),
        ("-a1 +D -w2", "-a1 +D -w2 +G0 +vdb+di"),
        ("-a1 +D -H -w4", "-a1 +D -w4 +vdb+di"),
    ] {
        timbl(&folder, &format!("-f train {saving} -I their.base"));
        folder.run(&format!("timbl -f train {saving} -I our.base"));
        assert_eq!(folder.read("our.base"), folder.read("their.base"), "{saving}");
        if saving.starts_with("-a1") {
            assert_eq!(folder.read("our.base.wgt"), folder.read("their.base.wgt"), "{saving}");
        }
        agree(&folder, &format!("-i our.base -t test {loading}"));
    }
}

#[test]
fn live_side_files_and_added_instances_agree() {
    let folder = generated();
    timbl(&folder, "-f train -W weights -n their.names -mO:I2");
    folder.run("timbl -f train -n our.names -mO:I2");
    assert_eq!(folder.read("our.names"), folder.read("their.names"));
    for flags in ["-w weights", "-w weights:x2 -a4", "-w weights:2 -a1"] {
        agree(&folder, &format!("-f train -t test -mO:I2 {flags} +vdi"));
    }
    let lines: Vec<_> = folder.read("train").split_inclusive('\n').map(String::from).collect();
    folder
        .write("first", lines[..300].concat())
        .write("rest", lines[300..].concat());
    timbl(&folder, "-f first -I base");
    timbl(&folder, "-i base -f rest -I their.base");
    // TiMBL counts the added instances twice (B6), until it has saved and loaded them.
    let flags = "-t test -k3 -mM -w0 +vdb+di";
    let ours = output(&folder, &format!("-i base -f rest -I our.base {flags}"));
    assert_eq!(ours, theirs(&folder, &format!("-i our.base {flags}")));
    assert_eq!(ours, theirs(&folder, &format!("-i their.base {flags}")));
}

#[test]
fn live_ib2_keeps_the_instances_that_timbl_keeps() {
    // Without weights or ties, counting the added instances twice has no effect on which are added.
    let rows = |step: u64, len: u64| -> String {
        let row = |n: u64| (n * n * step % 9973, n * 7919 % 10007);
        (1..=len)
            .map(row)
            .map(|(x, y)| format!("{x} {y} C{}\n", (x / 2500 + y / 4000) % 3))
            .collect()
    };
    let folder = super::super::folder(&rows(31, 500), &rows(57, 200));
    agree(&folder, "-f train -t test -a3 -b20 -w0 -mN --Treeorder=DO +vdb+di+n");
}

#[test]
fn live_cross_validation_writes_timbl_s_files() {
    let folder = generated();
    let lines: Vec<_> = folder.read("train").split_inclusive('\n').map(String::from).collect();
    lines
        .chunks(200)
        .enumerate()
        .for_each(|(fold, lines)| _ = folder.write(&format!("fold{fold}"), lines.concat()));
    // Without weights the feature order does not matter, and in the first fold TiMBL's class order is a fresh model's.
    let flags = "-f list -t cross_validate -w0 -k2 +vdb+di";
    let names = ["fold0.cv", "fold0.cv.%"];
    timbl(folder.write("list", "fold0\nfold1\nfold2\n"), flags);
    let theirs = names.map(|name| folder.read(name));
    names
        .iter()
        .for_each(|name| std::fs::remove_file(folder.path(name)).unwrap());
    folder.run(&format!("timbl {flags}"));
    assert_eq!(names.map(|name| folder.read(name)), theirs);
}
