//! Noticing a column or a class that is spelled unlike the training data.

use nimbl_engine::symbolic::{Metric, Model};
use nimbl_engine::{Error as EngineError, Hint, Labels, Message, Rows, Text, compose, fold_case, message};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::table::{ReadOptions, Records};
use crate::{Error, Warning, WarningKind};

/// The columns are judged once, on at most this many rows.
const ROWS: usize = 1000;
/// Fewer rows than this are no ground for stopping.
const FEWEST_ROWS: usize = 3;
/// A column with no more values than this holds categories, rather than words.
const CATEGORIES: usize = 30;

/// Collects the values of the first rows that the model has not seen.
pub(crate) struct DriftDetector {
    model: Model,
    unseen: Vec<(usize, Vec<Text>)>,
    rows: usize,
}

/// Values that should be known and are not.
pub(crate) struct Finding {
    problem: Message,
    /// Whether another spelling is proven. If not, the values may well be new.
    certain: bool,
}

impl Finding {
    /// Stops if it is certain and not `allowed`, and otherwise adds a warning.
    pub fn report(self, file: &str, allowed: bool, warnings: &mut Vec<Warning>) -> Result<(), Error> {
        if self.certain && !allowed {
            return Err(Error::file(
                file,
                message![self.problem, "; ", Hint::AllowUnseen, " goes on regardless"],
            ));
        }
        warnings.push(Warning::new(file, WarningKind::UnseenValues(self.problem)));
        Ok(())
    }
}

impl DriftDetector {
    pub fn new(model: &Model) -> DriftDetector {
        let by_identity = |&feature: &usize| {
            let metric = model.options().metric_of(feature);
            !metric.is_numeric() && !matches!(metric, Metric::Ignore | Metric::Edit | Metric::Dice)
        };
        let unseen = (0..model.width())
            .filter(by_identity)
            .map(|feature| (feature, Vec::new()))
            .collect();
        DriftDetector {
            model: model.clone(),
            unseen,
            rows: 0,
        }
    }

    /// Takes a batch, and says whether it has now seen enough.
    pub fn observe(&mut self, rows: &Rows) -> Result<bool, EngineError> {
        let first = rows.slice(0..rows.len().min(ROWS - self.rows));
        let first = self.model.schema().normalise(&first)?;
        for (feature, unseen) in &mut self.unseen {
            let cells = (0..first.len()).map(|row| first.cell(row, *feature));
            unseen.extend(cells.filter(|cell| !self.model.knows(*feature, cell)).map(Text::from));
        }
        self.rows += first.len();
        Ok(self.rows == ROWS)
    }

    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        self.unseen
            .iter()
            .filter(|(_, unseen)| !unseen.is_empty())
            .filter_map(|(feature, unseen)| {
                let mostly = unseen.len() * 10 >= self.rows * 7;
                let judged = || mostly.then(|| self.judge(*feature, unseen)).flatten();
                self.other_encoding(*feature, unseen)
                    .or_else(judged)
                    .or_else(|| self.slip(*feature, unseen))
            })
    }

    /// A word that is UTF-8 in one file, and the same letters in Windows-1252 or Latin-1 in the other.
    fn other_encoding(&self, feature: usize, unseen: &[Text]) -> Option<Finding> {
        let letters = |value: &[u8]| match str::from_utf8(value) {
            Ok(text) => text.as_bytes().to_vec(),
            Err(_) => compose(
                encoding_rs::WINDOWS_1252
                    .decode_without_bom_handling(value)
                    .0
                    .as_bytes(),
            )
            .into_owned(),
        };
        // A single byte may be a piece of a longer letter, as a tokeniser cuts them.
        let is_word = |value: &[u8]| !value.is_ascii() && value.iter().any(u8::is_ascii_alphabetic);
        let accented = unseen.iter().filter(|value| is_word(value.as_bytes()));
        let wanted: FxHashMap<_, _> = accented.map(|value| (letters(value.as_bytes()), value)).collect();
        let known = self.model.values(feature).take_while(|_| !wanted.is_empty());
        let (theirs, ours) = known
            .filter(|value| is_word(value))
            .find_map(|value| Some((wanted.get(&letters(value))?, Text::from(value))))?;
        let column = self.model.schema().describe(feature);
        let problem =
            format!("in {column}, this file has {theirs:?} and the training data {ours:?}; save both as UTF-8");
        Some(Finding {
            problem: problem.into(),
            certain: true,
        })
    }

    /// Among a few categories, even one value that differs from a known one only in case or a full stop is suspect.
    fn slip(&self, feature: usize, unseen: &[Text]) -> Option<Finding> {
        let known = || self.model.values(feature);
        if known().nth(CATEGORIES.min(self.model.instances() / 2)).is_some() {
            return None;
        }
        let twins: FxHashMap<_, _> = known()
            .filter(|value| value.len() > 1)
            .map(|value| (loose(value), value))
            .collect();
        let (theirs, ours) = unseen
            .iter()
            .find_map(|value| Some((value, *twins.get(&loose(value.as_bytes()))?)))?;
        let column = self.model.schema().describe(feature);
        let ours = Text::from(ours);
        let problem = format!(
            "in {column}, {theirs:?} is not the {ours:?} of the training data; if it should be, spell them alike"
        );
        Some(Finding {
            problem: problem.into(),
            certain: false,
        })
    }

    fn judge(&self, feature: usize, unseen: &[Text]) -> Option<Finding> {
        let known = || self.model.values(feature);
        let wanted: FxHashSet<_> = unseen.iter().map(|value| fold_case(value.as_bytes())).collect();
        let by_case: FxHashMap<_, _> = known()
            .map(|value| (fold_case(value), value))
            .filter(|(key, _)| wanted.contains(key))
            .collect();
        let twin = |value: &'_ Text| {
            by_case
                .get(&fold_case(value.as_bytes())[..])
                .map(|&twin| (value.clone(), twin))
        };
        let twins: Vec<_> = unseen.iter().filter_map(twin).collect();
        // Only if the model has all values does an unknown one show that training never saw it.
        let complete = self.model.features()[feature].statistics.values <= known().count();
        let repeats = complete && known().count() * 2 <= self.model.instances();
        let first = || Some((unseen[0].clone(), known().next()?));
        let ((theirs, ours), remedy, certain) = if twins.len() * 2 > unseen.len() {
            (
                twins[0].clone(),
                message!["spell them alike, or train with ", Hint::FoldCase],
                true,
            )
        } else if repeats && unseen.len() * 10 >= self.rows * 9 && self.rows >= FEWEST_ROWS {
            (first()?, "check that they are written in the same way".into(), false)
        } else {
            return None;
        };
        let column = self.model.schema().describe(feature);
        let count = unseen.len();
        let rows = self.rows;
        let ours = Text::from(ours);
        let problem = format!(
            "in {column}, {count} of the first {rows} values were never seen in training: \
             this file has {theirs:?} and the training data {ours:?}; "
        );
        Some(Finding {
            problem: message![problem, remedy],
            certain: certain && rows >= FEWEST_ROWS,
        })
    }
}

/// A value without its letter case, a last full stop, and quotes or spaces around it.
fn loose(value: &[u8]) -> Vec<u8> {
    let mut value = value.strip_suffix(b".").unwrap_or(value).trim_ascii();
    if let [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] = value {
        value = inner;
    }
    fold_case(value).into_owned()
}

/// Gives the classes of a file the spelling that training had, and stops if they plainly have another.
pub(crate) struct ClassCheck {
    labels: Labels,
    file: String,
    allow_unseen: bool,
    /// The known classes by their loose forms, once an unknown one is met.
    twins: Option<FxHashMap<Vec<u8>, Text>>,
    /// The rows so far, and the known classes among them. Both are kept up only while they can matter.
    rows: usize,
    met: FxHashSet<Text>,
    is_done: bool,
}

impl ClassCheck {
    /// For the classes of one file.
    pub fn new(labels: Labels, file: &str, options: &ReadOptions) -> ClassCheck {
        ClassCheck {
            labels: if options.is_literal() { labels.literal() } else { labels },
            file: file.into(),
            allow_unseen: options.allow_unseen,
            twins: None,
            rows: 0,
            met: FxHashSet::default(),
            is_done: options.is_literal(),
        }
    }

    /// Spells the classes of a batch, and adds any warning to it.
    pub fn read(&mut self, records: &mut Records) -> Result<(), Error> {
        let Some(classes) = records.classes.take() else {
            return Ok(());
        };
        let classes = self
            .labels
            .read(classes)
            .map_err(|error| Error::file(&self.file, error))?;
        if !self.is_done
            && let Some(finding) = self.judge(&classes)
        {
            self.is_done = true;
            finding.report(&self.file, self.allow_unseen, &mut records.warnings)?;
        }
        records.classes = Some(classes);
        Ok(())
    }

    /// Among a few categories, a class that differs from a known one only loosely is another spelling of it, unless the
    /// file has both. Among words it is so only if most rows have such a class.
    fn judge(&mut self, classes: &Rows) -> Option<Finding> {
        let has_categories = self.labels.known().len() <= CATEGORIES;
        let is_start = self.rows < ROWS;
        self.is_done = !has_categories && self.rows + classes.len() >= ROWS;
        let judged = if has_categories {
            classes.len()
        } else {
            classes.len().min(ROWS)
        };
        let mut unknown = Vec::new();
        for class in (0..judged)
            .map(|row| classes.cell(row, 0))
            .filter(|class| !class.is_empty())
        {
            self.rows += 1;
            if !self.labels.knows(class) {
                unknown.push(class);
            } else if self.rows <= ROWS {
                self.met.insert(class.into());
            }
        }
        let first = Text::from(*unknown.first()?);
        let twins = self.twins.get_or_insert_with(|| {
            let words = self.labels.known().filter(|label| label.len() > 1);
            words.map(|label| (loose(label), label.into())).collect()
        });
        let pairs = unknown
            .iter()
            .filter_map(|&class| Some((Text::from(class), twins.get(&loose(class))?.clone())));
        let pairs: Vec<_> = pairs.collect();
        let are_most = judged >= FEWEST_ROWS && pairs.len() * 2 > judged;
        let (theirs, ours, certain) = match pairs.into_iter().next() {
            Some((theirs, ours)) if has_categories || are_most => {
                let certain = !self.met.contains(&ours);
                (theirs, ours, certain)
            }
            _ if is_start && self.met.is_empty() && self.rows >= FEWEST_ROWS => {
                (first, self.labels.known().next()?.into(), false)
            }
            _ => return None,
        };
        let problem = format!(
            "this file has the class {theirs:?}, which training never saw, and the training data {ours:?}; \
             if they are one, spell them alike"
        );
        Some(Finding {
            problem: problem.into(),
            certain,
        })
    }
}
