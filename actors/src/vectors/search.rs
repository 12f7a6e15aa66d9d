//! Searching an index for queries that are in memory.

use std::sync::Arc;

use nimbl_engine::vector::{QuerySample, Settlement};

use super::{Id, IdKind, Index, IndexModel, Match, Recall, Request, Search, VectorQueries, Vectors};
use crate::Error;

/// The matches of some queries, with what is known about their recall.
#[derive(Debug)]
pub struct Answers {
    /// The view of the index that was searched, which knows the ids.
    view: Arc<IndexModel>,
    matches: Vec<Vec<Match>>,
    recall: Recall,
}

impl Answers {
    /// What a [view](IndexModel::view) has answered.
    #[doc(hidden)]
    pub fn new(view: Arc<IndexModel>, matches: Vec<Vec<Match>>, recall: Recall) -> Answers {
        Answers { view, matches, recall }
    }

    /// The number of queries.
    pub fn len(&self) -> usize {
        self.matches.len()
    }

    /// Whether there were no queries.
    pub fn is_empty(&self) -> bool {
        self.matches.is_empty()
    }

    /// The matches of each query, nearest first and with ties broken by id.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = impl ExactSizeIterator<Item = Match<Id<'_>>>> {
        (0..self.len()).map(|query| self.of(query))
    }

    /// The matches of one query. One past the last has none.
    pub fn of(&self, query: usize) -> impl ExactSizeIterator<Item = Match<Id<'_>>> {
        let matches = self.matches.get(query).map_or(&[][..], Vec::as_slice).iter();
        matches.map(|found| Match::new(self.view.id_of_match(found.id), found.distance))
    }

    /// The share of the true neighbours that was found, as far as it is known.
    pub fn recall(&self) -> Recall {
        self.recall
    }

    /// Whether the ids are integers or strings, unless the index has never held a vector.
    pub fn id_kind(&self) -> Option<IdKind> {
        self.view.id_kind()
    }

    /// The number of vectors that were searched: all of the index, or those that a filter allowed.
    pub fn searched(&self) -> usize {
        self.view.len()
    }
}

impl Index {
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

    /// As [`Index::search`], for any kind of id and any request, and with the recall that was measured.
    ///
    /// ```
    /// use nimbl::vectors::{Id, Ids, Index, IndexOptions, Request, Vectors};
    ///
    /// let points = Vectors::collect([[0.0, 0.0], [3.0, 4.0], [1.0, 0.0]])?;
    /// let index = Index::build_with_ids(&points, &Ids::strings(["a", "b", "c"]), &IndexOptions::default())?;
    /// let filter = index.filter(Ids::strings(["a", "c"]))?;
    /// let answers = index.find(&Vectors::collect([[3.0, 3.0]])?, &Request::within(4.0).allowing(&filter))?;
    /// assert_eq!(Vec::from_iter(answers.of(0).map(|found| found.id)), [Id::Text("c")]);
    /// # Ok::<(), nimbl::Error>(())
    /// ```
    pub fn find(&self, queries: &Vectors, request: &Request) -> Result<Answers, Error> {
        let view = Arc::new(self.model().view(request, queries.len())?);
        if !self.is_too_few_to_share(queries.len()) {
            return pollster::block_on(self.find_in(view, queries.clone(), request.search()));
        }
        let Settlement { search, recall } = view.unmeasured(request.search());
        let vectors = queries.clone();
        let matches = self.pool.answer_here_with(&view, &VectorQueries { vectors, search })?;
        Ok(Answers::new(view, matches, recall))
    }

    /// As [`Index::find`], for any executor. Only the preparing of a new filter is done on the calling thread.
    pub async fn find_async(&self, queries: Vectors, request: &Request) -> Result<Answers, Error> {
        let view = Arc::new(self.model().view(request, queries.len())?);
        self.find_in(view, queries, request.search()).await
    }

    /// How a call's queries are to be searched, for a caller that cuts them into batches and shares those out itself.
    #[doc(hidden)]
    pub async fn settle(&self, view: &Arc<IndexModel>, queries: &Vectors, search: Search) -> Result<Settlement, Error> {
        if !view.measures(queries.len(), search) {
            return Ok(view.unmeasured(search));
        }
        self.measure(view, QuerySample::default().of(queries), search).await
    }

    pub(super) async fn measure(
        &self,
        view: &Arc<IndexModel>,
        sample: QuerySample,
        search: Search,
    ) -> Result<Settlement, Error> {
        let ask = |queries| self.pool.submit_to(Some(Arc::clone(view)), Ok(queries));
        view.measure(sample, search, ask).await
    }

    async fn find_in(&self, view: Arc<IndexModel>, vectors: Vectors, search: Search) -> Result<Answers, Error> {
        let Settlement { search, recall } = self.settle(&view, &vectors, search).await?;
        let queries = VectorQueries { vectors, search };
        let matches = self.pool.submit_to(Some(Arc::clone(&view)), Ok(queries)).await?;
        Ok(Answers::new(view, matches, recall))
    }
}
