use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::*;

fn events(path: &Path) -> Vec<Value> {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn batches_in(events: &[Value], name: &str) -> BTreeSet<u64> {
    events
        .iter()
        .filter(|event| event["name"] == name)
        .filter_map(|event| event["args"]["batch"].as_u64())
        .collect()
}

#[test]
fn a_trace_holds_every_batch_on_named_tracks() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_eq!(run(numbers(800).batch_size(8).num_workers(2).trace(file.path())).len(), 100);
    let events = events(file.path());
    for name in ["read", "user_code", "decode", "wait", "model"] {
        assert!(batches_in(&events, name).is_superset(&(0..100).collect()), "{name}");
    }
    let tracks: Vec<_> = events.iter().filter(|event| event["name"] == "thread_name").collect();
    assert_eq!(
        Vec::from_iter(tracks.iter().map(|track| &track["args"]["name"])),
        ["loop", "copy 0", "worker 0", "worker 1"]
    );
    assert!(
        events
            .iter()
            .filter(|event| event["ph"] == "X")
            .all(|event| tracks.iter().any(|track| track["tid"] == event["tid"]))
    );
}

#[test]
fn a_trace_is_whole_after_an_error_and_without_a_drop() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let loader = files(9, |index| index == 5).trace(file.path()).build(Host).unwrap();
    assert!(batches_in(&events(file.path()), "wait").is_empty());
    assert_eq!(loader.iter().count(), 6);
    assert_eq!(batches_in(&events(file.path()), "wait"), (0..5).collect());
}

#[test]
fn a_trace_stops_at_its_limit_and_the_report_says_so() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let loader = numbers(2000).trace(file.path()).max_trace_bytes(20_000).build(Host).unwrap();
    assert_eq!(loader.iter().count(), 2000);
    assert_says(&loader.report().warnings.concat(), &["stops at its limit"]);
    drop(loader);
    assert!(events(file.path()).len() > 100 && file.path().metadata().unwrap().len() <= 20_000);
}

#[test]
fn a_trace_that_cannot_be_written_is_named() {
    assert_says(
        &first_error(numbers(1).trace("/no/such/folder/trace.json")),
        &["/no/such/folder/trace.json: cannot write the trace"],
    );
}
