//! TiMBL's instance bases, weights and lists of files.
#![no_main]

use nimbl_engine::symbolic::{Model, Weighting};
use nimbl_fuzz::input;
use nimbl_storage::timbl::{WeightsFile, read_instance_base, read_list};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(tree) = read_instance_base(input(bytes), None) {
        _ = Model::from_tree(&tree, &tree.options());
    }
    if let Ok(file) = WeightsFile::read(input(bytes)) {
        _ = (file.weights(&Weighting::default(), 2), file.statistics(2));
    }
    _ = read_list(input(bytes));
});
