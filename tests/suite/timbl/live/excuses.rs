//! Showing which deliberate difference, if any, accounts for an output line that differs from TiMBL's.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use nimbl::{Algorithm, Decay, Metric, Options, Weighting};
use nimbl_tests::generate::Instance;
use nimbl_tests::reference::Reference;

use super::case::Case;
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
    pub options: Options,
    /// The feature order that TiMBL logged.
    pub order: Vec<usize>,
    pub reference: OnceCell<Reference>,
}

impl Judge<'_> {
    /// The defect behind a difference. Where TiMBL cannot be made to give nimbl's line, the defect must apply to this
    /// very query, and nimbl's label must be that of the brute-force reference.
    pub fn excuse(&self, row: usize, ours: &str, theirs: &str) -> Option<&'static str> {
        let (query, options) = (&self.case.test[row].values, &self.options);
        if self.differ_in_stale_fields(query, ours, theirs) {
            return Some("B11");
        }
        let agrees = |ours: &str, theirs: &str| ours == theirs || self.differ_in_stale_fields(query, ours, theirs);
        if options.decay == Decay::Linear && agrees(ours, &self.alone(row, &self.case.flags_without(&[]))) {
            return Some("B1");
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
            if agrees(ours, &self.alone(row, &self.case.flags_without(&[]).replace("-s1", ""))) {
                return Some("pruning on exemplar weights");
            }
        }
        // Showing neighbours switches off TiMBL's shortcut, so its line without them is the oracle.
        if (self.case.shows("n") || self.case.shows("k")) && options.k == 1 && self.whole().holds(query) {
            let scores = if self.case.shows("k") { " +vdb" } else { "" };
            if agrees(
                head(ours),
                head(&self.alone(row, &(self.case.flags_without(&["n", "k"]) + scores))),
            ) {
                return Some("B3");
            }
        }
        let without = self.case.leave_one_out.then(|| self.without(row));
        let reference = without.as_ref().unwrap_or_else(|| self.whole());
        let defect = self
            .defect_of_definition(row)
            .or_else(|| reference.is_fragile(query).then_some("B2"))?;
        self.label_is(row, ours, &reference.classify(query).label)
            .then_some(defect)
    }

    /// Whether a training class occurs or is predicted, but never rightly.
    pub fn misses_a_class(&self) -> bool {
        let items = items(&self.folder.read("ours.out"));
        self.case
            .train
            .iter()
            .map(|stored| &stored.class)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .any(|class| {
                let rows = (0..items.len()).map(|row| {
                    (
                        self.case.test[row].class == *class,
                        self.label_is(row, &items[row], class),
                    )
                });
                rows.clone().any(|(occurs, predicted)| occurs || predicted)
                    && !rows.clone().any(|both| both == (true, true))
            })
    }

    /// Whether a defect applies to some line, so that it may have been a tie on one side only, with the same output.
    pub fn may_count_other_ties(&self) -> bool {
        let applies = |row: usize| {
            self.defect_of_definition(row).is_some() || self.whole().is_fragile(&self.case.test[row].values)
        };
        self.options.decay == Decay::Linear || (0..self.case.test.len()).any(applies)
    }

    /// Whether the prediction, which follows the true class and its separator, is this one.
    fn label_is(&self, row: usize, item: &str, label: &str) -> bool {
        let pair = |separator, end| format!("{}{separator}{label}{end}", self.case.test[row].class);
        ["", ",", " ", "\t"]
            .iter()
            .any(|separator| [' ', '\n'].iter().any(|end| head(item).contains(&pair(separator, end))))
    }

    fn whole(&self) -> &Reference {
        self.reference.get_or_init(|| self.trained_on(&self.case.train))
    }

    fn without(&self, row: usize) -> Reference {
        let train = &self.case.train;
        if self.case.flags.contains("sloppy") {
            let mut reference = self.trained_on(train);
            reference.forget(&train[row]);
            return reference;
        }
        self.trained_on(&[&train[..row], &train[row + 1..]].concat())
    }

    fn trained_on(&self, instances: &[Instance]) -> Reference {
        Reference::train_in_order_of(instances, &self.options, &self.case.train, Some(&self.order))
    }

    /// TiMBL's output for one test line on its own.
    fn alone(&self, row: usize, flags: &str) -> String {
        self.folder
            .write("one", self.case.file(&self.case.test[row..=row], false));
        timbl(self.folder, &format!("-f train -t one -o one.out {flags}"));
        self.folder.read("one.out")
    }

    /// Whether the items are equal but for the fields that TiMBL leaves stale in this kind of answer.
    fn differ_in_stale_fields(&self, query: &[String], ours: &str, theirs: &str) -> bool {
        let tribl = matches!(self.options.algorithm, Algorithm::Tribl | Algorithm::Tribl2);
        let at_root = || {
            let first = self.order[0];
            self.options.algorithm == Algorithm::IgTree && self.answers_from_root(query)
                || tribl
                    && self
                        .case
                        .train
                        .iter()
                        .all(|stored| stored.values[first] != query[first])
        };
        let unsearched = tribl && (head(ours) == ours || self.whole().holds(query));
        let plain = |item: &str| {
            let mut line = head(item).trim_end().to_string();
            if self.case.shows("md") && (tribl || self.case.leave_one_out) {
                line.truncate(line.rfind(' ').unwrap_or(0));
            }
            if let Some((start, rest)) = line.rsplit_once(" [").filter(|_| self.case.shows("cf")) {
                let (number, end) = rest.split_once(']').unwrap();
                let number: f64 = if theirs.contains(" [0") && at_root() {
                    0.0
                } else {
                    number.parse().unwrap()
                };
                line = format!("{start} [{number}]{end}");
            }
            line + if unsearched { "" } else { &item[head(item).len()..] }
        };
        plain(ours) == plain(theirs)
    }

    /// Whether the IGTree answers from its root, where all weights count towards the distance.
    fn answers_from_root(&self, query: &[String]) -> bool {
        let unseen = vec!["never seen".to_string(); query.len()];
        self.whole().classify(query) == self.whole().classify(&unseen)
    }

    /// The places where TiMBL computes something else than it says.
    fn defect_of_definition(&self, row: usize) -> Option<&'static str> {
        let (options, train, query) = (&self.options, &self.case.train, &self.case.test[row].values);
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
            Some("B5")
        } else if zeroed || options.algorithm == Algorithm::Ib2 {
            Some("B6")
        } else {
            unseen_beside_one_value.then_some("B4")
        }
    }
}

fn head(item: &str) -> &str {
    item.split_inclusive('\n').next().unwrap_or_default()
}
