//! Opening a container: the arrays stay where they are, in the mapping.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use bincode::{BorrowDecode, Decode};
use bytes::Bytes;
use nimbl_engine::persist::{ALIGNMENT, Damage, Persist, Saved};
use rayon::prelude::*;

use super::{
    CONFIG, Entry, FOOTER_LEN, Footer, HEADER_LEN, Header, Kind, MAGIC, Manifest, Mapping, Section, Stored, VERSION,
    format_1, tree,
};
use crate::Error;

/// Sections longer than this are checked on all cores, a piece each.
const CHECKSUM_PIECE: usize = 16 << 20;
/// The size of the buffer through which [`verify`] reads.
const READ_PIECE: usize = 1 << 20;
const CUT_SHORT: Damage = Damage("it is cut short");
const MISMATCH: Damage = Damage("a checksum does not match");
const UNREADABLE: Damage = Damage("its contents cannot be decoded");

/// How much of a file to check when opening it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verify {
    /// Every byte, at the speed of memory.
    #[default]
    All,
    /// Only the table of contents, so that opening reads almost nothing. Damage elsewhere can give wrong answers.
    Manifest,
}

/// What the file at `path` holds, if it is one of nimbl's. Pipes are left unread.
pub fn kind_of(path: impl AsRef<Path>) -> Option<Kind> {
    let mut bytes = [0; HEADER_LEN];
    let mut file = File::open(Some(path).filter(|path| path.as_ref().is_file())?).ok()?;
    let len = file.read(&mut bytes).ok()?;
    let header: Header = decode(&bytes).ok()?.0;
    // Opening a file that is cut short, or of a kind that came later, says what is wrong with it.
    (len > 0 && MAGIC.starts_with(&bytes[..len.min(MAGIC.len())]))
        .then(|| Kind::from_repr(header.kind).unwrap_or(Kind::Model))
}

/// Maps a file.
pub fn open<T: Stored>(path: impl AsRef<Path>, verify: Verify) -> Result<T, Error> {
    open_with_checksum(path, verify).map(|(stored, _)| stored)
}

/// Maps a file, and gives the checksum in its footer. That covers the checksum of every section, so it identifies the
/// contents without reading them.
pub fn open_with_checksum<T: Stored>(path: impl AsRef<Path>, verify: Verify) -> Result<(T, u32), Error> {
    let (_, bytes) = map(path.as_ref())?;
    restore(&path.as_ref().display().to_string(), bytes, verify)
}

/// Checks every byte of a file through a small buffer, so that none of its pages count as this process's memory.
pub fn verify(path: impl AsRef<Path>) -> Result<(), Error> {
    let name = path.as_ref().display();
    let damaged = damaged(&name);
    let (mut file, bytes) = map(path.as_ref())?;
    let mut contents = Contents::of(&bytes).map_err(damaged)?;
    file.seek(SeekFrom::Start(HEADER_LEN as u64))
        .map_err(Error::io(&name, "read it"))?;
    let mut buffer = vec![0; READ_PIECE];
    while !contents.manifest.entries.is_empty() {
        let (section, expected) = contents.next_section().map_err(damaged)?;
        let mut checksum = crc32fast::Hasher::new();
        for piece in section.chunks(READ_PIECE) {
            let copy = &mut buffer[..piece.len()];
            file.read_exact(copy).map_err(Error::io(&name, "read it"))?;
            checksum.update(copy);
        }
        if checksum.finalize() != expected {
            return Err(damaged(MISMATCH));
        }
    }
    Ok(())
}

fn map(path: &Path) -> Result<(File, Bytes), Error> {
    let name = path.display();
    let file = File::open(path).map_err(Error::io(&name, "open it"))?;
    let mapping = Mapping::of(&file).map_err(Error::io(&name, "map it"))?;
    Ok((file, Arc::new(mapping).into_bytes()))
}

/// Takes back a part of a model that this process has just written.
pub(crate) fn reopen<T: Persist>(name: &str, mapping: Arc<Mapping>) -> Result<T, Error> {
    let file = mapping.into_bytes();
    let restored = Contents::of(&file).and_then(|mut contents| {
        let sections = contents.sections(Verify::Manifest)?;
        restore_parts(contents.manifest.parts, &sections)
    });
    restored.map_err(damaged(name))
}

/// Reads a copy of the bytes of a file.
pub fn from_bytes<T: Stored>(name: &str, bytes: &[u8]) -> Result<T, Error> {
    let mut buffer: Vec<u8> = Vec::with_capacity(bytes.len() + ALIGNMENT);
    let start = buffer.as_ptr().addr().next_multiple_of(ALIGNMENT) - buffer.as_ptr().addr();
    buffer.resize(start, 0);
    buffer.extend_from_slice(bytes);
    restore(name, Bytes::from_owner(buffer).slice(start..), Verify::All).map(|(stored, _)| stored)
}

fn restore<T: Stored>(name: &str, file: Bytes, verify: Verify) -> Result<(T, u32), Error> {
    let damaged = damaged(&name);
    if file.is_empty() || !MAGIC.starts_with(&file[..file.len().min(MAGIC.len())]) {
        return Err(Error::file(
            name,
            format!(
                "this is not {} saved by nimbl; check the name, or build one first",
                T::KIND
            ),
        ));
    }
    let header: Header = decode(&file).map_err(|_| damaged(CUT_SHORT))?.0;
    if header.version > VERSION {
        return Err(Error::Newer {
            file: name.to_string(),
            found: header.version,
            supported: VERSION,
        });
    }
    Damage::unless(
        header.version > 0,
        "it has a format version that no release has written",
    )
    .map_err(damaged)?;
    let mut contents = Contents::of(&file).map_err(damaged)?;
    if header.kind != T::KIND as u32 {
        let found = Kind::from_repr(header.kind).map_or("something else".to_string(), |kind| kind.to_string());
        return Err(Error::file(
            name,
            format!("this is {found}, but {} is needed here", T::KIND),
        ));
    }
    let sections = contents.sections(verify).map_err(damaged)?;
    let restored = match header.version {
        VERSION => restore_parts(contents.manifest.parts, &sections),
        1 => format_1::restore(contents.manifest.parts, sections),
        _ => Err(UNREADABLE),
    };
    Ok((restored.map_err(damaged)?, contents.checksum))
}

fn restore_parts<T: Persist>(parts: &[u8], sections: &[Bytes]) -> Result<T, Damage> {
    let root = tree::decode(parts).map_err(|_| UNREADABLE)?;
    T::restore(Saved { node: &root, sections })
}

fn damaged(file: &(impl ToString + ?Sized)) -> impl Fn(Damage) -> Error + Copy {
    move |Damage(cause)| Error::Damaged {
        file: file.to_string(),
        cause,
    }
}

/// A file whose frame has been checked, less the sections that have been taken from it.
struct Contents<'a> {
    file: &'a Bytes,
    sections: &'a [u8],
    manifest: Manifest<'a>,
    /// The checksum of the header and the manifest.
    checksum: u32,
}

impl<'a> Contents<'a> {
    fn of(file: &'a Bytes) -> Result<Self, Damage> {
        let (header, rest) = file.split_at_checked(HEADER_LEN).ok_or(CUT_SHORT)?;
        let (rest, footer) = rest.split_last_chunk::<FOOTER_LEN>().ok_or(CUT_SHORT)?;
        let footer: Footer = decode(footer)?.0;
        let start = usize::try_from(footer.manifest_len)
            .ok()
            .and_then(|len| rest.len().checked_sub(len));
        let (sections, manifest) = rest.split_at(start.filter(|_| footer.magic == MAGIC).ok_or(CUT_SHORT)?);
        let mut checksum = hasher(header);
        checksum.update(manifest);
        if checksum.finalize() != footer.checksum {
            return Err(MISMATCH);
        }
        Ok(Contents {
            file,
            sections,
            manifest: borrow(manifest)?,
            checksum: footer.checksum,
        })
    }

    /// The bytes of the next section, unread, and the checksum that they should have.
    fn next_section(&mut self) -> Result<(&'a [u8], u32), Damage> {
        let (entry, len): (Entry, _) = decode(self.manifest.entries)?;
        self.manifest.entries = &self.manifest.entries[len..];
        let section = usize::try_from(entry.len)
            .ok()
            .and_then(|len| self.sections.split_off(..len));
        Ok((section.ok_or(CUT_SHORT)?, entry.checksum))
    }

    /// The array in each section, as part of the file.
    fn sections(&mut self, verify: Verify) -> Result<Vec<Bytes>, Damage> {
        let mut arrays = Vec::new();
        while !self.manifest.entries.is_empty() {
            let (section, expected) = self.next_section()?;
            if verify == Verify::All && checksum(section) != expected {
                return Err(MISMATCH);
            }
            arrays.push(self.file.slice_ref(borrow::<Section<'_>>(section)?.array));
        }
        Ok(arrays)
    }
}

fn checksum(bytes: &[u8]) -> u32 {
    if bytes.len() <= CHECKSUM_PIECE {
        return crc32fast::hash(bytes);
    }
    let join = |mut left: crc32fast::Hasher, right| {
        left.combine(&right);
        left
    };
    bytes
        .par_chunks(CHECKSUM_PIECE)
        .map(hasher)
        .reduce(crc32fast::Hasher::new, join)
        .finalize()
}

fn hasher(bytes: &[u8]) -> crc32fast::Hasher {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(bytes);
    hasher
}

fn decode<T: Decode<()>>(bytes: &[u8]) -> Result<(T, usize), Damage> {
    bincode::decode_from_slice(bytes, CONFIG).map_err(|_| UNREADABLE)
}

/// Borrowing allocates nothing, so it needs no limit.
fn borrow<'a, T: BorrowDecode<'a, ()>>(bytes: &'a [u8]) -> Result<T, Damage> {
    bincode::borrow_decode_from_slice(bytes, CONFIG)
        .map(|(value, _)| value)
        .map_err(|_| UNREADABLE)
}
