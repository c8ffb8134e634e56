//! A data set for the examples' tests, which any network learns in a few steps.

use std::fs;

use tempfile::TempDir;

/// Class folders in `train` and `test`, of pictures of CIFAR-10's size.
pub fn red_and_blue() -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for split in ["train", "test"] {
        for (class, colour) in [("red", [200, 40, 40]), ("blue", [40, 40, 200])] {
            let folder = root.path().join(split).join(class);
            fs::create_dir_all(&folder).unwrap();
            for number in 0..2 {
                let pixels = colour.map(|level: u8| level + 30 * number).repeat(32 * 32);
                fs::write(folder.join(format!("{number}.ppm")), [b"P6 32 32 255\n", &*pixels].concat())
                    .unwrap();
            }
        }
    }
    root
}
