//! Any text as a brace pattern. It stands for shards in an empty folder, so it must end in an error.

#![no_main]

use pinfeed::TarShards;

libfuzzer_sys::fuzz_target!(|pattern: &str| {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(format!("{}.tar", pattern.replace('/', "_")));
    assert!(TarShards::open(path).unwrap_err().path().unwrap().starts_with(&folder));
});
