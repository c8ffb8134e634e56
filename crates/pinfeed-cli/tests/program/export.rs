//! `export`, `index` and `preview`.

use crate::fixtures::{JPEG, level, npy, png, safetensors, tar, with_rows, with_tree};
use crate::sandbox::Sandbox;

const TRAIN: &str = "export tree --transform train --shuffle 7 --batch-size 5";

#[test]
fn one_image_is_written_channel_by_channel_with_the_label_0() {
    let sandbox = Sandbox::new();
    sandbox.write("no_extension", png(3, 4, 2));
    sandbox.run("export no_extension --out out");
    let image = sandbox.npy("out/000000.image.npy");
    assert_eq!(image.header, "{'descr': '|u1', 'fortran_order': False, 'shape': (1, 3, 2, 4), }");
    assert_eq!(image.bytes, (0..24).map(|at| level(3, at % 4, at / 4 % 2, at / 8)).collect::<Vec<_>>());
    assert_eq!(
        sandbox.npy("out/000000.label.npy").header,
        "{'descr': '<i8', 'fortran_order': False, 'shape': (1,), }"
    );
    assert_eq!(sandbox.labels("out"), [0]);
    assert_eq!(sandbox.read("out/samples.jsonl"), b"{\"batch\":0,\"index\":0,\"source\":\"no_extension\"}\n");
}

#[test]
fn every_kind_of_picture_source_gives_its_pixels_labels_and_names() {
    let sandbox = Sandbox::new();
    let (first, second) = (png(1, 5, 4), png(2, 5, 4));
    for (name, picture) in
        [("tree/a/x", &first), ("tree/b/y", &second), ("flat/x", &first), ("flat/y", &second)]
    {
        sandbox.write(&format!("{name}.png"), picture);
    }
    sandbox.write("list.CSV", "file;kind\nflat/x.png;wolf\nflat/y.png;hare\n");
    sandbox.write("shards/0.tar", tar(&[("x.cls", b"7"), ("x.png", &first)]));
    sandbox.write("shards/1.tar", tar(&[("y.png", &second), ("y.cls", b"4")]));

    sandbox.run("export tree --out reference");
    for (path, labels, last_source) in [
        ("tree", [0, 1], "tree/b/y.png"),
        ("flat --flat", [0, 0], "flat/y.png"),
        ("list.CSV --path-column file --label-column kind", [1, 0], "flat/y.png"),
        ("shards", [7, 4], "y"),
        ("shards/{0..1}.tar", [7, 4], "y"),
    ] {
        sandbox.run(&format!("export {path} --out out --batch-size 2"));
        assert_eq!(sandbox.rows("out", "image"), sandbox.rows("reference", "image"), "{path}");
        assert_eq!(sandbox.labels("out"), labels, "{path}");
        assert_eq!(sandbox.listing("out")[1].source, last_source);
    }
}

#[test]
fn each_array_is_a_field_and_bf16_becomes_f32() {
    let sandbox = Sandbox::new();
    let halves =
        [pinfeed::bf16::from_f32(1.5).to_le_bytes(), pinfeed::bf16::from_f32(-2.0).to_le_bytes()].concat();
    sandbox.write(
        "a.safetensors",
        safetensors(&[("../x", "BF16", &[2, 1], &halves), ("y", "U8", &[2], &[8, 9])]),
    );
    sandbox.run("export a.safetensors --out out --batch-size 2");
    let widened = sandbox.npy("out/000000...%2Fx.npy");
    assert_eq!(widened.header, "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 1), }");
    assert_eq!(widened.bytes, [1.5_f32.to_le_bytes(), (-2.0_f32).to_le_bytes()].concat());
    assert_eq!(sandbox.npy("out/000000.y.npy").bytes, [8, 9]);

    sandbox.write("b.safetensors", safetensors(&[("x", "U8", &[1], &[1]), ("y", "U8", &[2], &[8, 9])]));
    sandbox.refuses(1, "export b.safetensors --out one", "\"x\" and \"y\" have 1 and 2 rows");
    sandbox.run("export b.safetensors --out one --array y");
    assert_eq!(
        Vec::from_iter(sandbox.files("one").into_keys()),
        ["000000.y.npy", "000001.y.npy", "samples.jsonl"]
    );
}

#[test]
fn workers_never_change_a_byte_and_epochs_differ() {
    let sandbox = with_tree(4);
    for workers in [0, 1, 7] {
        sandbox.run(&format!("{TRAIN} --epoch 1 --workers {workers} --out {workers}"));
    }
    assert_eq!(sandbox.files("0").len(), 2 * 3 + 1);
    assert!(sandbox.files("0") == sandbox.files("1") && sandbox.files("0") == sandbox.files("7"));
    sandbox.run(&format!("{TRAIN} --out first"));
    assert_ne!(sandbox.indices("first"), sandbox.indices("0"));
}

#[test]
fn the_cache_and_the_index_never_change_a_byte() {
    let sandbox = with_tree(2);
    let summary = sandbox.run("index tree --out tree.index --index-budget 1MiB").stdout;
    assert!(summary.contains("3 indexed, 0 over the budget, 3 not baseline JPEG, 0 bad"), "{summary}");
    sandbox.run(&format!("{TRAIN} --epoch 2 --index-budget 0 --out plain"));
    for options in ["--cache 1MiB", "--index-budget 100000", "--index tree.index"] {
        let printed = sandbox.run(&format!("{TRAIN} --epoch 2 {options} --out out"));
        assert!(sandbox.files("out") == sandbox.files("plain"), "{options}");
        assert!(!printed.stderr.contains("warning"), "{}", printed.stderr);
    }
    let index = sandbox.read("tree.index");
    sandbox.write("tree.index", &index[..index.len() - 1]);
    sandbox.refuses(1, "export tree --index tree.index --out out", "tree.index");
}

#[test]
fn indexing_lists_bad_files_and_serves_the_rest() {
    let sandbox = with_tree(2);
    sandbox.write("tree/bee/cut.jpg", &JPEG[..JPEG.len() * 3 / 4]);
    let stdout = sandbox.exits(1, "index tree --out tree.index").stdout;
    assert!(stdout.contains("tree/bee/cut.jpg") && stdout.contains("3 indexed"), "{stdout}");
    sandbox.run("export tree --index tree.index --batches 2 --out out");
}

#[test]
fn a_new_export_replaces_the_last_and_leaves_other_files_alone() {
    let sandbox = with_rows(6);
    sandbox.write("out/notes.txt", "mine");
    sandbox.run("export rows.npy --out out");
    assert!(sandbox.run("export rows.npy --out out --batches 1").stderr.contains("replacing"));
    assert_eq!(
        Vec::from_iter(sandbox.files("out").into_keys()),
        ["000000.data.npy", "notes.txt", "samples.jsonl"]
    );
}

#[test]
fn files_that_only_look_like_an_export_are_kept_and_refused() {
    let sandbox = with_rows(6);
    sandbox.run("export rows.npy --out other_field --batches 1");
    sandbox.run("export rows.npy --out unlisted --batches 1");
    for (out, name) in [
        ("alone", "000000.data.npy"),
        ("listing", "samples.jsonl"),
        ("other_field", "000000.reference.npy"),
        ("unlisted", "000004.data.npy"),
    ] {
        sandbox.write(&format!("{out}/{name}"), "{\"path\": \"mine\"}\n");
        let before = sandbox.files(out);
        sandbox.refuses(1, &format!("export rows.npy --out {out}"), name);
        assert_eq!(sandbox.files(out), before);
    }
}

#[test]
fn an_odd_name_stays_text() {
    let sandbox = Sandbox::new();
    let name = "tree/a/\"quoted\",\n\\\u{1b}.png";
    sandbox.write(name, png(0, 2, 2));
    sandbox.run("export tree --out out");
    assert_eq!(sandbox.listing("out")[0].source, name);
}

#[test]
fn bad_input_is_named_and_writes_nothing() {
    let sandbox = with_tree(2);
    sandbox.write("empty/class/notes.txt", "");
    sandbox.write("none.npy", npy("<f4", "(0, 3)", &[]));
    sandbox.write("one.npy", npy("|u1", "(1,)", &[1]));
    for (status, arguments, cause) in [
        (1, "gone", "gone: No such file"),
        (1, "empty", "empty: the data set is empty"),
        (1, "tree/ant", "tree/ant: there are no class folders"),
        (1, "none.npy", "none.npy: the data set is empty"),
        (1, "one.npy --array x", "no array \"x\""),
        (1, "tree --batch-size 7 --drop-last", "--drop-last leaves no batch"),
        (1, "tree --resume one.npy", "one.npy: this is not a loader's state"),
        (2, "tree --batch-size 0", "--batch-size"),
        (2, "tree --cache lots", "--cache"),
        (2, "tree --array x", "not an array file"),
        (2, "tree --label-column x", "not a manifest"),
        (2, "tree --rank 1", "--world"),
        (2, "tree --rank 2 --world 2", "ranks count from 0"),
        (2, "one.npy --transform eval", "for pictures"),
    ] {
        sandbox.refuses(status, &format!("export {arguments} --out out"), cause);
        assert!(!sandbox.path("out").exists(), "{arguments}");
    }
    sandbox.refuses(1, "export tree --batch-size 2 --out out", "use --transform");
    sandbox.write("tree/bee/page.jpg", "<html>");
    sandbox.refuses(1, "export tree --out out", "tree/bee/page.jpg");
}

#[test]
#[cfg(not(feature = "tch"))]
fn a_device_needs_the_tch_feature() {
    with_tree(1).refuses(2, "export tree --out out --device cpu", "--features tch");
}

#[test]
#[cfg(feature = "tch")]
fn libtorch_gets_the_same_bytes() {
    let sandbox = with_tree(2);
    sandbox.run(&format!("{TRAIN} --out host"));
    sandbox.run(&format!("{TRAIN} --out tch --device cpu"));
    assert!(sandbox.files("host") == sandbox.files("tch"));
    sandbox.refuses(1, "export tree --out out --device cuda:99", "cannot use Device::Cuda(99)");
}

#[test]
fn the_preview_shows_the_exported_batch() {
    let sandbox = with_tree(2);
    sandbox.run(&format!("{TRAIN} --out out"));
    sandbox.run("preview tree --shuffle 7 --batch-size 5 --out sheet.png");
    let sheet = image::open(sandbox.path("sheet.png")).unwrap().into_rgb8();
    assert_eq!(sheet.dimensions(), (4 * 228 + 4, 2 * 228 + 4));
    for (place, (_, planes)) in (0..5).zip(sandbox.rows("out", "image")) {
        let (left, top) = (4 + place % 4 * 228, 4 + place / 4 * 228);
        let drawn = |at: u32| sheet[(left + at % 224, top + at / 224 % 224)][at as usize / (224 * 224)];
        assert!((0..3 * 224 * 224).map(drawn).eq(planes), "picture {place}");
    }
    sandbox.refuses(2, "preview tree/ant/0.png --out tree/ant/0.png", "would be overwritten");
}

#[test]
fn the_preview_views_an_array_as_pictures() {
    let sandbox = Sandbox::new();
    sandbox.write("grey.npy", npy("|u1", "(1, 2, 2)", &[10, 20, 30, 40]));
    sandbox.run("preview grey.npy --transform none --out sheet.png");
    assert_eq!(image::open(sandbox.path("sheet.png")).unwrap().into_rgb8()[(4, 5)].0, [30; 3]);
}
