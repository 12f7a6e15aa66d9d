//! Noticing a column that is spelled unlike the training data.

use nimbl_engine::symbolic::{CATEGORIES, Metric, Model};
use nimbl_engine::{Hint, Labels, Message, Text, compose, fold_case, loosen, message};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::table::{ReadOptions, Records};
use crate::{Error, Warning, WarningKind};

/// A column is judged on at most this many rows at a time.
const ROWS: usize = 1000;
/// Fewer rows than this are no ground for anything.
const FEWEST_ROWS: usize = 3;

/// Some cells of one column.
#[derive(Default)]
struct Sample {
    rows: usize,
    /// Those that training never saw.
    unseen: Vec<Text>,
}

/// Values that should be known and are not.
struct Finding {
    theirs: Text,
    ours: Text,
    remedy: Message,
    /// Whether another spelling is proven. If not, the values may well be new.
    is_certain: bool,
}

impl Sample {
    /// The unseen cells that have the `key` of a known value, each with that value.
    fn twins<'a>(
        &self,
        known: impl Iterator<Item = &'a [u8]>,
        key: impl Fn(&[u8]) -> Option<Vec<u8>>,
    ) -> Vec<(Text, Text)> {
        let keyed: Vec<_> = self
            .unseen
            .iter()
            .filter_map(|cell| Some((key(cell.as_bytes())?, cell)))
            .collect();
        let wanted: FxHashSet<_> = keyed.iter().map(|(key, _)| key).collect();
        let known = known
            .take_while(|_| !wanted.is_empty())
            .filter_map(|value| Some((key(value)?, value)));
        let by_key: FxHashMap<_, _> = known.filter(|(key, _)| wanted.contains(key)).collect();
        keyed
            .iter()
            .filter_map(|(key, cell)| Some(((*cell).clone(), (*by_key.get(key)?).into())))
            .collect()
    }

    /// What the sample shows, given the `known` values of its column, and whether training `repeats` them.
    /// `is_slip` says of a known value that one cell which is nearly it proves another spelling.
    fn judge<'a, Known: Iterator<Item = &'a [u8]>>(
        &self,
        known: impl Fn() -> Known,
        repeats: bool,
        is_slip: impl Fn(&Text) -> bool,
    ) -> Option<Finding> {
        if self.unseen.is_empty() {
            return None;
        }
        let finding = |(theirs, ours), remedy, is_certain| {
            Some(Finding {
                theirs,
                ours,
                remedy,
                is_certain,
            })
        };
        if let Some(pair) = self.twins(known(), letters).into_iter().next() {
            return finding(pair, "save both as UTF-8".into(), true);
        }
        let has_categories = known().nth(CATEGORIES).is_none();
        let share_above = |count: usize, tenths| self.rows >= FEWEST_ROWS && count * 10 >= self.rows * tenths;
        let are_most_unseen = share_above(self.unseen.len(), 7);
        let loose = |value: &[u8]| (are_most_unseen || has_categories && value.len() > 1).then(|| loosen(value));
        let twins = if are_most_unseen || has_categories {
            self.twins(known(), loose)
        } else {
            Vec::new()
        };
        let are_most = are_most_unseen && twins.len() * 2 > self.unseen.len();
        match twins.into_iter().next() {
            Some((theirs, ours)) if are_most || has_categories && (repeats || is_slip(&ours)) => {
                let mut remedy = message!["if they are one, spell them alike"];
                if fold_case(theirs.as_bytes()) == fold_case(ours.as_bytes()) {
                    remedy = message![remedy, ", or train with ", Hint::FoldCase];
                }
                let is_certain = are_most || is_slip(&ours);
                finding((theirs, ours), remedy, is_certain)
            }
            _ if repeats && share_above(self.unseen.len(), 9) => {
                let pair = (self.unseen[0].clone(), known().next()?.into());
                finding(pair, "check that they are written in the same way".into(), false)
            }
            _ => None,
        }
    }
}

/// The letters of a word with accents, whether it is in UTF-8 or in Windows-1252, which includes Latin-1. A byte on its
/// own may be a piece of a longer letter, as a tokeniser cuts them, and so is no word.
fn letters(value: &[u8]) -> Option<Vec<u8>> {
    let is_word = !value.is_ascii() && value.iter().any(u8::is_ascii_alphabetic);
    is_word.then(|| match str::from_utf8(value) {
        Ok(_) => value.to_vec(),
        Err(_) => compose(
            encoding_rs::WINDOWS_1252
                .decode_without_bom_handling(value)
                .0
                .as_bytes(),
        )
        .into_owned(),
    })
}

/// Tells the user about the findings in one file.
struct Reporter {
    file: String,
    allow_unseen: bool,
}

impl Reporter {
    fn new(file: &str, options: &ReadOptions) -> Reporter {
        Reporter {
            file: file.into(),
            allow_unseen: options.allow_unseen,
        }
    }

    /// Stops if the finding is certain, and otherwise adds a warning.
    fn report(&self, column: &str, finding: Finding, records: &mut Records) -> Result<(), Error> {
        let Finding {
            theirs,
            ours,
            remedy,
            is_certain,
        } = finding;
        let problem = message![
            format!("in {column}, this file has the unseen {theirs:?} and the training data {ours:?}; "),
            remedy
        ];
        if is_certain && !self.allow_unseen {
            return Err(Error::file(
                &self.file,
                message![problem, "; ", Hint::AllowUnseen, " goes on regardless"],
            ));
        }
        records
            .warnings
            .push(Warning::new(&self.file, WarningKind::UnseenValues(problem)));
        Ok(())
    }
}

/// Judges the first rows of the features that are compared by identity.
pub(crate) struct FeatureCheck {
    model: Model,
    samples: Vec<(usize, Sample)>,
    reporter: Reporter,
}

impl FeatureCheck {
    pub fn new(model: &Model, file: &str, options: &ReadOptions) -> FeatureCheck {
        let by_identity = |&feature: &usize| {
            let metric = model.options().metric_of(feature);
            !options.is_literal()
                && !metric.is_numeric()
                && !matches!(metric, Metric::Ignore | Metric::Edit | Metric::Dice)
        };
        FeatureCheck {
            model: model.clone(),
            samples: (0..model.width())
                .filter(by_identity)
                .map(|feature| (feature, Sample::default()))
                .collect(),
            reporter: Reporter::new(file, options),
        }
    }

    pub fn is_done(&self) -> bool {
        self.samples.is_empty()
    }

    /// Takes a batch, which may be the `last`, and adds any warnings to it.
    pub fn read(&mut self, records: &mut Records, last: bool) -> Result<(), Error> {
        let Some(seen) = self.samples.first().map(|(_, sample)| sample.rows) else {
            return Ok(());
        };
        let model = &self.model;
        let rows = records.features.slice(0..ROWS - seen);
        let rows = model
            .schema()
            .normalise(&rows)
            .map_err(|error| Error::file(&self.reporter.file, error))?;
        for (feature, sample) in &mut self.samples {
            let cells = (0..rows.len()).map(|row| rows.cell(row, *feature));
            sample
                .unseen
                .extend(cells.filter(|cell| !model.knows(*feature, cell)).map(Text::from));
            sample.rows += rows.len();
        }
        if seen + rows.len() < ROWS && !last {
            return Ok(());
        }
        let statistics = model.features();
        for (feature, sample) in self.samples.drain(..).filter(|(_, sample)| !sample.unseen.is_empty()) {
            // Only if the model has all values does an unknown one show that training never saw it.
            let known = model.values(feature).count();
            let repeats = statistics[feature].statistics.values <= known && known * 2 <= model.instances();
            if let Some(finding) = sample.judge(|| model.values(feature), repeats, |_| false) {
                self.reporter
                    .report(&model.schema().describe(feature), finding, records)?;
            }
        }
        Ok(())
    }
}

/// Gives the classes of a file the spelling that training had, and stops if they plainly have another.
pub(crate) struct ClassCheck {
    labels: Labels,
    /// The rows so far, and the known classes among the first of them.
    rows: usize,
    met: FxHashSet<Text>,
    is_done: bool,
    reporter: Reporter,
}

impl ClassCheck {
    pub fn new(labels: Labels, file: &str, options: &ReadOptions) -> ClassCheck {
        let labels = if options.is_literal() { labels.literal() } else { labels };
        ClassCheck {
            is_done: labels.is_literal(),
            labels,
            rows: 0,
            met: FxHashSet::default(),
            reporter: Reporter::new(file, options),
        }
    }

    /// Spells the classes of a batch, and adds any warning to it. A few categories are watched to the end of the file,
    /// since one misspelled class would be learned or scored as another. The words of a language are not.
    pub fn read(&mut self, records: &mut Records) -> Result<(), Error> {
        let Some(classes) = records.classes.take() else {
            return Ok(());
        };
        let classes = self
            .labels
            .read(classes)
            .map_err(|error| Error::file(&self.reporter.file, error))?;
        let has_categories = self.labels.known().len() <= CATEGORIES;
        let watched = match self.is_done {
            true => 0,
            false if has_categories => classes.len(),
            false => classes.len().min(ROWS.saturating_sub(self.rows)),
        };
        let mut sample = Sample::default();
        for class in (0..watched)
            .map(|row| classes.cell(row, 0))
            .filter(|class| !class.is_empty())
        {
            sample.rows += 1;
            if !self.labels.knows(class) {
                sample.unseen.push(class.into());
            } else if self.rows + sample.rows <= ROWS {
                self.met.insert(class.into());
            }
        }
        self.rows += sample.rows;
        records.classes = Some(classes);
        // If the file has the training spelling too, the other may be meant as a class of its own.
        let is_slip = |ours: &Text| has_categories && !self.met.contains(ours);
        match sample.judge(|| self.labels.known(), has_categories, is_slip) {
            Some(finding) => {
                self.is_done = true;
                self.reporter.report("the class column", finding, records)
            }
            None => Ok(()),
        }
    }
}
