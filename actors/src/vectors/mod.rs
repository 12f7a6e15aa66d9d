//! Searching, clustering and classifying vectors.

// This file has the two handles. `search` has the calls that search an index, and `stream` those for files and pipes.
mod search;
mod stream;

use std::ops::Range;

pub use nimbl_engine::vector::{
    Clustering, CnnsModel, Columns, Distance, Effort, Embedding, Filter, GivenIndexOptions, Id, IdKind, Ids,
    IndexModel, IndexOptions, Match, Queries as VectorQueries, Recall, Representatives, Request, Search, SparseRows,
    Vectors, Wanted,
};
use nimbl_storage::vectors::{VectorBatch, VectorReader};
pub use search::Answers;

use crate::files::{FileError, Input, Records, VectorOptions};
use crate::{Distribution, EngineError, Error, Handle, Prediction, Rows};

/// An index of vectors, with the actors that search it. [`Handle`] has the methods for files and workers.
///
/// ```
/// use nimbl::vectors::{Index, IndexOptions, Search, Vectors};
///
/// let points = Vectors::collect([[0.0, 0.0], [3.0, 4.0], [1.0, 0.0]])?;
/// let index = Index::build(&points, &IndexOptions::default())?;
/// let nearest = index.search_one(&[3.0, 3.0], Search::nearest(2))?;
/// assert_eq!((nearest[0].id, nearest[0].distance, nearest[1].id), (1, 1.0, 2));
/// # Ok::<(), nimbl::Error>(())
/// ```
pub type Index = Handle<IndexModel>;

/// CNNSk, a classifier of vectors, with its actors. [`Handle`] has the methods for files and workers.
///
/// ```
/// use nimbl::Rows;
/// use nimbl::vectors::{IndexOptions, CnnsClassifier, Vectors};
///
/// let points = Vectors::collect([[0.0, 0.0], [0.0, 1.0], [9.0, 9.0], [9.0, 8.0]])?;
/// let classes = Rows::collect([["low"], ["low"], ["high"], ["high"]])?;
/// let classifier = CnnsClassifier::train(&points, &classes, None, &IndexOptions::default())?;
/// assert_eq!(classifier.classify(&Vectors::collect([[8.0, 8.0]])?)?[0].label, "high");
/// # Ok::<(), nimbl::Error>(())
/// ```
pub type CnnsClassifier = Handle<CnnsModel>;

impl Index {
    /// Builds and calibrates an index, on all cores. A vector's id is its row, counted from 0.
    pub fn build(vectors: &Vectors, options: &IndexOptions) -> Result<Index, Error> {
        Ok(IndexModel::build(vectors, options)?.into())
    }

    /// As [`Index::build`], with a distinct id for each vector. Such an index is searched with [`Index::find`].
    pub fn build_with_ids(vectors: &Vectors, ids: &Ids, options: &IndexOptions) -> Result<Index, Error> {
        Ok(IndexModel::build_with_ids(vectors, ids, options)?.into())
    }

    /// Removes ids and adds vectors, for this index and all its clones, while searches go on. Returns the new ids.
    /// See [`IndexModel::changed`].
    pub fn update(&self, add: Option<&Vectors>, remove: &[u32]) -> Result<Range<u32>, Error> {
        let end = self.change(|index| index.updated(add, remove))?;
        Ok(end - add.map_or(0, Vectors::len) as u32..end)
    }

    /// Adds vectors with their ids. A vector replaces any that has its id.
    pub fn add(&self, vectors: &Vectors, ids: &Ids) -> Result<(), Error> {
        self.change(|index| index.changed(Some((vectors, Some(ids))), &Ids::default()))
            .map(drop)
    }

    /// Removes vectors at once. Saving the index erases them.
    pub fn remove(&self, ids: &Ids) -> Result<(), Error> {
        self.change(|index| index.changed(None, ids)).map(drop)
    }

    /// Makes small calls reach their recall on queries like these. See [`IndexModel::calibrated`].
    pub fn calibrate(&self, queries: &Vectors) -> Result<(), Error> {
        self.change(|index| index.calibrated(queries)).map(drop)
    }

    /// The vectors with these ids.
    pub fn get(&self, ids: &Ids) -> Result<Vectors, Error> {
        Ok(self.model().get(ids)?)
    }

    /// Prepares a filter that allows these ids, to be used in any number of requests.
    pub fn filter(&self, ids: Ids) -> Result<Filter, Error> {
        Ok(self.model().filter(ids)?)
    }

    /// Replaces the model, and returns the next id that it will give out.
    fn change(&self, change: impl FnOnce(&IndexModel) -> Result<IndexModel, EngineError>) -> Result<u32, Error> {
        Ok(self.pool.workload.replace(change)?.next_id())
    }
}

impl CnnsClassifier {
    /// Learns from vectors and their classes, given as rows of one cell. Unless `k` is given, leave-one-out chooses it.
    pub fn train(
        vectors: &Vectors,
        classes: &Rows,
        k: Option<usize>,
        options: &IndexOptions,
    ) -> Result<CnnsClassifier, Error> {
        Ok(CnnsModel::train(vectors, classes, k, options)?.into())
    }

    /// Adds and removes vectors with their classes, for this classifier and all its clones, while classification goes
    /// on. See [`CnnsModel::updated`].
    pub fn update(&self, add: Option<(&Vectors, &Rows)>, remove: Option<(&Vectors, &Rows)>) -> Result<(), Error> {
        self.pool.workload.replace(|model| model.updated(add, remove))?;
        Ok(())
    }

    /// Classifies each vector, on all workers.
    pub fn classify(&self, vectors: &Vectors) -> Result<Vec<Prediction>, Error> {
        self.answer((vectors.clone(), Distribution::None))
    }

    /// Classifies a table or svmlight rows in bounded memory, and yields each batch of rows with their predictions.
    pub fn classify_file(
        &self,
        input: Input,
        read: &VectorOptions,
        distribution: Distribution,
    ) -> Result<impl Iterator<Item = Result<(Records, Vec<Prediction>), Error>> + use<>, Error> {
        let named = naming(&input);
        let batches = VectorReader::test_rows(input, read, &self.model())?.map(move |batch| {
            let VectorBatch { vectors, records } = batch?;
            let binary =
                || EngineError::data("a binary file has no rows to add a class to; give a table or svmlight rows");
            Ok((records.ok_or_else(binary)?, (vectors, distribution)))
        });
        Ok(self.pipe(batches)?.map(move |batch| batch.map_err(&named)))
    }
}

/// Gives the engine's errors about queries the name of their file.
fn naming(input: &Input) -> impl Fn(Error) -> Error + use<> {
    let file = input.name().to_string();
    move |error| match error {
        Error::Engine(problem) => FileError::File {
            file: file.clone(),
            problem: problem.into(),
        }
        .into(),
        other => other,
    }
}
