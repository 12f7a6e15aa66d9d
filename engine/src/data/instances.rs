//! Training instances as ids, column by column.

/// Below this many cells, waking other threads costs more than it saves.
pub(crate) const PARALLEL_CELLS: usize = 20_000;

/// Instances as ids, column by column.
#[derive(Clone, Default)]
pub(crate) struct Instances {
    pub columns: Vec<Vec<u32>>,
    pub classes: Vec<u32>,
    /// Empty if every instance occurs once.
    pub counts: Vec<u32>,
    /// Empty if there are no exemplar weights.
    pub weights: Vec<f64>,
}

impl Instances {
    pub fn len(&self) -> usize {
        self.classes.len()
    }

    #[inline]
    pub fn count(&self, row: usize) -> u32 {
        self.counts.get(row).copied().unwrap_or(1)
    }

    /// Appends one row of `other`.
    pub fn push(&mut self, other: &Instances, row: usize) {
        self.columns.resize_with(other.columns.len(), Vec::new);
        for (column, other) in self.columns.iter_mut().zip(&other.columns) {
            column.extend(other.get(row));
        }
        self.classes.push(other.classes[row]);
        self.counts.extend(other.counts.get(row));
        self.weights.extend(other.weights.get(row));
    }

    /// Appends instances that have counts and weights if these do.
    pub fn append(&mut self, other: Instances) {
        self.columns.resize_with(other.columns.len(), Vec::new);
        for (column, other) in self.columns.iter_mut().zip(other.columns) {
            column.extend(other);
        }
        self.classes.extend(other.classes);
        self.counts.extend(other.counts);
        self.weights.extend(other.weights);
    }

    pub fn select(&self, rows: impl Iterator<Item = usize> + Clone) -> Instances {
        fn pick<T: Copy>(all: &[T], rows: impl Iterator<Item = usize>) -> Vec<T> {
            if all.is_empty() {
                Vec::new()
            } else {
                rows.map(|row| all[row]).collect()
            }
        }
        Instances {
            columns: self.columns.iter().map(|column| pick(column, rows.clone())).collect(),
            classes: pick(&self.classes, rows.clone()),
            counts: pick(&self.counts, rows.clone()),
            weights: pick(&self.weights, rows),
        }
    }

    /// The fewest columns worth giving to a thread of their own.
    pub fn columns_per_task(&self) -> usize {
        PARALLEL_CELLS / self.len().max(1) + 1
    }
}
