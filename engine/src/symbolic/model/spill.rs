//! Training in bounded memory: instances, counts and segments go in a spill store as soon as they are made.
//!
//! The statistics are taken first, since all segments share one feature order. Each segment then gets the instances of a
//! run of the first feature's values. Together the segments are one sorted trie in pieces, so a query has its own values
//! in just one of them, and an IGTree can be pruned piece by piece.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Contents, Model};
use crate::Error;
use crate::base::packed::Packed;
use crate::data::dataset::Dataset;
use crate::data::instances::Instances;
use crate::data::vocabulary::Vocabulary;
use crate::error::require;
use crate::persist::SpillStore;
use crate::symbolic::igtree::IgTree;
use crate::symbolic::igtree::grow::grow;
use crate::symbolic::igtree::model::TreeModel;
use crate::symbolic::options::{Algorithm, Metric, Options};
use crate::symbolic::statistics::Counts;
use crate::symbolic::statistics::basis::Basis;
use crate::symbolic::statistics::contingency::{ByClass, Contingency};
use crate::symbolic::statistics::value_class_counts::ValueClassCounts;
use crate::symbolic::store::instance_model::InstanceModel;
use crate::symbolic::store::segment::Segment;
use crate::symbolic::store::trie::Trie;

/// The most bytes that building an IGTree takes for a row, that building a trie does, and that either does for a cell.
const BYTES_PER_TREE_ROW: usize = 220;
const BYTES_PER_TRIE_ROW: usize = 60;
const BYTES_PER_CELL: usize = 18;

/// The instances that a [`Dataset`] has handed over.
pub struct SpillTrainer<S> {
    spill_store: Arc<S>,
    memory: usize,
    /// Rows of the feature values, the class, and the number of occurrences less one, which usually takes no byte.
    chunks: Vec<Packed>,
    /// Whether any count is above 1.
    repeats: bool,
}

impl<S: SpillStore> SpillTrainer<S> {
    /// A trainer that keeps training within about this many bytes, apart from the dictionaries and two features' counts.
    pub fn new(spill_store: S, memory: usize) -> SpillTrainer<S> {
        SpillTrainer {
            spill_store: Arc::new(spill_store),
            memory,
            chunks: Vec::new(),
            repeats: false,
        }
    }

    fn rows_at_once(&self, width: usize) -> usize {
        (self.memory / (BYTES_PER_TREE_ROW + BYTES_PER_CELL * width)).max(1)
    }

    /// Does jobs on as many threads as memory allows, if each takes these bytes. The results keep their order.
    fn in_turns<J: Sync, T: Send>(
        &self,
        jobs: &[J],
        bytes: usize,
        work: impl Fn(&J) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let mut results = Vec::new();
        for jobs in jobs.chunks((self.memory / bytes.max(1)).clamp(1, rayon::current_num_threads())) {
            results.extend(jobs.par_iter().map(&work).collect::<Result<Vec<_>, _>>()?);
        }
        Ok(results)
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
        require!(
            instances.weights.is_empty(),
            "exemplar weights need all instances in memory; allow more memory"
        );
        self.repeats |= !instances.counts.is_empty();
        let counts: Vec<u32> = (0..instances.len()).map(|row| instances.count(row) - 1).collect();
        let columns: Vec<&[u32]> = instances
            .columns
            .iter()
            .chain([&instances.classes, &counts])
            .map(Vec::as_slice)
            .collect();
        self.chunks
            .push(self.spill_store.put(Packed::new(instances.len(), &columns))?);
        Ok(())
    }

    /// Learns from what was handed over and what the data set still holds. The model answers as [`Model::train`]'s
    /// would, and lies in the spill store. IB2 needs all instances in memory.
    pub fn train(mut self, mut dataset: Dataset, options: &Options) -> Result<Model, Error> {
        if self.is_empty() {
            return Model::train(dataset, options);
        }
        self.renumber(&dataset.take_new_ids())?;
        self.take(&mut dataset)?;
        let (schema, vocabulary, _) = dataset.into_parts();
        let width = vocabulary.features.len();
        options.check_for(&schema, width)?;
        options.check_numeric_features(width)?;
        if options.algorithm == Algorithm::Ib2 {
            return Model::learn(
                schema,
                vocabulary,
                self.gather(0..width, |chunk| (0..chunk.len()).collect()),
                options,
            );
        }
        let mut counts = self.count_all(&vocabulary, options)?;
        let spill = |feature| self.spill_store.put(feature);
        let basis = Basis::of_counts(schema, Arc::new(vocabulary), &mut counts, options.clone(), Some(&spill))?;
        let first_frequencies = counts.value_counts[basis.features[0].column].frequencies();
        let contents = if options.algorithm == Algorithm::IgTree {
            let tree = self.grow_tree(&basis, first_frequencies)?;
            Contents::Tree(TreeModel { basis, tree })
        } else {
            let segments = self.build_segments(&basis, first_frequencies)?;
            Contents::Instances(InstanceModel::new(basis, segments, Some(counts.value_counts)))
        };
        let spill_store = Arc::clone(&self.spill_store);
        Ok(Model {
            contents,
            release_pages: Some(Arc::new(move || spill_store.release())),
        })
    }

    /// Gives the chunks the ids that their values got when the types were recognised. An empty list changes none.
    fn renumber(&mut self, new_ids: &[Vec<u32>]) -> Result<(), Error> {
        if new_ids.iter().all(Vec::is_empty) {
            return Ok(());
        }
        for chunk in &mut self.chunks {
            let renumbered = |column: usize| {
                let new_ids = new_ids.get(column).filter(|new_ids| !new_ids.is_empty());
                let old = (0..chunk.len()).map(|row| chunk.get(row, column));
                old.map(|id| new_ids.map_or(id, |new_ids| new_ids[id as usize]))
                    .collect()
            };
            let columns: Vec<Vec<u32>> = (0..chunk.width()).map(renumbered).collect();
            let columns: Vec<&[u32]> = columns.iter().map(Vec::as_slice).collect();
            *chunk = self.spill_store.put(Packed::new(chunk.len(), &columns))?;
        }
        Ok(())
    }

    fn count_all(&self, vocabulary: &Vocabulary, options: &Options) -> Result<Counts, Error> {
        let width = vocabulary.features.len();
        let mut classes = vec![0; vocabulary.classes.len()];
        self.each_chunk(|chunk| {
            for row in 0..chunk.len() {
                classes[chunk.get(row, width) as usize] += chunk.get(row, width + 1) + 1;
            }
        });
        let count_column = |&column: &usize| {
            if options.metric_of(column) == Metric::Ignore {
                return Ok(ValueClassCounts::default());
            }
            let counts = self.count(column, vocabulary.features[column].len(), classes.len());
            self.spill_store.put(ValueClassCounts::new(&counts))
        };
        let columns: Vec<usize> = (0..width).collect();
        let value_counts = self.in_turns(&columns, self.memory / 2, count_column)?;
        Ok(Counts { classes, value_counts })
    }

    fn each_chunk(&self, mut visit: impl FnMut(&Packed)) {
        for chunk in &self.chunks {
            visit(chunk);
            self.spill_store.release();
        }
    }

    fn count(&self, column: usize, values: usize, classes: usize) -> Contingency {
        let mut total = Contingency::of_values((0..values).map(|_| []));
        self.each_chunk(|chunk| {
            let instances = self.unpack(chunk, [column], 0..chunk.len());
            total = total.plus(&ByClass::new(&instances, classes).count(&instances.columns[column], values));
        });
        total
    }

    /// The given columns of the rows that are `wanted` of each chunk.
    fn gather(
        &self,
        columns: impl IntoIterator<Item = usize> + Clone,
        mut wanted: impl FnMut(&Packed) -> Vec<usize>,
    ) -> Instances {
        let mut all = Instances::default();
        self.each_chunk(|chunk| {
            let rows = wanted(chunk);
            all.append(self.unpack(chunk, columns.clone(), rows.iter().copied()));
        });
        all
    }

    fn trie_of(&self, piece: &Piece, order: &[usize]) -> Trie {
        let mut turns = (0..piece.of).cycle();
        let wanted = |chunk: &Packed| {
            let mut rows = chunk.rows_with(order[0], piece.values.clone());
            rows.retain(|_| turns.next() == Some(piece.turn));
            rows
        };
        let instances = self.gather(order.iter().copied(), wanted);
        Trie::build(&instances, 0..instances.len(), order)
    }

    /// A tree needs all rows of a first value together, to know its label. Its pieces are joined, so they may be small.
    fn grow_tree(&self, basis: &Basis, first_frequencies: &[u32]) -> Result<IgTree, Error> {
        let runs = runs(first_frequencies, self.rows_at_once(basis.width()).div_ceil(2));
        let most_rows = runs.iter().map(|&(_, rows)| rows).max().unwrap_or(0);
        let pieces: Vec<_> = runs
            .into_iter()
            .map(|(values, _)| Piece { values, turn: 0, of: 1 })
            .collect();
        let order = basis.order();
        let grow_piece = |piece: &Piece| self.spill_store.put(grow(basis, &self.trie_of(piece, &order)));
        let bytes = most_rows * (BYTES_PER_TREE_ROW + BYTES_PER_CELL * basis.width());
        IgTree::join(&self.in_turns(&pieces, bytes, grow_piece)?, &*self.spill_store)
    }

    /// A first value with too many rows for one segment is dealt out over several.
    fn build_segments(&self, basis: &Basis, first_frequencies: &[u32]) -> Result<Vec<Segment>, Error> {
        let most_rows = self
            .rows_at_once(basis.width())
            .min(basis.instances().div_ceil(basis.options.segments));
        let mut pieces = Vec::new();
        for (values, rows) in runs(first_frequencies, most_rows) {
            let of = rows.div_ceil(most_rows);
            pieces.extend((0..of).map(|turn| Piece {
                values: values.clone(),
                turn,
                of,
            }));
        }
        let order = basis.order();
        let build = |piece: &Piece| {
            self.spill_store
                .put(Segment::around(basis, self.trie_of(piece, &order), None))
        };
        let bytes = most_rows * (BYTES_PER_TRIE_ROW + BYTES_PER_CELL * basis.width());
        let mut segments = self.in_turns(&pieces, bytes, build)?;
        // Rows that count many times can leave a piece without any.
        segments.retain(|segment| !segment.trie.is_empty());
        Ok(segments)
    }

    /// Some columns of some rows of a chunk. The other columns stay empty.
    fn unpack(
        &self,
        chunk: &Packed,
        columns: impl IntoIterator<Item = usize>,
        rows: impl Iterator<Item = usize> + Clone,
    ) -> Instances {
        let width = chunk.width() - 2;
        let cells = |column| rows.clone().map(move |row| chunk.get(row, column));
        let mut instances = Instances {
            columns: vec![Vec::new(); width],
            ..Instances::default()
        };
        for column in columns {
            instances.columns[column] = cells(column).collect();
        }
        instances.classes = cells(width).collect();
        if self.repeats {
            instances.counts = cells(width + 1).map(|repeats| repeats + 1).collect();
        }
        instances
    }
}

/// Every so many of the rows whose first feature has one of some values.
struct Piece {
    values: Range<u32>,
    turn: usize,
    of: usize,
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
