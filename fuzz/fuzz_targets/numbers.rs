//! Any bytes as a table of numbers. Saved again with semicolons and decimal commas, it must give the same values.

#![no_main]

use pinfeed::{Dataset, ManifestOptions, NumberTable};
use tempfile::NamedTempFile;

/// As text, in which NaN equals itself. `None` if a column holds no numbers.
fn rows_of(table: &NumberTable) -> Option<Vec<Vec<String>>> {
    let values = table.to_array::<f64>().ok()?;
    Some(values.iter().map(|row| row.unwrap().values().iter().map(f64::to_string).collect()).collect())
}

fn open(options: ManifestOptions, content: &[u8]) -> Option<NumberTable> {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    options.open_numbers(&file).inspect_err(|error| assert_eq!(error.path(), Some(file.path()))).ok()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let plain = ManifestOptions::new();
    for options in [plain, plain.has_header(false), plain.decimal('.')] {
        let Some(table) = open(options, bytes) else { continue };
        table.names().iter().take(4).for_each(|name| drop(table.column::<i64>(name)));
        // With one column there would be no semicolon to find.
        let Some(rows) = rows_of(&table).filter(|_| table.names().len() > 1) else { continue };
        let header = Vec::from_iter((0..table.names().len()).map(|column| format!("x{column}")));
        let lines =
            [&header].into_iter().chain(&rows).map(|cells| cells.join(";").replace('.', ",") + "\r\n");
        let again = open(plain.decimal(','), String::from_iter(lines).as_bytes()).unwrap();
        assert_eq!(rows_of(&again), Some(rows));
    }
});
