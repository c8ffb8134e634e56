//! Shards, trees and manifests of the kinds that users of other loaders report, each with its outcome.

use std::path::PathBuf;

use pinfeed_core::{Context, Dataset, Host, Loader};
use pinfeed_files::{TarRecord, TarShards};
use pinfeed_vision::{
    Image, ImageFiles, ImageFolder, ImageManifest, ImageManifestOptions, ImageOptions, ImageShards,
};
use serde_json::Value;

use crate::shards::describe;
use crate::trees::unpack;
use crate::{answer, assert_fails, assert_quiet, assert_warns, fixture};

fn shard(name: &str) -> PathBuf {
    fixture(&format!("reported/shards/a-{name}"))
}

fn pixels(image: Image) -> Vec<u8> {
    image.to_pixels(&mut Context::new(0)).unwrap().to_vec()
}

/// Checks the members, and gives each sample's right picture and label.
fn right_samples(name: &str, shards: &TarShards) -> Vec<(Vec<u8>, Option<i64>)> {
    let answer = answer(&format!("reported/shards/a-{name}"));
    let answers = answer["samples"].as_array().unwrap();
    let right = |(index, answer): (usize, &Value)| {
        let sample = shards.get(index).unwrap();
        assert_eq!(describe(sample.clone())["fields"], answer["fields"], "{name}");
        let picture = sample.read(answer["picture"].as_str().unwrap()).unwrap();
        (pixels(Image::from_bytes(picture).unwrap()), answer["label"].as_i64())
    };
    answers.iter().enumerate().map(right).collect()
}

fn samples_of(shards: &ImageShards) -> Vec<(Vec<u8>, Option<i64>)> {
    shards.iter().map_while(Result::ok).map(|(image, label)| (pixels(image), Some(label))).collect()
}

#[test]
fn shards_that_load_give_their_answers() {
    for name in ["label-name.tar", "float-label.tar", "gzip.tar.gz", "stray-file.tar"] {
        let members = TarShards::open(shard(name)).unwrap();
        let shards = ImageShards::from(members.clone());
        assert_eq!(samples_of(&shards), right_samples(name, &members), "{name}");
        assert!(shards.has_labels());
        assert_quiet(&shards);
    }
    let stray = ImageShards::open(shard("stray-file.tar")).unwrap().get(3);
    assert_fails(stray, &["a-stray-file.tar", r#""README" has no picture member"#]);
}

#[test]
fn a_second_picture_is_warned_of_until_one_is_chosen() {
    let members = TarShards::open(shard("second-picture.tar")).unwrap();
    let shards = ImageShards::from(members.clone());
    assert_warns(&shards, &["a-second-picture.tar", r#""depth.png", "jpg""#, "picture_member"]);
    assert_eq!(shards.get(0).unwrap().0.format(), "PNG");

    let chosen = shards.clone().picture_member(".JPG");
    assert_eq!(samples_of(&chosen), right_samples("second-picture.tar", &members));
    assert_quiet(&chosen);
    assert_eq!(shards.fingerprint(), members.fingerprint());
    assert_ne!(chosen.fingerprint(), members.fingerprint());
    assert_fails(shards.clone().picture_member("png").get(0), &[r#"no "png" member"#]);
    assert_fails(shards.label_member("jpg").labels(), &["000.jpg", "must be an integer"]);
}

#[test]
fn the_cache_keeps_two_pictures_of_one_sample_apart() {
    let shards = ImageShards::open(shard("second-picture.tar")).unwrap();
    let member = |extension| shards.clone().picture_member(extension).without_labels();
    let both = member("depth.png").zip(member("jpg")).unwrap();
    let builder = || {
        Loader::builder(both.clone()).map(|(depth, photo), _| (depth.resize((4, 4)), photo.resize((4, 4))))
    };
    let [plain, cached] =
        [builder(), builder().cache(1 << 20)].map(|builder| builder.batch_size(3).build(Host).unwrap());
    for _ in 0..3 {
        let [plain, cached] = [&plain, &cached].map(|loader| {
            Vec::from_iter(
                loader.iter().map(Result::unwrap).map(|(depth, photo)| (depth.to_vec(), photo.to_vec())),
            )
        });
        assert!(plain == cached && plain[0].0 != plain[0].1);
    }
}

#[test]
fn shards_with_no_label_give_their_pictures() {
    let members = TarShards::open(shard("no-label.tar")).unwrap();
    let shards = ImageShards::from(members.clone());
    assert!(!shards.has_labels());
    assert_fails(shards.get(0), &["a-no-label.tar", r#"no "cls" member"#, "without_labels"]);
    let pictures = Vec::from_iter(shards.without_labels().iter().map(|image| (pixels(image.unwrap()), None)));
    assert_eq!(pictures, right_samples("no-label.tar", &members));
}

#[test]
fn shards_in_a_subfolder_are_warned_of() {
    assert_warns(&ImageShards::open(shard("subfolder")).unwrap(), &["a-subfolder", "more/1.tar", "left out"]);
    assert_fails(TarRecord::lanes(shard("subfolder")), &["a-subfolder", "more/1.tar", "pattern"]);
    let members = TarShards::open(shard("subfolder/{0,more/1}.tar")).unwrap();
    assert_eq!(samples_of(&members.clone().into()), right_samples("subfolder", &members));
    assert_quiet(&members);
}

#[test]
fn a_tree_warns_of_tar_files_in_its_folders_and_not_beside_its_pictures() {
    let root = crate::folder();
    std::fs::create_dir(root.path().join("ant")).unwrap();
    std::fs::write(root.path().join("ant.tar"), "").unwrap();
    assert_warns(&ImageFiles::open(&root).unwrap(), &["ant.tar", "as shards"]);
    std::fs::write(root.path().join("ant/0.jpg"), "").unwrap();
    assert_quiet(&ImageFiles::open(&root).unwrap());
    std::fs::write(root.path().join("ant/0.TAR.gz"), "").unwrap();
    assert_warns(&ImageFiles::open(&root).unwrap(), &["ant/0.TAR.gz", "as shards"]);
}

#[test]
fn archives_joined_with_other_padding_get_that_cause() {
    assert_fails(TarShards::open(shard("joined-blocking.tar")), &["a-joined-blocking.tar", "`tar -b`"]);
}

#[test]
fn trees_warn_of_what_they_leave_out_or_take_for_classes() {
    for (name, len, parts) in [
        ("avif", 2, &["\"ant/2.avif\" is left out", ".avif"][..]),
        ("splits", 4, &[r#""test", "train" are named like splits"#, "with_classes"]),
    ] {
        let unpacked = unpack(&format!("reported/trees/a-{name}.tar"));
        let tree = ImageFolder::open(unpacked.path().join("root")).unwrap();
        assert_eq!(tree.len(), len);
        assert_warns(&tree, parts);
    }
    let unpacked = unpack("reported/trees/a-loose.tar");
    let warnings = ImageFolder::open(unpacked.path().join("root")).unwrap().data_warnings();
    assert!(warnings[0].contains(r#"root: 5 files such as "0.png" are left out"#), "{warnings:?}");
    assert!(warnings[1].contains(r#"a single class, "old""#), "{warnings:?}");
    assert_quiet(&ImageFiles::open(unpacked.path().join("root")).unwrap());
}

#[test]
fn a_file_servers_thumbnails_are_no_class() {
    let unpacked = unpack("reported/trees/a-nas-thumbnails.tar");
    let tree = ImageFolder::open(unpacked.path().join("root")).unwrap();
    assert_eq!(
        tree.classes(),
        answer("reported/trees/a-nas-thumbnails.tar")["classes"].as_array().unwrap().as_slice()
    );
    assert_eq!(tree.labels(), [0, 1]);
    assert_quiet(&tree);
}

fn manifest(name: &str, options: &ImageManifestOptions) -> pinfeed_core::Result<ImageManifest> {
    options.open(fixture(&format!("reported/manifests/a-{name}")))
}

#[test]
fn manifests_that_load_give_their_answers() {
    let options = ImageManifest::options;
    for (name, options) in [
        ("file-list.txt", options()),
        ("not-a-number.jsonl", options()),
        ("wrapped-labels.csv", options()),
        ("stray-quotes.tsv", options().quotes(false)),
        ("no-header.csv", options().has_header(false)),
        ("no-header.csv", options().has_header(false).path_column("1").label_column("2")),
        ("bare-names.csv", options().folder("img").suffix(".png")),
        ("bare-names.csv", options().folder(fixture("reported/manifests/img")).suffix(".png")),
    ] {
        let (manifest, answer) =
            (manifest(name, &options).unwrap(), answer(&format!("reported/manifests/a-{name}")));
        let rows = answer["rows"].as_array().unwrap();
        assert_eq!(manifest.len(), rows.len(), "{name}");
        for (index, row) in rows.iter().enumerate() {
            let path = fixture("reported/manifests").join(row["path"].as_str().unwrap());
            assert_eq!(manifest.name(index).as_deref(), path.to_str());
            assert_eq!(manifest.get(index).unwrap().1, row["label"], "{name}");
        }
        assert_quiet(&manifest);
    }
}

#[test]
fn manifests_that_are_refused_get_their_cause_and_its_cure() {
    let open = |name| manifest(name, &ImageManifest::options());
    for (name, cause) in [
        ("stray-quotes.tsv", "joins 3 lines, each of which is a whole row; set `quotes` to false"),
        ("several-labels.csv", "\"2 1\" is 2 labels"),
        ("no-header.csv", "`has_header` to false"),
        ("array.json", "one JSON list"),
        ("gzip.csv.gz", "compressed with gzip"),
        ("row-names.tsv", "start with their names, as R writes them"),
        ("windows-1252.csv", "line 5 is not valid UTF-8"),
    ] {
        assert_fails(open(name), &[name, cause]);
    }
    assert_fails(open("bare-names.csv").unwrap().get(0), &["a-bare-names.csv", "a `folder` or a `suffix`"]);
    assert_warns(
        &open("boolean-case.csv").unwrap(),
        &["a-boolean-case.csv", r#""TRUE" and "True" differ only in spelling"#],
    );
}
