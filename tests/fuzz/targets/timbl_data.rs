//! TiMBL's data formats. The first byte chooses the layout.
#![no_main]

use nimbl_engine::symbolic::Dataset;
use nimbl_storage::timbl::DataFormat::{Arff, Binary, C45, Columns, Compact, Sparse, Tabbed};
use nimbl_storage::timbl::{DataReader, Layout, Suffix};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, bytes)) = bytes.split_first() else {
        return;
    };
    let choice = usize::from(choice);
    let layout = Layout {
        format: [C45, Arff, Columns, Tabbed, Compact, Sparse, Binary]
            .get(choice & 7)
            .copied(),
        suffix: [Suffix::None, Suffix::Weight, Suffix::Occurrences, Suffix::Discarded][choice >> 3 & 3],
        features: (choice & 32 != 0).then_some(3),
        field_length: (choice & 64 != 0).then_some(2),
        class_field: (choice & 128 != 0).then_some(1),
        declared_features: None,
    };
    _ = DataReader::new(nimbl_fuzz::input(bytes), layout).read_into(&mut Dataset::default(), drop);
});
