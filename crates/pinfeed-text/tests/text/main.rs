//! Files as streams.

mod bad_input;
mod formats;
mod shards;
mod tee;
mod tokenizer;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use pinfeed_core::{Host, LaneLoader, LaneState, Lanes, OnFault, OnHost, Report, Result};
use pinfeed_text::Corpus;
use tempfile::{TempDir, tempdir};

/// Of many lengths, with what JSON has to escape.
fn texts(count: usize) -> Vec<String> {
    (0..count).map(|n| format!("{n} \"é\"\n{}", "word ".repeat(n * n % 97))).collect()
}

fn json_lines(texts: &[String]) -> Vec<u8> {
    texts
        .iter()
        .flat_map(|text| format!("{}\n", serde_json::json!({"id": [1], "text": text})).into_bytes())
        .collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

fn write(folder: &TempDir, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

fn loader<T: Clone + Send + 'static>(
    lanes: Lanes<T>,
    count: usize,
    on_fault: OnFault,
    state: Option<LaneState>,
) -> Result<LaneLoader<OnHost<T>, Host>> {
    let builder = LaneLoader::builder(lanes).map(|item, _| OnHost(item));
    builder.lanes(count).batch_size(16).num_workers(2).on_fault(on_fault).resume_from(state).build(Host)
}

fn run<T: Clone + Send + 'static>(
    lanes: Lanes<T>,
    count: usize,
    on_fault: OnFault,
) -> Result<(Vec<T>, Report)> {
    let loader = loader(lanes, count, on_fault, None)?;
    let batches = loader.iter().collect::<Result<Vec<_>>>()?;
    Ok((batches.into_iter().flatten().collect(), loader.report()))
}

/// In the order of the files.
fn in_order<T: Clone + Send + 'static>(lanes: Result<Lanes<T>>) -> Result<Vec<T>> {
    Ok(run(lanes?, 1, OnFault::Fail)?.0)
}

fn open(path: impl AsRef<Path>) -> Result<Lanes<String>> {
    Corpus::open(path)?.texts("text")
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

/// Checks that 8 lanes give each of `expected` once, also when they are resumed again and again.
fn assert_whole<T: Ord + Clone + Send + std::fmt::Debug + 'static>(lanes: Lanes<T>, expected: &[T]) {
    let lanes = lanes.shuffle(40);
    let unbroken = run(lanes.clone(), 8, OnFault::Fail).unwrap().0;
    assert_eq!(sorted(unbroken.clone()), sorted(expected.into()));
    let (mut items, mut state) = (Vec::new(), None::<LaneState>);
    while state.as_ref().is_none_or(|state| state.epoch() == 0) {
        let loader = loader(lanes.clone(), 8, OnFault::Fail, state).unwrap();
        items.extend(loader.iter().take(expected.len() / 100 + 1).flat_map(Result::unwrap));
        state = Some(loader.state());
    }
    assert_eq!(items, unbroken);
}
