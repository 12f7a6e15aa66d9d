//! Each value's class counts, in the compact form that a model keeps so that it can go on learning.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::contingency::{Contingency, merge_counts, negative_entropy};
use crate::base::array::Array;
use crate::base::packed::Packed;
use crate::persist::{Damage, Node, Persist, Saved, Sink};

/// The counts of one feature. The gains need only `frequencies` and `entropies`, so an update that touches few values
/// costs time in proportion to the values rather than to all their counts.
#[derive(Clone)]
pub(crate) struct ValueClassCounts {
    /// Where the cells of each value start, as the low and the high half of an offset.
    starts: Packed,
    /// For each value and class, in as few bytes as they need: twice the step from the class before, plus 1 if the count
    /// is above 1, and in that case the count.
    cells: Array<u8>,
    /// The values whose counts are no longer those in `cells`.
    changed: FxHashMap<u32, Arc<[(u32, u32)]>>,
    frequencies: Array<u32>,
    /// Minus the entropy of each value's classes.
    entropies: Array<f64>,
}

impl Default for ValueClassCounts {
    fn default() -> ValueClassCounts {
        ValueClassCounts::new(&Contingency::of_values(std::iter::empty::<[(u32, u32); 0]>()))
    }
}

impl ValueClassCounts {
    pub fn new(counts: &Contingency) -> ValueClassCounts {
        let values = 0..counts.frequencies().len();
        let mut starts = vec![0];
        let mut cells = Vec::with_capacity(2 * counts.cells());
        for value in values.clone() {
            let mut previous = 0;
            for &(class, count) in counts.classes_of(value) {
                let step = u64::from(class - previous);
                write_number(step << 1 | u64::from(count > 1), &mut cells);
                if count > 1 {
                    write_number(count.into(), &mut cells);
                }
                previous = class;
            }
            starts.push(cells.len() as u64);
        }
        ValueClassCounts {
            starts: Packed::of_rows(starts.iter().map(|&start| [start as u32, (start >> 32) as u32])),
            cells: cells.into(),
            changed: FxHashMap::default(),
            entropies: values.map(|value| entropy_of(counts.classes_of(value)).1).collect(),
            frequencies: counts.frequencies().to_vec().into(),
        }
    }

    pub fn frequencies(&self) -> &[u32] {
        &self.frequencies
    }

    /// A value's (class, count) pairs, in class order.
    fn classes_of(&self, value: usize) -> impl Iterator<Item = (u32, u32)> {
        let changed = self.changed.get(&(value as u32)).map(|classes| &classes[..]);
        let encoded = if changed.is_some() { &[] } else { self.cells_of(value) };
        decode(encoded).chain(changed.unwrap_or_default().iter().copied())
    }

    /// A value that is newer than the cells has none.
    fn cells_of(&self, value: usize) -> &[u8] {
        let start =
            |value| (u64::from(self.starts.get(value, 1)) << 32 | u64::from(self.starts.get(value, 0))) as usize;
        if value + 1 < self.starts.len() {
            &self.cells[start(value)..start(value + 1)]
        } else {
            &[]
        }
    }

    /// The counts, written out.
    pub fn contingency(&self) -> Contingency {
        Contingency::of_values((0..self.frequencies.len()).map(|value| self.classes_of(value)))
    }

    /// The same counts under new ids for the classes, which keep their order.
    pub fn with_class_ids(&self, new_ids: &[u32]) -> ValueClassCounts {
        let renumbered = |value| {
            self.classes_of(value)
                .map(|(class, count)| (new_ids[class as usize], count))
        };
        ValueClassCounts::new(&Contingency::of_values((0..self.frequencies.len()).map(renumbered)))
    }

    /// The entropy of the class that remains once the value is known.
    pub fn conditional_entropy(&self, total: u32) -> f64 {
        let terms = self
            .entropies
            .iter()
            .zip(self.frequencies())
            .map(|(entropy, &frequency)| -entropy * f64::from(frequency) / f64::from(total));
        terms.fold(0.0, |sum, term| sum + term).abs()
    }

    /// The entropy of the values themselves.
    pub fn split_info(&self, total: u32) -> f64 {
        0.0 - negative_entropy(self.frequencies.iter().copied(), total)
    }

    /// The counts after some `(value, class, change)`s, for a feature that now has this many values.
    pub fn changed(&self, mut changes: Vec<(u32, u32, i64)>, values: usize) -> ValueClassCounts {
        let mut frequencies = self.frequencies.to_vec();
        let mut entropies = self.entropies.to_vec();
        let mut changed = self.changed.clone();
        frequencies.resize(values, 0);
        entropies.resize(values, 0.0);
        changes.sort_unstable();
        let mut before = Vec::new();
        for changes in changes.chunk_by(|a, b| a.0 == b.0) {
            let value = changes[0].0 as usize;
            before.clear();
            self.classes_of(value).for_each(|pair| before.push(pair));
            let classes: Arc<[_]> =
                merge_counts(&before, changes.iter().map(|&(_, class, change)| (class, change))).into();
            (frequencies[value], entropies[value]) = entropy_of(&classes);
            changed.insert(value as u32, classes);
        }
        ValueClassCounts {
            changed,
            frequencies: frequencies.into(),
            entropies: entropies.into(),
            starts: self.starts.clone(),
            cells: self.cells.clone(),
        }
    }
}

/// The (class, count) pairs in one value's cells.
fn decode(cells: &[u8]) -> impl Iterator<Item = (u32, u32)> {
    let mut bytes = cells.iter();
    let mut class = 0;
    std::iter::from_fn(move || {
        let step_and_flag = read_number(&mut bytes)?;
        class += (step_and_flag >> 1) as u32;
        let count = if step_and_flag & 1 == 0 {
            1
        } else {
            read_number(&mut bytes)? as u32
        };
        Some((class, count))
    })
}

/// Seven bits to a byte, the lowest first, with the top bit set on all but the last.
#[inline]
fn write_number(mut number: u64, bytes: &mut Vec<u8>) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[inline]
fn read_number(bytes: &mut std::slice::Iter<'_, u8>) -> Option<u64> {
    let mut number = 0;
    for (shift, &byte) in (0..64).step_by(7).zip(bytes) {
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

/// A value's frequency, and minus the entropy of its classes.
#[inline]
fn entropy_of(classes: &[(u32, u32)]) -> (u32, f64) {
    // Most values of a large vocabulary, and most numbers, occur with one class.
    if let [(_, count)] = *classes {
        return (count, 0.0);
    }
    let counts = classes.iter().map(|&(_, count)| count);
    let frequency = counts.clone().sum();
    (frequency, negative_entropy(counts, frequency))
}

impl Persist for ValueClassCounts {
    fn store(&self, sink: &mut impl Sink) -> Node<'static> {
        if !self.changed.is_empty() {
            return ValueClassCounts::new(&self.contingency()).store(sink);
        }
        Node::record([
            ("starts", self.starts.store(sink)),
            ("cells", self.cells.store(sink)),
            ("frequencies", self.frequencies.store(sink)),
            ("entropies", self.entropies.store(sink)),
        ])
    }

    fn restore(saved: Saved<'_>) -> Result<Self, Damage> {
        let counts = ValueClassCounts {
            starts: saved.field("starts")?,
            cells: saved.field("cells")?,
            changed: FxHashMap::default(),
            frequencies: saved.field("frequencies")?,
            entropies: saved.field("entropies")?,
        };
        let values = counts.frequencies.len();
        let fits = counts.starts.width() == 2 && counts.starts.len() == values + 1 && counts.entropies.len() == values;
        Damage::unless(fits, "its class counts do not fit together")?;
        Ok(counts)
    }
}
