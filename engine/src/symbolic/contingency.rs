//! How often each value of a feature occurs with each class, and the weights that follow from that.
//!
//! Sums run in TiMBL's order, term for term, so that weights agree with its to the last bit.

use super::dataset::Instances;

/// The base-2 logarithm, but 0 at 0.
#[inline]
pub(crate) fn lg(x: f64) -> f64 {
    if x.abs() < f64::EPSILON { 0.0 } else { x.log2() }
}

/// p·lg p for a count's share p of `total`.
#[inline]
pub(crate) fn plogp(count: u32, total: u32) -> f64 {
    let share = f64::from(count) / f64::from(total);
    if count == 0 || count >= total { 0.0 } else { share * lg(share) }
}

/// Σ p·lg p over the counts' shares of `total`: minus their entropy.
pub(crate) fn negative_entropy(counts: impl Iterator<Item = u32>, total: u32) -> f64 {
    counts.fold(0.0, |sum, count| sum + plogp(count, total))
}

/// The instances sorted by class, so that one pass over a column yields class counts in class order.
pub(crate) struct ByClass<'a> {
    instances: &'a Instances,
    rows: Vec<u32>,
    pub class_counts: Vec<u32>,
}

impl<'a> ByClass<'a> {
    pub fn new(instances: &'a Instances, classes: usize) -> Self {
        let (mut class_counts, mut next) = (vec![0; classes], vec![0; classes]);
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
        ByClass { instances, rows, class_counts }
    }

    /// Counts one column, in which ids are below `values`.
    pub fn count(&self, column: &[u32], values: usize) -> Contingency {
        let (mut pending, mut cells) = (vec![0u32; values], Vec::new());
        let (mut touched, classes) = (vec![0; values + 1], &self.instances.classes);
        let mut rest = &self.rows[..];
        while let Some(&first) = rest.first() {
            let class = classes[first as usize];
            let rows = rest.split_off(..rest.partition_point(|&row| classes[row as usize] == class));
            let mut fresh = 0;
            for &row in rows.unwrap_or_default() {
                let value = column[row as usize];
                touched[fresh] = value;
                fresh += usize::from(pending[value as usize] == 0);
                pending[value as usize] += self.instances.count(row as usize);
            }
            cells.extend(
                touched[..fresh].iter().map(|&value| (value, class, std::mem::take(&mut pending[value as usize]))),
            );
        }
        Contingency::from_cells(&cells, values)
    }
}

/// Replaces each size by the sum of those before it.
pub(crate) fn into_starts(sizes: &mut [u32]) {
    let mut sum = 0;
    for size in sizes {
        sum += std::mem::replace(size, sum);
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
        let (mut starts, mut frequencies) = (vec![0; values + 1], vec![0; values]);
        for &(value, _, count) in cells {
            starts[value as usize] += 1;
            frequencies[value as usize] += count;
        }
        into_starts(&mut starts);
        let (mut next, mut pairs) = (starts.clone(), vec![(0, 0); cells.len()]);
        for &(value, class, count) in cells {
            pairs[next[value as usize] as usize] = (class, count);
            next[value as usize] += 1;
        }
        Contingency { starts, pairs, frequencies }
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
            + self.classes_of(value as usize).partition_point(|&(other, _)| other < class)
    }

    /// Changes the count of a pair that occurs.
    pub fn adjust(&mut self, value: u32, class: u32, change: i32) {
        let cell = self.cell(value, class);
        for count in [&mut self.pairs[cell].1, &mut self.frequencies[value as usize]] {
            *count = count.wrapping_add_signed(change);
        }
    }

    /// Each value that occurs, with its frequency and its class counts.
    fn present(&self) -> impl Iterator<Item = (u32, &[(u32, u32)])> {
        let values = self.frequencies.iter().enumerate().filter(|(_, frequency)| **frequency > 0);
        values.map(|(value, &frequency)| (frequency, self.classes_of(value)))
    }

    pub fn values_present(&self) -> usize {
        self.present().count()
    }

    /// The entropy of the class that remains once the value is known.
    pub fn conditional_entropy(&self, total: u32) -> f64 {
        self.present().fold(0.0, |sum, (frequency, classes)| sum + entropy_term(classes, frequency, total)).abs()
    }

    /// The entropy of the values themselves.
    pub fn split_info(&self, total: u32) -> f64 {
        0.0 - negative_entropy(self.frequencies.iter().copied(), total)
    }

    /// Takes time in proportion to values times classes, since every cell has its place in the one sum.
    pub fn chi_squared(&self, class_counts: &[u32], total: u32) -> f64 {
        let (mut sum, total) = (0.0, f64::from(total));
        for (frequency, classes) in self.present() {
            let expected = |class_count: u32| f64::from(class_count) * f64::from(frequency) / total;
            let mut next = 0;
            for &(class, count) in classes.iter().filter(|&&(_, count)| count > 0) {
                sum = class_counts[next..class as usize].iter().fold(sum, |sum, &absent| sum + expected(absent));
                let expected = expected(class_counts[class as usize]);
                if expected > f64::EPSILON {
                    sum += (expected - f64::from(count)) * (expected - f64::from(count)) / expected;
                }
                next = class as usize + 1;
            }
            sum = class_counts[next..].iter().fold(sum, |sum, &absent| sum + expected(absent));
        }
        sum
    }
}

/// One value's share of the conditional entropy.
fn entropy_term(classes: &[(u32, u32)], frequency: u32, total: u32) -> f64 {
    -negative_entropy(classes.iter().map(|&(_, count)| count), frequency) * f64::from(frequency) / f64::from(total)
}
