//! Ranks, and resuming.

use std::process::Stdio;
use std::thread;
use std::time::Duration;

use crate::fixtures::{with_rows, with_tree};

const TRAIN: &str = "export tree --transform train --shuffle 3";

fn sorted<T: Ord>(mut values: Vec<T>) -> Vec<T> {
    values.sort();
    values
}

#[test]
fn ranks_cover_each_sample_once_in_equal_steps() {
    let sandbox = with_rows(25);
    let mut all = Vec::new();
    for rank in 0..3 {
        sandbox
            .run(&format!("export rows.npy --shuffle 1 --batch-size 4 --rank {rank} --world 3 --out {rank}"));
        assert_eq!(sandbox.listing(&rank.to_string()).last().unwrap().batch, 2);
        all.extend(sandbox.rows(&rank.to_string(), "data"));
    }
    assert_eq!(
        sorted(all),
        Vec::from_iter((0..25_u32).map(|row| (row as usize, row.to_ne_bytes().to_vec())))
    );
}

#[test]
fn unequal_steps_must_be_asked_for() {
    let sandbox = with_rows(4);
    sandbox.refuses(1, "export rows.npy --rank 1 --world 3 --out out", "or --uneven");
    for (option, rank, indices) in
        [("--uneven", 0, &[0, 3][..]), ("--uneven", 1, &[1]), ("--drop-last", 0, &[0])]
    {
        sandbox.run(&format!("export rows.npy --rank {rank} --world 3 --out out {option}"));
        assert_eq!(sandbox.indices("out"), indices);
    }
}

#[test]
fn a_launched_rank_writes_to_its_own_folder() {
    let sandbox = with_rows(4);
    let launched = |arguments: &str| {
        sandbox.command(arguments).envs([("RANK", "1"), ("WORLD_SIZE", "2")]).output().unwrap().status.code()
    };
    assert_eq!(launched("export rows.npy --out out --batches 1 --save-state state"), Some(0));
    assert_eq!(sandbox.indices("out/1"), [1]);
    assert_eq!(launched("export rows.npy --out given --rank 0 --world 4"), Some(0));
    assert_eq!(sandbox.indices("given"), [0]);
    assert_eq!(launched("export rows.npy --out next --resume state --save-state ./state"), Some(2));
}

#[test]
fn a_run_resumed_at_any_step_has_the_bytes_of_an_unbroken_one() {
    let sandbox = with_tree(2);
    let export = format!("{TRAIN} --batch-size 2 --epoch 1");
    sandbox.run(&format!("{export} --out whole"));
    for step in 0..=3 {
        sandbox.run(&format!("{export} --batches {step} --save-state state --out before"));
        sandbox.run(&format!("{export} --resume state --workers 3 --out after{step}"));
        let parts = [sandbox.rows("before", "image"), sandbox.rows(&format!("after{step}"), "image")];
        assert_eq!(parts[0].len(), 2 * step);
        assert!(parts.concat() == sandbox.rows("whole", "image"), "step {step}");
    }
    sandbox.refuses(1, &format!("{export} --resume state --out before"), "numbers its own from 0");
    sandbox.refuses(1, "export tree --shuffle 4 --resume state --out other", "state: cannot resume");
}

#[test]
fn a_killed_run_resumes_from_its_last_state() {
    // Far more batches than can be written before the kill.
    let sandbox = with_rows(1_000_000);
    let export = "export rows.npy --shuffle 5 --batch-size 2";
    let mut command = sandbox.command(&format!("{export} --save-state state --out killed"));
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    while !sandbox.path("killed/000020.data.npy").exists() {
        assert!(child.try_wait().unwrap().is_none());
        thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();

    let state: pinfeed::State = String::from_utf8(sandbox.read("state")).unwrap().parse().unwrap();
    let done = state.position() as usize;
    sandbox.run(&format!("{export} --resume state --batches 5 --out resumed"));
    let parts = [&sandbox.rows("killed", "data")[..done], &sandbox.rows("resumed", "data")].concat();
    // Into the same folder, where the killed run may have left half a batch.
    sandbox.run(&format!("{export} --batches {} --out killed", done / 2 + 5));
    assert_eq!(parts, sandbox.rows("killed", "data"));
}

#[test]
fn a_state_saved_on_four_ranks_resumes_on_three() {
    let sandbox = with_tree(7);
    let mut all = Vec::new();
    for (world, options) in [(4, "--batches 1 --save-state state"), (3, "--resume state")] {
        for rank in 0..world {
            let out = format!("{rank}of{world}");
            sandbox
                .run(&format!("{TRAIN} --batch-size 2 --rank {rank} --world {world} {options} --out {out}"));
            all.extend(sandbox.rows(&out, "image"));
        }
    }
    sandbox.run(&format!("{TRAIN} --out whole"));
    assert_eq!(all.len(), 21);
    assert!(sorted(all) == sorted(sandbox.rows("whole", "image")));
}
