//! How a model is taken apart for saving, and put together again.
//!
//! A saved model is a tree of [`Node`]s, in which every part has a name and every enum variant a tag. Large arrays stand
//! apart, in numbered sections that are searched in place. The engine says what the tree holds, and `nimbl-storage` what
//! it looks like in a file.
//!
//! Names and tags are spelled out in `persist_record!` and `persist_tags!`, so renaming or reordering anything in the
//! code changes no file. Read `node` for the tree, and `macros` for those declarations.

mod macros;
mod node;
mod standard;

pub(crate) use macros::{persist_record, persist_tags};
pub use node::{Node, Saved};

/// The alignment of every section that is read back: one cache line.
pub const ALIGNMENT: usize = 64;

/// Receives the large arrays of a model. A sink that can fail keeps its first error for its owner.
pub trait Sink {
    /// Takes an array, and returns the number of its section.
    fn section(&mut self, bytes: &[u8]) -> usize;
}

/// Something that can be saved.
pub trait Persist: Sized {
    /// Gives the arrays to the sink, and returns all the rest.
    fn store(&self, sink: &mut impl Sink) -> Node<'static>;
    /// The value that [`Persist::store`] took apart.
    fn restore(saved: Saved<'_>) -> Result<Self, Damage>;
}

/// Somewhere other than the heap to keep what training has no room for.
pub trait SpillStore: Send + Sync + 'static {
    /// The same value, with its arrays moved to the store.
    fn put<T: Persist>(&self, value: T) -> Result<T, crate::Error>;
    /// Lets go of the memory that reading from the store took. The values stay usable.
    fn release(&self);
}

/// What was saved does not fit together.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Damage(pub &'static str);

impl Damage {
    /// A part is missing, or is not of its type.
    pub const MISSHAPEN: Damage = Damage("one of its parts is missing or of the wrong type");
    /// A tag names no variant.
    pub const UNKNOWN_TAG: Damage = Damage("it names a method that this release does not have");
    /// A size that the code is compiled for differs from the one that the arrays were laid out for.
    pub const OTHER_LAYOUT: Damage = Damage("its arrays have a layout that this release cannot search");

    /// Fails with the given cause unless all is `sound`.
    pub fn unless(sound: bool, cause: &'static str) -> Result<(), Damage> {
        if sound { Ok(()) } else { Err(Damage(cause)) }
    }
}
