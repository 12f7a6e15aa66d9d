//! IB2: keeping only the instances that those kept before them classify wrongly.

use super::Model;
use super::classify::Scratch;
use crate::data::instances::Instances;
use crate::predict::prediction::Details;
use crate::symbolic::metric::scale::DistanceScale;
use crate::symbolic::options::Method;
use crate::symbolic::search::query::EncodedBatch;
use crate::symbolic::search::searcher::Request;
use crate::symbolic::store::segment::Segment;
use crate::symbolic::store::trie::Trie;

/// This many instances are searched together among the older ones, and then one by one among each other.
const ROUND: usize = 96;

/// The instances that IB2 keeps. The model has its statistics, but holds nothing yet.
pub(crate) fn select(model: &Model, instances: &Instances) -> Instances {
    let mut model = model.clone();
    let mut scratch = Scratch::default();
    let options = model.options.clone();
    let order = model.order();
    let mut kept = instances.select(0..options.bootstrap.min(instances.len()));
    // Where each segment starts among the kept instances, and where those of this round do.
    let mut starts = Vec::new();
    let mut fresh = 0;
    for first in (kept.len()..instances.len()).step_by(ROUND) {
        // Segments of like size are merged, so there are few, and each instance is sorted only a few times.
        while let Some(start) = starts.pop_if(|start| fresh - *start <= 2 * (kept.len() - fresh)) {
            fresh = start;
        }
        model.segments.truncate(starts.len());
        if fresh < kept.len() {
            model.segments.push(model.build_segment(&kept, fresh..kept.len()));
            starts.push(std::mem::replace(&mut fresh, kept.len()));
        }

        let rows = first..instances.len().min(first + ROUND);
        let older = starts.len();
        let request = Request {
            room: usize::MAX,
            ..Request::whole(&model, &options, options.k + 1)
        };
        let among_older = scratch
            .searcher
            .search(&EncodedBatch::of_instances(&model, instances, rows.clone()), &request);
        for row in rows {
            let batch = EncodedBatch::of_instances(&model, instances, row..row + 1);
            let among_fresh = scratch.searcher.search(
                &batch,
                &Request {
                    segments: older..model.segments.len(),
                    ..request
                },
            );
            scratch
                .merged
                .merge([(&among_older, row - first), (&among_fresh, 0)].into_iter());
            let query = batch.get(0);
            let prediction = scratch.voter.decide(
                query,
                &options,
                DistanceScale::of(query),
                &mut scratch.merged,
                Details::default(),
            );
            if prediction.class.0 != instances.classes[row] {
                kept.push(instances, row);
                model.segments.truncate(older);
                let newest = Segment::new(
                    Trie::build(&kept, fresh..kept.len(), &order),
                    Method::Walk,
                    model.segment_spec(),
                    None,
                );
                model.segments.push(newest);
            }
        }
    }
    kept
}
