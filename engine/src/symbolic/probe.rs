//! Queries, with their values looked up and put in feature order.

use super::dictionary::{UNSEEN, hash};
use super::model::Model;
use super::profiles::{NO_PROFILE, Share};
use crate::{Rows, parse_number};

/// A batch of queries.
pub(crate) struct Probes<'a> {
    pub model: &'a Model,
    /// The text of the queries, and the row of each within it. Only unseen values are read there.
    text: &'a Rows,
    rows: Vec<usize>,
    /// A row of ids per query.
    values: Vec<u32>,
    /// Likewise the numbers, NaN where there is none. Empty if no feature is numeric.
    numbers: Vec<f64>,
}

impl<'a> Probes<'a> {
    pub fn new(model: &'a Model, text: &'a Rows) -> Probes<'a> {
        let width = model.features.len();
        let mut values = vec![0; text.len() * width];
        let numeric = model.features.iter().any(|feature| feature.metric.is_numeric());
        let mut numbers = vec![f64::NAN; if numeric { values.len() } else { 0 }];
        // Column by column, so that one dictionary at a time is in the cache.
        for (level, feature) in model.features.iter().enumerate() {
            let dictionary = &model.vocabulary.features[feature.column];
            for (row, cell) in values.chunks_exact_mut(width).zip(text.column(feature.column)) {
                row[level] = dictionary.find(cell);
            }
            if feature.metric.is_numeric() {
                for (row, cell) in numbers.chunks_exact_mut(width).zip(text.column(feature.column)) {
                    row[level] = parse_number(cell.bytes()).unwrap_or(f64::NAN);
                }
            }
        }
        Probes { model, text, rows: (0..text.len()).collect(), values, numbers }
    }

    /// Some of these queries.
    pub fn select(&self, queries: &[usize]) -> Probes<'a> {
        Probes {
            model: self.model,
            text: self.text,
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
        }
    }
}

/// One query.
#[derive(Clone, Copy)]
pub(crate) struct Probe<'a> {
    pub model: &'a Model,
    pub values: &'a [u32],
    pub numbers: &'a [f64],
    text: &'a Rows,
    row: usize,
}

impl<'a> Probe<'a> {
    #[inline]
    pub fn weight(&self, level: usize) -> f64 {
        self.model.features[level].weight
    }

    /// The range by which differences of a numeric feature are divided.
    #[inline]
    pub fn range(&self, level: usize) -> f64 {
        self.model.features[level].numbers.range()
    }

    /// The class distribution of the query's value; empty if it is unseen or rare.
    pub fn shares(&self, level: usize) -> &'a [Share] {
        let profiles = &self.model.features[level].profiles;
        match profiles.of_value(self.values[level]) {
            NO_PROFILE => &[],
            profile => profiles.shares(profile),
        }
    }

    pub fn text(&self, level: usize) -> &'a [u8] {
        let column = self.model.features[level].column;
        match self.values[level] {
            UNSEEN => self.text.cell(self.row, column),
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
