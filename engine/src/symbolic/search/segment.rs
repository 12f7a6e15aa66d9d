//! A trie, with what the scans need to search it.

use rayon::prelude::*;

use super::blocks::Blocks;
use super::tiles::Tiles;
use crate::array::Array;
use crate::persist::persist_fields;
use crate::symbolic::dataset::PARALLEL_CELLS;
use crate::symbolic::feature::Feature;
use crate::symbolic::model::Model;
use crate::symbolic::options::{Algorithm, Method};
use crate::symbolic::trie::Trie;

/// Smaller tries are always walked.
const FEWEST_LEAVES_TO_SCAN: usize = 16;

/// A trie over part of the training set.
#[derive(Clone)]
pub(crate) struct Segment {
    pub trie: Trie,
    /// For the overlap scan.
    pub(super) blocks: Option<Blocks>,
    /// For the table scan: the line of each value of each leaf, leaf after leaf.
    pub(super) lines: Option<Array<u32>>,
    /// For the scan of points.
    pub(super) tiles: Option<Tiles>,
}
persist_fields!(Segment { trie, blocks, lines, tiles });

impl Segment {
    /// A segment for this model, which takes over what it can from an `old` one over the same leaves.
    pub fn new(trie: Trie, method: Method, model: &Model, old: Option<Segment>) -> Segment {
        // Blocks depend on the leaves alone, and the others on the statistics too.
        let suits = |blocks: &Blocks| method == Method::Blocks && blocks.first_level == first_scanned_level(model);
        let mut segment =
            Segment { trie, blocks: old.and_then(|old| old.blocks).filter(suits), lines: None, tiles: None };
        if segment.trie.len() >= FEWEST_LEAVES_TO_SCAN {
            segment.prepare(method, model);
        }
        segment
    }

    /// Builds what a method needs, unless it is there.
    pub fn prepare(&mut self, method: Method, model: &Model) {
        match method {
            Method::Blocks if self.blocks.is_none() => {
                self.blocks = Some(Blocks::build(&self.trie, &model.features, first_scanned_level(model)))
            }
            Method::Table if self.lines.is_none() => self.lines = Some(build_lines(&self.trie, &model.features)),
            Method::Tiles if self.tiles.is_none() => self.tiles = Some(Tiles::build(model, &self.trie)),
            _ => {}
        }
    }
}

/// The tree algorithms never compare the first feature: it either matches all leaves searched, or none.
fn first_scanned_level(model: &Model) -> usize {
    usize::from(matches!(model.options.algorithm, Algorithm::Tribl | Algorithm::Tribl2) && model.features.len() > 1)
}

fn build_lines(trie: &Trie, features: &[Feature]) -> Array<u32> {
    let mut lines = vec![0; trie.len() * features.len()];
    let rows = lines.par_chunks_mut(features.len()).with_min_len(PARALLEL_CELLS / features.len() + 1);
    rows.enumerate().for_each(|(leaf, row)| {
        for ((line, feature), value) in row.iter_mut().zip(features).zip(trie.leaves.row(leaf, 0)) {
            *line = (feature.first_line + feature.line_of(value)) as u32;
        }
    });
    lines.into()
}
