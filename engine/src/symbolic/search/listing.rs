//! Which of the vectors at one distance are listed, when there are more than were asked for.

use std::cmp::Ordering;

use super::nearest::Hit;
use super::query::EncodedQuery;

/// TiMBL's order: a depth-first walk that takes the query's own value first at each level, then the others by token.
fn visiting_order(query: EncodedQuery<'_>) -> impl Fn(&Hit, &Hit) -> Ordering + Copy {
    let basis = &query.model.basis;
    let tokens = basis.vocabulary.tokens();
    move |a, b| {
        let mut levels = a.values(query.model).zip(b.values(query.model)).enumerate();
        let Some((level, (a_value, b_value))) = levels.find(|(_, (a, b))| a != b) else {
            return a.class.cmp(&b.class);
        };
        let column = basis.features[level].column;
        let rank = |value: u32| {
            let is_foreign = basis.vocabulary.features[column].get(value) != query.text(level);
            (is_foreign, tokens[column][value as usize])
        };
        rank(a_value).cmp(&rank(b_value))
    }
}

/// The first `most` distinct vectors in visiting order, each as its hits in the segments that hold it.
pub(crate) fn first_vectors<'a>(
    query: EncodedQuery<'a>,
    hits: &'a mut [Hit],
    most: usize,
) -> impl Iterator<Item = &'a [Hit]> {
    let order = visiting_order(query);
    let needed = most.saturating_mul(query.model.segments.len()).min(hits.len());
    if needed < hits.len() {
        hits.select_nth_unstable_by(needed, order);
    }
    hits[..needed].sort_unstable_by(order);
    hits[..needed].chunk_by(move |a, b| order(a, b).is_eq()).take(most)
}
