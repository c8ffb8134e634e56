//! Folders of pictures beside their masks.

use std::fs;

use pinfeed_core::Dataset;
use pinfeed_vision::MaskFolder;
use png::{BitDepth, ColorType};
use tempfile::TempDir;

use crate::annotations::png;
use crate::fixtures::batch_of;

/// Each file has its place in `names` as its one level.
fn with_files(names: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (level, name) in (0..).zip(names) {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), png(ColorType::Grayscale, BitDepth::Eight, &[level; 6])).unwrap();
    }
    folder
}

fn pairs(folder: &MaskFolder) -> Vec<[u8; 2]> {
    let levels = |index| {
        let (image, mask) = batch_of(vec![folder.load(index).unwrap()]).unwrap();
        [image.as_slice()[0], mask.as_slice()[0]]
    };
    (0..folder.len()).map(levels).collect()
}

#[test]
fn files_are_paired_by_name_however_they_are_laid_out() {
    let options = MaskFolder::options;
    for (names, masks, options) in [
        (["i/a.1.jpg", "i/b/a.1.JPG", "m/b/a.1.PNG", "m/a.1.png"], "m", options()),
        (["i/a.jpg", "i/b.jpg", "i/b.png", "i/a.png"], "i/../i/", options()),
        (["i/a.png", "i/b.png", "i/m/b.png", "i/m/a.png"], "i/m", options()),
        (["i/a.png", "i/b.png", "i/b_mask.png", "i/a_mask.png"], "i", options().mask_suffix("_mask")),
        (
            ["i/a_x.png", "i/b_x.png", "m/b_y.png", "m/a_y.png"],
            "m",
            options().image_suffix("_x").mask_suffix("_y"),
        ),
    ] {
        let folder = with_files(&names);
        let opened = options.open(folder.path().join("i"), folder.path().join(masks)).unwrap();
        assert_eq!(pairs(&opened), [[0, 3], [1, 2]], "{names:?}");
    }
}

#[test]
fn a_picture_with_no_mask_is_a_fault_or_is_left_out() {
    let folder = with_files(&["i/a.jpg", "i/b.jpg", "m/b.png", "other/b_mask.png"]);
    let [images, masks, other] = ["i", "m", "other"].map(|name| folder.path().join(name));
    let error = MaskFolder::open(&images, &masks).unwrap().load(0).unwrap_err().to_string();
    assert!(error.contains("i/a.jpg") && error.contains("m/a.png"), "{error}");
    assert_eq!(pairs(&MaskFolder::options().skip_unmasked(true).open(&images, &masks).unwrap()), [[1, 2]]);
    let error = MaskFolder::open(&images, other).unwrap_err().to_string();
    assert!(error.contains("b_mask.png") && error.contains("`mask_suffix`"), "{error}");
}
