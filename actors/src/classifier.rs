//! The handle through which a program trains and uses a model.

use nimbl_engine::symbolic::BATCH_SIZES;
use nimbl_storage::table::Reader;

use crate::columns::{Column, Notation, Table, Typing};
use crate::files::{Input, ReadOptions, Records, Update, Warning};
use crate::{Changes, Dataset, Details, EngineError, Error, Handle, Model, Options, Prediction, Queries, Rows};

/// A model over symbolic and numeric features, with the actors that search it.
/// [`Handle`] has the methods for files, workers and futures.
pub type Classifier = Handle<Model>;

impl Classifier {
    /// Learns from instances in memory.
    pub fn train(dataset: Dataset, options: &Options) -> Result<Classifier, Error> {
        Ok(Model::train(dataset, options)?.into())
    }

    /// Learns from typed columns, with the class of each row. The types of any [text](Column::text) are recognised.
    /// To overrule a type, or to add several tables, build a [`Dataset`].
    pub fn train_table(table: &Table, classes: &Column, options: &Options) -> Result<Classifier, Error> {
        let mut dataset = Dataset::default();
        dataset.add_table(table, classes)?;
        dataset.recognise(&Typing::default())?;
        let mut options = options.clone();
        options.numeric_features.extend(dataset.schema.numeric_features());
        Classifier::train(dataset, &options)
    }

    /// A classifier on the same instances with other options: see [`Model::with_options`].
    pub fn with_options(&self, options: &Options) -> Result<Classifier, Error> {
        Classifier::from(self.model().with_options(options)?).with_workers(self.workers())
    }

    /// Adds and removes instances, for this classifier and all its clones, while queries go on. Each request is answered
    /// wholly by the model before or by the model after. See [`Model::updated`].
    ///
    /// ```
    /// use nimbl::{Changes, Classifier, Dataset, Examples, Options, Rows};
    ///
    /// let classifier = Classifier::train(Dataset::collect([(["x"], "es"), (["t"], "s")])?, &Options::default())?;
    /// let more = Examples { features: Rows::collect([["y"]])?, classes: Rows::collect([["ies"]])?, ..Examples::default() };
    /// classifier.update(&Changes { add: vec![more], ..Changes::default() })?;
    /// assert_eq!(classifier.classify(["y"])?.label, "ies");
    /// # Ok::<(), nimbl::Error>(())
    /// ```
    pub fn update(&self, changes: &Changes) -> Result<(), Error> {
        self.pool.workload.replace(|model| model.updated(changes))?;
        Ok(())
    }

    /// As [`Classifier::update`], adding the rows of a table with their classes.
    pub fn add_table(&self, table: &Table, classes: &Column) -> Result<(), Error> {
        let tables = [(table.clone(), classes.clone())];
        self.pool
            .workload
            .replace(|model| model.with_tables(&tables, &Typing::default()))?;
        Ok(())
    }

    /// As [`Classifier::update`], removing one occurrence of each row of a table.
    pub fn remove_table(&self, table: &Table, classes: &Column) -> Result<(), Error> {
        let tables = [(table.clone(), classes.clone())];
        self.pool
            .workload
            .replace(|model| model.without_tables(&tables, Notation::default()))?;
        Ok(())
    }

    /// As [`Classifier::update`], with the rows of data files. Returns any warnings about them.
    pub fn update_from_files(
        &self,
        add: Option<Input>,
        remove: Option<Input>,
        read: &ReadOptions,
    ) -> Result<Vec<Warning>, Error> {
        let model = self.model();
        read.check_against(&model)?;
        let load = |input: Option<Input>| match input {
            Some(input) => Reader::changes_for(input, read, &model),
            None => Ok(Default::default()),
        };
        let added = load(add)?;
        let removed = load(remove)?;
        self.pool.workload.replace(|model| {
            let mut model = model.clone();
            if !added.tables.is_empty() {
                let grown = model.with_tables(&added.tables, &added.typing);
                model = grown.map_err(|error| locate(error, &added))?;
            }
            if !removed.tables.is_empty() || added.tables.is_empty() {
                let shrunk = model.without_tables(&removed.tables, removed.typing.notation);
                model = shrunk.map_err(|error| locate(error, &removed))?;
            }
            Ok::<_, Error>(model)
        })?;
        Ok([added.origin.warnings(), removed.origin.warnings()].concat())
    }

    /// Classifies one row of feature values, on the calling thread.
    pub fn classify(&self, row: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<Prediction, Error> {
        self.explain(row, Details::default())
    }

    /// Classifies one row, and gives the votes and the neighbours as asked.
    ///
    /// ```
    /// use nimbl::{Classifier, Dataset, Details, Options};
    ///
    /// let data = Dataset::collect([(["o", "x"], "es"), (["a", "x"], "es"), (["a", "t"], "s")])?;
    /// let prediction = Classifier::train(data, &Options::default())?.explain(["i", "x"], Details::ALL)?;
    /// assert_eq!(prediction.distribution[0].score, 2.0);
    /// assert_eq!(prediction.neighbours[0].vectors.len(), 2);
    /// # Ok::<(), nimbl::Error>(())
    /// ```
    pub fn explain(&self, row: impl IntoIterator<Item: AsRef<[u8]>>, details: Details) -> Result<Prediction, Error> {
        let rows = Rows::collect([row])?;
        let mut predictions = self.pool.answer_here(&Queries { rows, details })?;
        Ok(predictions.swap_remove(0))
    }

    /// Classifies many rows on all workers, and returns the predictions in their order.
    pub fn classify_batch<R: IntoIterator<Item: AsRef<[u8]>>>(
        &self,
        rows: impl IntoIterator<Item = R>,
    ) -> Result<Vec<Prediction>, Error> {
        self.pool.answer(Rows::collect(rows)?.into())
    }

    /// Classifies the rows of a table on all workers. Its columns are matched by name, and read as the schema says.
    pub fn classify_table(&self, table: &Table) -> Result<Vec<Prediction>, Error> {
        let rows = self.model().interpreter(Notation::default()).read(table.clone())?;
        self.pool.answer(rows.into())
    }

    /// Classifies any number of rows in bounded memory. A batch with a bad row gives one error, which ends the stream.
    ///
    /// ```
    /// # use nimbl::{Classifier, Dataset, Details, Options};
    /// # let classifier = Classifier::train(Dataset::collect([(["x"], "es"), (["t"], "s")])?, &Options::default())?;
    /// let endless = std::iter::repeat(["x"]);
    /// for prediction in classifier.classify_stream(endless, Details::default()).take(10_000) {
    ///     assert_eq!(prediction?.label, "es");
    /// }
    /// # Ok::<(), nimbl::Error>(())
    /// ```
    pub fn classify_stream<R: IntoIterator<Item: AsRef<[u8]>>>(
        &self,
        rows: impl IntoIterator<Item = R>,
        details: Details,
    ) -> impl Iterator<Item = Result<Prediction, Error>> {
        let mut rows = rows.into_iter().fuse();
        let batches = std::iter::from_fn(move || match Rows::collect(rows.by_ref().take(BATCH_SIZES.1)) {
            Ok(rows) if rows.is_empty() => None,
            rows => Some(rows.map(|rows| Queries { rows, details }).map_err(Error::from)),
        });
        let mut outcomes = self.pool.stream(batches);
        let mut predictions = Vec::new().into_iter();
        let mut failed = false;
        std::iter::from_fn(move || {
            while !failed {
                if let Some(prediction) = predictions.next() {
                    return Some(Ok(prediction));
                }
                match outcomes.next()? {
                    Ok(batch) => predictions = batch.into_iter(),
                    Err(error) => {
                        failed = true;
                        return Some(Err(error));
                    }
                }
            }
            None
        })
    }

    /// Classifies a data file in bounded memory, and yields each batch of its rows with their predictions.
    pub fn classify_file(
        &self,
        input: Input,
        read: &ReadOptions,
        details: Details,
    ) -> Result<impl Iterator<Item = Result<(Records, Vec<Prediction>), Error>> + use<>, Error> {
        self.model().check_details(details)?;
        self.pipe(Reader::queries_for(input, read, &self.model()).map(move |records| {
            let records = records?;
            let rows = records.features.clone();
            Ok((records, Queries { rows, details }))
        }))
    }
}

/// Gives an error about one row of an update its file and line.
fn locate(mut error: EngineError, update: &Update) -> Error {
    match error.row_mut() {
        Some(_) => update.origin.locate(error).into(),
        None => error.into(),
    }
}
