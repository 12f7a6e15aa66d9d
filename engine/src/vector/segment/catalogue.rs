//! What a segment knows about its vectors besides their prepared form, in the order of their ids.

use super::Segment;
use crate::base::array::Array;
use crate::persist::persist_record;
use crate::vector::data::ids::{Id, Ids};
use crate::vector::data::vectors::Vectors;

/// A vector's *place* is the rank of its id here. Searches work with places, which break ties as the ids would.
#[derive(Clone)]
pub(crate) struct Catalogue {
    /// Rising.
    pub ids: Ids,
    /// The length that each vector had before it was scaled to 1. Empty if that was not done, or is not known.
    pub lengths: Array<f64>,
    /// The vectors as they were given, if the preparation has statistics of them. Erasing a vector takes those
    /// statistics again, since the old ones would give it away.
    pub originals: Option<Vectors>,
}

persist_record! {
    Catalogue {
        "ids" => ids,
        "lengths" => lengths,
        "originals" => originals,
    }
    sound Catalogue::is_sound
}

impl Catalogue {
    fn is_sound(&self) -> bool {
        let len = self.ids.len();
        [0, len].contains(&self.lengths.len()) && self.originals.as_ref().is_none_or(|vectors| vectors.len() == len)
    }

    pub fn length(&self, place: usize) -> f64 {
        self.lengths.get(place).copied().unwrap_or(1.0)
    }

    /// A copy of entries, each named by its source and its place there. Their ids must rise.
    pub fn gather(sources: &[&Catalogue], places: &[(usize, usize)]) -> Catalogue {
        let ids: Vec<Id<'_>> = places
            .iter()
            .map(|&(source, place)| sources[source].ids.get(place))
            .collect();
        let mut lengths = Vec::new();
        if sources.iter().any(|source| !source.lengths.is_empty()) {
            lengths.extend(places.iter().map(|&(source, place)| sources[source].length(place)));
        }
        let originals: Option<Vec<&Vectors>> = sources.iter().map(|source| source.originals.as_ref()).collect();
        Catalogue {
            ids: Ids::of_rising(&ids),
            lengths: lengths.into(),
            originals: originals.map(|originals| Vectors::gather(&originals, places)),
        }
    }
}

/// Prepared vectors in the order of their catalogue. A segment is built from these.
#[derive(Clone)]
pub(crate) struct Catalogued {
    pub catalogue: Catalogue,
    pub vectors: Vectors,
}

impl Catalogued {
    /// The vectors in the form from which an index is built again: as they were given if they were kept, else prepared.
    pub fn source(&self) -> &Vectors {
        self.catalogue.originals.as_ref().unwrap_or(&self.vectors)
    }

    /// The vectors at some places, in that order and under new ids.
    pub fn select(&self, places: &[u32], ids: Ids) -> Catalogued {
        if places.iter().map(|&place| place as usize).eq(0..self.vectors.len()) {
            let catalogue = Catalogue {
                ids,
                ..self.catalogue.clone()
            };
            return Catalogued {
                catalogue,
                ..self.clone()
            };
        }
        let Catalogue { lengths, originals, .. } = &self.catalogue;
        Catalogued {
            catalogue: Catalogue {
                ids,
                lengths: places
                    .iter()
                    .filter_map(|&place| lengths.get(place as usize).copied())
                    .collect(),
                originals: originals.as_ref().map(|originals| originals.copy_rows(places)),
            },
            vectors: self.vectors.copy_rows(places),
        }
    }

    /// The visible vectors of some segments, and any `added` ones. No two may have the same id.
    pub fn of<'a>(segments: impl Iterator<Item = &'a Segment>, added: Option<&'a Catalogued>) -> Catalogued {
        let mut catalogues = Vec::new();
        let mut vectors = Vec::new();
        // For each vector its id, its source, and its place and its row there.
        let mut entries = Vec::new();
        for (source, segment) in segments.enumerate() {
            catalogues.push(&segment.catalogue);
            vectors.push(&segment.vectors);
            let rows = segment.rows.iter().map(|&row| row as usize);
            let all = segment.catalogue.ids.iter().zip(rows).enumerate();
            let visible = all.filter(|&(_, (_, row))| !segment.mask.hides(row));
            entries.extend(visible.map(|(place, (id, row))| (id, source, place, row)));
        }
        if let Some(added) = added {
            if catalogues.is_empty() {
                return added.clone();
            }
            let source = catalogues.len();
            catalogues.push(&added.catalogue);
            vectors.push(&added.vectors);
            let all = added.catalogue.ids.iter().enumerate();
            entries.extend(all.map(|(place, id)| (id, source, place, place)));
        }
        // The stable sort only has to merge the sources' runs.
        entries.sort_by_key(|&(id, ..)| id);
        let places: Vec<_> = entries.iter().map(|&(_, source, place, _)| (source, place)).collect();
        let rows: Vec<_> = entries.iter().map(|&(_, source, _, row)| (source, row)).collect();
        let alike = Vectors::stored_alike(vectors.into_iter());
        Catalogued {
            catalogue: Catalogue::gather(&catalogues, &places),
            vectors: Vectors::gather(&Vec::from_iter(&alike), &rows),
        }
    }
}
