//! What a source warns of, and the way from there to a loader's report.

use pinfeed_core::{Concat, Dataset, Host, Loader};
use pinfeed_vision::{ImageFiles, ImageFolder, ImageManifest};

use crate::manifests::with_labels;
use crate::trees::tree_of;
use crate::{assert_fails, assert_quiet, assert_warns, fixture};

fn reported(dataset: impl Dataset) -> Vec<String> {
    Loader::builder(dataset).map(|_, _| 0_i64).quiet(true).build(Host).unwrap().report().warnings
}

#[test]
fn warnings_reach_the_report_once_through_every_wrapper() {
    let tree =
        ImageFolder::open(tree_of(&["a/1.png", "a/2.HEIC", "b/1.png", "b/0.heic", "b/1.txt"])).unwrap();
    assert_warns(&tree, &[r#"2 files such as "a/2.HEIC" are left out"#]);
    let [part, _] =
        tree.clone().with_index().concat(tree.clone().with_index()).random_split([0.5, 0.5], 0).unwrap();
    assert_eq!(reported(Box::new(part.zip(vec![0, 1]).unwrap())), tree.data_warnings());
}

#[test]
fn many_warnings_are_cut_short() {
    let many: Concat<_> = (0..20).map(|_| with_labels(&["a", "a"]).unwrap()).collect();
    let warnings = reported(many);
    assert!(warnings.len() == 16 && warnings[15].contains("5 more warnings"), "{warnings:?}");
}

#[test]
fn a_data_set_that_is_empty_says_what_was_left_out() {
    let files = ImageFiles::open(tree_of(&["1.avif"])).unwrap();
    assert_fails(Loader::builder(files).map(|_, _| 0_i64).build(Host), &["is empty", "1.avif"]);
}

#[test]
fn class_folders_in_doubt_are_warned_of_until_they_are_confirmed() {
    let open = |paths: &[&str]| ImageFolder::open(tree_of(paths)).unwrap();
    for (paths, doubt) in [
        (&["images/a/1.png"][..], "a single class"),
        (&["Train/1.png", "val/1.png", "extra/1.png"], "like splits"),
        (&["sea lion/1.png", "Sea_Lion/1.png"], "differ only in spelling"),
    ] {
        let tree = open(paths);
        assert_warns(&tree, &[doubt]);
        assert_quiet(&tree.clone().with_classes(tree.classes()).unwrap());
    }
    assert_quiet(&open(&["train/1.png", "tram/1.png", "tram/1.json", "labels.csv"]));
}

#[test]
fn labels_in_doubt_are_warned_of_until_they_are_confirmed() {
    for (labels, doubt) in [
        (&["0", "0"][..], "a single class, 0"),
        (&["cat", "dog", "Cat"], r#""Cat" and "cat""#),
        (&["crème", "cre\u{300}me."], "only in spelling"),
        (&["haze", "primary", "haze primary"], r#""haze primary" looks like several labels"#),
        (&["cat|dog", "eel"], "several labels"),
        (&["['cat', 'dog']", "['eel']"], "several labels"),
    ] {
        assert_warns(&with_labels(labels).unwrap(), &["list.csv", doubt]);
    }
    assert_quiet(&with_labels(&["A", "A-", "C", "C++", "1-12", "11-2", "sea lion", "lion"]).unwrap());
    let confirmed = ImageManifest::options().classes(["FALSE", "TRUE", "True"]);
    assert_quiet(&confirmed.open(fixture("reported/manifests/a-boolean-case.csv")).unwrap());
}
