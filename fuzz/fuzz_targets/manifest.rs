//! Any bytes as a manifest. A manifest that opens has had every row checked, so each must load.
//! The same text in UTF-16 must give the same labels.

#![no_main]

use std::collections::BTreeSet;

use pinfeed::{Dataset, ImageManifest, ManifestOptions};
use tempfile::NamedTempFile;

#[derive(serde::Deserialize)]
#[expect(dead_code, reason = "only parsing is tested")]
struct Row {
    path: String,
    label: Option<i64>,
    weight: Option<f32>,
    flag: Option<bool>,
    tags: Option<Vec<String>>,
    boxes: Option<Vec<[u8; 2]>>,
}

fn saved(content: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    file
}

/// `None` if the file is refused.
fn labels_and_classes(content: &[u8]) -> Option<(Vec<i64>, Vec<String>)> {
    let pictures = ImageManifest::open(saved(content).path()).ok()?;
    let (labels, classes) = (pictures.labels(), pictures.classes());
    if !classes.is_empty() {
        assert!(BTreeSet::from_iter(labels.iter().copied()).into_iter().eq(0..classes.len() as i64));
    }
    Some((labels, classes.into()))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // With a header in front too, so that the fuzzer reaches the cells at once.
    let (options, header) = (ManifestOptions::new(), b"path,label,weight,flag,tags,boxes\n");
    for (options, header) in
        [(options, &b""[..]), (options, header), (options.has_header(false).quotes(false), b"")]
    {
        let file = saved(&[header, bytes].concat());
        match options.open::<Row>(&file) {
            Ok(manifest) => (0..manifest.len()).for_each(|index| drop(manifest.get(index).unwrap())),
            Err(error) => assert_eq!(error.path(), Some(file.path())),
        }
    }
    for content in [bytes, &[header, bytes].concat()] {
        let read = labels_and_classes(content);
        if let Ok(text) = str::from_utf8(content) {
            let marked = format!("\u{feff}{}", text.strip_prefix('\u{feff}').unwrap_or(text));
            let wide = Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes));
            assert_eq!(labels_and_classes(&wide), read);
        }
    }
});
