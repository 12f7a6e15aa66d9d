//! What it takes for some queries to find each of their true neighbours.

use fearless_simd::dispatch;
use rustc_hash::FxHashMap;

use super::{COPIES, longest_shortlist};
use crate::vector::data::vectors::Vectors;
use crate::vector::nearest::found::Found;
use crate::vector::nearest::scorer::{Scorer, SparseLookup};
use crate::vector::nearest::scratch::Scratch;
use crate::vector::nearest::top_k::Entry;
use crate::vector::options::Distance;
use crate::vector::segment::adaptive::{Budget, FirstLook, Outlook, first_rows};
use crate::vector::segment::plan::Plan;
use crate::vector::segment::{BucketSpace, Segment};
use crate::{Error, Part};

/// Neighbours are near-duplicates of a query if the squared distance to all the others is this many times theirs.
const DUPLICATE_GAP: f64 = 2.0;

/// The least effort with which a query finds one of its true neighbours.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Need {
    /// The reach of a setting that probes the neighbour's bucket.
    pub reach: u32,
    /// The rank of the neighbour's estimate, counted from 1. `u32::MAX` if no shortlist that is tried holds it.
    pub shortlist: u32,
}

/// For each query, what it needs for each of its neighbours, nearest first.
pub(super) type Needs = Vec<Vec<Need>>;

/// How some queries fare under the adaptive rule, for one k.
#[derive(Clone, Default)]
pub(super) struct Tried {
    pub needs: Needs,
    pub outlooks: Vec<Outlook>,
}

impl Tried {
    /// Joins two lists that each have an entry for every k.
    pub fn join(mut all: Vec<Tried>, more: Vec<Tried>) -> Vec<Tried> {
        for (all, more) in all.iter_mut().zip(more) {
            all.needs.extend(more.needs);
            all.outlooks.extend(more.outlooks);
        }
        all
    }
}

/// Which of a query's nearest neighbours are treated as if they were not stored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hiding {
    Nothing,
    Nearest(usize),
    /// That many, or all its near-duplicates if those are more.
    NearestOrDuplicates(usize),
}

/// What an exact search says about one query.
struct Truth {
    /// Nearest first.
    neighbours: Vec<TrueNeighbour>,
    /// The rows of the query itself and of its copies.
    copies: Vec<u32>,
    /// How many of the neighbours are near-duplicates of the query.
    duplicates: usize,
    /// The score of the first neighbour.
    nearest_score: Option<f64>,
}

struct TrueNeighbour {
    row: u32,
    bucket: usize,
    /// As in [`Need`].
    estimate_rank: u32,
}

impl Truth {
    fn hidden(&self, hiding: Hiding) -> usize {
        let wanted = match hiding {
            Hiding::Nothing => 0,
            Hiding::Nearest(count) => count,
            Hiding::NearestOrDuplicates(count) => count.max(self.duplicates),
        };
        wanted.min(self.neighbours.len())
    }

    /// What it takes to find the `k` neighbours that follow the `hidden` ones.
    fn needs(&self, hidden: usize, k: usize, mut reach_of_bucket: impl FnMut(usize) -> u32) -> Vec<Need> {
        let (hidden, others) = self.neighbours.split_at(hidden);
        let need = |neighbour: &TrueNeighbour| {
            let rank = neighbour.estimate_rank;
            let hidden_ahead = hidden.iter().filter(|hidden| hidden.estimate_rank < rank).count() as u32;
            Need {
                reach: reach_of_bucket(neighbour.bucket),
                shortlist: if rank == u32::MAX { rank } else { rank - hidden_ahead },
            }
        };
        others.iter().take(k).map(need).collect()
    }
}

/// Some prepared queries, embedded and with their true neighbours.
pub(super) struct Trial<'a> {
    segment: &'a Segment,
    queries: &'a Vectors,
    truths: Vec<Truth>,
    scratch: Scratch,
}

impl<'a> Trial<'a> {
    /// Searches exactly for up to `greatest_k` neighbours, and some to spare.
    pub fn new(segment: &'a Segment, queries: &'a Vectors, greatest_k: usize) -> Result<Trial<'a>, Error> {
        let mut scratch = Scratch::default();
        let exact = Plan::exact((greatest_k + COPIES).min(segment.len()));
        let mut nearest = segment.find(queries, exact, Part::WHOLE, &mut scratch)?;
        nearest.sort_each();
        // Estimates are ranked among all rows. In fewer buckets a rank can only be lower, so nothing is overclaimed.
        let everywhere = segment.probing(greatest_k, segment.buckets(), longest_shortlist(greatest_k) + COPIES);
        let mut estimates = None;
        if everywhere.shortlist.is_some() {
            let found = estimates.insert(segment.find(queries, everywhere, Part::WHOLE, &mut scratch)?);
            found.sort_each();
        }
        Trial::of(segment, queries, &nearest, estimates, scratch)
    }

    /// A trial that is good only for the reach that queries need. Their neighbours are the best of the lowest estimates,
    /// since an exact search for a query far from the stored vectors can rule out few of them.
    pub fn rough(segment: &'a Segment, queries: &'a Vectors, greatest_k: usize) -> Result<Trial<'a>, Error> {
        let mut scratch = Scratch::default();
        let everywhere = segment.probing(greatest_k, segment.buckets(), greatest_k + COPIES);
        let mut nearest = segment.find(queries, everywhere, Part::WHOLE, &mut scratch)?;
        segment.rerank(queries, everywhere, &mut nearest, &mut scratch);
        nearest.sort_each();
        Trial::of(segment, queries, &nearest, None, scratch)
    }

    fn of(
        segment: &'a Segment,
        queries: &'a Vectors,
        nearest: &Found,
        estimates: Option<Found>,
        mut scratch: Scratch,
    ) -> Result<Trial<'a>, Error> {
        let truth = |query| {
            let estimates = estimates.as_ref().map_or(&[][..], |found| found.of(query));
            segment.truth(&queries.slice(query..query + 1), nearest.of(query), estimates)
        };
        let truths = (0..queries.len()).map(truth).collect();
        segment.embed(queries, &mut scratch)?;
        if let BucketSpace::Linear(linear) = &segment.space {
            segment.score_centres(linear, &mut scratch);
        }
        Ok(Trial {
            segment,
            queries,
            truths,
            scratch,
        })
    }

    /// For each query that has neighbours, the score of the nearest, and the places of the `k` nearest.
    pub fn nearest(&self, k: usize) -> Vec<(f64, Vec<u32>)> {
        let place = |neighbour: &TrueNeighbour| self.segment.places[neighbour.row as usize];
        let nearest = |truth: &Truth| {
            Some((
                truth.nearest_score?,
                truth.neighbours.iter().take(k).map(place).collect(),
            ))
        };
        self.truths.iter().filter_map(nearest).collect()
    }

    /// The needs under the fixed rule, whose reach is the rank of a bucket, counted from 1.
    pub fn fixed_needs(&mut self, k: usize) -> Needs {
        let mut rank_of_bucket = vec![0; self.segment.buckets()];
        let needs = |(query, truth): (usize, &Truth)| {
            for (bucket, rank) in self.segment.ranking(query, &mut self.scratch).into_iter().zip(1..) {
                rank_of_bucket[bucket as usize] = rank;
            }
            truth.needs(0, k, |bucket| rank_of_bucket[bucket])
        };
        self.truths.iter().enumerate().map(needs).collect()
    }

    /// The needs under the adaptive rule, for each of these values of k.
    pub fn adaptive_needs(&mut self, ks: &[usize], hiding: Hiding) -> Vec<Tried> {
        let segment = self.segment;
        let mut tried = vec![Tried::default(); ks.len()];
        let mut reach_of_bucket = FxHashMap::default();
        self.judge(ks, hiding, |place, truth, outlook, remoteness| {
            reach_of_bucket.clear();
            let reach = |bucket: usize| {
                *reach_of_bucket.entry(bucket).or_insert_with(|| {
                    let rows = segment.rows_within(remoteness, remoteness[bucket]);
                    Budget::covering(rows, remoteness[bucket]).0
                })
            };
            tried[place]
                .needs
                .push(truth.needs(truth.hidden(hiding), ks[place], reach));
            tried[place].outlooks.push(outlook);
        });
        tried
    }

    /// For each of these values of k, the reach at which the adaptive rule probes each bucket for each query.
    pub fn adaptive_probes(&mut self, ks: &[usize]) -> Vec<Vec<u32>> {
        let sizes = self.segment.sizes();
        let mut reaches = vec![Vec::new(); ks.len()];
        self.judge(ks, Hiding::Nothing, |place, _, _, remoteness| {
            let mut buckets: Vec<(f32, u32)> = remoteness.iter().copied().zip(sizes.iter().copied()).collect();
            buckets.retain(|&(_, size)| size > 0);
            buckets.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            let mut rows = 0;
            for (remoteness, size) in buckets {
                rows += size;
                reaches[place].push(Budget::covering(rows, remoteness).0);
            }
        });
        reaches
    }

    /// Shows `visit` the remoteness of all buckets, for each query and each place among the rising `ks`.
    fn judge(&mut self, ks: &[usize], hiding: Hiding, mut visit: impl FnMut(usize, &Truth, Outlook, &[f32])) {
        let (segment, scratch) = (self.segment, &mut self.scratch);
        let BucketSpace::Linear(linear) = &segment.space else {
            return;
        };
        let unseen = |truth: &Truth| truth.copies.len() + truth.hidden(hiding);
        let most_unseen = self.truths.iter().map(unseen).max().unwrap_or(0);
        let mut first_place = 0;
        for alike in ks.chunk_by(|&a, &b| first_rows(a) == first_rows(b)) {
            let greatest_k = alike[alike.len() - 1];
            let rows_wanted = self.truths.iter().map(|truth| first_rows(greatest_k) + unseen(truth));
            let first = segment.first_buckets(rows_wanted, &mut scratch.adaptive);
            let estimates = segment.first_estimates(linear, &first, greatest_k + most_unseen, scratch);
            for (query, truth) in self.truths.iter().enumerate() {
                let hidden = &truth.neighbours[..truth.hidden(hiding)];
                let is_seen = |row| !truth.copies.contains(&row) && hidden.iter().all(|hidden| hidden.row != row);
                let mut nearest = estimates.of(query).to_vec();
                nearest.retain(|entry| is_seen(entry.key));
                for (place, &k) in (first_place..).zip(alike) {
                    let look = FirstLook {
                        query,
                        buckets: first.of(query),
                        nearest: &nearest[..k.min(nearest.len())],
                        limit: None,
                    };
                    let outlook = segment.outlook(linear, self.queries, &look, scratch);
                    segment.judge_buckets(&look, &outlook, &mut scratch.adaptive);
                    visit(place, truth, outlook, &scratch.adaptive.remoteness);
                }
            }
            first_place += alike.len();
        }
    }
}

impl Segment {
    /// The truth about a single query, from its `nearest` places and its lowest `estimates`, both in order.
    fn truth(&self, query: &Vectors, nearest: &[Entry], estimates: &[Entry]) -> Truth {
        let lookup = &mut SparseLookup::default();
        // Copies are known by their score, which under the dot product is not 0.
        let own_score = Scorer::new(query.row(0), self.options.distance, lookup).scores(self.cpu, query)[0];
        let (copies, others): (Vec<Entry>, Vec<Entry>) = nearest.iter().partition(|entry| entry.score == own_score);
        let row_of = |entry: &Entry| self.rows[entry.key as usize];
        let copies: Vec<u32> = copies.iter().map(row_of).collect();
        let ranked = estimates
            .iter()
            .map(|entry| entry.key)
            .filter(|row| !copies.contains(row));
        let rank_of_row: FxHashMap<u32, u32> = ranked.zip(1..).collect();
        let neighbour = |row| TrueNeighbour {
            row,
            bucket: self.bucket_of(row),
            estimate_rank: rank_of_row.get(&row).copied().unwrap_or(u32::MAX),
        };

        let scorer = Scorer::new(query.row(0), Distance::Euclidean, lookup);
        let mut duplicates = 0;
        let mut farthest = 0.0;
        for (rank, entry) in others.iter().enumerate() {
            let squared_distance = match self.options.distance {
                Distance::DotProduct => {
                    dispatch!(self.cpu.0, simd => scorer.score(simd, self.vector(row_of(entry) as usize)))
                }
                _ => entry.score,
            };
            if squared_distance > DUPLICATE_GAP * farthest {
                duplicates = rank;
            }
            farthest = squared_distance.max(farthest);
        }
        Truth {
            neighbours: others.iter().map(row_of).map(neighbour).collect(),
            copies,
            duplicates,
            nearest_score: others.first().map(|nearest| nearest.score),
        }
    }
}
