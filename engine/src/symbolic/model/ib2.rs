//! IB2: keeping only the instances that those kept before them classify wrongly.
//!
//! Each instance depends on the fate of the one before, so a plain IB2 could search for only one at a time. Here a round
//! of them is searched together among the instances of earlier rounds, and then one by one among the few that the round
//! itself has kept.

use crate::data::dictionary::UNSEEN;
use crate::data::instances::Instances;
use crate::predict::prediction::Details;
use crate::symbolic::answer::batch::Scratch;
use crate::symbolic::metric::tolerance::scale_of;
use crate::symbolic::options::Metric;
use crate::symbolic::search::found::Found;
use crate::symbolic::search::query::EncodedBatch;
use crate::symbolic::search::request::Request;
use crate::symbolic::statistics::basis::Basis;
use crate::symbolic::statistics::profiles::NO_PROFILE;
use crate::symbolic::store::instance_model::InstanceModel;
use crate::symbolic::store::segment::Segment;
use crate::symbolic::store::trie::Trie;

/// The instances in a round.
const ROUND: usize = 96;

/// The instances that IB2 keeps.
pub(super) fn select(basis: &Basis, instances: &Instances) -> Instances {
    let bootstrap = basis.options.bootstrap.min(instances.len());
    let mut selection = Selection {
        instances,
        kept: instances.select(0..bootstrap),
        model: InstanceModel::new(basis.clone(), Vec::new(), None),
        starts: Vec::new(),
        first_fresh: 0,
        is_stored: basis
            .features
            .iter()
            .map(|feature| vec![false; feature.values])
            .collect(),
        scratch: Scratch::default(),
    };
    for first in (bootstrap..instances.len()).step_by(ROUND) {
        let rows = first..instances.len().min(first + ROUND);
        selection.store_fresh();
        let among_older = selection.search_older(rows.clone());
        for row in rows {
            if !selection.is_classified_rightly(row, (&among_older, row - first)) {
                selection.keep(row);
            }
        }
    }
    selection.kept
}

struct Selection<'a> {
    instances: &'a Instances,
    kept: Instances,
    /// The kept instances: the older segments, and last one of those that this round has kept, if there are any.
    model: InstanceModel,
    /// Where each older segment starts among the kept instances.
    starts: Vec<usize>,
    /// Where those of this round start.
    first_fresh: usize,
    /// For each level and value, whether an older segment holds it.
    is_stored: Vec<Vec<bool>>,
    scratch: Scratch,
}

impl Selection<'_> {
    /// Makes the last round's instances an older segment. Segments of like size are merged, so that there are few and
    /// each instance is sorted only a few times.
    fn store_fresh(&mut self) {
        for (feature, is_stored) in self.model.basis.features.iter().zip(&mut self.is_stored) {
            for &value in &self.kept.columns[feature.column][self.first_fresh..] {
                is_stored[value as usize] = true;
            }
        }
        let end = self.kept.len();
        let mut start = self.first_fresh;
        while let Some(earlier) = self.starts.pop_if(|earlier| start - *earlier <= 2 * (end - start)) {
            start = earlier;
        }
        self.model.segments.truncate(self.starts.len());
        if start < end {
            self.model
                .segments
                .push(Segment::build(&self.model.basis, &self.kept, start..end));
            self.starts.push(start);
        }
        self.first_fresh = end;
    }

    fn search_older(&mut self, rows: std::ops::Range<usize>) -> Found {
        let features = &self.model.basis.features;
        let mut batch = EncodedBatch::of_instances(&self.model, self.instances, rows);
        // A value that is compared by overlap and that no older segment holds is as good as unseen. Saying so lets the
        // queries that differ only in such values share one search.
        batch.replace_values(|level, value| {
            let feature = &features[level];
            let by_overlap = feature.metric == Metric::Overlap
                || feature.metric.compares_classes() && feature.profiles.of_value(value) == NO_PROFILE;
            if by_overlap && !self.is_stored[level][value as usize] {
                UNSEEN
            } else {
                value
            }
        });
        self.scratch
            .searcher
            .search(&batch, &request(&self.model, 0..self.starts.len()))
    }

    /// `among_older` is the search of the older segments, with the row's place in it.
    fn is_classified_rightly(&mut self, row: usize, among_older: (&Found, usize)) -> bool {
        let Scratch {
            searcher,
            decider,
            merged,
            ..
        } = &mut self.scratch;
        let batch = EncodedBatch::of_instances(&self.model, self.instances, row..row + 1);
        let among_fresh = searcher.search(
            &batch,
            &request(&self.model, self.starts.len()..self.model.segments.len()),
        );
        merged.merge([among_older, (&among_fresh, 0)].into_iter());
        let query = batch.get(0);
        let prediction = decider.decide(
            query,
            &self.model.basis.options,
            scale_of(query),
            merged,
            Details::default(),
        );
        prediction.class.0 == self.instances.classes[row]
    }

    fn keep(&mut self, row: usize) {
        self.kept.push(self.instances, row);
        let fresh = Trie::build(&self.kept, self.first_fresh..self.kept.len(), &self.model.basis.order());
        self.model.segments.truncate(self.starts.len());
        self.model.segments.push(Segment::for_walking(&self.model.basis, fresh));
    }
}

/// A search that postpones no query, since a round has so few.
fn request(model: &InstanceModel, segments: std::ops::Range<usize>) -> Request<'_> {
    let options = &model.basis.options;
    Request {
        segments,
        room: usize::MAX,
        ..Request::whole(model, options, options.k + 1)
    }
}
