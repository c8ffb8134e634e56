//! Fixtures, and the values that Python reads from them.

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use pinfeed_files::{AnyArray, ArrayFile, Storage};
use serde_json::Value;

pub const STORAGES: [Storage; 3] = [Storage::Mapped, Storage::Preloaded, Storage::Uncached];

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/arrays/fixtures").join(name)
}

/// The name and description of each array in the `.expected.json` beside `path`.
pub fn answers(path: &Path) -> Vec<(String, Value)> {
    let text = std::fs::read(format!("{}.expected.json", path.display())).unwrap();
    let answer: Value = serde_json::from_slice(&text).unwrap();
    let named = |(name, array): (&String, &Value)| {
        (if name.is_empty() { "data" } else { name }.to_owned(), array.clone())
    };
    answer["arrays"].as_object().unwrap().iter().map(named).collect()
}

pub fn values(answer: &Value) -> Vec<f64> {
    let number = |value: &Value| value.as_f64().or(value.as_bool().map(f64::from)).unwrap();
    answer["values"].as_array().unwrap().iter().map(number).collect()
}

#[track_caller]
pub fn assert_matches(array: AnyArray, answer: &Value) {
    let dtype =
        answer["dtype"].as_str().unwrap().replace("uint", "u").replace("int", "i").replace("float", "f");
    let found = array.dtype().to_string();
    // NumPy has no bf16, so those answers are given as f32.
    assert_eq!(if found == "bf16" { "f32" } else { &found }, dtype, "{array:?}");
    assert_eq!(Value::from(array.shape()), answer["shape"], "{array:?}");
    assert_eq!(array.clone().cast::<f64>().to_vec().unwrap(), values(answer), "{array:?}");
}

#[track_caller]
pub fn assert_file_matches(path: &Path) {
    for storage in STORAGES {
        let file = ArrayFile::open_with(path, storage).unwrap();
        for (name, answer) in answers(path) {
            assert_matches(file.any(&name).unwrap(), &answer);
        }
    }
}

/// Asserts that `result` is an error whose message has each of `words`.
#[track_caller]
pub fn assert_fails<T: Debug, E: ToString>(result: Result<T, E>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}
