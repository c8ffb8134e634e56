use std::fs;

use pinfeed::Rng;
use tempfile::TempDir;

use crate::pictures::{COLOURS, noisy, save};
use crate::program::{figures, last_figure, refuses, run};

const PROGRAM: &str = env!("CARGO_BIN_EXE_cifar10");
const SMALL: &str = "--width 4 --batch-size 30 --epochs 10";

/// The same pictures in the same order, as class folders in `folders` and as binary batches in `download`.
fn data() -> TempDir {
    let (root, mut rng) = (TempDir::new().unwrap(), Rng::new(0));
    let mut records = |part: &str, count: usize| {
        let mut records = Vec::new();
        for number in 0..count {
            let label = number * COLOURS.len() / count;
            let pixels = noisy(COLOURS[label], 32, &mut rng);
            save(&root.path().join(format!("folders/{part}/{label}/{number:03}.ppm")), &pixels);
            records.push(label as u8);
            records.extend((0..3).flat_map(|channel| pixels.iter().skip(channel).step_by(3)));
        }
        records
    };
    let (train, test) = (records("train", 150), records("test", 45));
    fs::create_dir(root.path().join("download")).unwrap();
    for (number, batch) in (1..).zip(train.chunks(train.len() / 5)) {
        fs::write(root.path().join(format!("download/data_batch_{number}.bin")), batch).unwrap();
    }
    fs::write(root.path().join("download/test_batch.bin"), test).unwrap();
    root
}

#[test]
fn it_learns_alike_from_class_folders_and_from_the_download() {
    let root = data();
    let [folders, download] =
        ["folders", "download"].map(|data| run(PROGRAM, root.path(), &format!("{data} {SMALL}")));
    let losses = figures(&folders, "loss ");
    assert!(losses[9] < losses[0] / 2.0 && last_figure(&folders, "accuracy ") >= 90.0, "{folders}");
    assert_eq!(figures(&download, "loss "), losses);
}

#[test]
fn bad_data_and_arguments_are_named() {
    let root = data();
    let root = root.path();
    refuses(PROGRAM, root, "nowhere", &["nowhere", "No such file"]);
    refuses(PROGRAM, root, "folders/train", &["folders/train", "no file `data_batch_1`"]);
    refuses(PROGRAM, root, "folders --epochs 0", &["--epochs"]);
    refuses(PROGRAM, root, "folders --batch-size 0", &["batch"]);
    fs::remove_file(root.join("download/data_batch_3.bin")).unwrap();
    refuses(PROGRAM, root, "download", &["data_batch_3.bin"]);
    fs::remove_dir_all(root.join("folders/test/0")).unwrap();
    refuses(PROGRAM, root, "folders", &["the same classes"]);
}
