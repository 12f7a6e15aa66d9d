//! Opening an index.
#![no_main]

use std::sync::LazyLock;

use nimbl_engine::vector::{Embedding, IndexModel, IndexOptions, Vectors};
use nimbl_fuzz::saved::{file_of, open_changed};

static FILES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let vectors = Vectors::collect((0..40).map(|row| [row as f32, (row * row % 7) as f32])).unwrap();
    [Embedding::Linear, Embedding::Spectral].map(|embedding| {
        let options = IndexOptions {
            embedding: Some(embedding),
            ..IndexOptions::default()
        };
        file_of(&IndexModel::build(&vectors, &options).unwrap())
    })
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| open_changed::<IndexModel>(bytes, &*FILES));
