//! Any bytes as a tar shard. Seed it with `crates/pinfeed-vision/tests/fixtures/sources/shards`.

#![no_main]

use pinfeed::TarShards;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    match TarShards::open(&file) {
        Ok(shards) => {
            for sample in shards.samples() {
                sample.extensions().for_each(|extension| drop(sample.read(extension).unwrap()));
            }
        }
        Err(error) => assert_eq!(error.path(), Some(file.path())),
    }
});
