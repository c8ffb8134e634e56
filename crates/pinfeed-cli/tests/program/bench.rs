//! `bench`: what it counts and writes. How fast it is belongs to the benchmarks.

use serde_json::Value;

use crate::fixtures::{npy, with_tree};

fn lines(stdout: &str) -> Vec<Value> {
    stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_workload_times_whole_batches_and_prints_every_key() {
    let sandbox = with_tree(3);
    sandbox.write("cifar.npy", npy("|u1", "(9, 32, 32, 3)", &[7; 9 * 32 * 32 * 3]));
    sandbox.write("tokens.bin", [1; 4096]);
    for (arguments, samples) in [
        ("train --data tree --batch-size 4 --cache 1MB", 16),
        ("train-u8 --data tree --batch-size 4 --workers 0", 16),
        ("recipe --data tree --batch-size 4", 16),
        ("eval --data tree --batch-size 9 --epochs 1", 9),
        ("cifar --data cifar.npy --batch-size 2 --epochs 3", 24),
        ("tokens --data tokens.bin --epochs 1", 131_072),
    ] {
        let printed = sandbox.run(&format!("bench --json --workload {arguments}"));
        let [figures] = &lines(&printed.stdout)[..] else { panic!("{}", printed.stdout) };
        assert_eq!(figures["samples"], samples, "{arguments}");
        let rates = ["samples_per_s", "first_epoch_samples_per_s", "cpu_s_per_sample", "wait_fraction"];
        for key in rates.into_iter().chain(["first_batch_s", "epoch_gap_s", "mean_step_s", "peak_rss_mib"]) {
            assert!(figures[key].as_f64().is_some_and(|value| value > 0.0), "{key} in {figures}");
        }
        assert!(figures["verdict"].is_string());
        assert_eq!(printed.stderr, "", "there is no progress bar without a terminal");
    }
}

#[test]
fn the_sleep_counts_as_a_step() {
    let printed = with_tree(1).run("bench --json --workload eval --data tree --batch-size 1 --step-ms 12.5");
    assert!(lines(&printed.stdout)[0]["mean_step_s"].as_f64().unwrap() >= 0.0125);
}

#[test]
fn a_list_of_worker_counts_measures_each() {
    let printed = with_tree(1).run("bench --json --workload eval --data tree --batch-size 3 --workers 1,3");
    let workers: Vec<_> =
        lines(&printed.stdout).iter().map(|line| line["report"]["workers"].clone()).collect();
    assert_eq!(workers, [1, 3]);
}

#[test]
fn the_trace_has_every_step_and_the_timeline_every_track() {
    let sandbox = with_tree(2);
    let printed =
        sandbox.run("bench --workload train --data tree --batch-size 2 --trace t.json --timeline t.svg");
    assert!(printed.stdout.contains("Limited by"), "{}", printed.stdout);
    let events: Vec<Value> = serde_json::from_slice(&sandbox.read("t.json")).unwrap();
    let delivered = events.iter().filter(|event| event["name"] == "wait" && event["args"]["batch"].is_u64());
    assert_eq!(delivered.count(), 3 * 3);
    let picture = String::from_utf8(sandbox.read("t.svg")).unwrap();
    for track in ["loop", "copy 0", "worker 0", "worker 1"] {
        assert_eq!(picture.matches(&format!(">{track}<")).count(), 2, "{track}");
    }
}

#[test]
fn data_that_cannot_be_timed_is_refused() {
    let sandbox = with_tree(1);
    sandbox.write("short.bin", [1; 100]);
    for (status, arguments, cause) in [
        (1, "train --data tree", "tree: an epoch has 3 samples"),
        (1, "train --data gone", "gone: No such file"),
        (1, "cifar --data tree", "takes an array file"),
        (1, "tokens --data short.bin", "short.bin: it has 50 tokens"),
        (2, "train --data tree --epochs 0", "--epochs"),
        (2, "train --data tree --step-ms=-1", "milliseconds"),
        (2, "train --data tree --workers 1,2 --trace t.json", "one number"),
    ] {
        sandbox.refuses(status, &format!("bench --workload {arguments}"), cause);
    }
}
