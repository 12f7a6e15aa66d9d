//! Adding vectors to an index, and removing them.

use rustc_hash::FxHashSet;

use super::IndexModel;
use super::source::Identified;
use crate::Error;
use crate::vector::data::vectors::Vectors;
use crate::vector::options::IndexOptions;
use crate::vector::segment::build::check_size;
use crate::vector::segment::calibrate::held_out_count;
use crate::vector::segment::{BucketSpace, Segment};

/// A segment is rebuilt with the newer vectors unless it has over this many times as many. Every search pays for every
/// segment, so they are kept few.
const GROWTH: usize = 16;
/// A segment keeps its calibration until it has lost one vector in this many.
const REMOVED_SHARE: usize = 32;
/// The originals of later additions are joined once they lie in this many batches.
const MOST_BATCHES: usize = 32;

impl IndexModel {
    /// The id that the next vector added will get. Ids count up, and are never used again.
    pub fn next_id(&self) -> u32 {
        self.next_id
    }

    /// The index with these vectors added, under consecutive ids from [`IndexModel::next_id`], and those ids removed.
    ///
    /// New vectors get a segment of their own, since in old buckets they would be found less often than the calibration
    /// says. Adding leaves standardising and tf-idf as they were. Removing takes their statistics again.
    pub fn updated(&self, add: Option<&Vectors>, remove: &[u32]) -> Result<IndexModel, Error> {
        let add = add.filter(|vectors| !vectors.is_empty());
        let additions = add.map_or(0, Vectors::len);
        let added = add.map(|vectors| self.prepare(vectors)).transpose()?;
        if let Some(added) = &added {
            added.check(false)?;
        }
        Error::check_limit("ids given out", self.next_id as usize + additions, u32::MAX as usize)?;
        let gone: FxHashSet<u32> = remove.iter().copied().collect();
        let losses = self.losses(remove, gone.clone())?;
        check_size(self.len() - gone.len() + additions)?;
        let next_id = self.next_id + additions as u32;

        if self.originals.is_some() && !gone.is_empty() {
            let mut source = self.source()?.keeping(|id| !gone.contains(&id));
            if let Some(vectors) = add {
                source = source.followed_by(&self.preparation.original(vectors), self.next_id)?;
            }
            return self.with_source(&source, next_id, held_out_count(source.ids.len()));
        }

        let kept = self.segments_to_keep(&losses, additions);
        let without_removed = |(segment, &lost): (&Segment, &usize)| match &segment.space {
            BucketSpace::Linear(linear) if lost > 0 => segment.thinned(linear, |id| !gone.contains(&id)),
            _ => segment.clone(),
        };
        let mut segments: Vec<_> = self.segments[..kept].iter().zip(&losses).map(without_removed).collect();
        segments.extend(self.merged_from(kept, &gone, added)?);
        Ok(IndexModel {
            segments,
            next_id,
            originals: self.originals_with(add)?,
            ..self.clone()
        })
    }

    /// The same vectors in one new segment, which is the fastest to search.
    pub fn rebuilt(&self) -> Result<IndexModel, Error> {
        let merged = self.merged_from(0, &FxHashSet::default(), None)?;
        Ok(IndexModel {
            segments: merged.into_iter().collect(),
            ..self.clone()
        })
    }

    /// How many of these ids each segment holds. Each must be in one. `unfound` starts as the set of them.
    fn losses(&self, ids: &[u32], mut unfound: FxHashSet<u32>) -> Result<Vec<usize>, Error> {
        let mut losses = vec![0; self.segments.len()];
        for (segment, lost) in self.segments.iter().zip(&mut losses) {
            if !unfound.is_empty() {
                *lost = segment.ids.iter().filter(|id| unfound.remove(id)).count();
            }
        }
        match ids.iter().find(|id| unfound.contains(id)) {
            Some(&id) => Err(Error::UnknownId(id)),
            None => Ok(losses),
        }
    }

    /// The number of segments, from the oldest on, that need not be built again. The first that must is one that is too
    /// small beside the newer ones, or that cannot lose its vectors and keep its buckets.
    fn segments_to_keep(&self, losses: &[usize], additions: usize) -> usize {
        let mut kept = self.segments.len();
        let mut newer = additions;
        for (place, (segment, &lost)) in self.segments.iter().zip(losses).enumerate().rev() {
            let is_linear = matches!(segment.space, BucketSpace::Linear(_));
            let can_be_thinned = is_linear && (segment.removed + lost) * REMOVED_SHARE <= segment.len();
            let remaining = segment.len() - lost;
            if lost > 0 && !can_be_thinned || remaining <= GROWTH * newer {
                kept = place;
            }
            newer += remaining;
        }
        kept
    }

    /// One segment of what stays of those from the `first` on, and of the `added` vectors. None if that is nothing.
    fn merged_from(
        &self,
        first: usize,
        gone: &FxHashSet<u32>,
        added: Option<Vectors>,
    ) -> Result<Option<Segment>, Error> {
        let mut merged = match &self.segments[first..] {
            [] => Identified {
                ids: Vec::new(),
                vectors: self.first().vectors.slice(0..0),
            },
            old => Identified::of_segments(old).keeping(|id| !gone.contains(&id)),
        };
        if let Some(added) = added {
            merged = merged.followed_by(&added, self.next_id)?;
        }
        if merged.ids.is_empty() {
            return Ok(None);
        }
        // A number of clusters was asked of the whole, not of a later segment.
        let options = IndexOptions {
            clusters: self.asked.clusters.filter(|_| first == 0),
            ..self.asked.clone()
        };
        Segment::train(&options, &merged.vectors, &merged.ids, held_out_count(merged.ids.len())).map(Some)
    }

    fn originals_with(&self, added: Option<&Vectors>) -> Result<Option<Vec<Vectors>>, Error> {
        let Some(mut batches) = self.originals.clone() else {
            return Ok(None);
        };
        batches.extend(added.map(|vectors| self.preparation.original(vectors)));
        if batches.len() > MOST_BATCHES {
            let later = Vectors::concat(&batches.split_off(1))?;
            batches.push(later);
        }
        Ok(Some(batches))
    }
}
