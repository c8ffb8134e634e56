//! The reader of index files: it never panics, and accepts only what the writer would write.
#![no_main]

// Built alone, which spares the fuzzer every image decoder.
#[path = "../../crates/pinfeed-vision/src/extension/index_format.rs"]
mod index_format;

use index_format::{StoredIndex, write};
use xxhash_rust::xxh3::xxh3_64;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    check(data);
    // No mutation would find the checksum, so the input is also tried as the body of a sealed file.
    let mut sealed = [b"PINFEEDX", &1u64.to_le_bytes()[..], data].concat();
    sealed.extend(xxh3_64(&sealed).to_le_bytes());
    check(&sealed);
});

fn check(file: &[u8]) {
    let Ok(index) = StoredIndex::parse(file) else { return };
    let keys = file[24..].chunks_exact(24).take(index.files()).map(|line| *line.first_chunk().unwrap());
    let files: Vec<_> = keys.map(|key| (key, index.get(key).expect("a listed key is found"))).collect();
    let other = [0x80; 16];
    assert_eq!(index.get(other).is_some(), files.iter().any(|&(key, _)| key == other));

    let mut rewritten = Vec::with_capacity(index.size());
    write(&mut rewritten, files).unwrap();
    assert_eq!(rewritten, file);
}
