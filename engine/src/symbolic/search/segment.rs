//! A trie, with what the scans need to search it.

use rayon::prelude::*;

use super::blocks::Blocks;
use crate::array::Array;
use crate::persist::persist_fields;
use crate::symbolic::dataset::PARALLEL_CELLS;
use crate::symbolic::feature::Feature;
use crate::symbolic::options::Method;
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
}
persist_fields!(Segment { trie, blocks, lines });

impl Segment {
    pub fn new(trie: Trie, method: Method, features: &[Feature], old: Option<Segment>) -> Segment {
        // Blocks depend on the leaves alone, and lines on the statistics too.
        let mut segment =
            Segment { trie, blocks: old.and_then(|old| old.blocks).filter(|_| method == Method::Blocks), lines: None };
        if segment.trie.len() >= FEWEST_LEAVES_TO_SCAN {
            segment.prepare(method, features);
        }
        segment
    }

    /// Builds what a method needs, unless it is there.
    pub fn prepare(&mut self, method: Method, features: &[Feature]) {
        match method {
            Method::Blocks if self.blocks.is_none() => self.blocks = Some(Blocks::build(&self.trie, features)),
            Method::Table if self.lines.is_none() => self.lines = Some(build_lines(&self.trie, features)),
            _ => {}
        }
    }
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
