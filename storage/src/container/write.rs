//! Writing a container, in one pass and without copying the arrays.

use std::io::{self, Write};

use bincode::Encode;
use bincode::error::EncodeError;
use nimbl_engine::persist::{ALIGNMENT, Persist, Sink};

use super::{CONFIG, Entry, Footer, Header, LENGTH_LEN, MAGIC, Manifest, Section, Stored, VERSION, tree};

/// Writes the bytes of the file to any writer.
pub fn write<T: Stored>(stored: &T, writer: impl Write) -> io::Result<()> {
    let changed = stored.for_saving().map_err(io::Error::other)?;
    write_as(T::KIND as u32, changed.as_ref().unwrap_or(stored), writer)
}

pub(crate) fn write_as(kind: u32, stored: &impl Persist, writer: impl Write) -> io::Result<()> {
    let mut file = Tracked {
        writer,
        position: 0,
        checksum: crc32fast::Hasher::new(),
    };
    file.encode(Header {
        magic: MAGIC,
        version: VERSION,
        kind,
    })?;
    let header_checksum = std::mem::take(&mut file.checksum);

    let mut sections = Sections {
        file,
        count: 0,
        entries: Vec::new(),
        outcome: Ok(()),
    };
    let root = stored.store(&mut sections);
    sections.outcome?;

    let mut file = sections.file;
    file.checksum = header_checksum;
    let parts = tree::encode(&root).map_err(into_io)?;
    let manifest_len = file.encode(Manifest {
        parts: &parts,
        entries: &sections.entries,
    })?;
    let checksum = file.checksum.clone().finalize();
    file.encode(Footer {
        manifest_len,
        checksum,
        magic: MAGIC,
    })?;
    Ok(())
}

struct Tracked<W> {
    writer: W,
    position: usize,
    checksum: crc32fast::Hasher,
}

impl<W: Write> Tracked<W> {
    fn encode(&mut self, value: impl Encode) -> io::Result<u64> {
        bincode::encode_into_std_write(value, self, CONFIG)
            .map(|len| len as u64)
            .map_err(into_io)
    }
}

impl<W: Write> Write for Tracked<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.writer.write(bytes)?;
        self.checksum.update(&bytes[..written]);
        self.position += written;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

struct Sections<W> {
    file: Tracked<W>,
    count: usize,
    entries: Vec<u8>,
    outcome: io::Result<()>,
}

impl<W: Write> Sections<W> {
    fn write_section(&mut self, array: &[u8]) -> io::Result<()> {
        let unpadded = self.file.position + 2 * LENGTH_LEN;
        let padding = unpadded.next_multiple_of(ALIGNMENT) - unpadded;
        let len = self.file.encode(Section {
            padding: &[0; ALIGNMENT][..padding],
            array,
        })?;
        let entry = Entry {
            len,
            checksum: std::mem::take(&mut self.file.checksum).finalize(),
        };
        bincode::encode_into_std_write(entry, &mut self.entries, CONFIG)
            .map(drop)
            .map_err(into_io)
    }
}

impl<W: Write> Sink for Sections<W> {
    fn section(&mut self, bytes: &[u8]) -> usize {
        if self.outcome.is_ok() {
            self.outcome = self.write_section(bytes);
        }
        self.count += 1;
        self.count - 1
    }
}

fn into_io(error: EncodeError) -> io::Error {
    match error {
        EncodeError::Io { inner, .. } => inner,
        other => io::Error::other(other.to_string()),
    }
}
