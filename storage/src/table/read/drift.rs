//! Noticing a test column that is spelled unlike its training column.

use nimbl_engine::symbolic::{Metric, Model};
use nimbl_engine::{Error, Hint, Message, Rows, Text, fold_case, message};
use rustc_hash::{FxHashMap, FxHashSet};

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

/// A column whose values should be known and are not.
pub(crate) struct Finding {
    pub problem: Message,
    /// Whether another spelling is evident. If not, the values may well be new.
    pub certain: bool,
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
    pub fn observe(&mut self, rows: &Rows) -> Result<bool, Error> {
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

    /// A word with accents that is UTF-8 in one file and not in the other.
    fn other_encoding(&self, feature: usize, unseen: &[Text]) -> Option<Finding> {
        let key = |value: &[u8], other: bool| {
            let plain: Vec<u8> = value.iter().copied().filter(u8::is_ascii).collect();
            (plain, str::from_utf8(value).is_ok() != other)
        };
        let accented = unseen.iter().filter(|value| !value.as_bytes().is_ascii());
        let wanted: FxHashMap<_, _> = accented.map(|value| (key(value.as_bytes(), true), value)).collect();
        let mut known = self
            .model
            .values(feature)
            .take_while(|_| !wanted.is_empty())
            .filter(|value| !value.is_ascii());
        let (theirs, ours) = known.find_map(|value| Some((wanted.get(&key(value, false))?, Text::from(value))))?;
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
        let loose = |value: &[u8]| fold_case(value.strip_suffix(b".").unwrap_or(value)).into_owned();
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
        let shapes: FxHashSet<_> = known().take(ROWS).map(shape).collect();
        let with_digits = |shape: &Vec<u8>| shape.contains(&b'9');
        let reshaped = |value: &&Text| {
            Some(shape(value.as_bytes())).is_some_and(|shape| with_digits(&shape) && !shapes.contains(&shape))
        };
        let first = || Some((unseen[0].clone(), known().next()?));
        let ((theirs, ours), remedy, certain) = if twins.len() * 2 > unseen.len() {
            (
                twins[0].clone(),
                message!["spell them alike, or train with ", Hint::FoldCase],
                true,
            )
        } else if shapes.len() <= 4
            && shapes.iter().any(with_digits)
            && unseen.iter().filter(reshaped).count() * 10 >= self.rows * 7
        {
            (first()?, "write them in the same way".into(), true)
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

/// The pattern of a value, such as `9-9-9` for a date. The year of a date is told from its day.
fn shape(value: &[u8]) -> Vec<u8> {
    let kind = |byte: u8| match byte {
        b'0'..=b'9' => b'9',
        _ if byte.is_ascii_alphabetic() || !byte.is_ascii() => b'a',
        _ => byte,
    };
    let runs: Vec<_> = value.chunk_by(|&a, &b| kind(a) == kind(b)).collect();
    let year = |run: &[u8]| runs.len() > 4 && run.len() == 4 && kind(run[0]) == b'9';
    runs.iter()
        .flat_map(|run| std::iter::repeat_n(kind(run[0]), 1 + usize::from(year(run))))
        .collect()
}
