//! Any bytes as Arrow's messages, and as changes to a plain stream and to a compressed file.

#![no_main]

use pinfeed_fuzz::array::edited;

const STREAM: &[u8] =
    include_bytes!("../../crates/pinfeed-table/tests/fixtures/saved/test/data-00000-of-00001.arrow");
const FEATHER: &[u8] = include_bytes!("../../crates/pinfeed-table/tests/fixtures/plain/lz4.feather");

libfuzzer_sys::fuzz_target!(
    // The table's reader turns a panic of Arrow's into an error, and libFuzzer's hook would abort before that.
    // One that gets past the reader is still a crash.
    init: drop(std::panic::take_hook()),
    |bytes: &[u8]| {
        for content in [[&[0xff; 4], bytes].concat(), edited(STREAM, bytes), edited(FEATHER, bytes)] {
            let file = tempfile::NamedTempFile::with_suffix(".arrow").unwrap();
            std::fs::write(&file, content).unwrap();
            pinfeed_fuzz::table::read_ends(file.path());
        }
    }
);
