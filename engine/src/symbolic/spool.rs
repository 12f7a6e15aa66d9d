//! Training in bounded memory: instances, counts and segments go on a shelf as soon as they are made.
//!
//! The statistics are taken first, since all segments share one feature order. Each segment then gets the instances of a
//! run of the first feature's values. Together the segments are one sorted trie in pieces, so a query has its own values
//! in just one of them, and an IGTree can be pruned piece by piece.

use std::ops::Range;
use std::sync::Arc;

use super::contingency::{ByClass, Contingency};
use super::dataset::{Dataset, Instances};
use super::igtree::IgTree;
use super::ledger::Ledger;
use super::model::Model;
use super::options::{Algorithm, Metric, Options};
use super::statistics::Counts;
use super::trie::Trie;
use crate::Error;
use crate::error::require;
use crate::packed::Packed;
use crate::persist::Shelf;

/// The most bytes that building takes for a row and for each of its cells. An IGTree's nodes account for most of it.
const BYTES_PER_ROW: usize = 220;
const BYTES_PER_CELL: usize = 18;

/// The instances that a [`Dataset`] has handed over.
pub struct Spool<S> {
    shelf: Arc<S>,
    memory: usize,
    /// Rows of the feature values, the class and the count.
    chunks: Vec<Packed>,
}

impl<S: Shelf> Spool<S> {
    /// A spool that keeps training within about this many bytes, apart from the dictionaries and one feature's counts.
    pub fn new(shelf: S, memory: usize) -> Spool<S> {
        Spool { shelf: Arc::new(shelf), memory, chunks: Vec::new() }
    }

    fn rows_at_once(&self, width: usize) -> usize {
        (self.memory / (BYTES_PER_ROW + BYTES_PER_CELL * width)).max(1)
    }

    /// Whether the data set holds as many rows as memory allows.
    pub fn is_due(&self, dataset: &Dataset) -> bool {
        dataset.len() >= self.rows_at_once(dataset.width())
    }

    /// Whether nothing has been handed over.
    pub fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    /// Takes over the data set's instances. It keeps its dictionaries, and can be given more.
    pub fn take(&mut self, dataset: &mut Dataset) -> Result<(), Error> {
        let instances = dataset.hand_over();
        require!(instances.weights.is_empty(), "exemplar weights need all instances in memory; allow more memory");
        let counts: Vec<u32> = (0..instances.len()).map(|row| instances.count(row) - 1).collect();
        let columns: Vec<&[u32]> =
            instances.columns.iter().chain([&instances.classes, &counts]).map(Vec::as_slice).collect();
        self.chunks.push(self.shelf.put(Packed::new(instances.len(), &columns))?);
        Ok(())
    }

    /// Learns from what was handed over and what the data set still holds. The model answers as [`Model::train`]'s
    /// would, and lies on the shelf. IB2 needs all instances in memory.
    pub fn train(mut self, mut dataset: Dataset, options: &Options) -> Result<Model, Error> {
        if self.is_empty() {
            return Model::train(dataset, options);
        }
        self.take(&mut dataset)?;
        let (schema, vocabulary, _) = dataset.into_parts();
        let width = vocabulary.features.len();
        options.check_for(width)?;
        if options.algorithm == Algorithm::Ib2 {
            return Model::learn(schema, vocabulary, self.gather(0..width, |_, _| true), options);
        }
        let mut classes = vec![0; vocabulary.classes.len()];
        self.each_chunk(|chunk| {
            (0..chunk.len()).for_each(|row| classes[chunk.get(row, width) as usize] += chunk.get(row, width + 1) + 1)
        });
        let ledger = |column: usize| match options.metric_of(column) {
            Metric::Ignore => Ok(Ledger::default()),
            _ => self.shelf.put(Ledger::new(&self.count(column, vocabulary.features[column].len(), classes.len()))),
        };
        let ledgers = (0..width).map(ledger).collect::<Result<_, _>>()?;
        let mut model = Model::of_counts(schema, Arc::new(vocabulary), Counts { classes, ledgers }, options.clone())?;
        self.fill(&mut model)?;
        let shelf = Arc::clone(&self.shelf);
        model.runtime.release = Some(Arc::new(move || shelf.release()));
        Ok(model)
    }

    fn each_chunk(&self, mut visit: impl FnMut(&Packed)) {
        for chunk in &self.chunks {
            visit(chunk);
            self.shelf.release();
        }
    }

    fn count(&self, column: usize, values: usize, classes: usize) -> Contingency {
        let mut total = Contingency::of_values((0..values).map(|_| []));
        self.each_chunk(|chunk| {
            let instances = unpack(chunk, [column], 0..chunk.len());
            total = total.plus(&ByClass::new(&instances, classes).count(&instances.columns[column], values));
        });
        total
    }

    /// The given columns of the rows that are `wanted`, which is asked of each row in turn.
    fn gather(
        &self,
        columns: impl IntoIterator<Item = usize> + Clone,
        mut wanted: impl FnMut(&Packed, usize) -> bool,
    ) -> Instances {
        let mut all = Instances::default();
        self.each_chunk(|chunk| {
            let rows: Vec<usize> = (0..chunk.len()).filter(|&row| wanted(chunk, row)).collect();
            all.append(unpack(chunk, columns.clone(), rows.iter().copied()));
        });
        all
    }

    fn fill(&self, model: &mut Model) -> Result<(), Error> {
        let (order, is_tree) = (model.order(), model.options.algorithm == Algorithm::IgTree);
        let most = self.rows_at_once(model.width()).min(model.instances().div_ceil(model.options.segments));
        let mut trees = Vec::new();
        for (values, size) in runs(model.statistics.ledgers[order[0]].frequencies(), most) {
            // A value with too many rows is divided over several tries. A tree needs it whole, to know its label.
            let pieces = if is_tree { 1 } else { size.div_ceil(most) };
            for piece in 0..pieces {
                let mut turns = (0..pieces).cycle();
                let instances = self.gather(order.iter().copied(), |chunk, row| {
                    values.contains(&chunk.get(row, order[0])) && turns.next() == Some(piece)
                });
                if instances.len() > 0 {
                    let trie = Trie::build(&instances, 0..instances.len(), &order);
                    drop(instances);
                    if is_tree {
                        trees.push(self.shelf.put(IgTree::build(model, &trie))?);
                    } else {
                        model.segments.push(self.shelf.put(model.refit(trie, None))?);
                    }
                }
            }
        }
        if is_tree {
            model.tree = Some(IgTree::join(&trees, &*self.shelf)?);
            model.statistics.ledgers.clear();
        }
        Ok(())
    }
}

/// Some columns of some rows of a chunk. The other columns stay empty.
fn unpack(
    chunk: &Packed,
    columns: impl IntoIterator<Item = usize>,
    rows: impl Iterator<Item = usize> + Clone,
) -> Instances {
    let (width, cells) = (chunk.width() - 2, |column| rows.clone().map(move |row| chunk.get(row, column)));
    let mut instances = Instances { columns: vec![Vec::new(); width], ..Instances::default() };
    columns.into_iter().for_each(|column| instances.columns[column] = cells(column).collect());
    instances.classes = cells(width).collect();
    instances.counts = cells(width + 1).map(|repeats| repeats + 1).collect();
    instances
}

/// Runs of values with at most `most` instances together, unless one value alone has more, and their sizes.
fn runs(frequencies: &[u32], most: usize) -> Vec<(Range<u32>, usize)> {
    let mut runs: Vec<(Range<u32>, usize)> = Vec::new();
    for (&frequency, value) in frequencies.iter().zip(0..) {
        match runs.last_mut().filter(|(_, size)| size + frequency as usize <= most) {
            Some((values, size)) => (values.end, *size) = (value + 1, *size + frequency as usize),
            None => runs.push((value..value + 1, frequency as usize)),
        }
    }
    runs
}
