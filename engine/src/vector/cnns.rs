//! CNNSk: the nearest rows in the probed buckets vote, each by the inverse of its distance.

use std::ops::Range;

use rand::SeedableRng;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::cluster::points::Random;
use super::data::columns::Columns;
use super::data::ids::Ids;
use super::data::vectors::Vectors;
use super::index::IndexModel;
use super::nearest::found::Found;
use super::nearest::scratch::Scratch;
use super::options::{Distance, Embedding, IndexOptions};
use super::request::Match;
use super::segment::Segment;
use super::segment::plan::{Plan, Reach};
use crate::base::array::Array;
use crate::error::{require, require_data};
use crate::persist::persist_record;
use crate::predict::classes::Classes;
use crate::predict::decay::Decay;
use crate::predict::neighbourhood::{Neighbourhood, SlotEnd, Tally};
use crate::predict::prediction::{Distribution, Prediction};
use crate::predict::scale::DistanceScale;
use crate::predict::vote::{VoteRule, Voter};
use crate::symbolic::options::check_k;
use crate::{Error, Labels, Part, Rows, Text, Workload};

/// The values of k that leave-one-out chooses from, and on how many rows.
const CHOICES: [usize; 8] = [1, 3, 5, 9, 15, 31, 63, 127];
const TRIALS: usize = 1000;
/// What is added to a distance before it is inverted, so that an equal row has a finite vote.
const INVERSE_GUARD: f64 = 1e-9;
/// Neighbours whose farthest lies outside this range are scaled into it before they vote. Nearer, the guard would drown
/// their distances; farther, their votes would be too small to tell apart.
const USUAL_DISTANCES: (f64, f64) = (1e-4, 1e6);

/// An index with a class for each vector.
#[derive(Clone)]
pub struct CnnsModel {
    index: IndexModel,
    classes: Classes,
    /// The class of each id.
    labels: Array<u32>,
    k: usize,
}

persist_record! {
    CnnsModel {
        "index" => index,
        "classes" => classes,
        "labels" => labels,
        "k" => k,
    }
    sound CnnsModel::is_sound
}

impl CnnsModel {
    /// Learns from vectors and their classes, given as rows of one cell. Unless `k` is given, leave-one-out chooses it.
    pub fn train(
        vectors: &Vectors,
        classes: &Rows,
        k: Option<usize>,
        options: &IndexOptions,
    ) -> Result<CnnsModel, Error> {
        classes.check_classes(vectors.len())?;
        require!(
            options.distance != Distance::DotProduct,
            "CNNSk weighs votes by distance; use euclidean or cosine"
        );
        let options = IndexOptions {
            embedding: options.embedding.or(Some(Embedding::Spectral)),
            ..options.clone()
        };
        let index = IndexModel::build_uncalibrated(vectors, &options)?;
        let (classes, labels) = Classes::of((0..classes.len()).map(|row| classes.cell(row, 0)));
        let model = CnnsModel {
            index,
            classes,
            labels: labels.into(),
            k: 1,
        };
        model.with_k(k.map_or_else(|| model.choose_k(), Ok)?)
    }

    /// The model that training on the changed rows would give, with this one's k. Rows are added first, and each row
    /// removed takes away one equal row of its class. If any change is refused, none is made.
    pub fn updated(
        &self,
        add: Option<(&Vectors, &Rows)>,
        remove: Option<(&Vectors, &Rows)>,
    ) -> Result<CnnsModel, Error> {
        let mut added = None;
        let mut labels: Vec<&[u8]> = self
            .labels
            .iter()
            .map(|&class| self.classes.labels.get(class))
            .collect();
        if let Some((vectors, classes)) = add.filter(|(vectors, classes)| !(vectors.is_empty() && classes.is_empty())) {
            classes.check_classes(vectors.len())?;
            added = Some(self.index.catalogued(vectors, labels.len() as u32)?);
            labels.extend((0..classes.len()).map(|row| classes.cell(row, 0)));
        }
        let mut source = self.index.all_vectors(added.as_ref());
        if let Some((vectors, classes)) = remove {
            classes.check_classes(vectors.len())?;
            let removed = self.index.catalogued(vectors, 0)?;
            let stays = rows_that_stay(source.source(), &labels, removed.source(), classes)?;
            require_data!(
                stays.contains(&true),
                "that would remove every instance; a model needs at least one"
            );
            let kept: Vec<u32> = (0..labels.len() as u32).filter(|&row| stays[row as usize]).collect();
            source = source.select(&kept, Ids::consecutive(0, kept.len()));
            labels = kept.iter().map(|&row| labels[row as usize]).collect();
        }
        let index = self.index.refitted(source, 0)?.renumbered();
        let (classes, labels) = Classes::of(labels.into_iter());
        Ok(CnnsModel {
            index,
            classes,
            labels: labels.into(),
            k: self.k,
        })
    }

    /// The same model with another k.
    pub fn with_k(&self, k: usize) -> Result<CnnsModel, Error> {
        check_k(k)?;
        Ok(CnnsModel { k, ..self.clone() })
    }

    /// The same model, remembering the columns of its table.
    pub fn with_columns(self, columns: Option<Columns>) -> CnnsModel {
        CnnsModel {
            index: self.index.with_columns(columns),
            ..self
        }
    }

    /// The number of neighbours that vote.
    pub fn k(&self) -> usize {
        self.k
    }

    /// The index of the training vectors.
    pub fn index(&self) -> &IndexModel {
        &self.index
    }

    /// What gives classes the spelling that they had in training.
    pub fn labels(&self) -> Labels {
        let fold_case = self.index.columns().is_some_and(|columns| columns.schema.fold_case);
        Labels::new(self.classes.labels.clone(), fold_case)
    }

    /// Each class with its number of training vectors, in order of first appearance.
    pub fn classes(&self) -> impl ExactSizeIterator<Item = (Text, u32)> {
        self.classes.iter()
    }

    /// Its ids are the numbers of the training rows, and so equal their places.
    fn segment(&self) -> &Segment {
        &self.index.segments[0]
    }

    /// Unlike a search, a vote makes do with fewer than k if that is all the buckets hold.
    fn plan(&self, k: usize) -> Plan {
        Plan {
            reach: Reach::Probes(self.index.usual_probes()),
            fewest_rows: 1,
            ..Plan::exact(k)
        }
    }

    /// The k with the best leave-one-out accuracy through the index; of equals, the largest.
    fn choose_k(&self) -> Result<usize, Error> {
        let index = self.segment();
        let plan = self.plan(CHOICES[CHOICES.len() - 1] + 1);
        let rows = rand::seq::index::sample(
            &mut Random::seed_from_u64(index.options.seed),
            index.len(),
            TRIALS.min(index.len()),
        );
        // For one row, whether each choice classifies it rightly.
        let try_row = |(scratch, voter): &mut (Scratch, Voter), row: usize| {
            let id = index.places[row];
            let found = index.find(&index.vectors.slice(row..row + 1), plan, Part::WHOLE, scratch)?;
            let mut others = self.nearest(&found, plan.k).concat();
            others.retain(|other| other.id != id);
            let is_right = |k: usize| {
                let voters = &others[..k.min(others.len())];
                !voters.is_empty() && self.vote(voters, Distribution::None, voter).class.0 == self.labels[id as usize]
            };
            Ok(CHOICES.map(is_right))
        };
        let outcomes: Vec<_> = rows
            .into_vec()
            .into_par_iter()
            .map_init(Default::default, try_row)
            .collect::<Result<_, Error>>()?;
        let correct = |choice: usize| outcomes.iter().filter(|is_right| is_right[choice]).count();
        let best = (0..CHOICES.len()).max_by_key(|&choice| correct(choice));
        Ok(CHOICES[best.unwrap_or(0)])
    }

    /// The neighbours of each query, at their distances between prepared vectors, which are never too small to weigh.
    fn nearest(&self, found: &Found, k: usize) -> Vec<Vec<Match>> {
        found.matches(k, |score| self.index.asked.distance.shown(score))
    }

    /// Unlike in a trie, k counts rows, so each row is a slot of its own.
    fn vote(&self, neighbours: &[Match], distribution: Distribution, voter: &mut Voter) -> Prediction {
        let farthest = neighbours.last().map_or(0.0, |last| f64::from(last.distance));
        let into_usual = if farthest > 0.0 {
            farthest.clamp(USUAL_DISTANCES.0, USUAL_DISTANCES.1) / farthest
        } else {
            1.0
        };
        let mut tallies = Vec::with_capacity(neighbours.len());
        let mut slots = Vec::with_capacity(neighbours.len());
        for neighbour in neighbours {
            let distance = f64::from(neighbour.distance);
            tallies.push(Tally {
                distance: distance * into_usual,
                class: self.labels[neighbour.id as usize],
                count: 1,
            });
            slots.push(SlotEnd {
                shown: distance / self.index.preparation.distance_factor(),
                end: tallies.len(),
            });
        }
        let scale = DistanceScale {
            inverse_guard: INVERSE_GUARD,
            ..DistanceScale::in_unit(1.0)
        };
        let rule = VoteRule {
            k: neighbours.len(),
            decay: Decay::Inverse,
            scale,
        };
        self.classes.decide(
            Neighbourhood {
                tallies: &tallies,
                slots: &slots,
            },
            rule,
            distribution,
            voter,
        )
    }

    fn is_sound(&self) -> bool {
        self.index.segment_sizes() == [self.labels.len()] && check_k(self.k).is_ok()
    }
}

impl Workload for CnnsModel {
    type Queries = (Vectors, Distribution);
    type Found = Found;
    type SharedBounds = ();
    type Answer = Prediction;
    type Scratch = Scratch;

    fn count((vectors, _): &Self::Queries) -> usize {
        vectors.len()
    }

    fn slice((vectors, distribution): &Self::Queries, range: Range<usize>) -> Self::Queries {
        (vectors.slice(range), *distribution)
    }

    fn batch_sizes(&self) -> (usize, usize) {
        self.index.batch_sizes()
    }

    fn answer(&self, queries: &Self::Queries, scratch: &mut Scratch) -> Result<Vec<Prediction>, Error> {
        self.merge(queries, &[self.search(queries, Part::WHOLE, &(), scratch)?], scratch)
    }

    /// Finds the k nearest in the probed buckets that one part owns.
    fn search(&self, (vectors, _): &Self::Queries, part: Part, (): &(), scratch: &mut Scratch) -> Result<Found, Error> {
        self.segment()
            .find(&self.index.prepare(vectors)?, self.plan(self.k), part, scratch)
    }

    /// Merges what every part found, and votes.
    fn merge(&self, queries: &Self::Queries, parts: &[Found], _: &mut Scratch) -> Result<Vec<Prediction>, Error> {
        let (vectors, distribution) = queries;
        let merged = Found::merge(parts.iter(), vectors.len(), self.k)?;
        let voter = &mut Voter::default();
        Ok(self
            .nearest(&merged, self.k)
            .iter()
            .map(|neighbours| self.vote(neighbours, *distribution, voter))
            .collect())
    }
}

/// For each stored row, whether it stays when the `removed` rows have each taken away the last equal one of their class.
fn rows_that_stay(stored: &Vectors, labels: &[&[u8]], removed: &Vectors, classes: &Rows) -> Result<Vec<bool>, Error> {
    let alike = Vectors::stored_alike([stored, removed].into_iter());
    let mut copies: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (row, &label) in labels.iter().enumerate() {
        copies.entry((alike[0].row(row).key(), label)).or_default().push(row);
    }
    let mut stays = vec![true; stored.len()];
    for row in 0..removed.len() {
        let equal = copies.get_mut(&(alike[1].row(row).key(), classes.cell(row, 0)));
        stays[equal.and_then(Vec::pop).ok_or(Error::NotStored { row })?] = false;
    }
    Ok(stays)
}

impl std::fmt::Debug for CnnsModel {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("CnnsModel")
            .field("k", &self.k)
            .field("index", &self.index)
            .finish_non_exhaustive()
    }
}
