//! An index as one call sees it: only the ids that it allows, and only as far as its radius.

use std::sync::Arc;

use super::IndexModel;
use super::radius::Radius;
use crate::Error;
use crate::vector::request::{Request, Wanted};

/// What marks an index as the view of one call.
#[derive(Clone)]
pub(super) struct View {
    pub radius: Option<Arc<Radius>>,
    /// Whether a filter hides some of the vectors.
    pub is_filtered: bool,
}

impl IndexModel {
    /// The index that answers a request with so many queries, given [`Request::search`] with each batch.
    ///
    /// It is for searching only. If the vectors have ids of their own, [`IndexModel::id_of_match`] of this view turns
    /// the numbers in its matches into those.
    #[doc(hidden)]
    pub fn view(&self, request: &Request, queries: usize) -> Result<IndexModel, Error> {
        request.search().check()?;
        let radius = match request.wanted {
            Wanted::Nearest(_) => None,
            Wanted::Within(radius) => Some(Arc::new(Radius::new(radius, self)?)),
        };
        let mut view = self.clone();
        if let Some(filter) = &request.allow {
            view.segments = filter.apply(self, queries)?;
        }
        view.view = Some(View {
            radius,
            is_filtered: view.len() < self.len(),
        });
        Ok(view)
    }

    pub(super) fn radius(&self) -> Option<&Radius> {
        self.view.as_ref()?.radius.as_deref()
    }
}
