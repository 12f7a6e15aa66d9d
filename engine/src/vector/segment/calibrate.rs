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
use crate::vector::nearest::scorer::{ScatteredRow, Scorer};
use crate::vector::nearest::scratch::Scratch;
use crate::vector::nearest::top_k::Entry;
use crate::{Error, Part};

/// The values of k that are calibrated, and how many queries each group gets. One in between takes the next higher.
const TIERS: [(&[usize], usize); 2] = [
    (&[1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100], 2000),
    (&[150, 200, 300, 500, 700, 1000], 256),
];
/// Room among the true neighbours for the query itself and its copies, which do not count.
const COPIES: usize = 32;
/// Short lists are tried up to this many times k, plus a constant. Past that, all rows probed are measured.
const LONGEST_LIST: (usize, usize) = (4, 256);
/// A recall is claimed only if the estimate clears it by this many standard errors.
const MARGIN: f64 = 2.0;

/// The most of this many vectors to hold out. Too few to say anything are none, and searches are then exact.
pub(crate) fn held_out_count(vectors: usize) -> usize {
    if vectors < 500 { 0 } else { TIERS[0].1 }
}

/// The rows, divided. A vector is held out with all its copies, since one left in training would flatter its recall.
pub(crate) struct Sample {
    pub training: Vec<u32>,
    pub held_out: Vec<u32>,
    /// One of each distinct vector held out, in random order.
    pub queries: Vec<u32>,
}

impl Sample {
    pub fn draw(vectors: &Vectors, most: usize, seed: u64) -> Sample {
        let mut rows: Vec<_> = (0..vectors.len())
            .into_par_iter()
            .map(|row| (vectors.row(row).hash(seed), row as u32))
            .collect();
        rows.par_sort_unstable();
        let mut drawn = Sample {
            training: Vec::new(),
            held_out: Vec::new(),
            queries: Vec::new(),
        };
        for copies in rows.chunk_by(|a, b| a.0 == b.0) {
            let taken = copies.len() <= COPIES
                && drawn.queries.len() < most
                && drawn.held_out.len() + copies.len() <= vectors.len() / 10;
            drawn.queries.extend(taken.then_some(copies[0].1));
            (if taken {
                &mut drawn.held_out
            } else {
                &mut drawn.training
            })
            .extend(copies.iter().map(|&(_, row)| row));
        }
        drawn.training.sort_unstable();
        drawn
    }
}

/// One query's true neighbours, nearest first: the probes and the length of list that it takes to find each.
type Needs = Vec<(u32, u32)>;

impl Segment {
    /// This new segment, calibrated on prepared vectors that it holds but was not trained on.
    pub fn calibrated(mut self, held_out: &Vectors) -> Result<Segment, Error> {
        let mut rows: FxHashMap<u32, u32> = FxHashMap::default();
        rows.extend(self.ids.iter().copied().zip(0..));
        for (ks, queries) in TIERS {
            let queries = held_out.slice(0..queries.min(held_out.len()));
            let most = ks[ks.len() - 1];
            let size = queries.len().div_ceil(rayon::current_num_threads()).max(1);
            let pieces: Vec<_> = (0..queries.len())
                .step_by(size)
                .map(|first| queries.slice(first..queries.len().min(first + size)))
                .collect();
            let needs = pieces
                .par_iter()
                .map(|queries| self.needs(queries, most, &rows))
                .collect::<Result<Vec<_>, _>>()?
                .concat();
            let frontiers: Vec<_> = ks
                .par_iter()
                .map(|&k| Frontier {
                    k,
                    settings: self.frontier(&needs, k),
                })
                .collect();
            self.calibration.frontiers.extend(frontiers);
        }
        Ok(self)
    }

    fn needs(&self, queries: &Vectors, k: usize, rows: &FxHashMap<u32, u32>) -> Result<Vec<Needs>, Error> {
        let scratch = &mut Scratch::default();
        let truth = self.find(queries, Plan::exact((k + COPIES).min(self.len())), Part::WHOLE, scratch)?;
        self.embed(queries, scratch)?;
        let mut neighbours = Vec::new();
        let mut copies = Vec::new();
        let mut ranks = vec![0; self.buckets()];
        for query in 0..queries.len() {
            self.ranking(query, scratch)
                .iter()
                .zip(1..)
                .for_each(|(&bucket, rank)| ranks[bucket as usize] = rank);
            let own = Scorer::new(queries.row(query), self.options.distance, &mut ScatteredRow::default())
                .scores(self.cpu, &queries.slice(query..query + 1))[0];
            let mut entries = truth.of(query).to_vec();
            entries.sort_unstable_by(Entry::order);
            let (same, others): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| entry.score == own);
            let place = |entry: &Entry| {
                (
                    rows[&entry.key],
                    ranks[self.starts.partition_point(|&start| start <= rows[&entry.key]) - 1],
                )
            };
            neighbours.push(others.iter().take(k).map(place).collect::<Vec<_>>());
            copies.push(same.iter().map(|entry| rows[&entry.key]).collect::<Vec<_>>());
        }

        // Ranks are taken among all rows. In fewer buckets they can only be lower, so nothing is overclaimed.
        let plan = self.probing(k, self.buckets(), LONGEST_LIST.0 * k + LONGEST_LIST.1 + COPIES);
        let estimates = plan
            .shortlist
            .map(|_| self.find(queries, plan, Part::WHOLE, scratch))
            .transpose()?;
        let needs = |query: usize| {
            let mut entries = estimates.as_ref().map_or(Vec::new(), |found| found.of(query).to_vec());
            entries.sort_unstable_by(Entry::order);
            let places: FxHashMap<u32, u32> = entries
                .iter()
                .map(|entry| entry.key)
                .filter(|row| !copies[query].contains(row))
                .zip(1..)
                .collect();
            neighbours[query]
                .iter()
                .map(|(row, probes)| (*probes, places.get(row).copied().unwrap_or(u32::MAX)))
                .collect()
        };
        Ok((0..queries.len()).map(needs).collect())
    }

    /// The settings for one k that are worth having.
    fn frontier(&self, needs: &[Needs], k: usize) -> Vec<Setting> {
        let needs: Vec<_> = needs
            .iter()
            .filter(|needs| !needs.is_empty())
            .map(|needs| &needs[..k.min(needs.len())])
            .collect();
        let mut finds: Vec<_> = needs
            .iter()
            .enumerate()
            .flat_map(|(query, needs)| needs.iter().map(move |&(probes, list)| (probes, list, query)))
            .collect();
        finds.sort_unstable();
        let lists = std::iter::successors(Some(k), |list| Some(list + 1 + list / 12))
            .take_while(|&list| list <= LONGEST_LIST.0 * k + LONGEST_LIST.1);
        let count = needs.len() as f64;
        let mut settings = Vec::new();
        for shortlist in lists
            .filter(|_| matches!(self.space, BucketSpace::Linear(_)))
            .chain([0])
            .map(|list| list as u32)
        {
            let mut recalls = vec![0.0; needs.len()];
            let mut sum = 0.0;
            let mut squares = 0.0;
            for group in finds.chunk_by(|a, b| a.0 == b.0) {
                for &(.., query) in group
                    .iter()
                    .filter(|&&(_, list, _)| shortlist == 0 || list <= shortlist)
                {
                    let before = recalls[query];
                    let gain = 1.0 / needs[query].len() as f64;
                    recalls[query] += gain;
                    sum = sum + gain;
                    squares = squares + gain * (2.0 * before + gain);
                }
                let mean = sum / count;
                // Where the sample shows no miss, one query in every so many may still fail whole.
                let error = ((squares / count - mean * mean).max(0.0) / count)
                    .sqrt()
                    .max(1.0 / count);
                settings.push(Setting {
                    probes: group[0].0,
                    shortlist,
                    recall: (mean - MARGIN * error) as f32,
                });
            }
        }
        // Beyond this many probes, the exact search is the faster.
        let most = self.postings.as_ref().map_or(1.0, Postings::worth) * self.buckets() as f64;
        settings.retain(|setting| f64::from(setting.probes) <= most);
        settings.sort_by(|a, b| self.cost(a).total_cmp(&self.cost(b)));
        // A setting must cut the misses by a fiftieth to earn its place in the file.
        let mut misses = 0.7;
        settings.retain(|setting| {
            let better = 1.0 - setting.recall < 0.98 * misses;
            misses = if better { 1.0 - setting.recall } else { misses };
            better
        });
        settings
    }

    /// Roughly the cycles that a query takes.
    fn cost(&self, setting: &Setting) -> f64 {
        let row_bytes = self.vectors.dimensions()
            * if matches!(self.vectors.data, Data::Bytes(_)) {
                1
            } else {
                4
            };
        let probes = f64::from(setting.probes);
        let measuring = 60.0 + row_bytes as f64 / 6.0;
        let rows = probes * self.len() as f64 / self.buckets() as f64;
        match setting.shortlist {
            0 => rows * measuring / 2.0,
            list => 80.0 * probes + rows * (0.4 + self.space.dimensions() as f64 / 110.0) + f64::from(list) * measuring,
        }
    }
}
