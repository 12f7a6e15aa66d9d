//! A read-only array that does not know whether it lives on the heap or in a mapped file.

use std::marker::PhantomData;
use std::ops::Deref;

use bytemuck::Pod;
use bytes::Bytes;

use crate::persist::{Damage, Persist, Sink, Source};

/// A shared slice of plain values. Cloning copies nothing.
#[derive(Clone)]
pub(crate) struct Array<T> {
    bytes: Bytes,
    element: PhantomData<T>,
}

struct Owner<T>(Vec<T>);

impl<T: Pod> AsRef<[u8]> for Owner<T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl<T: Pod + Send> From<Vec<T>> for Array<T> {
    fn from(mut values: Vec<T>) -> Self {
        values.shrink_to_fit();
        Array { bytes: Bytes::from_owner(Owner(values)), element: PhantomData }
    }
}

impl<T: Pod + Send> FromIterator<T> for Array<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl<T: Pod + Send> Default for Array<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T: Pod> Deref for Array<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // Cannot fail: both constructors establish the alignment and the length.
        bytemuck::cast_slice(&self.bytes)
    }
}

impl<T: Pod + Send> Persist for Array<T> {
    fn store(&self, sink: &mut impl Sink) {
        sink.array(&self.bytes);
    }

    fn restore(source: &mut impl Source) -> Result<Self, Damage> {
        let bytes = source.array()?;
        // An empty `Bytes` may point anywhere, aligned or not.
        if bytes.is_empty() {
            return Ok(Self::default());
        }
        Damage::unless(bytemuck::try_cast_slice::<u8, T>(&bytes).is_ok(), "an array is misaligned")?;
        Ok(Array { bytes, element: PhantomData })
    }
}
