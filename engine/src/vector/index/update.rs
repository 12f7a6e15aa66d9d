//! Adding vectors to an index, and removing them.

use rustc_hash::FxHashSet;

use super::IndexModel;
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
const WEAR: usize = 32;

impl IndexModel {
    /// The id that the next vector added will get. Ids count up, and are never used again.
    pub fn next_id(&self) -> u32 {
        self.next_id
    }

    /// The index with these vectors added, under consecutive ids from [`IndexModel::next_id`], and those ids removed.
    ///
    /// New vectors get a segment of their own, since in old buckets they would be found less often than the calibration
    /// says. Standardising and tf-idf stay as they were.
    pub fn updated(&self, add: Option<&Vectors>, remove: &[u32]) -> Result<IndexModel, Error> {
        let added = match add {
            Some(vectors) if !vectors.is_empty() => self.prepare(vectors)?,
            _ => self.first().vectors.slice(0..0),
        };
        added.check(false)?;
        Error::check_limit("ids given out", self.next_id as usize + added.len(), u32::MAX as usize)?;
        let gone: FxHashSet<u32> = remove.iter().copied().collect();
        let losses = self.losses(remove)?;
        check_size(self.len() - gone.len() + added.len())?;

        // All is rebuilt from the oldest segment on that is too small beside the newer ones, or cannot be thinned.
        let mut kept = self.segments.len();
        let mut newer = added.len();
        for (place, (segment, &lost)) in self.segments.iter().zip(&losses).enumerate().rev() {
            let thins =
                matches!(segment.space, BucketSpace::Linear(_)) && (segment.removed + lost) * WEAR <= segment.len();
            if lost > 0 && !thins || segment.len() - lost <= GROWTH * newer {
                kept = place;
            }
            newer += segment.len() - lost;
        }
        let thin = |(segment, &lost): (&Segment, &usize)| match &segment.space {
            BucketSpace::Linear(linear) if lost > 0 => segment.thinned(linear, |id| !gone.contains(&id)),
            _ => segment.clone(),
        };
        let mut segments: Vec<_> = self.segments[..kept].iter().zip(&losses).map(thin).collect();
        segments.extend(self.merged_from(kept, &gone, &added)?);
        Ok(IndexModel {
            segments,
            next_id: self.next_id + added.len() as u32,
            ..self.clone()
        })
    }

    /// The same vectors in one new segment, which is the fastest to search.
    pub fn rebuilt(&self) -> Result<IndexModel, Error> {
        let merged = self.merged_from(0, &FxHashSet::default(), &self.first().vectors.slice(0..0))?;
        Ok(IndexModel {
            segments: merged.into_iter().collect(),
            ..self.clone()
        })
    }

    /// How many of these ids each segment holds. Each must be in one.
    fn losses(&self, ids: &[u32]) -> Result<Vec<usize>, Error> {
        let mut absent: FxHashSet<u32> = ids.iter().copied().collect();
        let lost = |segment: &Segment| match absent.is_empty() {
            true => 0,
            false => segment.ids.iter().filter(|id| absent.remove(id)).count(),
        };
        let losses = self.segments.iter().map(lost).collect();
        ids.iter()
            .find(|id| absent.contains(id))
            .map_or(Ok(losses), |&id| Err(Error::UnknownId(id)))
    }

    /// One segment of what stays of those from the `first` on, and of the `added` vectors. None if that is nothing.
    fn merged_from(&self, first: usize, gone: &FxHashSet<u32>, added: &Vectors) -> Result<Option<Segment>, Error> {
        let old = &self.segments[first..];
        let new_ids = Vec::from_iter((self.next_id..).take(added.len()));
        let all_ids = old
            .iter()
            .map(|segment| &segment.ids[..])
            .chain([&new_ids[..]])
            .enumerate();
        let mut rows: Vec<_> = all_ids
            .flat_map(|(source, ids)| ids.iter().enumerate().map(move |(row, &id)| (id, (source, row))))
            .filter(|(id, _)| !gone.contains(id))
            .collect();
        rows.sort_unstable();
        let (ids, rows): (Vec<_>, _) = rows.into_iter().unzip();
        if ids.is_empty() {
            return Ok(None);
        }
        let sources = Vectors::stored_alike(old.iter().map(|segment| &segment.vectors).chain([added]));
        let vectors = Vectors::gather(&Vec::from_iter(&sources), rows);
        // A number of clusters was asked of the whole, not of a later segment.
        let options = IndexOptions {
            clusters: self.asked.clusters.filter(|_| first == 0),
            ..self.asked.clone()
        };
        Segment::train(&options, &vectors, &ids, held_out_count(ids.len())).map(Some)
    }
}
