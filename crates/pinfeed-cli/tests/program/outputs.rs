//! No result takes the place of a file of another kind.

use crate::fixtures::{JPEG, tar, with_rows, with_tree};
use crate::sandbox::Sandbox;

#[track_caller]
fn keeps(sandbox: &Sandbox, file: &str, arguments: &str) {
    let before = sandbox.read(file);
    sandbox.refuses(2, arguments, "would be overwritten");
    assert!(sandbox.read(file) == before, "pinfeed {arguments} changed {file}");
}

#[test]
fn a_state_replaces_only_a_state() {
    let sandbox = with_rows(4);
    keeps(&sandbox, "rows.npy", "export rows.npy --out out --save-state rows.npy");
    assert!(!sandbox.path("out").exists());
    sandbox.refuses(
        2,
        "export rows.npy --out out --save-state out/samples.jsonl",
        "not marked as a saved state",
    );
    assert_eq!(sandbox.indices("out"), [0]);
    sandbox.refuses(2, "export rows.npy --out other --save-state out", "not marked as a saved state");
    sandbox.write("state", "");
    for _ in 0..2 {
        sandbox.run("export rows.npy --out out --save-state state");
    }
}

#[test]
fn an_index_replaces_only_an_index() {
    let sandbox = Sandbox::new();
    sandbox.write("shards/s1.tar", tar(&[("a.jpg", JPEG), ("a.cls", b"1")]));
    keeps(&sandbox, "shards/s1.tar", "index shards --out shards/s1.tar");
    for _ in 0..2 {
        sandbox.run("index shards --out shards.index");
    }
}

#[test]
fn a_sheet_replaces_only_a_sheet() {
    let sandbox = with_tree(2);
    keeps(&sandbox, "tree/ant/0.png", "preview tree --out tree/ant/0.png");
    for _ in 0..2 {
        sandbox.run("preview tree --out sheet.png");
    }
    keeps(&sandbox, "sheet.png", "preview sheet.png --out sheet.png");
    sandbox.refuses(2, "preview tree --out both.png --save-state both.png", "not marked as a contact sheet");
}

#[test]
fn a_timeline_replaces_only_a_timeline() {
    let (sandbox, bench) = (with_tree(2), "bench --workload train --data tree --batch-size 2");
    sandbox.write("logo.svg", "<svg xmlns=\"http://www.w3.org/2000/svg\"/>");
    keeps(&sandbox, "logo.svg", &format!("{bench} --timeline logo.svg"));
    sandbox.refuses(2, &format!("{bench} --trace both.svg --timeline both.svg"), "not marked as a timeline");
    for _ in 0..2 {
        sandbox.run(&format!("{bench} --timeline t.svg"));
    }
}

#[test]
fn an_export_removes_neither_its_input_nor_what_only_has_a_batchs_name() {
    let sandbox = with_rows(4);
    sandbox.run("export rows.npy --out out --batch-size 2");
    keeps(&sandbox, "out/000001.data.npy", "export out/000001.data.npy --out out");
    sandbox.write("out/000000.data.npy", "notes");
    keeps(&sandbox, "out/000000.data.npy", "export rows.npy --out out");

    let sandbox = with_tree(1);
    sandbox.run("export tree --out .");
    keeps(
        &sandbox,
        "samples.jsonl",
        "export samples.jsonl --path-column source --label-column index --out .",
    );
}
