//! Queries, with their values looked up and put in feature order.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::likeness::Likeness;
use crate::base::simd::lanes::RoughShare;
use crate::data::dictionary::{UNSEEN, hash};
use crate::data::instances::Instances;
use crate::symbolic::metric::strings::{LONG_TEXT, LongText, MAX_EDITED, dice_distance, edit_distance};
use crate::symbolic::options::Metric;
use crate::symbolic::statistics::feature::Feature;
use crate::symbolic::statistics::profiles::{NO_PROFILE, Share};
use crate::symbolic::store::instance_model::InstanceModel;
use crate::{Error, Rows};

const ROWS_AT_ONCE: usize = 128;

/// A batch of queries.
pub(crate) struct EncodedBatch<'a> {
    pub model: &'a InstanceModel,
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
    long_texts: LongTexts,
}

/// The long values of the queries that are being searched, by row and level.
type LongTexts = RefCell<FxHashMap<(usize, usize), LongText>>;

impl<'a> EncodedBatch<'a> {
    pub fn new(model: &'a InstanceModel, text: &'a Rows) -> Result<EncodedBatch<'a>, Error> {
        let width = model.basis.features.len();
        let mut values = vec![UNSEEN; text.len() * width];
        let numeric = model.basis.features.iter().any(|feature| feature.metric.is_numeric());
        let mut numbers = vec![f64::NAN; if numeric { values.len() } else { 0 }];
        // A few rows at a time and column by column, so that both their cells and one dictionary stay in the cache.
        for first in (0..text.len()).step_by(ROWS_AT_ONCE) {
            let rows = first..text.len().min(first + ROWS_AT_ONCE);
            for (level, feature) in model.basis.features.iter().enumerate() {
                let dictionary = model.basis.vocabulary.features[feature.column].borrowed();
                let cells = text.column(feature.column, rows.clone());
                let ids = values[first * width..].chunks_exact_mut(width);
                if feature.metric == Metric::Edit {
                    let longest = text
                        .column(feature.column, rows.clone())
                        .map(|cell| cell.len)
                        .max()
                        .unwrap_or(0);
                    Error::check_limit("bytes in a value under the edit metric", longest, MAX_EDITED)?;
                }
                if !feature.metric.is_numeric() {
                    for (ids, cell) in ids.zip(cells) {
                        ids[level] = dictionary.find(cell);
                    }
                    continue;
                }
                for ((ids, cell), row) in ids.zip(cells).zip(first..) {
                    let wrong = || Error::NotANumber {
                        feature: feature.column,
                        row,
                        value: cell.bytes().into(),
                    };
                    let number = feature
                        .number(cell.bytes(), model.basis.options.lenient_numbers)
                        .ok_or_else(wrong)?;
                    numbers[row * width + level] = number;
                    if level == 0 || ids[level - 1] != UNSEEN || number.is_nan() {
                        ids[level] = dictionary.find(cell);
                    }
                }
            }
        }
        let rows = (0..text.len()).collect();
        Ok(EncodedBatch {
            model,
            text: Some(text),
            rows,
            held_out: &[],
            values,
            numbers,
            long_texts: LongTexts::default(),
        })
    }

    /// Rows whose ids are already those of the model.
    pub fn of_instances(
        model: &'a InstanceModel,
        instances: &Instances,
        rows: impl ExactSizeIterator<Item = usize>,
    ) -> EncodedBatch<'a> {
        let len = rows.len();
        let values: Vec<u32> = rows
            .flat_map(|row| {
                model
                    .basis
                    .features
                    .iter()
                    .map(move |feature| instances.columns[feature.column][row])
            })
            .collect();
        let mut numbers = Vec::new();
        if model.basis.features.iter().any(|feature| feature.metric.is_numeric()) {
            let number = |(&value, feature): (&u32, &Feature)| feature.numbers.get(value);
            numbers.extend(values.iter().zip(model.basis.features.iter().cycle()).map(number));
        }
        let rows = (0..len).collect();
        EncodedBatch {
            model,
            text: None,
            rows,
            held_out: &[],
            values,
            numbers,
            long_texts: LongTexts::default(),
        }
    }

    /// Changes the id of each value, given its level.
    pub fn replace_values(&mut self, replace: impl Fn(usize, u32) -> u32) {
        for row in self.values.chunks_exact_mut(self.model.basis.features.len()) {
            for (level, value) in row.iter_mut().enumerate() {
                *value = replace(level, *value);
            }
        }
    }

    pub fn holding_out(self, held_out: &'a [HeldOut]) -> EncodedBatch<'a> {
        EncodedBatch { held_out, ..self }
    }

    /// Some of these queries.
    pub fn select(&self, queries: &[usize]) -> EncodedBatch<'a> {
        EncodedBatch {
            model: self.model,
            text: self.text,
            held_out: self.held_out,
            rows: queries.iter().map(|&query_index| self.rows[query_index]).collect(),
            values: queries
                .iter()
                .flat_map(|&query_index| self.get(query_index).values)
                .copied()
                .collect(),
            numbers: queries
                .iter()
                .flat_map(|&query_index| self.get(query_index).numbers)
                .copied()
                .collect(),
            long_texts: LongTexts::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn get(&self, query_index: usize) -> EncodedQuery<'_> {
        let width = self.model.basis.features.len();
        let cells = query_index * width..(query_index + 1) * width;
        EncodedQuery {
            model: self.model,
            values: &self.values[cells.clone()],
            numbers: self.numbers.get(cells).unwrap_or_default(),
            text: self.text,
            row: self.rows[query_index],
            long_texts: &self.long_texts,
            held_out: self.held_out.get(self.rows[query_index]),
        }
    }
}

/// One query.
#[derive(Clone, Copy)]
pub(crate) struct EncodedQuery<'a> {
    pub model: &'a InstanceModel,
    pub values: &'a [u32],
    pub numbers: &'a [f64],
    pub held_out: Option<&'a HeldOut>,
    text: Option<&'a Rows>,
    row: usize,
    long_texts: &'a LongTexts,
}

impl<'a> EncodedQuery<'a> {
    #[inline]
    pub fn weight(&self, level: usize) -> f64 {
        self.held_out
            .map_or_else(|| self.model.basis.features[level].weight, |held| held.weights[level])
    }

    /// The range by which differences of a numeric feature are divided.
    #[inline]
    pub fn range(&self, level: usize) -> f64 {
        self.held_out.map_or_else(
            || self.model.basis.features[level].numbers.range(),
            |held| held.levels[level].range,
        )
    }

    /// The id of the class distribution of the query's value.
    #[inline]
    pub fn profile(&self, level: usize) -> u32 {
        self.held_out.map_or_else(
            || self.model.basis.features[level].profiles.of_value(self.values[level]),
            |held| held.levels[level].profile,
        )
    }

    /// That distribution; empty if the value is unseen or rare.
    pub fn rough_shares(&self, level: usize) -> &'a [RoughShare] {
        match (self.held_out, self.profile(level)) {
            (Some(held), _) => &held.levels[level].rough,
            (None, NO_PROFILE) => &[],
            (None, profile) => self.model.basis.features[level].profiles.rough(profile),
        }
    }

    /// Whether the query's value was looked up, and some other instance has it.
    #[inline]
    pub fn is_stored(&self, level: usize) -> bool {
        self.values[level] != UNSEEN && self.held_out.is_none_or(|held| held.levels[level].remains)
    }

    /// The training frequency of a class.
    pub fn class_count(&self, class: u32) -> u32 {
        self.model.basis.statistics.class_counts[class as usize]
            - u32::from(self.held_out.is_some_and(|held| held.class == class))
    }

    /// The query's own leaf, if holding it out leaves nothing there.
    pub fn emptied_leaf(&self) -> Option<usize> {
        self.held_out.filter(|held| held.emptied).map(|held| held.leaf)
    }

    pub fn text(&self, level: usize) -> &'a [u8] {
        let column = self.model.basis.features[level].column;
        match self.values[level] {
            UNSEEN => self.text.map_or(&[], |text| text.cell(self.row, column)),
            value => self.model.basis.vocabulary.features[column].get(value),
        }
    }

    /// The edit or Dice distance from the query's value to a stored one.
    pub fn string_distance(&self, level: usize, value: u32) -> f64 {
        let feature = &self.model.basis.features[level];
        let dictionary = &self.model.basis.vocabulary.features[feature.column];
        let own = self.text(level);
        if own.len() > LONG_TEXT {
            let mut long_texts = self.long_texts.borrow_mut();
            let prepared = long_texts
                .entry((self.row, level))
                .or_insert_with(|| LongText::new(feature.metric, own));
            prepared.distance(value, dictionary)
        } else if feature.metric == Metric::Edit {
            edit_distance(own, dictionary.get(value))
        } else {
            dice_distance(own, dictionary.get(value))
        }
    }

    /// Lets go of what [`EncodedQuery::string_distance`] prepared, once the query has been searched.
    #[inline]
    pub fn release(&self) {
        let mut long_texts = self.long_texts.borrow_mut();
        if !long_texts.is_empty() {
            long_texts.retain(|&(row, _), _| row != self.row);
        }
    }

    /// The query as a search below `depth` sees it.
    pub fn likeness(self, depth: usize) -> Likeness<'a> {
        Likeness { query: self, depth }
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
