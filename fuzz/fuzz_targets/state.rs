//! Any text as the fields of a saved state, of either kind. What is read must be written so that it reads the same.

#![no_main]

use std::{fmt::Display, str::FromStr};

use pinfeed::{LaneState, State};
use xxhash_rust::xxh3::xxh3_64;

fn check<S: FromStr<Err = pinfeed::Error> + Display>(prefix: &str, fields: &str) {
    assert!(fields.parse::<S>().is_err() || fields.contains(prefix));
    // No mutation would find the checksum.
    let text = format!("{prefix} {fields}");
    let Ok(state) = format!("{text} check={:08x}", xxh3_64(text.as_bytes()) as u32).parse::<S>() else {
        return;
    };
    let written = state.to_string();
    assert_eq!(written.parse::<S>().unwrap().to_string(), written);
}

libfuzzer_sys::fuzz_target!(|fields: &str| {
    check::<State>("pinfeed-state/1", fields);
    check::<LaneState>("pinfeed-lanes/1", fields);
});
