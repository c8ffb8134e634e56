use std::fs;

use pinfeed_core::{Dataset, Result};
use pinfeed_vision::ImageManifest;
use serde_json::Value;

use crate::{STORAGES, answer, assert_fails, assert_quiet, fixture, folder};

fn open_text(text: &str) -> Result<ImageManifest> {
    let folder = folder();
    fs::write(folder.path().join("list.csv"), text).unwrap();
    ImageManifest::open(folder.path().join("list.csv"))
}

pub fn with_labels(labels: &[&str]) -> Result<ImageManifest> {
    open_text(
        &labels.iter().fold("path;label\n".into(), |text: String, label| text + "a.png;" + label + "\n"),
    )
}

#[test]
fn manifests_give_pythons_rows() {
    for name in
        ["plain.csv", "excel.csv", "pandas.csv", "plain.tsv", "quoted.csv", "words.csv", "plain.jsonl"]
    {
        let name = format!("manifests/{name}");
        let answer = answer(&name);
        let rows = answer["rows"].as_array().unwrap();
        for storage in STORAGES {
            let manifest = ImageManifest::open_with(fixture(&name), storage).unwrap();
            assert_eq!(manifest.len(), rows.len());
            assert!(manifest.classes().is_sorted());
            assert_quiet(&manifest);
            for (index, row) in rows.iter().enumerate() {
                let path = fixture("manifests").join(row["path"].as_str().unwrap());
                assert_eq!(manifest.name(index).as_deref(), path.to_str());
                let (image, label) = manifest.get(index).unwrap();
                let class = manifest.classes().get(label as usize);
                assert_eq!(class.map_or(Value::from(label), |class| class.as_str().into()), row["label"]);
                assert_eq!(image.width(), 8);
            }
        }
    }
}

#[test]
fn broken_manifests_name_the_file_and_the_cause() {
    let open = |name: &str| ImageManifest::open(fixture("manifests").join(name));
    assert_fails(open("short_row.csv"), &["short_row.csv", "line 3 has no \"label\""]);
    assert_fails(open("no_column.csv"), &["no_column.csv", "no column \"label\"", "\"path\", \"score\""]);
    assert_fails(open("headerless.csv"), &["headerless.csv", "no header", "img/a.png"]);
    assert_fails(open("cut.jsonl"), &["cut.jsonl", "line 2", "cut short"]);
    assert_fails(
        open("missing_file.csv").unwrap().get(1),
        &["img/gone.png", "line 3 of", "missing_file.csv"],
    );
}

#[test]
fn a_missing_picture_is_traced_to_its_line() {
    let manifest =
        open_text("path,label,x\n\na,1\n\nb,1\n\nc,1,\"two\nlines\nmore\"\nd,1\r\ne,1\rf,1").unwrap();
    for (index, line) in [3, 5, 7, 10, 11, 12].into_iter().enumerate() {
        assert_fails(manifest.get(index), &[&format!("line {line} of")]);
    }
}

#[test]
fn integer_labels_are_kept_and_text_is_numbered() {
    assert_eq!(
        with_labels(&["10", "-1", "007", "2.0", "3,0", "10"]).unwrap().labels(),
        [10, -1, 7, 2, 3, 10]
    );
    let mixed = with_labels(&["2", "10", "b", "A", "b"]).unwrap();
    assert_eq!(mixed.classes(), ["10", "2", "A", "b"]);
    assert_eq!(mixed.labels(), [1, 0, 3, 2, 3]);
    assert!(with_labels(&[]).unwrap().is_empty());
}

#[test]
fn labels_can_be_declared_text() {
    let folder = folder();
    let path = folder.path().join("list.csv");
    fs::write(&path, "path,label\na,2\nb,10\nc,02\nd,other\n").unwrap();
    let manifest = ImageManifest::options().text_labels(true).open(&path).unwrap();
    assert_eq!(manifest.classes(), ["02", "10", "2", "other"]);
    assert_eq!(manifest.labels(), [2, 1, 0, 3]);
}

#[test]
fn given_classes_keep_their_numbers_where_some_are_missing() {
    let folder = folder();
    let path = folder.path().join("list.csv");
    fs::write(&path, "path,label\na,eel\nb,7\nc,eel\n").unwrap();
    let open = |classes: &[&str]| ImageManifest::options().classes(classes).open(&path);
    let manifest = open(&["eel", "cat", "7"]).unwrap();
    assert_eq!((manifest.labels(), manifest.classes().join(" ")), (vec![0, 2, 0], "eel cat 7".into()));
    assert_eq!(open(&[]).unwrap().labels(), [1, 0, 1]);
    assert_fails(open(&["cat", "eel"]), &["list.csv", "line 3", r#""7" is none of"#, r#""cat", "eel""#]);
    assert_fails(open(&["7", "eel", "7"]), &[r#""7" twice"#]);
}

#[test]
fn the_fingerprint_covers_the_labels_and_not_the_folder() {
    let fingerprint = |labels| with_labels(labels).unwrap().fingerprint();
    assert_eq!(fingerprint(&["1", "2"]), fingerprint(&["1", "2"]));
    assert_ne!(fingerprint(&["1", "2"]), fingerprint(&["2", "1"]));
}

#[test]
fn columns_can_be_chosen_and_rows_typed() {
    #[derive(Debug, PartialEq, serde::Deserialize)]
    struct Heads {
        age: f32,
        tags: Vec<i64>,
    }
    let folder = folder();
    let path = folder.path().join("list.csv");
    fs::create_dir(folder.path().join("img")).unwrap();
    fs::copy(fixture("manifests/img/a.png"), folder.path().join("img/a.png")).unwrap();
    fs::write(&path, "File Name,Species,Age,Tags\nimg\\a.png,4,1.5,3 5\n").unwrap();

    let options = ImageManifest::options().path_column("file_name").label_column("species");
    assert_eq!(options.open(&path).unwrap().get(0).unwrap().1, 4);
    let (image, heads) = options.open_rows::<Heads>(&path).unwrap().get(0).unwrap();
    assert_eq!((image.width(), heads), (8, Heads { age: 1.5, tags: vec![3, 5] }));
}

#[test]
fn a_delimiter_and_a_header_row_can_be_given() {
    let folder = folder();
    let path = folder.path().join("list.txt");
    fs::write(&path, "Birds, by \"kind\n\npath:label\na,b.png:4\nc.png:7\n").unwrap();
    let options = ImageManifest::options().delimiter(':');
    let manifest = options.clone().header_row(3).open(&path).unwrap();
    assert_eq!(manifest.labels(), [4, 7]);
    assert_fails(manifest.get(0), &["a,b.png", "line 4 of"]);
    assert_fails(options.header_row(2).open(&path), &["list.txt", "line 2", "blank"]);
}
