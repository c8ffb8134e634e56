//! What must hold of any bytes that open as a file of arrays.

use std::io::Write;

use pinfeed::{ArrayFile, Dataset};

/// A view may repeat one value billions of times, which is within the limits and only slow.
const MAX_ROW_VALUES: usize = 1 << 16;

/// Opens `bytes` behind `signature`, which keeps the fuzzer on one parser, and reads the ends of each array.
pub fn read_ends(signature: &[u8], bytes: &[u8]) {
    let Ok(file) = ArrayFile::from_bytes("fuzzed.bin", [signature, bytes].concat()) else { return };
    for array in file.names().filter_map(|name| file.any(name).ok()) {
        assert!(array.fingerprint().is_some());
        let count: usize = array.shape()[1..].iter().product();
        if array.is_empty() || count > MAX_ROW_VALUES {
            continue;
        }
        for index in [0, array.len() - 1] {
            let row = array.get(index).expect("an array that opens has all its rows");
            assert_eq!(row.shape(), &array.shape()[1..]);
            if let Ok(row) = array.clone().cast::<f64>().get(index) {
                assert_eq!(row.values().len(), count);
            }
        }
    }
}

/// An archive with the right sizes and sums, which a fuzzer would hardly find.
pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = rawzip::ZipArchiveWriter::new(&mut bytes);
    for (name, content) in members {
        let (mut entry, config) = archive.new_file(*name).start().unwrap();
        let mut writer = config.wrap(&mut entry);
        writer.write_all(content).unwrap();
        let (_, descriptor) = writer.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

/// `valid` with changes: of every three bytes of `edits`, two give a place and one its new value.
pub fn edited(valid: &[u8], edits: &[u8]) -> Vec<u8> {
    let mut bytes = valid.to_vec();
    for &[low, high, value] in edits.as_chunks().0 {
        bytes[usize::from(u16::from_le_bytes([low, high])) % valid.len()] = value;
    }
    bytes
}
