//! How a model is taken apart into small values and large arrays, and put together again.
//!
//! The engine says what is saved and in which order. `nimbl-storage` decides what that looks like in a file.

use std::sync::Arc;

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The alignment that a [`Source`] gives every array: one cache line.
pub const ALIGNMENT: usize = 64;

/// Receives the pieces of a model. A sink that can fail keeps its first error for its owner.
pub trait Sink {
    /// Takes a small value.
    fn value<T: Serialize>(&mut self, value: &T);
    /// Takes a large array, which will be searched in place.
    fn array(&mut self, bytes: &[u8]);
}

/// Hands back the pieces that a [`Sink`] received, in the same order.
pub trait Source {
    /// The next small value.
    fn value<T: DeserializeOwned>(&mut self) -> Result<T, Damage>;
    /// The next array, aligned to [`ALIGNMENT`].
    fn array(&mut self) -> Result<Bytes, Damage>;
}

/// Something that can be saved.
pub trait Persist: Sized {
    /// Gives every piece to the sink.
    fn store(&self, sink: &mut impl Sink);
    /// Takes the pieces back.
    fn restore(source: &mut impl Source) -> Result<Self, Damage>;
}

/// Somewhere other than the heap to keep things.
pub trait SpillStore: Send + Sync + 'static {
    /// The same value, with its arrays moved to the spill store.
    fn put<T: Persist>(&self, value: T) -> Result<T, crate::Error>;
    /// Lets go of the memory that reading from the spill store took. The values stay usable.
    fn release(&self);
}

/// The pieces do not fit together.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Damage(pub &'static str);

impl Damage {
    /// Fails with the given cause unless all is `sound`.
    pub fn unless(sound: bool, cause: &'static str) -> Result<(), Damage> {
        if sound { Ok(()) } else { Err(Damage(cause)) }
    }
}

/// Saves a struct field by field. Fields after `;` are not saved and start at their default.
/// A function after `where` checks the restored value.
macro_rules! persist_fields {
    ($name:ident { $($field:ident),+ $(; $($transient:ident),+)? } $(where $check:expr)?) => {
        impl $crate::base::persist::Persist for $name {
            fn store(&self, sink: &mut impl $crate::base::persist::Sink) {
                $($crate::base::persist::Persist::store(&self.$field, sink);)+
            }

            fn restore(source: &mut impl $crate::base::persist::Source) -> Result<Self, $crate::base::persist::Damage> {
                let restored = $name {
                    $($field: $crate::base::persist::Persist::restore(source)?,)+
                    $($($transient: Default::default(),)+)?
                };
                $($crate::base::persist::Damage::unless(
                    $check(&restored),
                    concat!("the parts of its ", stringify!($name), " do not fit together"),
                )?;)?
                Ok(restored)
            }
        }
    };
}
pub(crate) use persist_fields;

/// Saves each type as one small value.
macro_rules! persist_values {
    ($($name:ty),+) => {$(
        impl $crate::base::persist::Persist for $name {
            fn store(&self, sink: &mut impl $crate::base::persist::Sink) {
                sink.value(self);
            }

            fn restore(source: &mut impl $crate::base::persist::Source) -> Result<Self, $crate::base::persist::Damage> {
                source.value()
            }
        }
    )+};
}
pub(crate) use persist_values;

persist_values!(bool, u32, u64, usize, f32, f64);

impl<T: Persist> Persist for Vec<T> {
    fn store(&self, sink: &mut impl Sink) {
        self.len().store(sink);
        self.iter().for_each(|item| item.store(sink));
    }

    fn restore(source: &mut impl Source) -> Result<Self, Damage> {
        // Collecting results reserves nothing, so a wild length just runs the source dry.
        (0..usize::restore(source)?).map(|_| T::restore(source)).collect()
    }
}

impl<T: Persist> Persist for Option<T> {
    fn store(&self, sink: &mut impl Sink) {
        self.is_some().store(sink);
        self.iter().for_each(|item| item.store(sink));
    }

    fn restore(source: &mut impl Source) -> Result<Self, Damage> {
        bool::restore(source)?.then(|| T::restore(source)).transpose()
    }
}

impl<T: Persist> Persist for Arc<T> {
    fn store(&self, sink: &mut impl Sink) {
        T::store(self, sink);
    }

    fn restore(source: &mut impl Source) -> Result<Self, Damage> {
        T::restore(source).map(Arc::new)
    }
}
