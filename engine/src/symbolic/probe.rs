//! Queries, with their values looked up and put in feature order.

use super::dictionary::{UNSEEN, hash};
use super::feature::Feature;
use super::instances::Instances;
use super::model::Model;
use super::profiles::{NO_PROFILE, Share};
use crate::simd::lanes::RoughShare;
use crate::{Error, Rows};

const ROWS_AT_ONCE: usize = 128;

/// A batch of queries.
pub(crate) struct Probes<'a> {
    pub model: &'a Model,
    /// The text of the queries, and the row of each within it. Only unseen values are read there.
    text: Option<&'a Rows>,
    rows: Vec<usize>,
    /// Empty unless the queries are instances that are left out.
    held_out: &'a [HeldOut],
    /// A row of ids per query. A number needs its id only to descend a trie, so one that follows an unseen value is not
    /// looked up, and counts as unseen too.
    values: Vec<u32>,
    /// Likewise the numbers, NaN where there is none. Empty if no feature is numeric.
    numbers: Vec<f64>,
}

impl<'a> Probes<'a> {
    pub fn new(model: &'a Model, text: &'a Rows) -> Result<Probes<'a>, Error> {
        let width = model.features.len();
        let mut values = vec![UNSEEN; text.len() * width];
        let numeric = model.features.iter().any(|feature| feature.metric.is_numeric());
        let mut numbers = vec![f64::NAN; if numeric { values.len() } else { 0 }];
        // A few rows at a time and column by column, so that both their cells and one dictionary stay in the cache.
        for first in (0..text.len()).step_by(ROWS_AT_ONCE) {
            let rows = first..text.len().min(first + ROWS_AT_ONCE);
            for (level, feature) in model.features.iter().enumerate() {
                let (dictionary, cells) =
                    (model.vocabulary.features[feature.column].borrowed(), text.column(feature.column, rows.clone()));
                let ids = values[first * width..].chunks_exact_mut(width);
                if !feature.metric.is_numeric() {
                    ids.zip(cells).for_each(|(ids, cell)| ids[level] = dictionary.find(cell));
                    continue;
                }
                for ((ids, cell), row) in ids.zip(cells).zip(first..) {
                    let wrong = || Error::NotANumber { feature: feature.column, row, value: cell.bytes().into() };
                    let number = feature.number(cell.bytes(), model.options.lenient_numbers).ok_or_else(wrong)?;
                    numbers[row * width + level] = number;
                    if level == 0 || ids[level - 1] != UNSEEN || number.is_nan() {
                        ids[level] = dictionary.find(cell);
                    }
                }
            }
        }
        Ok(Probes { model, text: Some(text), rows: (0..text.len()).collect(), held_out: &[], values, numbers })
    }

    /// Rows whose ids are already those of the model.
    pub fn of_instances(
        model: &'a Model,
        instances: &Instances,
        rows: impl ExactSizeIterator<Item = usize>,
    ) -> Probes<'a> {
        let len = rows.len();
        let values: Vec<u32> = rows
            .flat_map(|row| model.features.iter().map(move |feature| instances.columns[feature.column][row]))
            .collect();
        let mut numbers = Vec::new();
        if model.features.iter().any(|feature| feature.metric.is_numeric()) {
            let number = |(&value, feature): (&u32, &Feature)| feature.numbers.get(value);
            numbers.extend(values.iter().zip(model.features.iter().cycle()).map(number));
        }
        Probes { model, text: None, rows: (0..len).collect(), held_out: &[], values, numbers }
    }

    pub fn holding_out(self, held_out: &'a [HeldOut]) -> Probes<'a> {
        Probes { held_out, ..self }
    }

    /// Some of these queries.
    pub fn select(&self, queries: &[usize]) -> Probes<'a> {
        Probes {
            model: self.model,
            text: self.text,
            held_out: self.held_out,
            rows: queries.iter().map(|&query| self.rows[query]).collect(),
            values: queries.iter().flat_map(|&query| self.get(query).values).copied().collect(),
            numbers: queries.iter().flat_map(|&query| self.get(query).numbers).copied().collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn get(&self, query: usize) -> Probe<'_> {
        let width = self.model.features.len();
        let cells = query * width..(query + 1) * width;
        Probe {
            model: self.model,
            values: &self.values[cells.clone()],
            numbers: self.numbers.get(cells).unwrap_or_default(),
            text: self.text,
            row: self.rows[query],
            held_out: self.held_out.get(self.rows[query]),
        }
    }
}

/// One query.
#[derive(Clone, Copy)]
pub(crate) struct Probe<'a> {
    pub model: &'a Model,
    pub values: &'a [u32],
    pub numbers: &'a [f64],
    pub held_out: Option<&'a HeldOut>,
    text: Option<&'a Rows>,
    row: usize,
}

impl<'a> Probe<'a> {
    #[inline]
    pub fn weight(&self, level: usize) -> f64 {
        self.held_out.map_or_else(|| self.model.features[level].weight, |held| held.weights[level])
    }

    /// The range by which differences of a numeric feature are divided.
    #[inline]
    pub fn range(&self, level: usize) -> f64 {
        self.held_out.map_or_else(|| self.model.features[level].numbers.range(), |held| held.levels[level].range)
    }

    /// The id of the class distribution of the query's value.
    #[inline]
    pub fn profile(&self, level: usize) -> u32 {
        self.held_out.map_or_else(
            || self.model.features[level].profiles.of_value(self.values[level]),
            |held| held.levels[level].profile,
        )
    }

    /// That distribution; empty if the value is unseen or rare.
    pub fn rough_shares(&self, level: usize) -> &'a [RoughShare] {
        match (self.held_out, self.profile(level)) {
            (Some(held), _) => &held.levels[level].rough,
            (None, NO_PROFILE) => &[],
            (None, profile) => self.model.features[level].profiles.rough(profile),
        }
    }

    /// The training frequency of a class.
    pub fn class_count(&self, class: u32) -> u32 {
        self.model.statistics.class_counts[class as usize]
            - u32::from(self.held_out.is_some_and(|held| held.class == class))
    }

    /// The query's own leaf, if holding it out leaves nothing there.
    pub fn emptied_leaf(&self) -> Option<usize> {
        self.held_out.filter(|held| held.emptied).map(|held| held.leaf)
    }

    pub fn text(&self, level: usize) -> &'a [u8] {
        let column = self.model.features[level].column;
        match self.values[level] {
            UNSEEN => self.text.map_or(&[], |text| text.cell(self.row, column)),
            value => self.model.vocabulary.features[column].get(value),
        }
    }

    /// The sum of the weights from `level` on: the distance at which a node of that depth answers.
    pub fn weight_from(&self, level: usize) -> f64 {
        (level..self.values.len()).fold(0.0, |sum, level| sum + self.weight(level))
    }

    /// A random number that depends only on the seed and on the query, not on its place in a batch.
    pub fn draw(&self, seed: u64) -> u64 {
        (0..self.values.len()).fold(seed, |state, level| hash(state, self.text(level)))
    }
}

/// The model as one query sees it, being itself left out.
pub(crate) struct HeldOut {
    pub class: u32,
    /// The query's leaf in the only segment, and whether nothing else is there.
    pub leaf: usize,
    pub emptied: bool,
    pub weights: Vec<f64>,
    pub levels: Vec<HeldOutValue>,
}

#[derive(Default)]
pub(crate) struct HeldOutValue {
    /// Whether another instance has the value.
    pub remains: bool,
    pub range: f64,
    /// An id for the value's class distribution, which differs from those of the model unless it is one of them.
    pub profile: u32,
    pub shares: Vec<Share>,
    pub rough: Vec<RoughShare>,
}
