//! `export` and `bench` on raw text.

use std::collections::BTreeMap;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const DOCUMENTS: usize = 300;
const EOS: i64 = 999;
const TEXT: &str = "--tokenizer tokenizer.json --pack 16 --eos 999 --lanes 8";

/// Document `n` is the word with the id `n`, up to 40 times.
fn corpus() -> Sandbox {
    let (sandbox, ids) =
        (Sandbox::new(), BTreeMap::from_iter((0..DOCUMENTS).map(|id| (format!("w{id}"), id))));
    let model = json!({"type": "WordLevel", "vocab": ids, "unk_token": "w0"});
    let tokenizer = json!({"version": "1.0", "pre_tokenizer": {"type": "Whitespace"}, "model": model});
    sandbox.write("tokenizer.json", tokenizer.to_string());
    let line = |n| format!("{}\n", json!({"text": format!("w{n} ").repeat(length(n))}));
    sandbox.write("a.jsonl", String::from_iter((0..DOCUMENTS).map(line)));
    sandbox
}

fn length(document: usize) -> usize {
    document * document % 41
}

/// Each batch's rows.
fn batches(sandbox: &Sandbox, out: &str) -> Vec<Vec<Vec<i64>>> {
    let names = sandbox.files(out).into_keys().filter(|name| name.ends_with(".tokens.npy"));
    let rows = |name| {
        let bytes = sandbox.npy(&format!("{out}/{name}")).bytes;
        let tokens = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(i64::from_ne_bytes));
        Vec::from_iter(tokens.chunks(16).map(Vec::from))
    };
    names.map(rows).collect()
}

/// The sorted rows of each step, over `world` ranks that each save their state as `out` and the rank.
fn steps(sandbox: &Sandbox, out: &str, world: usize, flags: &str) -> Vec<Vec<Vec<i64>>> {
    let mut steps = Vec::<Vec<_>>::new();
    for rank in 0..world {
        let own = format!("--out {out}{rank} --save-state {out}{rank}.state --rank {rank} --world {world}");
        sandbox.run(&format!("export a.jsonl {TEXT} {own} --batch-size {} --shuffle 3 {flags}", 8 / world));
        for (step, rows) in batches(sandbox, &format!("{out}{rank}")).into_iter().enumerate() {
            steps.resize(steps.len().max(step + 1), Vec::new());
            steps[step].extend(rows);
            steps[step].sort();
        }
    }
    steps
}

#[test]
fn every_token_is_exported_once_and_steps_are_the_same_on_any_ranks() {
    let sandbox = corpus();
    let alone = steps(&sandbox, "alone", 1, "--workers 0");
    let count = |id| alone.iter().flatten().flatten().filter(|&&token| token == id).count();
    assert!((0..DOCUMENTS).all(|document| count(document as i64) == length(document)));
    assert!(count(EOS) == DOCUMENTS && (1..8 * 16).contains(&count(-1)));
    assert!(
        sandbox
            .npy("alone0/000000.tokens.npy")
            .header
            .contains("'<i8', 'fortran_order': False, 'shape': (8, 16)")
    );
    for world in [2, 4, 8] {
        assert_eq!(steps(&sandbox, &format!("of{world}-"), world, "--uneven"), alone);
    }
    assert_ne!(steps(&sandbox, "next", 1, "--epoch 1"), alone);
}

#[test]
fn a_step_with_no_rows_for_a_rank_keeps_its_number() {
    let sandbox = corpus();
    sandbox.write("a.jsonl", json!({"text": "w1 ".repeat(40)}).to_string());
    sandbox.run(&format!("export a.jsonl {TEXT} --out out --batch-size 4"));
    assert_eq!(Vec::from_iter(batches(&sandbox, "out").iter().map(Vec::len)), [1, 0, 1, 0, 1]);
}

#[test]
fn eight_ranks_resume_as_two() {
    let sandbox = corpus();
    let first = steps(&sandbox, "eight", 8, "--batches 5");
    let resume = String::from_iter((0..8).map(|rank| format!(" --resume eight{rank}.state")));
    let rest = steps(&sandbox, "two", 2, &format!("--uneven{resume}"));
    assert_eq!([first, rest].concat(), steps(&sandbox, "alone", 1, "--workers 1"));
    sandbox.refuses(
        1,
        &format!("export a.jsonl {TEXT} --out x --shuffle 3 --resume eight0.state"),
        "states of all ranks",
    );
    let other = TEXT.replace("999", "998");
    sandbox.refuses(1, &format!("export a.jsonl {other} --out x --shuffle 3{resume}"), "another tokenizer");
}

#[test]
fn a_killed_run_goes_on_from_its_state() {
    let sandbox = corpus();
    let export = format!("export a.jsonl {TEXT} --shuffle 3");
    sandbox.run(&format!("{export} --out whole"));
    let mut child = sandbox.command(&format!("{export} --out killed --save-state state"));
    let mut child = child.stdout(Stdio::null()).spawn().unwrap();
    while !sandbox.path("killed/000020.tokens.npy").exists() && child.try_wait().unwrap().is_none() {}
    child.kill().unwrap();
    child.wait().unwrap();
    let state: pinfeed::LaneState = String::from_utf8(sandbox.read("state")).unwrap().parse().unwrap();
    sandbox.run(&format!("{export} --out rest --resume state"));
    let whole = batches(&sandbox, "whole");
    let done = if state.epoch() > 0 { whole.len() } else { state.position() as usize };
    assert!(done >= 20 && sandbox.path(&format!("killed/{:06}.tokens.npy", done - 1)).exists());
    assert_eq!(batches(&sandbox, "rest"), whole[done..]);
}

#[test]
fn bench_counts_tokens_without_their_padding() {
    let printed = corpus().run(&format!("bench --workload text --data a.jsonl {TEXT} --json")).stdout;
    let figures: Value = serde_json::from_str(&printed).unwrap();
    let [tokens, rows, epoch] =
        ["tokens_per_s", "samples_per_s", "epoch_size"].map(|key| figures[key].as_f64().unwrap());
    let all: usize = (0..DOCUMENTS).map(|document| length(document) + 1).sum();
    assert!((tokens / rows * epoch / all as f64 - 1.0).abs() < 0.01, "{printed}");
}

#[test]
fn mistakes_are_named() {
    let sandbox = corpus();
    sandbox.write("bad.jsonl", "{\"text\": \"w1\"}\n\n{\"text\": ");
    for (status, arguments, cause) in [
        (1, "bad.jsonl", "bad.jsonl, line 3"),
        (1, "a.jsonl --text-column body", "no column \"body\""),
        (2, "a.jsonl --rank 0 --world 2", "--uneven"),
        (1, "a.jsonl --rank 0 --world 3 --uneven", "--lanes that 3 divides"),
        (2, "a.jsonl --transform train", "no meaning for text"),
        (2, "a.jsonl --label-column text", "no meaning for text"),
        (1, "a.jsonl --quotes false", "only for the columns of CSV and TSV"),
        (2, "a.jsonl --save-state a.jsonl", "would be overwritten"),
    ] {
        sandbox.refuses(status, &format!("export {arguments} {TEXT} --out out"), cause);
    }
    sandbox.refuses(2, "bench --workload text --data a.jsonl", "--tokenizer");
}
