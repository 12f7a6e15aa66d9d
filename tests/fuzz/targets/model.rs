//! Opening a model.
#![no_main]

use std::sync::LazyLock;

use nimbl_engine::symbolic::{Algorithm, Dataset, Metric, Model, Options};
use nimbl_fuzz::saved::{file_of, open_changed};

static FILES: LazyLock<[Vec<u8>; 3]> = LazyLock::new(|| {
    let options = [
        Options {
            segments: 2,
            ..Options::default()
        },
        Options {
            metric: Metric::Mvdm,
            numeric_features: [1].into(),
            ..Options::default()
        },
        Options {
            algorithm: Algorithm::IgTree,
            ..Options::default()
        },
    ];
    options.map(|options| {
        let data = Dataset::collect([(["a", "1"], "P"), (["b", "2"], "Q"), (["a", "4"], "Q")]).unwrap();
        file_of(&Model::train(data, &options).unwrap())
    })
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| open_changed::<Model>(bytes, &*FILES));
