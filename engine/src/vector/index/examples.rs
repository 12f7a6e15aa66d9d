//! Calibrating an index on examples of the queries that it will get.
//!
//! What is kept is how much less the examples find than the calibration claims. That holds no query, and it stays true
//! when segments are built again.

use std::sync::Arc;

use super::IndexModel;
use super::sample::QuerySample;
use crate::Error;
use crate::error::require_data;
use crate::persist::persist_record;
use crate::vector::data::vectors::Vectors;
use crate::vector::segment::calibration::Deliveries;

/// The most examples that are tried.
const MOST_EXAMPLES: usize = 2000;

#[derive(Clone)]
pub(super) struct Examples {
    /// By rising k.
    deliveries: Vec<Deliveries>,
    queries: usize,
}

persist_record! {
    Examples {
        "deliveries" => deliveries,
        "queries" => queries,
    }
}

impl Examples {
    /// What a calibration must claim for such queries to get a recall. Only an exact search claims 1.
    pub fn claim_for(&self, k: usize, recall: f64) -> f64 {
        let Some(deliveries) = self.deliveries.iter().find(|deliveries| deliveries.k >= k) else {
            return recall;
        };
        // Easy examples lower no effort, since other queries may come too.
        deliveries.least_claim(recall).map_or(1.0, |claim| claim.max(recall))
    }
}

impl IndexModel {
    /// The same index, with an effort for small calls that reaches the recall on queries like these. It replaces any
    /// earlier such calibration. A few hundred are enough; with fewer, searches are slower than they need be.
    pub fn calibrated(&self, queries: &Vectors) -> Result<IndexModel, Error> {
        require_data!(
            !queries.is_empty(),
            "there are no queries to calibrate on; give a few hundred"
        );
        let prepared = self.prepare(queries)?;
        prepared.check(false)?;
        let Some(largest) = self.largest() else {
            return Err(Error::data("the index is empty; add its vectors before calibrating it"));
        };
        let sample = QuerySample::with_room(MOST_EXAMPLES).of(&prepared).into_vectors();
        let examples = Examples {
            deliveries: largest.deliveries(&sample)?,
            queries: sample.len(),
        };
        Ok(IndexModel {
            examples: Some(Arc::new(examples)),
            ..self.clone()
        })
    }

    /// The number of example queries that it was calibrated on, if it was.
    pub fn example_queries(&self) -> Option<usize> {
        self.examples.as_ref().map(|examples| examples.queries)
    }
}
