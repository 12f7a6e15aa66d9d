//! Opening saved files: any bytes, and sound files with some bytes changed, before and after their checksums are
//! repaired.

use nimbl_storage::container::{self, Stored};

const HEADER: usize = 16;
const FOOTER: usize = 20;

/// The file that holds `model`.
pub fn file_of(model: &impl Stored) -> Vec<u8> {
    let mut bytes = Vec::new();
    container::write(model, &mut bytes).unwrap();
    let mut repaired = bytes.clone();
    assert!(
        repair(&mut repaired).is_some() && repaired == bytes,
        "`repair` no longer follows the format"
    );
    bytes
}

/// Opens `bytes`, and then one of the `sound` files with the changes that they spell.
pub fn open_changed<M: Stored>(bytes: &[u8], sound: &[Vec<u8>]) {
    let open = |bytes: &[u8]| _ = container::from_bytes::<M>("fuzz", bytes);
    open(bytes);
    let Some((&choice, changes)) = bytes.split_first() else {
        return;
    };
    let mut file = sound[usize::from(choice) % sound.len()].clone();
    for &[low, high, byte] in changes.as_chunks().0 {
        let at = usize::from(u16::from_le_bytes([low, high])) % file.len();
        file[at] = byte;
    }
    open(&file);
    repair(&mut file);
    open(&file);
}

fn length(bytes: &[u8], at: usize) -> Option<usize> {
    usize::try_from(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?)).ok()
}

/// Recomputes the checksums, by the layout in `docs/files.md`.
fn repair(file: &mut [u8]) -> Option<()> {
    let footer = file.len() - FOOTER;
    let manifest = footer.checked_sub(length(file, footer)?)?;
    let entries = length(file, manifest)?.checked_add(manifest + 16)?;
    let mut section = HEADER;
    for entry in (entries..footer).step_by(12) {
        let end = section.checked_add(length(file, entry)?)?;
        let checksum = crc32fast::hash(file.get(section..end)?);
        file[entry + 8..entry + 12].copy_from_slice(&checksum.to_le_bytes());
        section = end;
    }
    let checksum = crc32fast::hash(&[&file[..HEADER], &file[manifest..footer]].concat());
    file[footer + 8..footer + 12].copy_from_slice(&checksum.to_le_bytes());
    Some(())
}
