//! Vector files: `.npy`, `.fvecs` and its kin, word2vec, svmlight and tables; and lists of ids.
#![no_main]

use nimbl_storage::vectors::{IdFile, VectorData, VectorFormat, VectorOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = IdFile::read(nimbl_fuzz::input(bytes), None, None);
    for format in [
        None,
        Some(VectorFormat::Fvecs),
        Some(VectorFormat::Ibin),
        Some(VectorFormat::Word2vec),
    ] {
        _ = VectorData::read(
            nimbl_fuzz::input(bytes),
            &VectorOptions {
                format,
                ..VectorOptions::default()
            },
        );
    }
});
