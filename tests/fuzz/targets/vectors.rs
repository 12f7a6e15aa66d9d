//! Vector files: `.npy`, `.fvecs`, svmlight and tables.
#![no_main]

use nimbl_storage::vectors::{VectorData, VectorFormat, VectorOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for format in [None, Some(VectorFormat::Fvecs)] {
        _ = VectorData::read(
            nimbl_fuzz::input(bytes),
            &VectorOptions {
                format,
                ..VectorOptions::default()
            },
        );
    }
});
