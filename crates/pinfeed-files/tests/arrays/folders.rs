//! One file a sample.

use pinfeed_core::Dataset;
use pinfeed_files::{ArrayFiles, ArrayFolder};

use crate::answers::{STORAGES, assert_fails, fixture};
use crate::writers::{npy, write};

#[test]
fn class_folders_give_labels_to_files_of_any_format_and_size() {
    let root = tempfile::tempdir().unwrap();
    let large: Vec<f32> = (0..100_000).map(|value| value as f32).collect();
    write(&root, "cat/a.npy", &npy("<f4", &[100, 1000], bytemuck::cast_slice(&large)));
    write(&root, "cat/notes.txt", b"no sample");
    write(&root, "dog/b.PT", &std::fs::read(fixture("pickles/tensor.pt")).unwrap());
    write(&root, "dog/c.npy", &npy("|u1", &[], &[7]));
    for storage in STORAGES {
        let folder = ArrayFolder::<f32>::open_with(&root, storage).unwrap();
        assert_eq!((folder.classes().join(" "), folder.labels()), ("cat dog".into(), vec![0, 1, 1]));
        let [a, b, c] = [0, 1, 2].map(|index| folder.get(index).unwrap());
        assert_eq!((a.0.shape(), &*a.0.values(), a.1), (&[100, 1000][..], &large[..], 0));
        assert_eq!((b.0.shape(), b.0.values()[1], b.1), (&[5, 2, 3, 4][..], -2.875, 1));
        assert_eq!((c.0.shape(), c.0.item()), (&[][..], Some(7.0)));
    }
}

#[test]
fn a_file_of_several_arrays_needs_a_name_which_may_be_a_python_number() {
    let root = tempfile::tempdir().unwrap();
    write(&root, "0.pt", &std::fs::read(fixture("pickles/nested.pt")).unwrap());
    let files = || ArrayFiles::<i64>::open(&root).unwrap();
    assert_fails(files().get(0), &["0.pt", "choose one", "\"train.1\""]);
    assert_eq!(*files().select("train.1").get(0).unwrap().values(), [3, 1, 4, 1, 5]);
    assert_eq!(files().select("epoch").get(0).unwrap().item(), Some(3));
    assert_ne!(files().select("epoch").fingerprint(), files().select("ids").fingerprint());
}

#[test]
fn a_bad_file_fails_its_own_sample() {
    let root = tempfile::tempdir().unwrap();
    write(&root, "cut.npy", &npy("|u1", &[4], &[1]));
    write(&root, "good.npy", &npy("|u1", &[1], &[1]));
    let files = ArrayFiles::<u8>::open(&root).unwrap();
    assert_fails(files.get(0), &["cut.npy", "cut short"]);
    assert_eq!(files.get(1).unwrap().item(), Some(1));
    assert_fails(files.get(2), &["past the end"]);
}
