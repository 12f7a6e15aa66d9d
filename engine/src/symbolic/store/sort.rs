//! Sorting rows that are stored by column.

use rayon::prelude::*;

/// Sorting fewer rows than this is not worth sharing out.
pub(crate) const PARALLEL_ROWS: usize = 10_000;

/// The row numbers in lexicographic order, and in their own order among equals.
///
/// As many columns as fit in 64 bits are sorted at once; only rows that still tie go on to the next columns.
pub(crate) fn sort_rows(columns: &[&[u32]]) -> Vec<u32> {
    let bits: Vec<u32> = columns
        .iter()
        .map(|column| u32::BITS - column.iter().fold(0, |all, id| all | id).leading_zeros())
        .collect();
    let mut entries: Vec<(u64, u32)> = (0..columns[0].len() as u32).map(|row| (0, row)).collect();
    let parallel = entries.len() >= PARALLEL_ROWS;
    let mut ties = vec![&mut entries[..]];
    let mut next = 0;
    while next < columns.len() && !ties.is_empty() {
        let first = next;
        let mut used = 0;
        while next < columns.len() && used + bits[next] <= u64::BITS {
            used += bits[next];
            next += 1;
        }
        let key = |row: u32| {
            (first..next).fold(0u64, |key, index| {
                key << bits[index] | u64::from(columns[index][row as usize])
            })
        };
        let sort = |run: &mut [(u64, u32)]| {
            for entry in run.iter_mut() {
                entry.0 = key(entry.1);
            }
            let whole = |entry: &(u64, u32)| u128::from(entry.0) << 32 | u128::from(entry.1);
            if run.len() >= PARALLEL_ROWS {
                run.par_sort_unstable_by_key(whole)
            } else {
                run.sort_unstable_by_key(whole)
            }
        };
        if parallel {
            ties.par_iter_mut().for_each(|run| sort(run));
        } else {
            for run in ties.iter_mut() {
                sort(run);
            }
        }
        ties = ties
            .into_iter()
            .flat_map(|run| run.chunk_by_mut(|a, b| a.0 == b.0).filter(|tie| tie.len() > 1))
            .collect();
    }
    entries.into_iter().map(|(_, row)| row).collect()
}
