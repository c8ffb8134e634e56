use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use pinfeed_core::{Context, Dataset};
use pinfeed_files::Storage;
use pinfeed_vision::{ImageFiles, ImageFolder};
use tempfile::TempDir;

use crate::{STORAGES, answer, assert_fails, assert_quiet, fixture, folder};

pub fn unpack(name: &str) -> TempDir {
    let folder = folder();
    tar::Archive::new(File::open(fixture(name)).unwrap()).unpack(&folder).unwrap();
    folder
}

fn add_picture(path: &Path) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::copy(fixture("manifests/img/a.png"), path).unwrap();
}

pub fn tree_of(paths: &[&str]) -> TempDir {
    let root = folder();
    paths.iter().for_each(|path| add_picture(&root.path().join(path)));
    root
}

#[test]
fn trees_have_torchvisions_classes_and_order() {
    for name in ["trees/messy.tar", "trees/with_gif.tar", "trees/empty_class.tar"] {
        let (unpacked, answer) = (unpack(name), answer(name));
        let (root, samples) = (unpacked.path().join("root"), answer["samples"].as_array().unwrap());
        for storage in STORAGES {
            let tree = ImageFolder::open_with(&root, storage).unwrap();
            assert_eq!(tree.classes(), answer["classes"].as_array().unwrap().as_slice());
            assert_eq!(tree.len(), samples.len());
            tree.will_need(&[0, 1, usize::MAX]);
            for (index, sample) in samples.iter().enumerate() {
                assert_eq!(tree.name(index).as_deref(), root.join(sample["path"].as_str().unwrap()).to_str());
                let (image, label) = tree.get(index).unwrap();
                assert!(label == sample["label"] && label == tree.labels()[index]);
                let pixel = image.crop(0, 0, 1, 1).to_pixels(&mut Context::new(0)).unwrap();
                assert!((0..3).all(|c| sample["rgb"][c].as_u64().unwrap().abs_diff(pixel[c].into()) <= 3));
            }
        }
    }
}

#[test]
fn a_folder_without_classes_opens_only_without_labels() {
    let unpacked = unpack("trees/flat.tar");
    let root = unpacked.path().join("root");
    assert_fails(ImageFolder::open(&root), &[root.to_str().unwrap(), "no class folders"]);
    let files = ImageFiles::open(&root).unwrap();
    assert_eq!((files.len(), files.get(1).unwrap().width()), (2, 8));
    assert!(files.name(1).unwrap().ends_with("root/2.png"));
    assert_fails(files.get(2), &["past the end"]);
}

#[test]
fn a_wrong_root_is_named() {
    assert_fails(ImageFolder::open("no/such/folder"), &["no/such/folder", "No such file"]);
    assert_fails(ImageFolder::open(fixture("trees/flat.tar")), &["flat.tar", "not a folder"]);
}

#[test]
fn classes_without_pictures_open_empty() {
    let tree = ImageFolder::open(tree_of(&["cat/notes.txt"])).unwrap();
    assert_eq!((tree.len(), tree.classes().len()), (0, 1));
}

#[test]
fn the_fingerprint_follows_the_names_and_not_the_root() {
    let fingerprint = |paths: &[&str]| ImageFolder::open(tree_of(paths)).unwrap().fingerprint();
    assert_eq!(fingerprint(&["a/1.png", "b/2.png"]), fingerprint(&["a/1.png", "b/2.png"]));
    assert_ne!(fingerprint(&["a/1.png", "b/2.png"]), fingerprint(&["a/1.png", "a/2.png"]));
}

#[test]
fn link_loops_are_errors() {
    for links in [&[("a/up", "..")][..], &[("a/self", ".")], &[("a/to_b", "../b"), ("b/to_a", "../a")]] {
        let root = tree_of(&["a/1.png", "b/1.png"]);
        links.iter().for_each(|(link, target)| symlink(target, root.path().join(link)).unwrap());
        assert_fails(ImageFolder::open(&root), &[links[0].0, "loop"]);
    }
}

#[test]
fn links_that_multiply_are_refused() {
    let root = folder();
    (0..=40).for_each(|level| fs::create_dir(root.path().join(level.to_string())).unwrap());
    for (level, name) in (0..40).flat_map(|level| [(level, "x"), (level, "y")]) {
        symlink(format!("../{}", level + 1), root.path().join(format!("{level}/{name}"))).unwrap();
    }
    assert_fails(ImageFolder::open(&root), &["more than 1024 times"]);
}

#[test]
fn nesting_is_limited() {
    let nested = |depth| ImageFolder::open(tree_of(&[&format!("{}1.png", "d/".repeat(depth))]));
    assert_eq!(nested(64).unwrap().len(), 1);
    assert_fails(nested(65), &["more than 64 deep"]);
}

#[test]
fn a_broken_link_to_a_class_does_not_shift_the_labels() {
    for class in ["a", "a.x", "St. Bernard"] {
        let root = tree_of(&["b/1.png"]);
        symlink("not-mounted/a", root.path().join(class)).unwrap();
        assert_fails(ImageFolder::open(&root), &[&format!("{class:?} is broken")]);
    }
}

#[test]
fn every_name_for_a_jpeg_is_listed() {
    assert_eq!(ImageFolder::open(tree_of(&["a/1.jfif", "a/2.JPE", "a/3.jpeg"])).unwrap().len(), 3);
}

#[test]
fn names_need_not_be_utf8() {
    let root = folder();
    add_picture(&root.path().join(OsStr::from_bytes(b"caf\xe9/\xff.png")));
    let tree = ImageFolder::open(&root).unwrap();
    assert_eq!((tree.classes()[0].as_str(), tree.get(0).unwrap().0.width()), ("caf\u{fffd}", 8));
}

#[test]
fn what_is_only_named_like_a_picture_fails_as_its_own_sample() {
    let root = tree_of(&["a/0.png"]);
    assert!(Command::new("mkfifo").arg(root.path().join("a/1.png")).status().unwrap().success());
    symlink("gone", root.path().join("a/2.png")).unwrap();
    File::create(root.path().join("a/3.png")).unwrap();
    for storage in STORAGES {
        let tree = ImageFolder::open_with(&root, storage).unwrap();
        tree.will_need(&[0, 1, 2, 3]);
        assert!(tree.get(0).is_ok());
        assert_fails(tree.get(1), &["a/1.png", "pipe"]);
        assert_fails(tree.get(2), &["a/2.png", "No such file"]);
        assert_fails(tree.get(3), &["a/3.png", "empty"]);
        assert_fails(ImageFiles::from_paths([root.path()], storage).unwrap().get(0), &["a folder"]);
    }
}

#[test]
fn preloaded_pictures_outlive_their_files() {
    let tree = ImageFolder::open_with(tree_of(&["a/1.png"]), Storage::Preloaded).unwrap();
    assert_eq!(tree.get(0).unwrap().0.width(), 8);
}

#[test]
fn given_classes_number_the_folders() {
    let root = tree_of(&["cat/1.png", "eel/1.png", "eel/2.png", "notes/read.txt"]);
    let tree = ImageFolder::open(&root).unwrap();
    let with = |classes: &[&str]| tree.clone().with_classes(classes);
    let given = with(&["eel", "dog", "cat"]).unwrap();
    assert_eq!((given.labels(), given.get(0).unwrap().1), (vec![2, 0, 0], 2));
    assert_eq!(given.classes(), ["eel", "dog", "cat"]);
    assert_quiet(&given);
    assert_ne!(given.fingerprint(), tree.fingerprint());
    for same in [with(&[]).unwrap(), with(&["cat", "eel", "notes"]).unwrap()] {
        assert_eq!((same.labels(), same.fingerprint()), (tree.labels(), tree.fingerprint()));
    }
    assert_fails(with(&["cat", "dog"]), &[root.path().to_str().unwrap(), r#"the folder "eel" is none of"#]);
    assert_fails(with(&["cat", "eel", "cat"]), &[r#""cat" twice"#]);
}
