//! nimbl beside what TiMBL wrote for the same generated data.
//!
//! With the `live-timbl` feature the recordings are checked against the installed TiMBL, and with `NIMBL_RECORD=1` they
//! and their data are written anew.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Folder, repository};

/// The data set, TiMBL's flags and nimbl's options.
const SETTINGS: [(&str, &str, &str); 14] = [
    ("words", "", ""),
    ("words", "-k3 -w0", "-k 3 --weighting none"),
    ("words", "-k5 -w2 -dID", "-k 5 --weighting info-gain --decay inverse"),
    ("words", "-k3 -w3 +x", "-k 3 --weighting chi-squared --exact-match"),
    ("words", "-w4 -mM", "--weighting shared-variance --metric mvdm"),
    (
        "words",
        "-k7 -mM -L3 -dID",
        "-k 7 --metric mvdm --min-frequency 3 --decay inverse",
    ),
    ("words", "-k5 -mM -dIL", "-k 5 --metric mvdm --decay linear"),
    ("words", "-k3 -dIL", "-k 3 --decay linear"),
    ("words", "-k3 -mJ -dED1", "-k 3 --metric jeffrey --decay exponential"),
    (
        "words",
        "-k9 -mS -dED:2:0.5",
        "-k 9 --metric jensen-shannon --decay exponential:2:0.5",
    ),
    (
        "words",
        "-k2 -mJ:O1:I2:M5",
        "-k 2 --metric jeffrey --feature-metric 1=overlap --ignore 2 --feature-metric 5=mvdm",
    ),
    ("mixed", "-mO:N2-3", "--feature-metric 2-3=numeric"),
    (
        "mixed",
        "-k5 -w3 -mM:N2,3 -dID",
        "-k 5 --weighting chi-squared --metric mvdm --feature-metric 2,3=numeric --decay inverse",
    ),
    (
        "mixed",
        "-k3 -w2 -mN:I1,4",
        "-k 3 --weighting info-gain --metric numeric --ignore 1,4",
    ),
];

fn fixture(name: &str) -> PathBuf {
    repository().join("tests/fixtures/timbl").join(name)
}

fn recording(data: &str, flags: &str) -> PathBuf {
    fixture(&format!(
        "{data}{}.out",
        flags.replace(' ', "").replace([':', ','], "_")
    ))
}

/// Whether a number agrees with one that TiMBL printed to this many significant digits.
fn agrees(number: &Value, printed: &str, digits: usize) -> bool {
    let rounded = format!("{:.*e}", digits - 1, number.as_f64().unwrap());
    rounded.parse::<f64>() == printed.trim_end_matches(',').parse()
}

#[test]
fn labels_votes_and_distances_equal_timbl_s_recorded_output() {
    for (data, flags, options) in SETTINGS {
        let folder = Folder::new();
        for part in ["train", "test"] {
            folder.write(part, std::fs::read(fixture(&format!("{data}.{part}"))).unwrap());
        }
        let ours = folder
            .run(&format!(
                "classify train test --format columns --distribution {options}"
            ))
            .0;
        let theirs = std::fs::read_to_string(recording(data, flags)).unwrap();
        assert_eq!(ours.lines().count(), theirs.lines().count());
        for (ours, theirs) in ours.lines().zip(theirs.lines()) {
            let answer: Value = serde_json::from_str(ours).unwrap();
            let fields: Vec<_> = theirs.split_whitespace().collect();
            let open = fields.iter().position(|&field| field == "{").unwrap();
            let scores: Vec<_> = answer["distribution"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|class| class["score"].as_f64().unwrap() >= f64::EPSILON)
                .collect();
            let printed = fields[open + 1..fields.len() - 2].chunks(2);
            let same = answer["label"] == fields[open - 1]
                && agrees(&answer["distance"], fields[fields.len() - 1], 14)
                && scores.len() == printed.len()
                && scores
                    .iter()
                    .zip(printed)
                    .all(|(class, printed)| class["label"] == printed[0] && agrees(&class["score"], printed[1], 6));
            assert!(same, "{data} {flags}:\n{ours}\n{theirs}");
        }
    }
}

#[cfg(feature = "live-timbl")]
#[test]
fn the_recordings_are_what_the_live_timbl_writes() {
    use nimbl_tests::generate::{Column, Shape, file_text, seeded};

    let record = std::env::var_os("NIMBL_RECORD").is_some();
    if record {
        let mixed = vec![Column::Words(4), Column::Reals, Column::Reals, Column::Words(30)];
        for (data, columns) in [
            ("words", [3, 5, 2, 12, 40].map(Column::Words).to_vec()),
            ("mixed", mixed),
        ] {
            let shape = Shape { columns, classes: 4 };
            let random = &mut seeded(7);
            for (part, len, reach) in [("train", 400, 1.0), ("test", 60, 1.1)] {
                std::fs::write(
                    fixture(&format!("{data}.{part}")),
                    file_text(&shape.instances(random, len, reach), " "),
                )
                .unwrap();
            }
        }
    }
    for (data, flags, _) in SETTINGS {
        let folder = Folder::new();
        let test = std::fs::read_to_string(fixture(&format!("{data}.test"))).unwrap();
        let run = |rows: &str| {
            let mut timbl = assert_cmd::Command::new("timbl");
            timbl
                .current_dir(folder.write("test", rows).path(""))
                .arg("-f")
                .arg(fixture(&format!("{data}.train")));
            timbl
                .args("-t test -o out -FColumns +vdb+di".split(' '))
                .args(flags.split_whitespace())
                .assert()
                .success();
            folder.read("out")
        };
        // After its first tie TiMBL drops inverse-linear decay, so there each row gets a run of its own.
        let written = if flags.contains("-dIL") {
            test.split_inclusive('\n').map(run).collect()
        } else {
            run(&test)
        };
        if record {
            std::fs::write(recording(data, flags), &written).unwrap();
        }
        assert_eq!(
            written,
            std::fs::read_to_string(recording(data, flags)).unwrap(),
            "{data} {flags}"
        );
    }
}
