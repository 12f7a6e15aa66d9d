//! A read-only array that does not know whether it lives on the heap or in a mapped file.

use std::marker::PhantomData;
use std::ops::Deref;

use bytemuck::Pod;
use bytes::Bytes;

use super::simd::bytes::ByteLine;

use crate::persist::{Damage, Node, Persist, Saved, Sink};

/// A shared slice of plain values. Cloning copies nothing.
#[derive(Clone)]
pub(crate) struct Array<T> {
    bytes: Bytes,
    element: PhantomData<T>,
}

struct Owner<O, T>(O, PhantomData<fn() -> T>);

impl<O: AsRef<[T]>, T: Pod> AsRef<[u8]> for Owner<O, T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(self.0.as_ref())
    }
}

impl<T: Pod + Send> Array<T> {
    pub fn from_owner(owner: impl AsRef<[T]> + Send + 'static) -> Self {
        Array {
            bytes: Bytes::from_owner(Owner(owner, PhantomData)),
            element: PhantomData,
        }
    }

    pub fn slice(&self, range: std::ops::Range<usize>) -> Self {
        // An empty `Bytes` may point anywhere, aligned or not.
        if range.is_empty() {
            return Self::default();
        }
        Array {
            bytes: self
                .bytes
                .slice(range.start * size_of::<T>()..range.end * size_of::<T>()),
            element: PhantomData,
        }
    }
}

impl<T: Pod + Send> From<Vec<T>> for Array<T> {
    fn from(mut values: Vec<T>) -> Self {
        values.shrink_to_fit();
        Array::from_owner(values)
    }
}

impl<T: Pod + Send> FromIterator<T> for Array<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl<T: Pod + Send> Default for Array<T> {
    fn default() -> Self {
        // A cache line is aligned for every element type, and a static one costs no allocation.
        static ALIGNED: ByteLine = ByteLine([0; 64]);
        Array {
            bytes: Bytes::from_static(&ALIGNED.0[..0]),
            element: PhantomData,
        }
    }
}

impl<T: Pod> Deref for Array<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // Cannot fail: every constructor establishes the alignment and the length.
        bytemuck::cast_slice(&self.bytes)
    }
}

impl<T: Pod + Send> Persist for Array<T> {
    fn store(&self, sink: &mut impl Sink) -> Node<'static> {
        if self.is_empty() {
            Node::Absent
        } else {
            Node::Section(sink.section(&self.bytes))
        }
    }

    fn restore(saved: Saved<'_>) -> Result<Self, Damage> {
        let bytes = match *saved.node {
            Node::Absent => return Ok(Self::default()),
            Node::Section(number) => saved.sections.get(number).ok_or(Damage::MISSHAPEN)?,
            _ => return Err(Damage::MISSHAPEN),
        };
        Damage::unless(
            bytemuck::try_cast_slice::<u8, T>(bytes).is_ok(),
            "an array is misaligned",
        )?;
        Ok(Array {
            bytes: bytes.clone(),
            element: PhantomData,
        })
    }
}
