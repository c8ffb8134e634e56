//! Any bytes as a tar shard. It is opened by its table of members, as pictures with labels, and in sequence.

#![no_main]

use pinfeed::{Host, ImageShards, LaneLoader, OnHost, TarRecord, TarShards};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    match TarShards::open(&file) {
        Ok(shards) => {
            for sample in shards.samples() {
                sample.extensions().for_each(|extension| drop(sample.read(extension).unwrap()));
            }
            drop(ImageShards::from(shards).labels());
        }
        Err(error) => assert_eq!(error.path(), Some(file.path())),
    }
    let Ok(records) = TarRecord::lanes(&file) else { return };
    let keys = LaneLoader::builder(records).map(|record, _| OnHost(record.key().to_owned()));
    if let Ok(loader) = keys.lanes(1).batch_size(8).num_workers(0).quiet(true).build(Host) {
        loader.iter().for_each(drop);
    }
});
