//! CNNSk: the nearest rows in the probed buckets vote, each by the inverse of its distance.

use std::ops::Range;

use rand::SeedableRng;
use rayon::prelude::*;

use super::cluster::points::Random;
use super::data::columns::Columns;
use super::data::vectors::Vectors;
use super::index::IndexModel;
use super::nearest::found::Found;
use super::nearest::scratch::Scratch;
use super::options::{Distance, Embedding, IndexOptions, Match};
use super::segment::plan::Plan;
use crate::base::array::Array;
use crate::base::persist::persist_fields;
use crate::error::require;
use crate::predict::classes::Classes;
use crate::predict::prediction::{Distribution, Prediction};
use crate::symbolic::options::check_k;
use crate::{Error, Part, Rows, Text, Workload};

/// The values of k that leave-one-out chooses from, and on how many rows.
const CHOICES: [usize; 8] = [1, 3, 5, 9, 15, 31, 63, 127];
const TRIALS: usize = 1000;

/// An index with a class for each vector.
#[derive(Clone)]
pub struct CnnsModel {
    index: IndexModel,
    classes: Classes,
    /// The class of each id.
    labels: Array<u32>,
    k: usize,
}
persist_fields!(CnnsModel { index, classes, labels, k } where CnnsModel::is_sound);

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
        let index = IndexModel::build_with(vectors, options, options.embedding.unwrap_or(Embedding::Spectral), 0)?;
        let (classes, labels) = Classes::of((0..classes.len()).map(|row| classes.cell(row, 0)));
        let model = CnnsModel {
            index,
            classes,
            labels: labels.into(),
            k: 1,
        };
        model.with_k(k.map_or_else(|| model.choose_k(), Ok)?)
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

    /// Each class with its number of training vectors, in order of first appearance.
    pub fn classes(&self) -> impl ExactSizeIterator<Item = (Text, u32)> {
        self.classes.iter()
    }

    /// Unlike a search, a vote makes do with fewer than k if that is all the buckets hold.
    fn plan(&self, k: usize) -> Plan {
        Plan {
            k,
            probes: Some(self.index.usual_probes()),
            fewest_rows: 1,
            shortlist: None,
        }
    }

    /// The k with the best leave-one-out accuracy through the index; of equals, the largest.
    fn choose_k(&self) -> Result<usize, Error> {
        let index = self.index.first();
        let plan = self.plan(CHOICES[CHOICES.len() - 1] + 1);
        let rows = rand::seq::index::sample(
            &mut Random::seed_from_u64(index.options.seed),
            index.len(),
            TRIALS.min(index.len()),
        );
        let try_row = |scratch: &mut Scratch, row: usize| {
            let query = index.vectors.slice(row..row + 1);
            let id = index.ids[row];
            let mut others = index
                .find(&query, plan, Part::WHOLE, scratch)?
                .matches(plan.k, index.options.distance)
                .concat();
            others.retain(|other| other.id != id);
            let right = |k: usize| {
                !others.is_empty()
                    && self
                        .vote(&others[..k.min(others.len())], Distribution::None)
                        .class
                        .index()
                        == self.labels[id as usize] as usize
            };
            Ok(CHOICES.map(right))
        };
        let outcomes = rows
            .into_vec()
            .into_par_iter()
            .map_init(Scratch::default, try_row)
            .collect::<Result<Vec<_>, Error>>()?;
        let best = (0..CHOICES.len()).max_by_key(|&choice| outcomes.iter().filter(|right| right[choice]).count());
        Ok(CHOICES[best.unwrap_or(0)])
    }

    fn vote(&self, neighbours: &[Match], distribution: Distribution) -> Prediction {
        let votes = neighbours.iter().map(|neighbour| {
            (
                self.labels[neighbour.id as usize],
                1.0 / (f64::from(neighbour.distance) + 1e-9),
            )
        });
        let mut prediction = self.classes.decide(votes, distribution);
        prediction.distance = neighbours.first().map_or(0.0, |nearest| nearest.distance.into());
        prediction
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
        self.index
            .first()
            .find(&self.index.prepare(vectors)?, self.plan(self.k), part, scratch)
    }

    /// Merges what every part found, and votes.
    fn merge(&self, queries: &Self::Queries, parts: &[Found], _: &mut Scratch) -> Result<Vec<Prediction>, Error> {
        let (vectors, distribution) = queries;
        let neighbours = Found::merge(parts.iter(), vectors.len(), self.k)?.matches(self.k, self.index.asked.distance);
        Ok(neighbours
            .iter()
            .map(|neighbours| self.vote(neighbours, *distribution))
            .collect())
    }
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
