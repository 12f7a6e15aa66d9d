//! What a search asks for, and what it returns.

use serde::{Deserialize, Serialize};

use super::index::filter::Filter;
use crate::Error;
use crate::error::require;

/// How hard a search tries.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Effort {
    /// Enough to find this share of the true neighbours, on average. A call with 1,000 queries or more is measured on a
    /// sample of them. In a smaller one, each query gets as much effort as it turns out to need.
    Recall(f64),
    /// This many buckets, and more if they hold too few rows.
    Probes(usize),
    /// The true neighbours.
    Exact,
    /// What measuring a call's recall has decided on.
    #[doc(hidden)]
    Settled(Settled),
}

/// An effort that no longer depends on the other queries of a call, so that those can be cut into any batches.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settled {
    pub(crate) rule: Rule,
    /// What each segment's calibration must claim. It may be more than was asked for, if the queries are hard.
    pub(crate) recall: f64,
}

/// How the buckets of a query are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Rule {
    /// Equally many for all queries, which is the faster in large batches.
    Fixed,
    /// As many as each query turns out to need.
    Adaptive,
    /// The same, and many more for a query that is far from the stored vectors. It needs no measuring to be trusted.
    Cautious,
}

/// A search for the nearest vectors. A [`Request`] can ask for more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Search {
    /// The number of neighbours. An index with fewer vectors returns them all.
    pub k: usize,
    /// How hard to try.
    pub effort: Effort,
}

impl Effort {
    /// The usual recall.
    pub const RECALL: f64 = 0.95;

    /// The effort that three settings ask for, of which an earlier one overrules the later.
    pub fn of(exact: bool, probes: Option<usize>, recall: f64) -> Effort {
        if exact {
            Effort::Exact
        } else {
            probes.map_or(Effort::Recall(recall), Effort::Probes)
        }
    }
}

impl Search {
    /// The `k` nearest, at a recall of 0.95.
    pub fn nearest(k: usize) -> Search {
        Search {
            k,
            effort: Effort::Recall(Effort::RECALL),
        }
    }

    /// The `k` nearest, exactly.
    pub fn exact(k: usize) -> Search {
        Search {
            k,
            effort: Effort::Exact,
        }
    }

    /// The same search, by a rule whose calibration must claim this recall.
    pub(crate) fn settled(self, rule: Rule, recall: f64) -> Search {
        Search {
            effort: Effort::Settled(Settled { rule, recall }),
            ..self
        }
    }

    /// Checks that the numbers are in range.
    pub fn check(self) -> Result<(), Error> {
        require!(self.k >= 1, "k is 0; ask for at least 1 neighbour");
        require!(
            self.effort != Effort::Probes(0),
            "the number of probes must be at least 1"
        );
        if let Effort::Recall(recall) = self.effort {
            require!(
                recall > 0.0 && recall <= 1.0,
                "the recall is {recall}; give a share above 0 and up to 1, such as 0.95"
            );
        }
        Ok(())
    }
}

/// Which vectors a request is for.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Wanted {
    /// This many of the nearest, or all if there are fewer.
    Nearest(usize),
    /// All that are at most this far away. Under the dot product, all whose product is at least this.
    Within(f64),
}

/// Anything that a search can ask for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The nearest vectors, or those within a radius.
    pub wanted: Wanted,
    /// How hard to try.
    pub effort: Effort,
    /// The ids that may be returned, if not all.
    pub allow: Option<Filter>,
}

impl Request {
    /// The `k` nearest, at a recall of 0.95.
    pub fn nearest(k: usize) -> Request {
        Search::nearest(k).into()
    }

    /// All within a radius, at a recall of 0.95.
    pub fn within(radius: f64) -> Request {
        Request {
            wanted: Wanted::Within(radius),
            ..Request::nearest(1)
        }
    }

    /// The same with another effort.
    #[must_use]
    pub fn with_effort(self, effort: Effort) -> Request {
        Request { effort, ..self }
    }

    /// The same, among the ids that a filter allows.
    #[must_use]
    pub fn allowing(self, filter: &Filter) -> Request {
        Request {
            allow: Some(filter.clone()),
            ..self
        }
    }

    /// The part of the request that travels with each batch of queries.
    pub fn search(&self) -> Search {
        let k = match self.wanted {
            Wanted::Nearest(k) => k,
            Wanted::Within(_) => usize::MAX,
        };
        Search { k, effort: self.effort }
    }
}

impl From<Search> for Request {
    fn from(search: Search) -> Request {
        Request {
            wanted: Wanted::Nearest(search.k),
            effort: search.effort,
            allow: None,
        }
    }
}

/// What is known about the share of the true neighbours that a call found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Recall {
    /// All were found.
    Exact,
    /// It was measured on a sample of the call's queries.
    Measured {
        /// The mean share of their neighbours that was found.
        recall: f64,
        /// The size of the sample.
        queries: usize,
    },
    /// The call had too few queries for a sample, or asked for a number of probes.
    Unmeasured,
}

/// A neighbour.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Match<I = u32> {
    /// Its id. Unless the vectors were given ids, that is its row among them, counted from 0.
    pub id: I,
    /// Its true distance. Under the dot product this is the product.
    pub distance: f32,
}

impl<I> Match<I> {
    /// A neighbour with this id, at this distance.
    pub fn new(id: I, distance: f32) -> Match<I> {
        Match { id, distance }
    }
}
