//! Any bytes as a manifest. A manifest that opens has had every row checked, so each must load.

#![no_main]

use pinfeed::{Dataset, ImageManifest, ManifestOptions};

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

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // With a header in front too, so that the fuzzer reaches the cells at once.
    let (options, header) = (ManifestOptions::new(), b"path,label,weight,flag,tags,boxes\n");
    for (options, header) in
        [(options, &b""[..]), (options, header), (options.has_header(false).quotes(false), b"")]
    {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, [header, bytes].concat()).unwrap();
        match options.open::<Row>(&file) {
            Ok(manifest) => (0..manifest.len()).for_each(|index| drop(manifest.get(index).unwrap())),
            Err(error) => assert_eq!(error.path(), Some(file.path())),
        }
        if let Ok(pictures) = ImageManifest::open(&file) {
            assert_eq!(pictures.labels().len(), pictures.len());
        }
    }
});
