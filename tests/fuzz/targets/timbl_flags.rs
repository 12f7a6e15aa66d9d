//! TiMBL's flags.
#![no_main]

use nimbl::timbl::Settings;

libfuzzer_sys::fuzz_target!(|flags: &str| {
    if let Ok(settings) = flags.parse::<Settings>() {
        _ = settings.options(settings.defaults(), 4);
    }
});
