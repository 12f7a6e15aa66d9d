//! Showing which deliberate difference, if any, accounts for a line on which TiMBL and the reference differ.
//!
//! Nothing here sees what nimbl wrote, so a fault of nimbl cannot excuse itself.

use std::collections::BTreeSet;

use nimbl::{Algorithm, Decay, Metric, Weighting};
use nimbl_tests::generate::Instance;

use super::caps::Excuse;
use super::case::Case;
use super::oracle::{Expected, Oracle};
use super::timbl;
use crate::support::Folder;

/// Each test line's output: its own line, and its neighbours.
pub fn items(output: &str) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    for line in output.split_inclusive('\n') {
        match items
            .last_mut()
            .filter(|_| line.starts_with("# k=") || line.starts_with("#\t"))
        {
            Some(item) => *item += line,
            None => items.push(line.into()),
        }
    }
    items
}

pub struct Judge<'a> {
    pub case: &'a Case,
    pub folder: &'a Folder,
    pub oracle: &'a Oracle<'a>,
}

impl Judge<'_> {
    /// The defect that keeps TiMBL from writing the expected item. Either TiMBL writes it once the defect is avoided,
    /// or the defect applies to this very query.
    pub fn excuse(&self, row: usize, expected: &Expected, theirs: &str) -> Option<Excuse> {
        let options = &self.oracle.options;
        let agrees = |theirs: &str| self.equal_but_for_stale_fields(expected, theirs, &expected.text);
        if agrees(theirs) {
            return Some(Excuse::B11);
        }
        if options.decay == Decay::Linear && agrees(&self.alone(row, &self.case.flags_without(&[]))) {
            return Some(Excuse::B1);
        }
        if self.case.weighs_an_igtree(options) {
            let unweighted: Vec<_> = self
                .case
                .train
                .iter()
                .map(|own| Instance {
                    weight: None,
                    ..own.clone()
                })
                .collect();
            self.folder.write("train", self.case.file(&unweighted, true));
            if agrees(&self.alone(row, &self.case.flags_without(&[]).replace("-s1", ""))) {
                return Some(Excuse::ExemplarPruning);
            }
        }
        // Showing neighbours switches off TiMBL's shortcut, so its line without them is the one to compare.
        if (self.case.shows("n") || self.case.shows("k")) && options.k == 1 && expected.explanation.is_stored {
            let scores = if self.case.shows("k") { " +vdb" } else { "" };
            let theirs = self.alone(row, &(self.case.flags_without(&["n", "k"]) + scores));
            if self.equal_but_for_stale_fields(expected, head(&theirs), head(&expected.text)) {
                return Some(Excuse::B3);
            }
        }
        self.defect_of_definition(row)
            .or(expected.is_fragile.then_some(Excuse::B2))
    }

    /// The defect that kept TiMBL from finishing the run, given what it wrote to standard error.
    pub fn excuse_abort(&self, errors: &str) -> Option<Excuse> {
        if errors.to_lowercase().contains("distance") {
            return Some(Excuse::B8);
        }
        let flags = self.case.flags_without(&["n", "k"]);
        let (log, _) = timbl(self.folder, &format!("-f train -t test -o plain.out {flags}"));
        (self.oracle.options.algorithm == Algorithm::Tribl2 && log.contains("overall accuracy"))
            .then_some(Excuse::Crash)
    }

    /// Whether a defect applies to the line, so that it may be a tie on one side only, with the same output.
    pub fn may_tie_otherwise(&self, row: usize, expected: &Expected) -> bool {
        self.oracle.options.decay == Decay::Linear || expected.is_fragile || self.defect_of_definition(row).is_some()
    }

    /// TiMBL's output for one test line on its own.
    fn alone(&self, row: usize, flags: &str) -> String {
        self.folder
            .write("one", self.case.file(&self.case.test[row..=row], false));
        timbl(self.folder, &format!("-f train -t one -o one.out {flags}"));
        self.folder.read("one.out")
    }

    /// Whether two items are equal but for the fields that TiMBL leaves stale in this kind of answer.
    fn equal_but_for_stale_fields(&self, expected: &Expected, theirs: &str, text: &str) -> bool {
        let algorithm = self.oracle.options.algorithm;
        let explanation = &expected.explanation;
        let tribl = matches!(algorithm, Algorithm::Tribl | Algorithm::Tribl2);
        let at_root = (tribl || algorithm == Algorithm::IgTree) && explanation.depth == 0;
        let unsearched = tribl && (explanation.slots.is_empty() || explanation.is_stored);
        let plain = |item: &str| {
            let mut line = head(item).trim_end().to_string();
            if self.case.shows("md") && (tribl || self.case.leave_one_out) {
                line.truncate(line.rfind(' ').unwrap_or(0));
            }
            if let Some((start, rest)) = line.rsplit_once(" [").filter(|_| self.case.shows("cf")) {
                let (number, end) = rest.split_once(']').unwrap();
                let number: f64 = if theirs.contains(" [0") && at_root {
                    0.0
                } else {
                    number.parse().unwrap()
                };
                line = format!("{start} [{number}]{end}");
            }
            line + if unsearched { "" } else { &item[head(item).len()..] }
        };
        plain(text) == plain(theirs)
    }

    /// The places where TiMBL computes something else than it says.
    fn defect_of_definition(&self, row: usize) -> Option<Excuse> {
        let options = &self.oracle.options;
        let train = &self.case.train;
        let query = &self.case.test[row].values;
        let any_feature = |applies: &dyn Fn(Metric, &str, &BTreeSet<&str>) -> bool| {
            (0..query.len()).any(|at| {
                let stored = train.iter().map(|stored| stored.values[at].as_str()).collect();
                applies(options.metric_of(at), &query[at], &stored)
            })
        };
        let opens_swapped = |a: &str, b: &str| matches!(a.as_bytes(), [x, y, ..] if x != y && b.as_bytes().windows(2).any(|pair| pair == [*y, *x]));
        let swaps = any_feature(&|metric, value, stored| {
            metric == Metric::Edit
                && stored
                    .iter()
                    .any(|other| opens_swapped(value, other) || opens_swapped(other, value))
        });
        let unseen_beside_one_value = any_feature(&|metric, value, stored| {
            !matches!(metric, Metric::Overlap | Metric::Ignore) && stored.len() == 1 && !stored.contains(value)
        });
        // Under Jeffrey, a count that drops to 0 differs from an absent one.
        let zeroed = self.case.leave_one_out
            && (0..query.len()).any(|at| {
                let twins = train
                    .iter()
                    .filter(|stored| stored.values[at] == query[at] && stored.class == train[row].class);
                options.metric_of(at) == Metric::Jeffrey && twins.count() == 1
            });
        if options.metric == Metric::Euclidean || options.weighting == Weighting::StandardDeviation || swaps {
            Some(Excuse::B5)
        } else if zeroed || options.algorithm == Algorithm::Ib2 {
            Some(Excuse::B6)
        } else {
            unseen_beside_one_value.then_some(Excuse::B4)
        }
    }
}

fn head(item: &str) -> &str {
    item.split_inclusive('\n').next().unwrap_or_default()
}
