//! What the handles of all kinds of model have in common.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;

use actix::Addr;
use nimbl_storage::container::{self, Stored, Verify};

use crate::files::{Output, Outputs};
use crate::system::{Current, Piped, Pool, Supervisor, Workload};
use crate::{Error, Pending, Workers};

/// A model with the actors that search it: a [`Classifier`](crate::Classifier), an [`Index`](crate::vectors::Index) or a
/// [`CnnsClassifier`](crate::vectors::CnnsClassifier).
///
/// Clones share both, and any number of threads may call at once. The actors start with the first batch and stop when
/// the last clone is dropped.
pub struct Handle<M: Workload> {
    pub(crate) pool: Arc<Pool<M>>,
}

impl<M: Workload> Clone for Handle<M> {
    fn clone(&self) -> Self {
        Handle {
            pool: Arc::clone(&self.pool),
        }
    }
}

impl<M: Workload> From<M> for Handle<M> {
    fn from(model: M) -> Self {
        Handle {
            pool: Pool::new(Current::new(Arc::new(model)), Workers::default()),
        }
    }
}

impl<M: Workload + Stored> Handle<M> {
    /// Maps a saved file, and verifies its checksums.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path, Verify::All)
    }

    /// Maps a saved file, and checks as much of it as asked.
    pub fn open_with(path: impl AsRef<Path>, verify: Verify) -> Result<Self, Error> {
        Ok(container::open::<M>(path, verify)?.into())
    }

    /// Reads a copy of what [`Handle::to_bytes`] or [`Handle::save`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Ok(container::from_bytes::<M>("the bytes given", bytes)?.into())
    }

    /// Saves the model. An old file of that name is replaced at a stroke, or not at all.
    ///
    /// It waits for any update of that file to end. To change a file that others change too, use [`Handle::update_saved`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.save_to(Output::create(as_file(path.as_ref()))?)
    }

    /// Saves the model to an output that is already open.
    pub fn save_to(&self, mut output: Output) -> Result<(), Error> {
        self.write_to(&mut output)?;
        Ok(output.commit()?)
    }

    /// Writes the model to an output, and leaves that to be committed with others by [`Output::commit_all`].
    pub fn write_to(&self, output: &mut Output) -> Result<(), Error> {
        let model = self.as_saved()?;
        Ok(output.write_with(|output| container::write(&*model, output))?)
    }

    /// The model in the form in which it is saved. The handle goes on with that, so that it answers as the file does.
    fn as_saved(&self) -> Result<Arc<M>, Error> {
        Ok(self.pool.workload.amend(Stored::for_saving)?)
    }

    /// Opens a saved file, lets `change` update or replace the handle, and saves the result in its place.
    ///
    /// The file is locked throughout, so updates by other threads and processes take turns and none is lost. If `change`
    /// fails, the file stays as it was. `change` must not save to the file itself, as it would wait for this lock.
    ///
    /// ```
    /// # use nimbl::{Changes, Classifier, Dataset, Options};
    /// # let path = std::env::temp_dir().join("nimbl-updated.model");
    /// # Classifier::train(Dataset::collect([(["x"], "es"), (["t"], "s")])?, &Options::default())?.save(&path)?;
    /// let changes = Changes { add: vec![Dataset::collect([(["y"], "ies")])?.examples()?], remove: Vec::new() };
    /// Classifier::update_saved(&path, |classifier| classifier.update(&changes))?;
    /// assert_eq!(Classifier::open(&path)?.classify(["y"])?.label, "ies");
    /// # std::fs::remove_file(path).unwrap();
    /// # Ok::<(), nimbl::Error>(())
    /// ```
    pub fn update_saved<T>(
        path: impl AsRef<Path>,
        change: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let path = as_file(path.as_ref());
        let output = Outputs::default().updating(&[path], &[path])?.create(path)?;
        let mut handle = Self::open(path)?;
        let outcome = change(&mut handle)?;
        handle.save_to(output)?;
        Ok(outcome)
    }

    /// The bytes that a saved file would hold.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let model = self
            .as_saved()
            .expect("vectors that were indexed once can be indexed again");
        container::write(&*model, &mut bytes).expect("memory takes any bytes");
        bytes
    }
}

/// To an [`Output`], `-` is standard output, as on a command line. A handle opens and saves only files.
fn as_file(path: &Path) -> &Path {
    if path == Path::new("-") { Path::new("./-") } else { path }
}

impl<M: Workload> Handle<M> {
    /// The model as it is now, which knows its options and its size. Updates leave this version as it is.
    pub fn model(&self) -> Arc<M> {
        self.pool.workload.get()
    }

    /// Puts another model in the place of this one, for this handle and all its clones. Calls that have begun finish
    /// with the old one.
    pub fn replace(&self, model: M) {
        let Ok(_) = self.pool.workload.replace(|_| Ok::<_, Infallible>(model));
    }

    /// The number of actors and their pattern.
    pub fn workers(&self) -> Workers {
        self.pool.workers
    }

    /// A handle on the same model, and on its updates, with actors of its own.
    pub fn with_workers(&self, workers: Workers) -> Result<Self, Error> {
        Ok(Handle {
            pool: Pool::new(Arc::clone(&self.pool.workload), workers.check()?),
        })
    }

    /// Starts on a batch and returns at once.
    ///
    /// ```
    /// # use nimbl::{Classifier, Dataset, Options, Rows};
    /// # let classifier = Classifier::train(Dataset::collect([(["x"], "es"), (["t"], "s")])?, &Options::default())?;
    /// # pollster::block_on(async {
    /// let predictions = classifier.submit(Rows::collect([["x"], ["t"]])?).await?;
    /// assert_eq!(predictions[1].label, "s");
    /// # Ok::<(), nimbl::Error>(()) })?;
    /// # Ok::<(), nimbl::Error>(())
    /// ```
    pub fn submit(&self, queries: impl Into<M::Queries>) -> Pending<M::Answer> {
        self.pool.submit(Ok(queries.into()))
    }

    /// Whether so few queries are answered sooner on the calling thread than by the actors.
    pub fn is_too_few_to_share(&self, queries: usize) -> bool {
        self.pool.is_too_few_to_share(queries)
    }

    /// Answers a batch: by the actors, or on the calling thread if it is too small to share.
    pub fn answer(&self, queries: impl Into<M::Queries>) -> Result<Vec<M::Answer>, Error> {
        self.pool.answer(queries.into())
    }

    /// Answers batches that another thread draws from `batches`, so that a source which blocks holds back no answer.
    /// Each batch comes with a `T` that is handed back beside its answers. The first error ends the stream.
    pub fn pipe<T: Send + 'static, S>(
        &self,
        batches: S,
    ) -> Result<impl Iterator<Item = Piped<T, M>> + use<T, S, M>, Error>
    where
        S: Iterator<Item = Result<(T, M::Queries), Error>> + Send + 'static,
    {
        let pool = Arc::clone(&self.pool);
        let submit = move |(kept, queries)| (kept, pool.submit(Ok(queries)));
        self.pool.pipe(batches.map(move |batch| batch.map(&submit)))
    }

    /// The supervisor's address, for a program that would rather send it messages. It works while a clone of this
    /// handle lives.
    pub fn address(&self) -> Result<Addr<Supervisor<M>>, Error> {
        self.pool.address()
    }
}

impl<M: Workload + std::fmt::Debug> std::fmt::Debug for Handle<M> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Handle")
            .field("model", &self.model())
            .field("workers", &self.workers())
            .finish()
    }
}
