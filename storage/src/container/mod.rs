//! The file that holds a model: bincode throughout, with the large arrays placed so that they can be used in a mapping.
//!
//! ```text
//! header     magic, format version, kind
//! sections   for each array: padding, then the array, starting at a multiple of 64
//! manifest   the tree of the model's named parts, and each section's length and checksum
//! footer     the manifest's length, the checksum of header and manifest, magic
//! ```
//!
//! Read `write` and `read` for that frame, and `tree` for how the parts are encoded. `format_1` turns the manifest of a
//! file in the first format into such a tree, and `mapping` is the memory map.

mod format_1;
mod mapping;
mod read;
mod tree;
mod write;

use bincode::config::{Configuration, Fixint, LittleEndian};
use bincode::{BorrowDecode, Decode, Encode};
pub(crate) use mapping::Mapping;
use nimbl_engine::persist::Persist;
use nimbl_engine::symbolic::Model;
use nimbl_engine::vector::{CnnsModel, IndexModel};
pub(crate) use read::reopen;
pub use read::{Verify, from_bytes, kind_of, open, open_with_checksum, verify};
pub use write::write;
pub(crate) use write::write_as;

/// The format that this release writes.
const VERSION: u32 = 2;

/// The first byte is not text, and the line ending shows a transfer in text mode.
const MAGIC: [u8; 8] = *b"\x89nimbl\r\n";
const HEADER_LEN: usize = 16;
const FOOTER_LEN: usize = 20;
/// With fixed-width integers every length takes 8 bytes, so the padding can be worked out in advance.
const CONFIG: Configuration<LittleEndian, Fixint> = bincode::config::standard().with_fixed_int_encoding();
const LENGTH_LEN: usize = 8;

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::FromRepr)]
#[repr(u32)]
#[non_exhaustive]
pub enum Kind {
    /// A model over symbolic and numeric features.
    #[strum(to_string = "a model")]
    Model = 1,
    /// An index of vectors.
    #[strum(to_string = "an index")]
    Index = 2,
    /// A CNNSk model.
    #[strum(to_string = "a CNNS model")]
    Cnns = 3,
}

/// Something that has a file of its own.
pub trait Stored: Persist + 'static {
    /// What the header says that the file holds.
    const KIND: Kind;

    /// The form that is saved, if that is another.
    fn for_saving(&self) -> Result<Option<Self>, nimbl_engine::Error> {
        Ok(None)
    }
}

impl Stored for Model {
    const KIND: Kind = Kind::Model;
}

impl Stored for IndexModel {
    const KIND: Kind = Kind::Index;

    fn for_saving(&self) -> Result<Option<IndexModel>, nimbl_engine::Error> {
        self.erased()
    }
}

impl Stored for CnnsModel {
    const KIND: Kind = Kind::Cnns;
}

#[derive(Encode, Decode)]
struct Header {
    magic: [u8; 8],
    version: u32,
    kind: u32,
}

#[derive(Encode, BorrowDecode)]
struct Section<'a> {
    padding: &'a [u8],
    array: &'a [u8],
}

#[derive(Encode, BorrowDecode)]
struct Manifest<'a> {
    /// The encoded tree.
    parts: &'a [u8],
    /// An [`Entry`] per section, one after the other.
    entries: &'a [u8],
}

#[derive(Encode, Decode)]
struct Entry {
    len: u64,
    checksum: u32,
}

#[derive(Encode, Decode)]
struct Footer {
    manifest_len: u64,
    checksum: u32,
    magic: [u8; 8],
}
