//! What a caller knows vectors by: integers or strings.

use std::fmt;

use crate::Error;
use crate::base::array::Array;
use crate::error::require_data;
use crate::persist::{persist_record, persist_tags};

/// The most bytes in an id.
const MAX_ID_BYTES: usize = 4096;

/// The id of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(untagged)]
pub enum Id<'a> {
    /// A row number, or an integer that the caller chose.
    Integer(i64),
    /// A string that the caller chose. Strings are ordered by their bytes.
    Text(&'a str),
}

impl fmt::Display for Id<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Id::Integer(integer) => integer.fmt(formatter),
            Id::Text(text) => text.fmt(formatter),
        }
    }
}

/// The type of a list of ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum IdKind {
    /// Signed integers of 64 bits.
    Integers,
    /// Strings.
    Strings,
}

persist_tags! {
    IdKind {
        "integers" => Integers,
        "strings" => Strings,
    }
}

/// A list of ids, all of one kind. Cloning copies nothing.
#[derive(Clone)]
pub struct Ids {
    form: Form,
}

#[derive(Clone)]
enum Form {
    /// Row numbers take no memory.
    Consecutive {
        first: u32,
        len: usize,
    },
    Integers(Array<i64>),
    /// The strings lie end to end.
    Strings {
        ends: Array<u64>,
        text: Array<u8>,
    },
}

persist_record! {
    Ids {
        "form" => form,
    }
}

persist_tags! {
    Form {
        "consecutive" => Consecutive { "first" => first, "len" => len },
        "integers" => Integers("values" => values),
        "strings" => Strings { "ends" => ends, "text" => text },
    }
}

impl Default for Ids {
    fn default() -> Ids {
        Ids::consecutive(0, 0)
    }
}

impl Ids {
    /// A list of integers.
    pub fn integers(integers: impl IntoIterator<Item = i64>) -> Ids {
        Ids {
            form: Form::Integers(integers.into_iter().collect()),
        }
    }

    /// A list of strings.
    pub fn strings(strings: impl IntoIterator<Item: AsRef<str>>) -> Ids {
        let mut ends = Vec::new();
        let mut text = Vec::new();
        for string in strings {
            text.extend_from_slice(string.as_ref().as_bytes());
            ends.push(text.len() as u64);
        }
        Ids {
            form: Form::Strings {
                ends: ends.into(),
                text: text.into(),
            },
        }
    }

    pub(crate) fn consecutive(first: u32, len: usize) -> Ids {
        Ids {
            form: Form::Consecutive { first, len },
        }
    }

    /// Copies distinct ids of one kind that are in rising order.
    pub(crate) fn of_rising(ids: &[Id<'_>]) -> Ids {
        let (Some(&Id::Integer(first)), Some(&Id::Integer(last))) = (ids.first(), ids.last()) else {
            return Ids::strings(ids.iter().filter_map(|id| id.text()));
        };
        match u32::try_from(first) {
            Ok(start) if last - first == ids.len() as i64 - 1 => Ids::consecutive(start, ids.len()),
            _ => Ids::integers(ids.iter().filter_map(|id| id.integer())),
        }
    }

    /// The number of ids.
    pub fn len(&self) -> usize {
        match &self.form {
            Form::Consecutive { len, .. } => *len,
            Form::Integers(values) => values.len(),
            Form::Strings { ends, .. } => ends.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What they are. An empty list has no kind, and suits any index.
    pub fn kind(&self) -> Option<IdKind> {
        match self.form {
            _ if self.is_empty() => None,
            Form::Strings { .. } => Some(IdKind::Strings),
            _ => Some(IdKind::Integers),
        }
    }

    /// The ids, in the order of the list.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Id<'_>> {
        (0..self.len()).map(|place| self.get(place))
    }

    #[inline]
    pub(crate) fn get(&self, place: usize) -> Id<'_> {
        match &self.form {
            Form::Consecutive { first, .. } => Id::Integer(i64::from(*first) + place as i64),
            Form::Integers(values) => Id::Integer(values[place]),
            Form::Strings { ends, text } => {
                let start = place.checked_sub(1).map_or(0, |previous| ends[previous]);
                // Only a forged file could hold anything but text here.
                let bytes = text.get(start as usize..ends[place] as usize).unwrap_or_default();
                Id::Text(str::from_utf8(bytes).unwrap_or_default())
            }
        }
    }

    /// The place of an id in a rising list.
    ///
    /// The search widens outwards from the place `near`. So a run of rising ids costs a few steps each, if each is
    /// sought near the one before.
    #[inline]
    pub(crate) fn find(&self, id: Id<'_>, near: usize) -> Option<usize> {
        match (&self.form, id) {
            (Form::Consecutive { first, len }, Id::Integer(id)) => {
                let place = usize::try_from(id.checked_sub(i64::from(*first))?).ok()?;
                (place < *len).then_some(place)
            }
            (Form::Integers(values), Id::Integer(id)) => {
                let values = &values[..];
                gallop(values.len(), near, id, |place| values[place])
            }
            _ => gallop(self.len(), near, id, |place| self.get(place)),
        }
    }

    /// The same ids in the order in which [`Ids::find`] finds them soonest.
    pub(crate) fn sorted(&self) -> Ids {
        if self.iter().is_sorted() {
            return self.clone();
        }
        if let Form::Integers(values) = &self.form {
            let mut values = values.to_vec();
            values.sort_unstable();
            return Ids::integers(values);
        }
        let mut strings: Vec<&str> = self.iter().filter_map(Id::text).collect();
        strings.sort_unstable();
        Ids::strings(strings)
    }

    /// Whether [`Ids::find`] takes one step, in whatever order ids are sought.
    pub(crate) fn is_consecutive(&self) -> bool {
        matches!(self.form, Form::Consecutive { .. })
    }

    /// The ids for some new vectors in rising order, and the row of each. Each vector needs one of its own.
    pub(crate) fn in_order(&self, vectors: usize) -> Result<(Ids, Vec<u32>), Error> {
        if self.len() != vectors {
            return Err(Error::Length {
                what: "ids",
                rows: vectors,
                found: self.len(),
            });
        }
        let mut pairs: Vec<(Id<'_>, u32)> = self.iter().zip(0..).collect();
        pairs.sort_unstable();
        for &(id, row) in &pairs {
            let length = id.text().map_or(1, str::len);
            require_data!(length > 0, "the id of row {} is empty; give each vector an id", row + 1);
            Error::check_limit("bytes in an id", length, MAX_ID_BYTES)?;
        }
        if let Some([(id, earlier), (_, later)]) = pairs.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(Error::RepeatedId {
                id: id.to_string(),
                rows: [*earlier as usize, *later as usize],
            });
        }
        let (ids, rows): (Vec<_>, _) = pairs.into_iter().unzip();
        Ok((Ids::of_rising(&ids), rows))
    }
}

impl<'a> Id<'a> {
    /// The integer, if it is one.
    pub fn integer(self) -> Option<i64> {
        match self {
            Id::Integer(integer) => Some(integer),
            Id::Text(_) => None,
        }
    }

    /// The string, if it is one.
    pub fn text(self) -> Option<&'a str> {
        match self {
            Id::Integer(_) => None,
            Id::Text(text) => Some(text),
        }
    }
}

/// The place of `sought` among `len` rising values. Steps double until they pass it, and are then halved.
#[inline]
fn gallop<T: Ord>(len: usize, near: usize, sought: T, value: impl Fn(usize) -> T) -> Option<usize> {
    let mut low = if near < len && value(near) <= sought { near } else { 0 };
    let mut step = 1;
    while low + step < len && value(low + step) <= sought {
        low += step;
        step *= 2;
    }
    while step > 1 {
        step /= 2;
        if low + step < len && value(low + step) <= sought {
            low += step;
        }
    }
    (low < len && value(low) == sought).then_some(low)
}

impl fmt::Debug for Ids {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.iter()).finish()
    }
}
