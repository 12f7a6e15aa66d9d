//! A trie, with what the scans need to search it.

use std::ops::Range;

use bytemuck::Pod;
use rayon::prelude::*;

use super::blocks::Blocks;
use super::space::PointSpace;
use super::tiles::Tiles;
use super::trie::Trie;
use crate::base::array::Array;
use crate::data::instances::{Instances, PARALLEL_CELLS};
use crate::persist::persist_record;
use crate::symbolic::options::{Algorithm, Method, Metric};
use crate::symbolic::statistics::basis::Basis;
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

persist_record! {
    Segment {
        "trie" => trie,
        "blocks" => blocks,
        "lines" => lines,
        "tiles" => tiles,
        "numbers" => numbers,
    }
}

impl Segment {
    /// A segment of some rows, ready for the fastest method.
    pub fn build(basis: &Basis, instances: &Instances, rows: Range<usize>) -> Segment {
        Segment::around(basis, Trie::build(instances, rows, &basis.order()), None)
    }

    /// One segment with the instances that these still hold.
    pub fn merged(basis: &Basis, segments: &[Segment]) -> Segment {
        let instances = Segment::instances(basis, segments);
        Segment::build(basis, &instances, 0..instances.len())
    }

    /// A segment that is ready for the fastest method. It takes over what it can from an `old` one over the same leaves.
    pub fn around(basis: &Basis, trie: Trie, old: Option<&Segment>) -> Segment {
        let method = best_scan(basis);
        let mut segment = Segment::for_walking(basis, trie);
        // Blocks depend on the leaves alone. The other scans' arrays depend on the statistics too.
        if method == Method::Blocks
            && let Some(blocks) = old.and_then(|old| old.blocks.as_ref())
            && blocks.first_level == first_scanned_level(basis)
        {
            segment.blocks = Some(blocks.clone());
        }
        if segment.trie.len() >= FEWEST_LEAVES_TO_SCAN {
            segment.prepare(basis, method);
        }
        segment
    }

    /// A segment with no arrays for any scan, which is the soonest built.
    pub fn for_walking(basis: &Basis, trie: Trie) -> Segment {
        let numbers = copy_numbers(&trie, basis);
        Segment {
            trie,
            blocks: None,
            lines: None,
            tiles: None,
            numbers,
        }
    }

    /// Builds what a method needs, unless it is there.
    pub fn prepare(&mut self, basis: &Basis, method: Method) {
        match method {
            Method::Blocks if self.blocks.is_none() => {
                self.blocks = Some(Blocks::build(&self.trie, &basis.features, first_scanned_level(basis)));
            }
            Method::Table if self.lines.is_none() => {
                let line = |feature: &Feature, value| (feature.first_line + feature.line_of(value)) as u32;
                self.lines = Some(for_each_cell(&self.trie, &basis.features, line));
            }
            Method::Tiles if self.tiles.is_none() => {
                self.tiles = Some(Tiles::build(basis.options.metric, &basis.features, &self.trie));
            }
            _ => {}
        }
    }

    /// A leaf's numbers by level, or none if they must be looked up by value.
    #[inline]
    pub fn numbers_of(&self, leaf: usize) -> &[f64] {
        let width = self.trie.leaves.width();
        self.numbers.get(leaf * width..(leaf + 1) * width).unwrap_or_default()
    }

    /// The instances in some segments. The columns of ignored features are empty.
    pub fn instances(basis: &Basis, segments: &[Segment]) -> Instances {
        let mut instances = Instances {
            columns: vec![Vec::new(); basis.width()],
            ..Instances::default()
        };
        for Segment { trie, .. } in segments {
            for leaf in 0..trie.len() {
                for stored in trie.classes(leaf..leaf + 1) {
                    for (feature, value) in basis.features.iter().zip(trie.leaves.row(leaf, 0)) {
                        instances.columns[feature.column].push(value);
                    }
                    instances.classes.push(stored.class);
                    instances.counts.push(stored.count);
                    instances.weights.extend(stored.weight);
                }
            }
        }
        instances
    }
}

/// The fastest method for many leaves under a model's metrics.
pub(crate) fn best_scan(basis: &Basis) -> Method {
    let metric = basis.options.metric;
    // The tree algorithms search below a node, which the buckets of points know nothing of.
    let searches_from_root = matches!(basis.options.algorithm, Algorithm::Ib1 | Algorithm::Ib2);
    if metric.spans_row() || searches_from_root && PointSpace::suits(metric, &basis.features) {
        Method::Tiles
    } else if basis.features.iter().all(|feature| feature.metric == Metric::Overlap) {
        Method::Blocks
    } else {
        Method::Table
    }
}

/// The tree algorithms never compare the first feature: it either matches all leaves searched, or none.
fn first_scanned_level(basis: &Basis) -> usize {
    let descends = matches!(basis.options.algorithm, Algorithm::Tribl | Algorithm::Tribl2);
    usize::from(descends && basis.features.len() > 1)
}

fn copy_numbers(trie: &Trie, basis: &Basis) -> Array<f64> {
    let distinct: usize = basis
        .features
        .iter()
        .map(|feature| feature.numbers.of_value.len())
        .sum();
    if basis.instances() * basis.features.len() > CELLS_PER_COPIED_NUMBER * distinct {
        return Array::default();
    }
    for_each_cell(trie, &basis.features, |feature, value| feature.numbers.get(value))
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
