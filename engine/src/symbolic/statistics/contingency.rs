//! How often each value of a feature occurs with each class, and the weights that follow from that.
//!
//! Sums run in TiMBL's order, term for term, so that weights agree with its to the last bit.

use crate::base::class_sums::ClassSums;
use crate::data::instances::Instances;

/// The base-2 logarithm, but 0 at 0.
#[inline]
pub(crate) fn lg(x: f64) -> f64 {
    if x.abs() < f64::EPSILON { 0.0 } else { x.log2() }
}

/// p·lg p for a count's share p of `total`.
#[inline]
pub(crate) fn plogp(count: u32, total: u32) -> f64 {
    let share = f64::from(count) / f64::from(total);
    if count == 0 || count >= total {
        0.0
    } else {
        share * lg(share)
    }
}

/// Σ p·lg p over the counts' shares of `total`: minus their entropy.
pub(crate) fn negative_entropy(counts: impl Iterator<Item = u32>, total: u32) -> f64 {
    // Most counts are small, and the same few, so their terms are worked out once.
    let mut small_terms = [f64::NAN; 16];
    counts.fold(0.0, |sum, count| {
        let Some(term) = small_terms.get_mut(count as usize) else {
            return sum + plogp(count, total);
        };
        if term.is_nan() {
            *term = plogp(count, total);
        }
        sum + *term
    })
}

/// Class counts with changes applied. Both come in class order, and so does the result, without its zeros.
pub(crate) fn merge_counts(mut counts: &[(u32, u32)], changes: impl Iterator<Item = (u32, i64)>) -> Vec<(u32, u32)> {
    let mut merged = Vec::with_capacity(counts.len() + changes.size_hint().0);
    let mut changes = changes.peekable();
    while let Some((class, mut sum)) = changes.next() {
        while let Some((_, change)) = changes.next_if(|next| next.0 == class) {
            sum += change;
        }
        let unchanged = counts.iter().take_while(|&&(other, _)| other < class).count();
        merged.extend_from_slice(&counts[..unchanged]);
        counts = &counts[unchanged..];
        if let [(other, count), rest @ ..] = counts
            && *other == class
        {
            sum += i64::from(*count);
            counts = rest;
        }
        if sum > 0 {
            merged.push((class, sum as u32));
        }
    }
    merged.extend_from_slice(counts);
    merged
}

/// The instances sorted by class, so that one pass over a column yields class counts in class order.
pub(crate) struct ByClass<'a> {
    instances: &'a Instances,
    rows: Vec<u32>,
    /// Where each class's rows end.
    ends: Vec<u32>,
    pub class_counts: Vec<u32>,
}

impl<'a> ByClass<'a> {
    pub fn new(instances: &'a Instances, classes: usize) -> Self {
        let mut class_counts = vec![0; classes];
        let mut next = vec![0; classes];
        for (row, &class) in instances.classes.iter().enumerate() {
            class_counts[class as usize] += instances.count(row);
            next[class as usize] += 1;
        }
        into_starts(&mut next);
        let mut rows = vec![0; instances.len()];
        for (row, &class) in instances.classes.iter().enumerate() {
            rows[next[class as usize] as usize] = row as u32;
            next[class as usize] += 1;
        }
        ByClass {
            instances,
            rows,
            ends: next,
            class_counts,
        }
    }

    /// Counts one column, in which ids are below `values`.
    pub fn count(&self, column: &[u32], values: usize) -> Contingency {
        let mut cells = Vec::new();
        // For the class in hand: each value's count, and the values that have one.
        let mut counts = vec![0u32; values];
        let mut met = vec![0; values + 1];
        let mut fetched = Vec::new();
        let mut start = 0;
        for (&end, class) in self.ends.iter().zip(0..) {
            let mut distinct = 0;
            for rows in self.rows[start..end as usize].chunks(1024) {
                // The rows lie all over the column. Fetching them before counting lets their cache misses overlap.
                fetched.clear();
                fetched.extend(
                    rows.iter()
                        .map(|&row| (column[row as usize], self.instances.count(row as usize))),
                );
                for &(value, count) in &fetched {
                    // Every value is written and only a new one is kept, since a branch would go either way.
                    met[distinct] = value;
                    distinct += usize::from(counts[value as usize] == 0);
                    counts[value as usize] += count;
                }
            }
            let take_cell = |&value: &u32| (value, class, std::mem::take(&mut counts[value as usize]));
            cells.extend(met[..distinct].iter().map(take_cell));
            start = end as usize;
        }
        Contingency::from_cells(&cells, values)
    }
}

/// Replaces each size by the sum of those before it.
fn into_starts(sizes: &mut [u32]) {
    let mut sum = 0;
    for size in sizes {
        let start = sum;
        sum += *size;
        *size = start;
    }
}

/// For each value, its (class, count) pairs in class order.
#[derive(Clone, Default)]
pub(crate) struct Contingency {
    starts: Vec<u32>,
    pairs: Vec<(u32, u32)>,
    frequencies: Vec<u32>,
}

impl Contingency {
    /// From (value, class, count) cells in class order.
    fn from_cells(cells: &[(u32, u32, u32)], values: usize) -> Contingency {
        let mut starts = vec![0; values + 1];
        let mut frequencies = vec![0; values];
        for &(value, _, count) in cells {
            starts[value as usize] += 1;
            frequencies[value as usize] += count;
        }
        into_starts(&mut starts);
        let mut next = starts.clone();
        let mut pairs = vec![(0, 0); cells.len()];
        for &(value, class, count) in cells {
            pairs[next[value as usize] as usize] = (class, count);
            next[value as usize] += 1;
        }
        Contingency {
            starts,
            pairs,
            frequencies,
        }
    }

    /// From each value's class counts, in class order.
    pub fn of_values(values: impl Iterator<Item: IntoIterator<Item = (u32, u32)>>) -> Contingency {
        let least = values.size_hint().0;
        let mut counts = Contingency {
            starts: Vec::with_capacity(least + 1),
            pairs: Vec::with_capacity(least),
            frequencies: Vec::with_capacity(least),
        };
        counts.starts.push(0);
        for classes in values {
            let start = counts.pairs.len();
            counts.pairs.extend(classes);
            counts
                .frequencies
                .push(counts.pairs[start..].iter().map(|&(_, count)| count).sum());
            counts.starts.push(counts.pairs.len() as u32);
        }
        counts
    }

    /// These counts and another's over the same values.
    pub fn plus(&self, other: &Contingency) -> Contingency {
        let added = |value| {
            other
                .classes_of(value)
                .iter()
                .map(|&(class, count)| (class, count.into()))
        };
        Contingency::of_values(
            (0..self.frequencies.len()).map(|value| merge_counts(self.classes_of(value), added(value))),
        )
    }

    /// The counts of the bins of a numeric feature, as if they were its values, and the bin of each value.
    /// `sizes` cuts up the `sorted` values. Missing values make one more bin.
    pub fn binned(&self, sorted: &[u32], sizes: &[usize]) -> (Contingency, Vec<u32>) {
        let mut bin_of = vec![sizes.len() as u32; self.frequencies.len()];
        let bins_in_order = sizes
            .iter()
            .zip(0..)
            .flat_map(|(&size, bin)| std::iter::repeat_n(bin, size));
        for (&id, bin) in sorted.iter().zip(bins_in_order) {
            bin_of[id as usize] = bin;
        }
        let classes = self
            .pairs
            .iter()
            .map(|&(class, _)| class as usize + 1)
            .max()
            .unwrap_or(1);
        let counts = if (sizes.len() + 1) * classes <= self.pairs.len() {
            self.summed_in_a_table(&bin_of, sizes.len() + 1, classes)
        } else {
            self.summed_bin_by_bin(&bin_of, sorted, sizes)
        };
        (counts, bin_of)
    }

    /// Reads the counts from front to back, and needs a cell for each bin and class.
    fn summed_in_a_table(&self, bin_of: &[u32], bins: usize, classes: usize) -> Contingency {
        let mut table = vec![0; bins * classes];
        for (id, &bin) in bin_of.iter().enumerate() {
            for &(class, count) in self.classes_of(id) {
                table[bin as usize * classes + class as usize] += count;
            }
        }
        let present = |counts| {
            (0..)
                .zip(<[u32]>::iter(counts).copied())
                .filter(|&(_, count)| count > 0)
        };
        Contingency::of_values(table.chunks(classes).map(present))
    }

    /// Reads the counts in the order of the numbers, which misses the cache, and needs a cell for each class alone.
    fn summed_bin_by_bin(&self, bin_of: &[u32], sorted: &[u32], sizes: &[usize]) -> Contingency {
        let missing: Vec<u32> = (0..bin_of.len() as u32)
            .filter(|&id| bin_of[id as usize] as usize == sizes.len())
            .collect();
        let mut rest = sorted;
        let mut counter = ClassSums::default();
        let bins = sizes
            .iter()
            .map(|&size| rest.split_off(..size).unwrap_or_default())
            .chain([&missing[..]]);
        let count = |ids: &[u32]| {
            for &id in ids {
                for &(class, count) in self.classes_of(id as usize) {
                    counter.add(class, count);
                }
            }
            counter.drain_sorted().collect::<Vec<_>>()
        };
        Contingency::of_values(bins.map(count))
    }

    pub fn frequencies(&self) -> &[u32] {
        &self.frequencies
    }

    pub fn classes_of(&self, value: usize) -> &[(u32, u32)] {
        &self.pairs[self.starts[value] as usize..self.starts[value + 1] as usize]
    }

    /// The number of pairs of value and class that occur.
    pub fn cells(&self) -> usize {
        self.pairs.len()
    }

    /// The place of a pair among them.
    pub fn cell(&self, value: u32, class: u32) -> usize {
        self.starts[value as usize] as usize
            + self
                .classes_of(value as usize)
                .partition_point(|&(other, _)| other < class)
    }

    /// Each value that occurs, with its frequency and its class counts.
    fn present(&self) -> impl Iterator<Item = (u32, &[(u32, u32)])> {
        let values = self
            .frequencies
            .iter()
            .enumerate()
            .filter(|(_, frequency)| **frequency > 0);
        values.map(|(value, &frequency)| (frequency, self.classes_of(value)))
    }

    pub fn values_present(&self) -> usize {
        self.present().count()
    }

    /// Takes time in proportion to values times classes, since every cell has its place in the one sum.
    pub fn chi_squared(&self, class_counts: &[u32], total: u32) -> f64 {
        let mut sum = 0.0;
        for (frequency, classes) in self.present() {
            chi_squared_terms(classes.iter().copied(), frequency, class_counts, total, |term| {
                sum += term
            });
        }
        sum
    }
}

/// Shows `add` what each class adds to chi-squared, for a value with these (class, count) pairs and this frequency.
#[inline]
pub(crate) fn chi_squared_terms(
    classes: impl Iterator<Item = (u32, u32)>,
    frequency: u32,
    class_counts: &[u32],
    total: u32,
    mut add: impl FnMut(f64),
) {
    let expected = |class_count: u32| f64::from(class_count) * f64::from(frequency) / f64::from(total);
    let mut next = 0;
    for (class, count) in classes.filter(|&(_, count)| count > 0) {
        for &absent in &class_counts[next..class as usize] {
            add(expected(absent));
        }
        let expected = expected(class_counts[class as usize]);
        if expected > f64::EPSILON {
            add((expected - f64::from(count)) * (expected - f64::from(count)) / expected);
        }
        next = class as usize + 1;
    }
    for &absent in &class_counts[next..] {
        add(expected(absent));
    }
}
