//! Many sums over one list of terms, each with a few terms changed.
//!
//! Rounding makes every such sum need all its additions, in order, to equal that of a model trained anew. But two sums
//! that ever become equal stay so, and most do, since many values have the same counts. So only the distinct ones are
//! carried on, and the cost stays near that of one pass.

/// Equal sums are looked for once there are this many more than after the last look.
const SLACK: usize = 16;

/// A running sum, and the variants that have branched off it.
#[derive(Default)]
pub(crate) struct Sums {
    unchanged: f64,
    /// The distinct variants, and the number of each.
    running: Vec<f64>,
    numbers: Vec<usize>,
    /// For each variant, an earlier one that it became equal to, or else itself.
    equals: Vec<usize>,
    merge_at: usize,
}

impl Sums {
    /// The sum so far, with no term changed.
    pub fn unchanged(&self) -> f64 {
        self.unchanged
    }

    /// Adds a term to the sum and to all its variants.
    #[inline]
    pub fn add(&mut self, term: f64) {
        if term != 0.0 {
            self.unchanged += term;
            for sum in self.running.iter_mut() {
                *sum += term;
            }
        }
    }

    /// Starts a variant, whose terms so far come to `sum`.
    pub fn branch(&mut self, sum: f64) {
        self.running.push(sum);
        self.numbers.push(self.equals.len());
        self.equals.push(self.equals.len());
        if self.running.len() >= self.merge_at {
            self.merge_equals();
        }
    }

    fn merge_equals(&mut self) {
        let mut variants: Vec<_> = self
            .running
            .drain(..)
            .map(f64::to_bits)
            .zip(self.numbers.drain(..))
            .collect();
        variants.sort_unstable();
        for equal in variants.chunk_by(|a, b| a.0 == b.0) {
            let (bits, first) = equal[0];
            self.running.push(f64::from_bits(bits));
            self.numbers.push(first);
            for &(_, number) in equal.iter() {
                self.equals[number] = first;
            }
        }
        self.merge_at = 2 * self.running.len() + SLACK;
    }

    /// The variants, in the order in which they branched off.
    pub fn finish(self) -> Vec<f64> {
        let mut sums = vec![0.0; self.equals.len()];
        for (&number, &sum) in self.numbers.iter().zip(&self.running) {
            sums[number] = sum;
        }
        for (number, &earlier) in self.equals.iter().enumerate() {
            sums[number] = sums[earlier];
        }
        sums
    }
}

/// For each change, given by rising place, the left-to-right sum of the terms with that one replaced.
pub(crate) fn with_one_changed(terms: &[f64], changes: &[(usize, f64)]) -> Vec<f64> {
    let mut sums = Sums::default();
    let mut changes = changes.iter().peekable();
    for (place, &term) in terms.iter().enumerate() {
        let before = sums.unchanged();
        sums.add(term);
        while let Some((_, changed)) = changes.next_if(|change| change.0 == place) {
            sums.branch(before + changed);
        }
    }
    sums.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sum_has_the_bits_of_adding_its_terms_in_order() {
        let terms: Vec<f64> = (0..3000).map(|place| f64::from(place * 7 % 5) / 3001.0).collect();
        let changes: Vec<_> = (0..terms.len())
            .flat_map(|place| [(place, 0.0), (place, terms[place] / 3.0)])
            .collect();
        let plainly = |&(changed, new): &(usize, f64)| {
            terms.iter().enumerate().fold(0.0, |sum, (place, &term)| {
                sum + if place == changed { new } else { term }
            })
        };
        assert_eq!(
            with_one_changed(&terms, &changes),
            changes.iter().map(plainly).collect::<Vec<_>>()
        );
    }

    #[test]
    fn equal_sums_are_carried_once() {
        let mut sums = Sums::default();
        for _ in 0..100_000 {
            let before = sums.unchanged();
            sums.add(1.0 / 99_999.0);
            sums.branch(before);
            assert!(sums.running.len() <= 2 + SLACK);
        }
    }
}
