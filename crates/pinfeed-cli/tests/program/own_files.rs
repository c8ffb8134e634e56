//! Files as people have them, and the flags that say how to read them.

use crate::fixtures::{JPEG, npy, png, tar, with_tree};
use crate::sandbox::Sandbox;

#[test]
fn a_manifest_of_ids_takes_a_folder_a_suffix_and_no_header() {
    let sandbox = Sandbox::new();
    sandbox.write("train/17.png", png(0, 4, 4));
    sandbox.write("labels.csv", "17,dog\n");
    let flags = "--has-header false --folder train --suffix .png --classes cat,dog";
    sandbox.run(&format!("export labels.csv --out out {flags}"));
    assert_eq!(sandbox.labels("out"), [1]);
    sandbox.refuses(2, "check train --suffix .png", "not a manifest");
}

#[test]
fn class_folders_take_a_list_of_classes() {
    let sandbox = with_tree(1);
    sandbox.run("export tree --out out --classes cat,ape,bee,ant");
    assert_eq!(sandbox.labels("out"), [3, 2, 0]);
}

#[test]
fn a_shards_second_picture_is_warned_of_until_one_is_chosen() {
    let sandbox = Sandbox::new();
    sandbox.write("0.tar", tar(&[("a.depth.png", &png(0, 4, 4)), ("a.jpg", JPEG)]));
    let guessed = sandbox.run("check 0.tar");
    assert!(
        guessed.stderr.contains("several pictures") && guessed.stdout.contains("1  PNG"),
        "{}",
        guessed.stderr
    );
    let chosen = sandbox.run("check 0.tar --picture-member jpg");
    assert!(chosen.stderr.is_empty() && chosen.stdout.contains("1  JPEG"), "{}", chosen.stderr);
    sandbox.refuses(1, "export 0.tar --out out", "no labels; add --flat");
}

#[test]
fn a_folder_whose_shards_lie_further_down_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("data/train/0.tar", tar(&[("a.jpg", JPEG)]));
    sandbox.refuses(1, "check data", "\"train/0.tar\" is left out");
}

#[test]
fn check_mentions_a_jpegs_spare_bytes() {
    let sandbox = Sandbox::new();
    let (pixels, end) = JPEG.split_at(JPEG.len() - 2);
    sandbox.write("a.jpg", [pixels, b"Some writers leave bytes such as these.", end].concat());
    assert!(sandbox.run("check a.jpg").stdout.contains("1  JPEG, with spare bytes"));
}

#[test]
fn check_takes_a_folder_of_array_files() {
    let sandbox = Sandbox::new();
    let whole = npy("<i2", "(2, 3)", &[0; 12]);
    for (name, content) in
        [("a/1.npy", &*whole), ("b/2.npy", &whole), ("b/cut.npy", &whole[..whole.len() - 1])]
    {
        sandbox.write(&format!("features/{name}"), content);
    }
    let stdout = sandbox.exits(1, "check features").stdout;
    for part in ["sample 2 (features/b/cut.npy)", "2  data: i16 [2, 3]", "3 samples: 2 good, 1 bad"] {
        assert!(stdout.contains(part), "no {part:?} in {stdout}");
    }
}

#[test]
fn check_takes_a_single_number_and_tells_of_a_second_array() {
    let sandbox = Sandbox::new();
    sandbox.write("labels/1.npy", npy("<i2", "()", &[3, 0]));
    sandbox.write("labels/2.npy", npy("<i2", "(1,)", &[3, 0]).repeat(2));
    let printed = sandbox.run("check labels");
    assert!(printed.stdout.contains("1  data: i16 []"), "{}", printed.stdout);
    assert!(printed.stderr.contains("warning") && printed.stderr.contains("2.npy"), "{}", printed.stderr);
}

#[test]
fn a_folder_with_nothing_to_load_says_what_was_left_out() {
    let sandbox = Sandbox::new();
    sandbox.write("phone/cats/1.heic", "");
    sandbox.refuses(1, "check phone", "1.heic");
    sandbox.write("shards/train/0.tar", tar(&[("a.jpg", JPEG)]));
    sandbox.refuses(1, "check shards", "train/0.tar");
}
