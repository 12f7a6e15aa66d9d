//! ARFF files, dense and sparse.
#![no_main]

use nimbl_storage::table::{Format, ReadOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = ReadOptions {
        format: Some(Format::Arff),
        skip_bad_rows: true,
        ..ReadOptions::default()
    };
    nimbl_fuzz::train_and_classify(bytes, &options, u64::MAX);
});
