//! Seeded combinations of data, format and flags, whose files must equal TiMBL's byte for byte.
//!
//! `NIMBL_CASES=20` runs 1,200 of them, and `NIMBL_DIMIN` names a folder with `dimin.train` and `dimin.test`.

use std::collections::BTreeMap;

use nimbl::timbl::Settings;
use nimbl::{Algorithm, Metric, Weighting};

use super::caps::{Excuse, ROUND};
use super::case::{Case, dimin};
use super::excuses::{Judge, items};
use super::oracle::Oracle;
use super::spelling::{MACRO_F_SCORE, TIES, f_scores, macro_f_score_line, ties_line};
use super::timbl;
use crate::support::{Folder, cases};

#[derive(Default)]
struct Tally {
    counts: BTreeMap<String, usize>,
    excused: BTreeMap<Excuse, usize>,
    faults: Vec<String>,
}

impl Tally {
    fn count(&mut self, what: impl ToString) {
        *self.counts.entry(what.to_string()).or_default() += 1;
    }

    fn excuse(&mut self, excuse: Excuse) {
        *self.excused.entry(excuse).or_default() += 1;
    }

    fn check_caps(&mut self) {
        let combinations = self.counts["combinations"];
        for (excuse, &count) in &self.excused {
            let cap = excuse.cap(combinations);
            if count > cap {
                self.faults.push(format!(
                    "{excuse:?} has {count} uses in {combinations} combinations, over its cap of {cap}"
                ));
            }
        }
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
            .push(format!("{context}: {what}\n  nimbl: {ours}\n  expected: {theirs}"));
    }
}

#[test]
fn live_files_equal_those_of_timbl() {
    let dimin = dimin();
    let mut tally = Tally::default();
    for seed in cases(ROUND) {
        compare(seed, &Case::new(seed, dimin.as_ref()), &mut tally);
        if (seed + 1).is_multiple_of(ROUND) {
            tally.check_caps();
        }
    }
    println!("{:#?}\nexcused: {:#?}", tally.counts, tally.excused);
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
    let settings: Settings = case.flags_without(&[]).parse().unwrap();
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
    let permutation = log.lines().find(|line| line.starts_with("< "));
    let numbers = permutation
        .unwrap_or_else(|| panic!("{context}: {errors}"))
        .split(['<', ',', ' ']);
    let order = numbers.filter_map(|number| Some(number.parse::<usize>().ok()? - 1));
    let order = order
        .filter(|&feature| options.metric_of(feature) != Metric::Ignore)
        .collect();
    let oracle = Oracle::new(case, options, settings.fields(), order);
    let judge = Judge {
        case,
        folder: &folder,
        oracle: &oracle,
    };
    if !log.contains("overall accuracy") {
        let Some(excuse) = judge.excuse_abort(&errors) else {
            return tally.faults.push(format!("{context}: {errors}"));
        };
        tally.excuse(excuse);
        let expected: String = (0..case.test.len()).map(|row| oracle.expected(row).text).collect();
        return tally.compare("outputs of aborted runs", &context, &folder.read("ours.out"), &expected);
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
    let ours = items(&ours);
    let theirs = items(&theirs);
    assert_eq!(
        (ours.len(), theirs.len()),
        (case.test.len(), case.test.len()),
        "{context}"
    );
    for (row, (ours, theirs)) in ours.iter().zip(&theirs).enumerate() {
        tally.count("lines");
        if ours == theirs {
            tally.count("lines identical");
            continue;
        }
        let expected = oracle.expected(row);
        match judge.excuse(row, &expected, theirs) {
            Some(excuse) if *ours == expected.text => tally.excuse(excuse),
            _ => {
                let items = format!(
                    "  nimbl: {ours:.600}  TiMBL: {theirs:.600}  reference: {:.600}",
                    expected.text
                );
                return tally.faults.push(format!("{context}: line {}\n{items}", row + 1));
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

/// Two lines of a summary may differ from TiMBL's, and must then be the reference's.
fn compare_summaries(ours: &str, theirs: &str, judge: &Judge<'_>, context: &str, tally: &mut Tally) {
    if ours == theirs {
        return tally.count("summaries identical");
    }
    let expected: Vec<_> = (0..judge.case.test.len())
        .map(|row| judge.oracle.expected(row))
        .collect();
    let mut lines: Vec<String> = theirs.lines().map(String::from).collect();

    let f_scores = f_scores(judge.case, &expected);
    if f_scores.contains(&0.0)
        && let Some(line) = lines.iter_mut().find(|line| line.starts_with(MACRO_F_SCORE))
    {
        *line = macro_f_score_line(&f_scores);
        tally.excuse(Excuse::B12);
    }

    let ties = ties_line(judge.case, &expected);
    let their_ties = lines.iter().find(|line| line.starts_with(TIES));
    if ties.as_ref() != their_ties
        && expected
            .iter()
            .enumerate()
            .any(|(row, own)| judge.may_tie_otherwise(row, own))
    {
        lines.retain(|line| !line.starts_with(TIES));
        let after_accuracy = lines
            .iter()
            .position(|line| line.starts_with("overall accuracy"))
            .unwrap()
            + 1;
        lines.splice(after_accuracy..after_accuracy, ties);
        tally.excuse(Excuse::Ties);
    }
    tally.compare("excused summaries", context, ours, &(lines.join("\n") + "\n"));
}
