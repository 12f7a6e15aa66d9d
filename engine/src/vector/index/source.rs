//! Building an index again from its own vectors: the originals if it keeps them, and else the prepared ones.

use super::IndexModel;
use crate::Error;
use crate::vector::data::vectors::Vectors;
use crate::vector::segment::Segment;
use crate::vector::segment::build::check_size;

/// Vectors with their ids, which rise.
pub(crate) struct Identified {
    pub ids: Vec<u32>,
    pub vectors: Vectors,
}

impl Identified {
    /// The prepared vectors of some segments.
    pub(super) fn of_segments(segments: &[Segment]) -> Identified {
        let mut rows = Vec::new();
        for (source, segment) in segments.iter().enumerate() {
            rows.extend(segment.ids.iter().enumerate().map(|(row, &id)| (id, (source, row))));
        }
        rows.sort_unstable();
        let (ids, rows) = rows.into_iter().unzip();
        let sources = Vectors::stored_alike(segments.iter().map(|segment| &segment.vectors));
        Identified {
            ids,
            vectors: Vectors::gather(&Vec::from_iter(&sources), rows),
        }
    }

    /// These vectors, and after them others of the same form under ids from `first_id` on.
    pub fn followed_by(mut self, added: &Vectors, first_id: u32) -> Result<Identified, Error> {
        self.ids.extend((first_id..).take(added.len()));
        let vectors = Vectors::concat(&Vectors::stored_alike([&self.vectors, added].into_iter()))?;
        Ok(Identified { vectors, ..self })
    }

    /// Only the vectors whose ids stay.
    pub fn keeping(self, stays: impl Fn(u32) -> bool) -> Identified {
        let rows: Vec<u32> = (0..self.ids.len() as u32)
            .filter(|&row| stays(self.ids[row as usize]))
            .collect();
        if rows.len() == self.ids.len() {
            return self;
        }
        Identified {
            ids: rows.iter().map(|&row| self.ids[row as usize]).collect(),
            vectors: self.vectors.copy_rows(&rows),
        }
    }
}

impl IndexModel {
    /// All its vectors, in the form from which it is built again.
    pub(crate) fn source(&self) -> Result<Identified, Error> {
        let Some(originals) = &self.originals else {
            return Ok(Identified::of_segments(&self.segments));
        };
        let mut ids: Vec<u32> = self
            .segments
            .iter()
            .flat_map(|segment| segment.ids.iter().copied())
            .collect();
        ids.sort_unstable();
        Ok(Identified {
            ids,
            vectors: Vectors::concat(originals)?,
        })
    }

    /// Other vectors in that form, if they suit this index.
    pub(crate) fn as_source(&self, vectors: &Vectors) -> Result<Vectors, Error> {
        let prepared = self.prepare(vectors)?;
        prepared.check(false)?;
        Ok(if self.originals.is_some() {
            self.preparation.original(vectors)
        } else {
            prepared
        })
    }

    /// An index like this one, of these vectors alone, in one segment.
    pub(crate) fn with_source(&self, source: &Identified, next_id: u32, held_out: usize) -> Result<IndexModel, Error> {
        check_size(source.ids.len())?;
        let mut index = match self.originals {
            Some(_) => IndexModel::fit(self.asked.clone(), &source.vectors, &source.ids, held_out)?,
            None => IndexModel {
                segments: vec![Segment::train(&self.asked, &source.vectors, &source.ids, held_out)?],
                ..self.clone()
            },
        };
        index.columns.clone_from(&self.columns);
        index.next_id = next_id;
        Ok(index)
    }
}
