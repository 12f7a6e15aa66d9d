//! Seeded combinations of data, format and flags, whose files must equal TiMBL's byte for byte.
//!
//! `NIMBL_CASES=20` runs 1,200 of them, and `NIMBL_DIMIN` names a folder with `dimin.train` and `dimin.test`.

use std::collections::BTreeMap;

use nimbl::timbl::Settings;
use nimbl::{Algorithm, Metric, Weighting};

use super::case::{Case, dimin};
use super::excuses::{Judge, items};
use super::timbl;
use crate::support::{Folder, cases};

#[derive(Default)]
struct Tally {
    counts: BTreeMap<String, usize>,
    faults: Vec<String>,
}

impl Tally {
    fn count(&mut self, what: impl ToString) {
        *self.counts.entry(what.to_string()).or_default() += 1;
    }

    fn compare(&mut self, what: &str, context: &str, ours: &str, theirs: &str) {
        if ours == theirs {
            return self.count(format!("{what} identical"));
        }
        let (ours, theirs) = ours
            .lines()
            .zip(theirs.lines())
            .find(|(a, b)| a != b)
            .unwrap_or(("one is longer", ""));
        self.faults
            .push(format!("{context}: {what}\n  nimbl: {ours}\n  TiMBL: {theirs}"));
    }
}

#[test]
fn live_files_equal_those_of_timbl() {
    let (dimin, mut tally) = (dimin(), Tally::default());
    cases(60).for_each(|seed| compare(seed, &Case::new(seed, dimin.as_ref()), &mut tally));
    println!("{:#?}", tally.counts);
    assert!(
        tally.faults.is_empty(),
        "{} faults:\n{}",
        tally.faults.len(),
        tally.faults[..tally.faults.len().min(40)].join("\n")
    );
    assert!(
        tally.counts["outputs identical"] * 2 > tally.counts["combinations"],
        "too few cases test equality"
    );
}

fn compare(seed: u64, case: &Case, tally: &mut Tally) {
    let folder = Folder::new();
    folder
        .write("train", case.file(&case.train, true))
        .write("test", case.file(&case.test, false));
    let settings: Settings = case.flags.parse().unwrap();
    let options = settings
        .options(settings.defaults(), case.train[0].values.len())
        .unwrap();
    // B5 and B6 change the weights, and with them the order of the tree.
    let saves = options.algorithm != Algorithm::Ib2 && options.weighting != Weighting::StandardDeviation;
    let saves = saves && !case.leave_one_out && !case.weighs_an_igtree(&options) && seed.is_multiple_of(3);
    let flags = |who: &str| {
        let saved = if saves {
            format!("-I {who}.base -W {who}.weights")
        } else {
            String::new()
        };
        let test = if case.leave_one_out { "leave_one_out" } else { "test" };
        format!("-f train -t {test} -o {who}.out +% {saved} {}", case.flags_without(&[]))
    };
    let context = format!("seed {seed}, {}", flags("x"));
    tally.count("combinations");
    let (log, errors) = timbl(&folder, &flags("theirs"));
    let summary = folder.run(&format!("timbl {}", flags("ours"))).0;
    if !log.contains("overall accuracy") {
        let negative = errors.to_lowercase().contains("distance");
        return if negative {
            tally.count("runs that TiMBL aborts (B8)")
        } else {
            tally.faults.push(format!("{context}: {errors}"))
        };
    }
    let both = |extension: &str| {
        (
            folder.read(&format!("ours.{extension}")),
            folder.read(&format!("theirs.{extension}")),
        )
    };
    for extension in ["base", "weights"].iter().filter(|_| saves) {
        let (ours, theirs) = both(extension);
        tally.compare(&format!("{extension} files"), &context, &ours, &theirs);
    }

    let (ours, theirs) = both("out");
    let (ours, theirs) = (items(&ours), items(&theirs));
    let permutation = log
        .lines()
        .find(|line| line.starts_with("< "))
        .unwrap()
        .split(['<', ',', ' ']);
    let order = permutation.filter_map(|number| Some(number.parse::<usize>().ok()? - 1));
    let order = order
        .filter(|&feature| options.metric_of(feature) != Metric::Ignore)
        .collect();
    let judge = Judge {
        case,
        folder: &folder,
        options,
        order,
        reference: Default::default(),
    };
    assert_eq!(
        (ours.len(), theirs.len()),
        (case.test.len(), case.test.len()),
        "{context}"
    );
    for (row, (ours, theirs)) in ours.iter().zip(&theirs).enumerate() {
        tally.count("lines");
        match (ours != theirs).then(|| judge.excuse(row, ours, theirs)) {
            None => tally.count("lines identical"),
            Some(Some(defect)) => tally.count(format!("lines that differ by {defect}")),
            Some(None) => {
                return tally
                    .faults
                    .push(format!("{context}: line {}\n{ours:.400}\n{theirs:.400}", row + 1));
            }
        }
    }
    if ours == theirs {
        tally.count("outputs identical");
        let (ours, theirs) = both("%");
        tally.compare("percentage files", &context, &ours, &theirs);
        let theirs = log.split_once(" p/s)\n\n").map_or("", |(_, summary)| summary);
        compare_summaries(&summary, theirs, &judge, &context, tally);
    }
}

fn compare_summaries(ours: &str, theirs: &str, judge: &Judge<'_>, context: &str, tally: &mut Tally) {
    let less = |summary: &str, start: &str| {
        summary
            .lines()
            .filter(|line| !line.starts_with(start))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let macro_f = "F-Score beta=1, macroav";
    if ours != theirs && less(ours, macro_f) == less(theirs, macro_f) && judge.misses_a_class() {
        tally.count("summaries that differ by B12");
    } else if ours != theirs
        && judge.may_count_other_ties()
        && less(&less(ours, macro_f), "There w") == less(&less(theirs, macro_f), "There w")
    {
        tally.count("summaries whose ties differ by B1 to B6");
    } else {
        tally.compare("summaries", context, ours, theirs);
    }
}
