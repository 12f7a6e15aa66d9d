//! A model's classifying, searching and voting as the steps that a scheduler knows.

use std::ops::Range;

use super::{Board, Found, Model, Prediction, Queries, Scratch};
use crate::{Error, Part, Workload};

impl Workload for Model {
    type Queries = Queries;
    type Found = Found;
    type Board = Board;
    type Answer = Prediction;
    type Scratch = Scratch;

    fn count(queries: &Queries) -> usize {
        queries.rows.len()
    }

    fn slice(queries: &Queries, range: Range<usize>) -> Queries {
        Queries { rows: queries.rows.slice(range), details: queries.details }
    }

    fn batch_sizes(&self) -> (usize, usize) {
        Model::batch_sizes(self)
    }

    fn is_divisible(&self) -> bool {
        Model::is_divisible(self)
    }

    fn answer(&self, queries: &Queries, scratch: &mut Scratch) -> Result<Vec<Prediction>, Error> {
        self.classify(queries, scratch)
    }

    fn search(&self, queries: &Queries, part: Part, board: &Board, scratch: &mut Scratch) -> Result<Found, Error> {
        Model::search(self, queries, part, board, scratch)
    }

    fn merge(&self, queries: &Queries, parts: &[Found], scratch: &mut Scratch) -> Result<Vec<Prediction>, Error> {
        self.vote(queries, parts, scratch)
    }
}
