//! Any bytes as a table of numbers. A value must be NaN exactly where the table says that it is missing.

#![no_main]

use pinfeed::{Dataset, ManifestOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    for options in [ManifestOptions::new(), ManifestOptions::new().has_header(false)] {
        let table = match options.open_numbers(&file) {
            Ok(table) => table,
            Err(error) => {
                assert_eq!(error.path(), Some(file.path()));
                continue;
            }
        };
        table.names().iter().take(4).for_each(|name| drop(table.column::<i64>(name)));
        let Ok(values) = table.to_array::<f64>() else { continue };
        let present = table.present().unwrap();
        assert_eq!(values.shape(), present.shape());
        for index in 0..values.len() {
            let (values, present) = (values.get(index).unwrap(), present.get(index).unwrap());
            assert!(values.values().iter().map(|value| !value.is_nan()).eq(present.values().iter().copied()));
        }
    }
});
