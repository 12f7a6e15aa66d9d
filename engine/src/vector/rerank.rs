//! From a shortlist of estimates to the true nearest, in order.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::best::Entry;
use super::found::Found;
use super::index::IndexModel;
use super::measure::{Ruler, prefetch_row};
use super::options::Match;
use super::plan::Plan;
use super::scratch::Scratch;
use super::vectors::Vectors;
use crate::simd::prefetch;

impl IndexModel {
    /// Turns estimates into true scores, if they are not yet, and keeps the k lowest of each query.
    pub(crate) fn finish(
        &self,
        queries: &Vectors,
        plan: Plan,
        mut found: Found,
        scratch: &mut Scratch,
    ) -> Vec<Vec<Match>> {
        if plan.shortlist.is_some() {
            dispatch!(self.cpu.0, simd => rerank(simd, self, queries, &mut found, scratch));
        }
        let (distance, mut keys, mut sorted) = (self.options.distance, Vec::new(), Vec::new());
        let answer = |query| {
            sort_entries(found.of(query), &mut keys, &mut sorted);
            sorted
                .iter()
                .take(plan.k)
                .map(|entry| Match { id: entry.key, distance: distance.shown(entry.score) })
                .collect()
        };
        (0..queries.len()).map(answer).collect()
    }
}

/// Sorts by the leading bits of the scores first. Plain integers sort without branches, and leave next to nothing to do.
fn sort_entries(entries: &[Entry], keys: &mut Vec<u64>, sorted: &mut Vec<Entry>) {
    let places = entries.len().next_power_of_two() as u64 - 1;
    let rising = |bits: u64| bits ^ ((bits as i64 >> 63) as u64 | 1 << 63);
    keys.clear();
    keys.extend(entries.iter().zip(0..).map(|(entry, place)| rising(entry.score.to_bits()) & !places | place));
    keys.sort_unstable();
    sorted.clear();
    sorted.extend(keys.iter().map(|key| entries[(key & places) as usize]));
    sorted.sort_unstable_by(Entry::order);
}

/// Replaces each estimate and row by the true score and id. Fetching the rows is what costs, so queries with rows in
/// common are taken together, and each one's rows are asked for while the one before is measured.
#[simd]
pub(super) fn rerank<S: Simd>(
    simd: S,
    index: &IndexModel,
    queries: &Vectors,
    found: &mut Found,
    scratch: &mut Scratch,
) {
    let key = |query: usize| u64::from(found.of(query).first().map_or(0, |entry| entry.key)) << 32 | query as u64;
    let mut order: Vec<u64> = (0..queries.len()).map(key).collect();
    order.sort_unstable();
    #[inline(always)]
    fn fetch(index: &IndexModel, entry: &Entry) {
        prefetch_row(index.vectors.row(entry.key as usize));
        prefetch(&index.ids[entry.key as usize]);
    }
    order.first().inspect(|&&first| found.of(first as u32 as usize).iter().for_each(|entry| fetch(index, entry)));
    for (turn, query) in order.iter().map(|&key| key as u32 as usize).enumerate() {
        let mut ahead = order.get(turn + 1).map_or(0..0, |&next| {
            prefetch_row(queries.row(next as u32 as usize));
            found.span(next as u32 as usize)
        });
        let ruler = Ruler::new(queries.row(query), index.options.distance, &mut scratch.spread);
        for place in found.span(query) {
            ahead.next().inspect(|&next| fetch(index, &found.entries[next]));
            let row = found.entries[place].key as usize;
            found.entries[place] = Entry { score: ruler.score(simd, index.vectors.row(row)), key: index.ids[row] };
        }
    }
    scratch.counters.measured += found.entries.len() as u64;
}
