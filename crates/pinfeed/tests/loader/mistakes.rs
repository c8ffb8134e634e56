//! What the compiler says of common mistakes. One run of rustc, on the library as it is built, checks all.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

/// A function's body, and the words of ours that its error must have.
const MISTAKES: &[(&str, &[&str])] = &[
    ("Loader::builder(vec![(0.5_f32, 0_usize)]).build(Host);", &["cannot be stacked", "cast `usize`"]),
    ("Loader::builder(vec![vec![0_usize]]).build(Host);", &["cannot be stacked", "cast `usize`"]),
    ("Loader::builder(vec![[0_usize; 3]]).build(Host);", &["cannot be stacked", "cast `usize`"]),
    ("#[derive(Sample)] struct Pet { age: usize }", &["`usize` is not a field", "cast it to `i64`"]),
    ("#[derive(Sample)] enum Pet { Cat }", &["only a struct"]),
    ("struct Pet; Loader::builder(pinfeed::from_fn(1, |_| Pet)).build(Host);", &["`#[derive(Sample)]`"]),
    ("Loader::builder(vec![0_u8]).map(|n, _| i8::try_from(n)).build(Host);", &["belongs in `try_map`"]),
    ("Loader::builder(vec![Some((0_i64, 0_i64))]).build(Host);", &["take one field"]),
    ("Padded::new((vec![0_i64], vec![0_i64]), 0);", &["take one field"]),
    ("Padded::new(vec![0_usize], 0);", &["cannot hold `usize`"]),
    ("pinfeed::Shaped::new(vec![0_usize], [1]);", &["a tensor cannot hold `usize`"]),
    ("Loader::builder(vec![0].into_dataset().subset([0]));", &["is not a data set", "is a `?` missing?"]),
    ("struct Pet; Loader::builder(vec![Pet]);", &["that are `Clone`"]),
    ("Loader::builder(&pinfeed::from_fn(1, |_| 0));", &["by value"]),
    ("Loader::builder(0..10);", &["StreamLoader::builder"]),
    ("Loader::builder(vec![0]).build(\"cuda\");", &["cannot be built for `&str`", "`Tch::new(device)`"]),
];

/// The builds of pinfeed that lie beside this test, newest first.
fn libraries(folder: &Path) -> Vec<PathBuf> {
    let is_ours = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libpinfeed-") && name.ends_with(".rlib")
    };
    let mut found: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(is_ours).collect();
    found.sort_by_cached_key(|path| Reverse(path.metadata().unwrap().modified().unwrap()));
    found
}

/// Each error's line, from 1, and its text without the quoted source.
fn errors(program: &str, library: &Path) -> Vec<(u64, String)> {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("program.rs");
    fs::write(&source, program).unwrap();
    let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["--edition=2024", "--crate-type=lib", "--emit=metadata", "--error-format=json"])
        .arg(format!("--extern=pinfeed={}", library.display()))
        .arg(format!("-Ldependency={}", library.parent().unwrap().display()))
        .args(["--out-dir".as_ref(), folder.path(), &source])
        .output()
        .unwrap();
    let line_and_text = |error: Value| {
        let notes = error["children"].as_array().unwrap().iter().map(|note| &note["message"]);
        let text: Vec<_> = [&error["message"]].into_iter().chain(notes).filter_map(Value::as_str).collect();
        let place = error["spans"].as_array().unwrap().iter().find(|span| span["is_primary"] == true);
        (place.and_then(|span| span["line_start"].as_u64()).unwrap_or(0), text.join("\n"))
    };
    let diagnostics =
        serde_json::Deserializer::from_slice(&output.stderr).into_iter::<Value>().map(Result::unwrap);
    diagnostics.filter(|diagnostic| diagnostic["level"] == "error").map(line_and_text).collect()
}

#[test]
fn the_compiler_explains_common_mistakes() {
    let mut program = String::from("use pinfeed::prelude::*;");
    // A build by another version of Rust cannot be read.
    let library = libraries(env::current_exe().unwrap().parent().unwrap())
        .into_iter()
        .find(|library| errors(&program, library).is_empty())
        .expect("the library lies beside its tests");
    for (number, (body, _)) in MISTAKES.iter().enumerate() {
        program += &format!("fn mistake_{number}() {{ {body} }}\n");
    }
    let errors = errors(&program, &library);
    for (line, (body, words)) in (1..).zip(MISTAKES) {
        let first = errors.iter().find(|error| error.0 == line).map_or("", |error| &error.1);
        assert!(words.iter().all(|word| first.contains(word)), "{body}\nlacks one of {words:?}:\n{first}");
    }
}
