//! Adding vectors to an index, and removing them.

use rustc_hash::FxHashSet;

use super::build::check_size;
use super::calibration::held_out_count;
use super::index::IndexModel;
use super::vectors::Vectors;
use crate::Error;

impl IndexModel {
    /// The id that the next vector added will get. Ids count up, and are never used again.
    pub fn next_id(&self) -> u32 {
        self.next_id
    }

    /// The index with these vectors added, under consecutive ids from [`IndexModel::next_id`], and those ids removed.
    ///
    /// The buckets are learned and calibrated afresh: new vectors in old buckets are found less often than the calibration
    /// says. That takes as long as building, so make changes in batches. Standardising and tf-idf stay as they were.
    pub fn updated(&self, add: Option<&Vectors>, remove: &[u32]) -> Result<IndexModel, Error> {
        let added = add.map(|vectors| self.prepare(vectors)).transpose()?.unwrap_or_else(|| self.vectors.slice(0..0));
        added.check(false)?;
        Error::check_limit("ids given out", self.next_id as usize + added.len(), u32::MAX as usize)?;
        let (gone, stored): (FxHashSet<u32>, FxHashSet<u32>) =
            (remove.iter().copied().collect(), self.ids.iter().copied().collect());
        if let Some(&absent) = remove.iter().find(|id| !stored.contains(id)) {
            return Err(Error::UnknownId(absent));
        }

        let mut kept: Vec<usize> = (0..self.len()).filter(|&row| !gone.contains(&self.ids[row])).collect();
        kept.sort_unstable_by_key(|&row| self.ids[row]);
        let next_id = self.next_id + added.len() as u32;
        let ids: Vec<u32> = kept.iter().map(|&row| self.ids[row]).chain(self.next_id..next_id).collect();
        let rows = kept.into_iter().map(|row| (0, row)).chain((0..added.len()).map(|row| (1, row)));
        let vectors = Vectors::gather(&self.vectors.stored_alike(&added).each_ref(), rows.collect());
        check_size(&vectors)?;
        let index = IndexModel::train(
            self.asked.clone(),
            self.preparation.clone(),
            &vectors,
            &ids,
            held_out_count(vectors.len()),
        )?;
        Ok(IndexModel { next_id, columns: self.columns.clone(), ..index })
    }
}
