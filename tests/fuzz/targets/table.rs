//! Data files of any format. The first byte chooses the options.
#![no_main]

use nimbl_storage::table::{Format, ReadOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, bytes)) = bytes.split_first() else {
        return;
    };
    let chosen = |bit: u8| choice >> bit & 1 == 1;
    let options = ReadOptions {
        format: [None, None, Some(Format::Columns), Some(Format::Csv)][usize::from(choice & 3)],
        header: chosen(2).then_some(chosen(3)),
        class: chosen(4).then(|| "1".into()),
        fold_case: chosen(3),
        quotes: chosen(6).then_some(chosen(3)),
        skip_bad_rows: chosen(5),
        ..ReadOptions::default()
    };
    nimbl_fuzz::train_and_classify(bytes, &options, if chosen(7) { 5 } else { u64::MAX });
});
