//! Any bytes as an MDS shard that its index agrees with, as one sample of it, and as the name of an encoding.

#![no_main]

const ENCODINGS: [&str; 9] =
    ["bytes", "str", "json", "str_int", "pil", "int", "float16", "ndarray", "ndarray:int16:2,3"];

fn read(encoding: &str, samples: u32, shard: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let index = serde_json::json!({"shards": [{
        "format": "mds",
        "samples": samples,
        "column_names": ["a"],
        "column_encodings": [encoding],
        "column_sizes": [null],
        "raw_data": {"basename": "0.mds", "bytes": shard.len()},
    }]});
    std::fs::write(folder.path().join("index.json"), index.to_string()).unwrap();
    std::fs::write(folder.path().join("0.mds"), shard).unwrap();
    pinfeed_fuzz::table::read_ends(folder.path());
}

/// The count, two offsets, the value's size and the value.
fn shard_of(value: &[u8]) -> Vec<u8> {
    let len = value.len() as u32;
    [[1, 12, 16 + len, len].map(u32::to_le_bytes).as_flattened(), value].concat()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, rest)) = bytes.split_first() else { return };
    let encoding = ENCODINGS[usize::from(choice) % ENCODINGS.len()];
    read(encoding, rest.first_chunk().map_or(0, |&count| u32::from_le_bytes(count)), rest);
    read(encoding, 1, &shard_of(rest));
    read(&format!("{encoding}{}", String::from_utf8_lossy(rest)), 1, &shard_of(&[1; 12]));
});
