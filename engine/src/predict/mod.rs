//! The last stage: from the nearest rows to an answer. Tries and vector indexes both end here.
//!
//! A search hands over a `neighbourhood`. `vote` weighs it by a `decay`, on the `scale` of its distances, and makes a
//! `prediction`; `classes` is all the glue that a simple classifier needs for that. `normalise` rescales a prediction's
//! scores, and `report` compares predictions with the truth. A new kind of answer is a new function of the neighbourhood,
//! beside `vote`.

pub(crate) mod classes;
pub(crate) mod decay;
pub(crate) mod neighbourhood;
pub(crate) mod normalise;
pub(crate) mod prediction;
pub(crate) mod report;
pub(crate) mod scale;
mod summary;
pub(crate) mod vote;
