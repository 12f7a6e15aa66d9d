//! Choosing the vectors that are held out of training.

use rayon::prelude::*;

use super::{COPIES, SMALL_KS};
use crate::vector::data::vectors::Vectors;

/// With fewer vectors than this, too few could be held out to say anything. None are, and searches are then exact.
const FEWEST_VECTORS: usize = 500;

/// The most of this many vectors to hold out.
pub(crate) fn held_out_count(vectors: usize) -> usize {
    if vectors < FEWEST_VECTORS { 0 } else { SMALL_KS.queries }
}

/// The rows, divided. A vector is held out with all its copies, since one left in training would flatter its recall.
#[derive(Default)]
pub(crate) struct Sample {
    pub training: Vec<u32>,
    pub held_out: Vec<u32>,
    /// One of each distinct vector held out, in random order.
    pub queries: Vec<u32>,
}

impl Sample {
    /// Holds out at most `most` distinct vectors, and at most a tenth of the rows.
    pub fn draw(vectors: &Vectors, most: usize, seed: u64) -> Sample {
        // Sorting by a seeded hash both shuffles the rows and brings copies together.
        let mut rows: Vec<_> = (0..vectors.len())
            .into_par_iter()
            .map(|row| (vectors.row(row).hash(seed), row as u32))
            .collect();
        rows.par_sort_unstable();
        let mut drawn = Sample::default();
        for copies in rows.chunk_by(|(a, _), (b, _)| a == b) {
            let copies = copies.iter().map(|&(_, row)| row);
            let hold_out = copies.len() <= COPIES
                && drawn.queries.len() < most
                && drawn.held_out.len() + copies.len() <= vectors.len() / 10;
            if hold_out {
                drawn.queries.extend(copies.clone().take(1));
                drawn.held_out.extend(copies);
            } else {
                drawn.training.extend(copies);
            }
        }
        drawn.training.sort_unstable();
        drawn
    }
}
