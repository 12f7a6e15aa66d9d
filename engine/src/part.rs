//! One worker's share of the stored data under DIMBL.

use std::ops::Range;

/// Share `index` of `count` equal shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    index: usize,
    count: usize,
}

impl Part {
    /// All of the data.
    pub(crate) const WHOLE: Part = Part { index: 0, count: 1 };

    /// The `count` parts that together cover the data once.
    pub fn split(count: usize) -> impl ExactSizeIterator<Item = Part> + DoubleEndedIterator {
        (0..count).map(move |index| Part { index, count })
    }

    /// Whether one of many things that are dealt out in turn falls to this part.
    #[inline]
    pub(crate) fn owns(self, number: usize) -> bool {
        self.count == 1 || number % self.count == self.index
    }

    /// The numbers below `len`, starting with this part's run of them.
    pub(crate) fn rotation(self, len: usize) -> impl Iterator<Item = usize> {
        let start = self.of(len).start;
        (start..len).chain(0..start)
    }

    /// This part's run of `len` things.
    pub fn of(self, len: usize) -> Range<usize> {
        let boundary = |index: usize| (len as u128 * index as u128 / self.count as u128) as usize;
        boundary(self.index)..boundary(self.index + 1)
    }

    /// This part's segments, each with the share of it that the part owns.
    /// Segments are divided only when there are fewer of them than parts.
    pub(crate) fn of_segments(self, segments: usize) -> Vec<(usize, Part)> {
        if segments >= self.count {
            return self.of(segments).map(|segment| (segment, Part::WHOLE)).collect();
        }
        let owners = Part::split(segments).map(|segment| segment.of(self.count)).enumerate();
        owners
            .filter(|(_, owners)| owners.contains(&self.index))
            .map(|(segment, owners)| {
                (
                    segment,
                    Part {
                        index: self.index - owners.start,
                        count: owners.len(),
                    },
                )
            })
            .collect()
    }
}
