//! Searching, clustering and classifying vectors.

use std::ops::Range;

pub use nimbl_engine::vector::{
    Clustering, CnnsModel, Columns, Distance, Effort, Embedding, GivenIndexOptions, IndexModel, IndexOptions, Match,
    Queries as VectorQueries, Representatives, Search, SparseRows, Vectors,
};
use nimbl_storage::vectors::{VectorBatch, VectorReader};

use crate::files::{FileError, Input, Records, VectorOptions, Warning};
use crate::system::Piped;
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

    /// Adds vectors and removes ids, for this index and all its clones, while searches go on. Returns the new ids.
    /// See [`IndexModel::updated`].
    pub fn update(&self, add: Option<&Vectors>, remove: &[u32]) -> Result<Range<u32>, Error> {
        let first = self
            .pool
            .workload
            .replace(|index| index.updated(add, remove))?
            .next_id();
        Ok(first..first + add.map_or(0, Vectors::len) as u32)
    }

    /// The neighbours of each query, nearest first, found by all workers.
    pub fn search(&self, queries: &Vectors, search: Search) -> Result<Vec<Vec<Match>>, Error> {
        self.answer(VectorQueries {
            vectors: queries.clone(),
            search,
        })
    }

    /// The neighbours of one dense vector, found on the calling thread.
    pub fn search_one(&self, query: &[f32], search: Search) -> Result<Vec<Match>, Error> {
        let vectors = Vectors::collect([query])?;
        let mut answers = self.pool.answer_here(&VectorQueries { vectors, search })?;
        Ok(answers.swap_remove(0))
    }

    /// Searches a file of queries in bounded memory, and yields the neighbours batch by batch, each with any warnings about its rows.
    pub fn search_file(
        &self,
        input: Input,
        read: &VectorOptions,
        search: Search,
    ) -> Result<impl Iterator<Item = Piped<Vec<Warning>, IndexModel>> + use<>, Error> {
        let named = naming(&input);
        let batches = VectorReader::queries(input, read, &self.model())?.map(move |batch| {
            let VectorBatch { vectors, records } = batch?;
            Ok((
                records.map(|records| records.warnings).unwrap_or_default(),
                VectorQueries { vectors, search },
            ))
        });
        Ok(self.pipe(batches)?.map(move |batch| batch.map_err(&named)))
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
