//! Opening a model: any bytes, and sound files with some bytes changed, before and after their checksums are repaired.
#![no_main]

use std::sync::LazyLock;

use nimbl_engine::symbolic::{Algorithm, Dataset, Metric, Model, Options};
use nimbl_storage::container;

const HEADER: usize = 16;
const FOOTER: usize = 20;

static FILES: LazyLock<[Vec<u8>; 3]> = LazyLock::new(|| {
    let options = [
        Options { segments: 2, ..Options::default() },
        Options { metric: Metric::Mvdm, numeric_features: [1].into(), ..Options::default() },
        Options { algorithm: Algorithm::IgTree, ..Options::default() },
    ];
    options.map(|options| {
        let data = Dataset::collect([(["a", "1"], "P"), (["b", "2"], "Q"), (["a", "4"], "Q")]).unwrap();
        let mut bytes = Vec::new();
        container::write(&Model::train(data, &options).unwrap(), &mut bytes).unwrap();
        let mut repaired = bytes.clone();
        assert!(repair(&mut repaired).is_some() && repaired == bytes, "`repair` no longer follows the format");
        bytes
    })
});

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

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let open = |bytes: &[u8]| _ = container::from_bytes::<Model>("fuzz", bytes);
    open(bytes);
    let Some((&choice, changes)) = bytes.split_first() else { return };
    let mut file = FILES[usize::from(choice) % FILES.len()].clone();
    for &[low, high, byte] in changes.as_chunks().0 {
        let at = usize::from(u16::from_le_bytes([low, high])) % file.len();
        file[at] = byte;
    }
    open(&file);
    repair(&mut file);
    open(&file);
});
