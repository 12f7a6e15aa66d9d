//! The mean recall of a sample of queries, and how far it can be trusted.

/// A recall is claimed only if the estimate clears it by this many standard errors.
const STANDARD_ERRORS: f64 = 2.0;

/// The recall of each query as neighbours are found one by one, with the sums that give its mean and variance.
pub(crate) struct Recalls {
    of_query: Vec<f64>,
    sum: f64,
    squares: f64,
}

impl Recalls {
    pub fn new(queries: usize) -> Recalls {
        Recalls {
            of_query: vec![0.0; queries],
            sum: 0.0,
            squares: 0.0,
        }
    }

    pub fn of(recalls: Vec<f64>) -> Recalls {
        Recalls {
            sum: recalls.iter().sum(),
            squares: recalls.iter().map(|recall| recall * recall).sum(),
            of_query: recalls,
        }
    }

    pub fn raise(&mut self, query: usize, gain: f64) {
        let before = self.of_query[query];
        self.of_query[query] += gain;
        self.sum += gain;
        self.squares += gain * (2.0 * before + gain);
    }

    pub fn mean(&self) -> f64 {
        self.sum / self.of_query.len() as f64
    }

    fn variance(&self) -> f64 {
        (self.squares / self.of_query.len() as f64 - self.mean() * self.mean()).max(0.0)
    }

    /// How far from the mean the recall of all such queries may be.
    pub fn uncertainty(&self) -> f64 {
        self.uncertainty_with(self.variance())
    }

    /// The same if their recall were a lower one. The variance grows in proportion to the misses.
    pub fn uncertainty_at(&self, recall: f64) -> f64 {
        let misses = (1.0 - self.mean()).max(f64::EPSILON);
        self.uncertainty_with(self.variance() * ((1.0 - recall) / misses).max(1.0))
    }

    fn uncertainty_with(&self, variance: f64) -> f64 {
        let count = self.of_query.len() as f64;
        // Even if the sample shows no miss, one query in as many as were tried may still fail entirely.
        STANDARD_ERRORS * (variance / count).sqrt().max(1.0 / count)
    }

    /// The recall that can be claimed for queries like these.
    pub fn claimed(&self) -> f32 {
        (self.mean() - self.uncertainty()) as f32
    }
}
