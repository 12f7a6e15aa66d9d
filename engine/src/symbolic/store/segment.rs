//! A trie, with what the scans need to search it.

use bytemuck::Pod;
use rayon::prelude::*;

use super::blocks::Blocks;
use super::tiles::Tiles;
use super::trie::Trie;
use crate::base::array::Array;
use crate::base::persist::persist_fields;
use crate::data::instances::PARALLEL_CELLS;
use crate::symbolic::options::{Algorithm, Method, Options};
use crate::symbolic::statistics::feature::Feature;

/// Smaller tries are always walked.
const FEWEST_LEAVES_TO_SCAN: usize = 16;
/// Numbers are copied leaf by leaf if the training set has at most this many cells for each distinct one.
const CELLS_PER_COPIED_NUMBER: usize = 4;

/// A trie over part of the training set.
#[derive(Clone)]
pub(crate) struct Segment {
    pub trie: Trie,
    /// For the overlap scan.
    pub blocks: Option<Blocks>,
    /// For the table scan: the line of each value of each leaf, leaf after leaf.
    pub lines: Option<Array<u32>>,
    /// For the scan of points.
    pub tiles: Option<Tiles>,
    /// The number behind each value of each leaf, leaf after leaf. Empty unless most numbers are distinct: only then do
    /// the features' own arrays outgrow the cache, and only then is a copy small beside the dictionaries.
    numbers: Array<f64>,
}
persist_fields!(Segment {
    trie,
    blocks,
    lines,
    tiles,
    numbers
});

/// What a segment depends on, of the model that it belongs to.
#[derive(Clone, Copy)]
pub(crate) struct SegmentSpec<'a> {
    pub options: &'a Options,
    pub features: &'a [Feature],
    pub instances: usize,
}

impl Segment {
    /// A segment for this model, which takes over what it can from an `old` one over the same leaves.
    pub fn new(trie: Trie, method: Method, model: SegmentSpec<'_>, old: Option<Segment>) -> Segment {
        // Blocks depend on the leaves alone, and the others on the statistics too.
        let suits = |blocks: &Blocks| method == Method::Blocks && blocks.first_level == first_scanned_level(model);
        let blocks = old.and_then(|old| old.blocks).filter(suits);
        let numbers = copy_numbers(&trie, model);
        let mut segment = Segment {
            trie,
            blocks,
            lines: None,
            tiles: None,
            numbers,
        };
        if segment.trie.len() >= FEWEST_LEAVES_TO_SCAN {
            segment.prepare(method, model);
        }
        segment
    }

    /// A leaf's numbers by level, or none if they must be looked up by value.
    #[inline]
    pub fn numbers_of(&self, leaf: usize) -> &[f64] {
        let width = self.trie.leaves.width();
        self.numbers.get(leaf * width..(leaf + 1) * width).unwrap_or_default()
    }

    /// Builds what a method needs, unless it is there.
    pub fn prepare(&mut self, method: Method, model: SegmentSpec<'_>) {
        match method {
            Method::Blocks if self.blocks.is_none() => {
                self.blocks = Some(Blocks::build(&self.trie, model.features, first_scanned_level(model)))
            }
            Method::Table if self.lines.is_none() => {
                let line = |feature: &Feature, value| (feature.first_line + feature.line_of(value)) as u32;
                self.lines = Some(for_each_cell(&self.trie, model.features, line));
            }
            Method::Tiles if self.tiles.is_none() => {
                self.tiles = Some(Tiles::build(model.options.metric, model.features, &self.trie))
            }
            _ => {}
        }
    }
}

/// The tree algorithms never compare the first feature: it either matches all leaves searched, or none.
fn first_scanned_level(model: SegmentSpec<'_>) -> usize {
    usize::from(matches!(model.options.algorithm, Algorithm::Tribl | Algorithm::Tribl2) && model.features.len() > 1)
}

fn copy_numbers(trie: &Trie, model: SegmentSpec<'_>) -> Array<f64> {
    let distinct: usize = model
        .features
        .iter()
        .map(|feature| feature.numbers.of_value.len())
        .sum();
    if model.instances * model.features.len() > CELLS_PER_COPIED_NUMBER * distinct {
        return Array::default();
    }
    for_each_cell(trie, model.features, |feature, value| feature.numbers.get(value))
}

/// Something for each value of each leaf, leaf after leaf.
fn for_each_cell<T: Pod + Send>(trie: &Trie, features: &[Feature], of: impl Fn(&Feature, u32) -> T + Sync) -> Array<T> {
    let mut cells = bytemuck::zeroed_vec(trie.len() * features.len());
    let rows = cells
        .par_chunks_mut(features.len())
        .with_min_len(PARALLEL_CELLS / features.len() + 1);
    rows.enumerate().for_each(|(leaf, row)| {
        for ((cell, feature), value) in row.iter_mut().zip(features).zip(trie.leaves.row(leaf, 0)) {
            *cell = of(feature, value);
        }
    });
    cells.into()
}
