//! Any bytes at the start of each record of CIFAR's batches, whose length must be a whole number of records.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for record_bytes in [3073, 3074] {
        let record = |start: &[u8]| [start, &vec![0; record_bytes - start.len()]].concat();
        pinfeed_fuzz::array::read_ends(b"", &Vec::from_iter(bytes.chunks(16).take(8).flat_map(record)));
    }
});
