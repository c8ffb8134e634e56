//! Any bytes as a COCO file, and as the members of one annotation. Whatever loads must be drawn without a panic.

#![no_main]

use pinfeed::{Coco, Dataset, Host, Loader, Ragged};

const BEFORE: &[u8] =
    br#"{"images": [{"id": 1, "file_name": "a"}], "annotations": [{"image_id": 1, "category_id": 1,"#;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("coco.json");
    std::fs::write(folder.path().join("a"), [&b"P5 7 5 255\n"[..], &[0; 35]].concat()).unwrap();
    for file in [bytes.to_vec(), [BEFORE, bytes, b"}]}"].concat()] {
        std::fs::write(&path, file).unwrap();
        let coco = match Coco::open(&path, folder.path()) {
            Ok(coco) => coco,
            Err(error) => {
                assert_eq!(error.path(), Some(&*path));
                continue;
            }
        };
        // Any other name may be a URL, or a file outside the folder.
        let is_ours = |&index: &usize| {
            coco.name(index).is_some_and(|name| folder.path().join("a").to_str() == Some(&name))
        };
        for (image, objects) in (0..coco.len()).filter(is_ours).filter_map(|index| coco.load(index).ok()) {
            let targets = objects.follow(&image.resize((9, 4)).flip()).unwrap();
            let Ok(masks) = targets.masks() else { continue };
            let samples = vec![(Ragged(masks), Ragged(targets.keypoints()))];
            let loader = Loader::builder(samples).num_workers(0).build(Host).unwrap();
            let (masks, _) = loader.iter().next().unwrap().unwrap();
            assert_eq!(masks.values.shape(), [targets.len(), 9, 4]);
        }
    }
});
