//! A table of integers in which each column takes only the bytes that it needs.

use rayon::prelude::*;

use std::ops::Range;

use super::array::Array;
use crate::persist::{Damage, Node, Persist, Saved, Sink};

/// Every cell is read as four bytes and masked, so the last one needs this much room behind it.
const OVERHANG: usize = 4;

#[derive(Clone, Copy)]
struct Column {
    offset: u32,
    mask: u32,
}

/// A search for a value among `size` rows, at least one, whose cells rise.
#[derive(Clone, Copy)]
pub(crate) struct Bisection {
    pub first: u32,
    pub size: u32,
    pub value: u32,
}

/// Rows of `u32`, stored row after row.
#[derive(Clone)]
pub(crate) struct Packed {
    columns: Vec<Column>,
    stride: usize,
    len: usize,
    bytes: Array<u8>,
}

impl Persist for Packed {
    fn store(&self, sink: &mut impl Sink) -> Node<'static> {
        let widths: Vec<u32> = self.columns.iter().map(|column| column.mask.count_ones() / 8).collect();
        Node::record([
            ("widths", widths.store(sink)),
            ("rows", self.len.store(sink)),
            ("bytes", self.bytes.store(sink)),
        ])
    }

    fn restore(saved: Saved<'_>) -> Result<Self, Damage> {
        let widths: Vec<u32> = saved.field("widths")?;
        let len: usize = saved.field("rows")?;
        let bytes: Array<u8> = saved.field("bytes")?;
        Damage::unless(
            widths.iter().all(|&width| width <= 4),
            "a table has a column that is too wide",
        )?;
        let (columns, stride) = lay_out(widths.into_iter());
        let fits = len
            .checked_mul(stride)
            .is_some_and(|size| bytes.len().checked_sub(OVERHANG) == Some(size));
        Damage::unless(fits, "a table does not have its stated size")?;
        Ok(Packed {
            columns,
            stride,
            len,
            bytes,
        })
    }
}

/// Columns of these widths in bytes, side by side, and the width of the whole row.
fn lay_out(widths: impl Iterator<Item = u32>) -> (Vec<Column>, usize) {
    let mut columns = Vec::with_capacity(widths.size_hint().0);
    let mut stride = 0;
    for width in widths {
        columns.push(Column {
            offset: stride as u32,
            mask: ((1u64 << (8 * width)) - 1) as u32,
        });
        stride += width as usize;
    }
    (columns, stride)
}

impl Default for Packed {
    /// One column, and no rows.
    fn default() -> Packed {
        Packed::new(0, &[&[]])
    }
}

impl Packed {
    /// Packs columns of `len` cells each.
    pub fn new(len: usize, cells: &[&[u32]]) -> Packed {
        let bits = cells
            .iter()
            .map(|column| column.iter().fold(0, |bits, cell| bits | cell));
        Packed::fill(
            len,
            bits,
            (0..len).map(|row| cells.iter().map(move |column| column[row])),
        )
    }

    /// Packs rows, going through them twice.
    pub fn of_rows<const N: usize>(rows: impl Iterator<Item = [u32; N]> + Clone) -> Packed {
        let widen = |(len, bits): (usize, [u32; N]), row: [u32; N]| {
            (len + 1, std::array::from_fn(|column| bits[column] | row[column]))
        };
        let (len, bits) = rows.clone().fold((0, [0; N]), widen);
        Packed::fill(len, bits.into_iter(), rows)
    }

    /// `bits` has every bit that is set somewhere in each column.
    fn fill(
        len: usize,
        bits: impl Iterator<Item = u32>,
        rows: impl Iterator<Item: IntoIterator<Item = u32>>,
    ) -> Packed {
        let (columns, stride) = lay_out(bits.map(|bits| bits.checked_ilog2().map_or(0, |bit| bit / 8 + 1)));
        let mut bytes = vec![0; len * stride + OVERHANG];
        // Each write spills zeros into the next cell, which is written after it.
        for (row, cells) in rows.enumerate() {
            for (column, cell) in columns.iter().zip(cells) {
                let start = row * stride + column.offset as usize;
                bytes[start..start + 4].copy_from_slice(&cell.to_le_bytes());
            }
        }
        Packed {
            columns,
            stride,
            len,
            bytes: bytes.into(),
        }
    }

    /// A table of the given rows of this one.
    pub fn select(&self, rows: &[u32]) -> Packed {
        /// Copying fewer rows is not worth sharing out.
        const ROWS_PER_TASK: usize = 1 << 15;
        let mut bytes = vec![0; rows.len() * self.stride + OVERHANG];
        let copies = bytes.par_chunks_exact_mut(self.stride.max(1)).zip(rows);
        copies.with_min_len(ROWS_PER_TASK).for_each(|(copy, &row)| {
            copy[..self.stride].copy_from_slice(self.row_bytes(row as usize));
        });
        Packed {
            columns: self.columns.clone(),
            stride: self.stride,
            len: rows.len(),
            bytes: bytes.into(),
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// Equal for equal rows.
    pub fn row_bytes(&self, row: usize) -> &[u8] {
        &self.bytes[row * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> u32 {
        read(&self.bytes, row * self.stride, self.columns[column])
    }

    /// Reads one column by row, for loops in which [`Self::get`] would look the column up again and again.
    #[inline(always)]
    pub fn column(&self, column: usize) -> impl Fn(usize) -> u32 {
        let bytes = &self.bytes[..];
        let stride = self.stride;
        let column = self.columns[column];
        move |row| read(bytes, row * stride, column)
    }

    /// The cells of a row, from column `from` on.
    #[inline(always)]
    pub fn row(&self, row: usize, from: usize) -> impl Iterator<Item = u32> {
        let bytes = &self.bytes[..];
        let start = row * self.stride;
        self.columns[from..]
            .iter()
            .map(move |&column| read(bytes, start, column))
    }

    /// The rows whose cell in a column is one of these values.
    pub fn rows_with(&self, column: usize, values: Range<u32>) -> Vec<usize> {
        let cell = self.column(column);
        // Every row is written and only some are kept, since a branch would go either way.
        let mut rows = vec![0; self.len + 1];
        let mut kept = 0;
        for row in 0..self.len {
            rows[kept] = row;
            kept += usize::from(cell(row).wrapping_sub(values.start) < values.end - values.start);
        }
        rows.truncate(kept);
        rows
    }

    /// The first of the given rows whose cell is at least `value`, in a column that rises over them.
    #[inline]
    pub fn lower_bound(&self, rows: Range<usize>, column: usize, value: u32) -> usize {
        let cell = self.column(column);
        let below = |row: usize| cell(row) < value;
        let mut base = rows.start;
        let mut size = rows.len();
        while size > 1 {
            let half = size / 2;
            base = std::hint::select_unpredictable(below(base + half), base + half, base);
            size -= half;
        }
        base + usize::from(size == 1 && below(base))
    }

    /// Those of the given rows, at least one, whose cell is `value`, in a column that rises over them.
    /// If there are none, the range is empty and stands where they would.
    #[inline]
    pub fn equal_range(&self, rows: Range<usize>, column: usize, value: u32) -> Range<usize> {
        let cell = self.column(column);
        let mut start = rows.start;
        let mut end = rows.start;
        let mut size = rows.len();
        while size > 1 {
            let half = size / 2;
            start = std::hint::select_unpredictable(cell(start + half) < value, start + half, start);
            end = std::hint::select_unpredictable(cell(end + half) <= value, end + half, end);
            size -= half;
        }
        start + usize::from(cell(start) < value)..end + usize::from(cell(end) <= value)
    }

    /// Takes each search to its last row whose cell is at most the value, or else to its first.
    /// The searches take their steps in turn, so that their cache misses overlap.
    pub fn narrow(&self, column: usize, searches: &mut [Bisection]) {
        let cell = self.column(column);
        for searches in searches.chunks_mut(16) {
            for _ in 0..searches
                .iter()
                .map(|search| search.size)
                .max()
                .unwrap_or(0)
                .next_power_of_two()
                .ilog2()
            {
                for Bisection { first, size, value } in searches.iter_mut() {
                    let middle = *first + *size / 2;
                    let onward = cell(middle as usize) <= *value;
                    *first = std::hint::select_unpredictable(onward, middle, *first);
                    *size = *size - *size / 2;
                }
            }
        }
    }
}

#[inline(always)]
fn read(bytes: &[u8], row_start: usize, column: Column) -> u32 {
    let start = row_start + column.offset as usize;
    bytemuck::pod_read_unaligned::<u32>(&bytes[start..start + 4]) & column.mask
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// The largest cells of columns, on both sides of each change of width, with the bytes that they need.
    const LARGEST: [(u32, usize); 9] = [
        (0, 0),
        (1, 1),
        (255, 1),
        (256, 2),
        (65_535, 2),
        (65_536, 3),
        ((1 << 24) - 1, 3),
        (1 << 24, 4),
        (u32::MAX, 4),
    ];

    #[test]
    fn cells_come_back_from_the_fewest_bytes() {
        for seed in 0..200 {
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            let len = random.random_range(1..40);
            let kinds = [(); 3].map(|()| *LARGEST.choose(&mut random).unwrap());
            let mut rows: Vec<[u32; 3]> = (0..len)
                .map(|_| kinds.map(|(largest, _)| random.random_range(0..=largest)))
                .collect();
            rows[random.random_range(0..len)] = kinds.map(|(largest, _)| largest);
            let columns = [0, 1, 2].map(|column| rows.iter().map(|row| row[column]).collect::<Vec<_>>());

            let by_columns = Packed::new(len, &columns.each_ref().map(Vec::as_slice));
            for packed in [by_columns, Packed::of_rows(rows.iter().copied())] {
                assert!(is_sound(&packed));
                assert_eq!((packed.len(), packed.width()), (len, 3));
                assert_eq!(
                    packed.row_bytes(0).len(),
                    kinds.iter().map(|(_, bytes)| bytes).sum::<usize>()
                );
                for (row, cells) in rows.iter().enumerate() {
                    assert_eq!([0, 1, 2].map(|column| packed.get(row, column)), *cells, "seed {seed}");
                    assert_eq!(packed.row(row, 1).collect::<Vec<_>>(), cells[1..], "seed {seed}");
                    assert_eq!(
                        packed.row_bytes(row) == packed.row_bytes(0),
                        *cells == rows[0],
                        "seed {seed}"
                    );
                }

                let chosen: Vec<u32> = (0..10).map(|_| random.random_range(0..len as u32)).collect();
                let selected = packed.select(&chosen);
                assert!(is_sound(&selected));
                for (place, &row) in chosen.iter().enumerate() {
                    assert_eq!(
                        selected.row(place, 0).collect::<Vec<_>>(),
                        rows[row as usize],
                        "seed {seed}"
                    );
                }
            }
        }
    }

    #[test]
    fn searches_agree_with_a_scan() {
        for seed in 0..100 {
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            let len = random.random_range(1..70);
            // The cells repeat, leave gaps, and cross from one byte to two.
            let mut cells: Vec<u32> = (0..len).map(|_| random.random_range(245..265)).collect();
            cells.sort_unstable();
            let packed = Packed::new(len, &[&vec![u32::MAX; len], &cells]);

            let mut searches = Vec::new();
            let mut last_rows = Vec::new();
            for value in 243..267 {
                let first = random.random_range(0..len);
                let rows = first..random.random_range(first + 1..=len);
                let start = first + cells[rows.clone()].iter().filter(|&&cell| cell < value).count();
                let end = first + cells[rows.clone()].iter().filter(|&&cell| cell <= value).count();
                assert_eq!(packed.lower_bound(rows.clone(), 1, value), start, "seed {seed}");
                assert_eq!(packed.lower_bound(first..first, 1, value), first, "seed {seed}");
                assert_eq!(packed.equal_range(rows.clone(), 1, value), start..end, "seed {seed}");

                let values = value..value + 3;
                let holding: Vec<usize> = (0..len).filter(|&row| values.contains(&cells[row])).collect();
                assert_eq!(packed.rows_with(1, values), holding, "seed {seed}");

                searches.push(Bisection {
                    first: first as u32,
                    size: rows.len() as u32,
                    value,
                });
                last_rows.push(end.saturating_sub(1).max(first) as u32);
            }
            packed.narrow(1, &mut searches);
            assert_eq!(
                searches.iter().map(|search| search.first).collect::<Vec<_>>(),
                last_rows,
                "seed {seed}"
            );
        }
    }

    /// Whether a table can be saved and restored.
    fn is_sound(packed: &Packed) -> bool {
        struct Sections(Vec<bytes::Bytes>);
        impl Sink for Sections {
            fn section(&mut self, bytes: &[u8]) -> usize {
                self.0.push(bytes.to_vec().into());
                self.0.len() - 1
            }
        }
        let mut sections = Sections(Vec::new());
        let node = packed.store(&mut sections);
        Packed::restore(Saved {
            node: &node,
            sections: &sections.0,
        })
        .is_ok()
    }

    #[test]
    fn a_table_that_would_be_read_past_its_end_is_unsound() {
        let packed = Packed::new(2, &[&[1, 300]]);
        assert!(is_sound(&Packed::default()));
        for len in [3, usize::MAX] {
            assert!(!is_sound(&Packed { len, ..packed.clone() }));
        }
        let columns = vec![Column {
            offset: 0,
            mask: u32::MAX,
        }];
        assert!(!is_sound(&Packed { columns, ..packed }));
    }
}
