//! How many buckets to probe and how many rows to re-rank, for a given k and recall.
//!
//! Vectors that took no part in training serve as queries. Each of their true neighbours has a rank among the buckets
//! and a rank among the estimates, and those two say for every setting at once whether it would be found.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::calibration::{Frontier, Setting};
use super::plan::Plan;
use super::{BucketSpace, Segment};
use crate::vector::data::postings::Postings;
use crate::vector::data::vectors::{Data, Vectors};
use crate::vector::nearest::scorer::{Scorer, SparseLookup};
use crate::vector::nearest::scratch::Scratch;
use crate::vector::nearest::top_k::Entry;
use crate::{Error, Part};

/// Values of k that are calibrated with the same queries. A k in between takes the settings of the next higher.
struct Tier {
    /// Rising.
    ks: &'static [usize],
    queries: usize,
}

const SMALL_KS: Tier = Tier {
    ks: &[1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100],
    queries: 2000,
};
/// Each query costs more here, and its recall varies less, so there are fewer.
const LARGE_KS: Tier = Tier {
    ks: &[150, 200, 300, 500, 700, 1000],
    queries: 256,
};

/// With fewer vectors than this, too few could be held out to say anything. None are, and searches are then exact.
const FEWEST_VECTORS: usize = 500;
/// Room among the true neighbours for the query itself and its copies, which do not count.
const COPIES: usize = 32;
/// A recall is claimed only if the estimate clears it by this many standard errors.
const STANDARD_ERRORS: f64 = 2.0;
/// A setting that misses about this share of the neighbours, or more, is not kept.
const MOST_MISSES: f32 = 0.7;
/// A setting is kept only if it misses less than this share of what the last cheaper one does.
const WORTHWHILE_MISSES: f32 = 0.98;
/// The length of shortlist that stands for having none, so that every row probed is measured.
const NO_SHORTLIST: u32 = 0;

/// The longest shortlist that is tried. Past that, all rows probed are measured.
fn longest_shortlist(k: usize) -> usize {
    4 * k + 256
}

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

/// The least effort with which a query finds one of its true neighbours.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Need {
    /// The rank of the neighbour's bucket, counted from 1.
    probes: u32,
    /// The rank of the neighbour's estimate, counted from 1. `u32::MAX` if no shortlist that is tried holds it.
    shortlist: u32,
}

/// What an exact search says about one query.
struct Truth {
    /// Nearest first.
    neighbours: Vec<TrueNeighbour>,
    /// The rows of the query itself and of its copies.
    copies: Vec<u32>,
}

struct TrueNeighbour {
    row: u32,
    /// The rank of its bucket for the query, counted from 1.
    bucket_rank: u32,
}

impl Truth {
    /// What it takes to find each neighbour, given the query's lowest estimates.
    fn needs(&self, estimates: &[Entry]) -> Vec<Need> {
        let mut estimates = estimates.to_vec();
        estimates.sort_unstable_by(Entry::order);
        let rank_of_row: FxHashMap<u32, u32> = estimates
            .iter()
            .map(|entry| entry.key)
            .filter(|row| !self.copies.contains(row))
            .zip(1..)
            .collect();
        let need = |neighbour: &TrueNeighbour| Need {
            probes: neighbour.bucket_rank,
            shortlist: rank_of_row.get(&neighbour.row).copied().unwrap_or(u32::MAX),
        };
        self.neighbours.iter().map(need).collect()
    }
}

/// The recall of each query as neighbours are found one by one, with the sums that give its mean and variance.
struct Recalls {
    of_query: Vec<f64>,
    sum: f64,
    squares: f64,
}

impl Recalls {
    fn new(queries: usize) -> Recalls {
        Recalls {
            of_query: vec![0.0; queries],
            sum: 0.0,
            squares: 0.0,
        }
    }

    fn raise(&mut self, query: usize, gain: f64) {
        let before = self.of_query[query];
        self.of_query[query] += gain;
        self.sum += gain;
        self.squares += gain * (2.0 * before + gain);
    }

    /// The recall that can be claimed for queries like these.
    fn claimed(&self) -> f32 {
        let count = self.of_query.len() as f64;
        let mean = self.sum / count;
        let variance = (self.squares / count - mean * mean).max(0.0);
        // Even if the sample shows no miss, one query in as many as were tried may still fail entirely.
        let standard_error = (variance / count).sqrt().max(1.0 / count);
        (mean - STANDARD_ERRORS * standard_error) as f32
    }
}

impl Segment {
    /// This new segment, calibrated on prepared vectors that it holds but was not trained on.
    pub fn calibrated(mut self, held_out: &Vectors) -> Result<Segment, Error> {
        let row_of_id: FxHashMap<u32, u32> = self.ids.iter().copied().zip(0..).collect();
        for tier in [SMALL_KS, LARGE_KS] {
            let queries = held_out.slice(0..tier.queries);
            let greatest_k = tier.ks[tier.ks.len() - 1];
            let per_thread = queries.len().div_ceil(rayon::current_num_threads()).max(1);
            let pieces: Vec<_> = (0..queries.len())
                .step_by(per_thread)
                .map(|first| queries.slice(first..first + per_thread))
                .collect();
            let needs = pieces
                .par_iter()
                .map(|queries| self.needs(queries, greatest_k, &row_of_id))
                .collect::<Result<Vec<_>, _>>()?
                .concat();
            let frontiers: Vec<_> = tier.ks.par_iter().map(|&k| self.frontier(&needs, k)).collect();
            self.calibration.frontiers.extend(frontiers);
        }
        Ok(self)
    }

    /// For each query, what it takes to find each of its `k` true neighbours, nearest first.
    fn needs(&self, queries: &Vectors, k: usize, row_of_id: &FxHashMap<u32, u32>) -> Result<Vec<Vec<Need>>, Error> {
        let scratch = &mut Scratch::default();
        let truths = self.truths(queries, k, row_of_id, scratch)?;
        // Estimates are ranked among all rows. In fewer buckets a rank can only be lower, so nothing is overclaimed.
        let plan = self.probing(k, self.buckets(), longest_shortlist(k) + COPIES);
        if plan.shortlist.is_none() {
            return Ok(truths.iter().map(|truth| truth.needs(&[])).collect());
        }
        let estimates = self.find(queries, plan, Part::WHOLE, scratch)?;
        let needs = |query: usize| truths[query].needs(estimates.of(query));
        Ok((0..queries.len()).map(needs).collect())
    }

    /// Searches exactly for each query's `k` neighbours, and ranks their buckets.
    fn truths(
        &self,
        queries: &Vectors,
        k: usize,
        row_of_id: &FxHashMap<u32, u32>,
        scratch: &mut Scratch,
    ) -> Result<Vec<Truth>, Error> {
        let plan = Plan::exact((k + COPIES).min(self.len()));
        let nearest = self.find(queries, plan, Part::WHOLE, scratch)?;
        self.embed(queries, scratch)?;
        let mut truths = Vec::new();
        let mut rank_of_bucket = vec![0; self.buckets()];
        for query in 0..queries.len() {
            for (bucket, rank) in self.ranking(query, scratch).into_iter().zip(1..) {
                rank_of_bucket[bucket as usize] = rank;
            }
            let mut entries = nearest.of(query).to_vec();
            entries.sort_unstable_by(Entry::order);
            let own_score = self.score_with_itself(&queries.slice(query..query + 1));
            let mut neighbours = Vec::new();
            let mut copies = Vec::new();
            for entry in entries {
                let row = row_of_id[&entry.key];
                if entry.score == own_score {
                    copies.push(row);
                } else if neighbours.len() < k {
                    let bucket = self.starts.partition_point(|&start| start <= row) - 1;
                    let bucket_rank = rank_of_bucket[bucket];
                    neighbours.push(TrueNeighbour { row, bucket_rank });
                }
            }
            truths.push(Truth { neighbours, copies });
        }
        Ok(truths)
    }

    /// The score by which the copies of a single vector are known. Under the dot product it is not 0.
    fn score_with_itself(&self, vector: &Vectors) -> f64 {
        let lookup = &mut SparseLookup::default();
        let scorer = Scorer::new(vector.row(0), self.options.distance, lookup);
        scorer.scores(self.cpu, vector)[0]
    }

    /// The settings for one k that are worth having: each finds clearly more than any cheaper one.
    fn frontier(&self, needs: &[Vec<Need>], k: usize) -> Frontier {
        let mut settings = self.all_settings(needs, k);
        // Beyond this many probes, the exact search is the faster.
        let most_probes = self.postings.as_ref().map_or(1.0, Postings::relative_cost) * self.buckets() as f64;
        settings.retain(|setting| f64::from(setting.probes) <= most_probes);
        settings.sort_by(|a, b| self.cost(a).total_cmp(&self.cost(b)));
        let mut misses_to_beat = MOST_MISSES;
        settings.retain(|setting| {
            let misses = 1.0 - setting.recall;
            let is_better = misses < WORTHWHILE_MISSES * misses_to_beat;
            if is_better {
                misses_to_beat = misses;
            }
            is_better
        });
        Frontier { k, settings }
    }

    /// The recall of each length of shortlist, at each number of probes that reaches some neighbour's bucket.
    fn all_settings(&self, needs: &[Vec<Need>], k: usize) -> Vec<Setting> {
        let needs: Vec<&[Need]> = needs
            .iter()
            .filter(|needs| !needs.is_empty())
            .map(|needs| &needs[..k.min(needs.len())])
            .collect();
        // With the neighbours of all queries sorted by their probes, one pass gives the recall at every number of them.
        let mut by_probes = Vec::new();
        for (query, needs) in needs.iter().enumerate() {
            by_probes.extend(needs.iter().map(|&need| (need, query)));
        }
        by_probes.sort_unstable();

        let mut settings = Vec::new();
        for shortlist in self.shortlists_to_try(k) {
            let mut recalls = Recalls::new(needs.len());
            for group in by_probes.chunk_by(|(a, _), (b, _)| a.probes == b.probes) {
                for &(need, query) in group {
                    if shortlist == NO_SHORTLIST || need.shortlist <= shortlist {
                        recalls.raise(query, 1.0 / needs[query].len() as f64);
                    }
                }
                let (need, _) = group[0];
                settings.push(Setting {
                    probes: need.probes,
                    shortlist,
                    recall: recalls.claimed(),
                });
            }
        }
        settings
    }

    /// Lengths from k up, each about a twelfth more than the last, if the scan makes estimates; and then no shortlist.
    fn shortlists_to_try(&self, k: usize) -> Vec<u32> {
        let mut lengths = Vec::new();
        if matches!(self.space, BucketSpace::Linear(_)) {
            let mut length = k;
            while length <= longest_shortlist(k) {
                lengths.push(length as u32);
                length += 1 + length / 12;
            }
        }
        lengths.push(NO_SHORTLIST);
        lengths
    }

    /// Roughly the cycles that a query takes. It only puts settings in order, and is a formula rather than a timing so
    /// that the same vectors always give the same index.
    fn cost(&self, setting: &Setting) -> f64 {
        let coordinate_bytes = if matches!(self.vectors.data, Data::Bytes(_)) {
            1
        } else {
            4
        };
        let row_bytes = self.vectors.dimensions() * coordinate_bytes;
        let per_measurement = 60.0 + row_bytes as f64 / 6.0;
        let probes = f64::from(setting.probes);
        let rows = probes * self.len() as f64 / self.buckets() as f64;
        if setting.shortlist == NO_SHORTLIST {
            // The rows of a bucket lie together in memory, which makes measuring them cheaper.
            return rows * per_measurement / 2.0;
        }
        let opening = 80.0 * probes;
        let estimating = rows * (0.4 + self.space.dimensions() as f64 / 110.0);
        let reranking = f64::from(setting.shortlist) * per_measurement;
        opening + estimating + reranking
    }
}
