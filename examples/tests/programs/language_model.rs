use std::f64::consts::LN_2;
use std::{fs, iter};

use pinfeed::Rng;
use tempfile::TempDir;

use crate::program::{last_figure, refuses, run};

const PROGRAM: &str = env!("CARGO_BIN_EXE_language_model");

/// Ids below 300, each of which has two successors. A coin chooses between them.
fn token_files() -> TempDir {
    let (folder, mut rng) = (TempDir::new().unwrap(), Rng::new(0));
    for name in ["train.bin", "valid.bin"] {
        let ids = iter::successors(Some(0_u16), |id| Some((7 * id + 1 + rng.below(2) as u16) % 300));
        fs::write(folder.path().join(name), Vec::from_iter(ids.take(50_000).flat_map(u16::to_le_bytes)))
            .unwrap();
    }
    folder
}

#[test]
fn the_loss_falls_to_the_sources_entropy_and_no_further() {
    let text = run(PROGRAM, token_files().path(), "train.bin valid.bin --vocabulary 300 --epochs 3");
    // A model that could see its targets would go lower.
    assert!((LN_2..LN_2 + 0.15).contains(&last_figure(&text, "validation loss ")), "{text}");
}

#[test]
fn it_learns_from_raw_text() {
    let (folder, mut rng) = (TempDir::new().unwrap(), Rng::new(0));
    let vocabulary = String::from_iter((0..100).map(|id| format!(r#""w{id}": {id}, "#)));
    let model =
        format!(r#"{{"type": "WordLevel", "vocab": {{{vocabulary} "end": 100}}, "unk_token": "end"}}"#);
    let tokenizer =
        format!(r#"{{"version": "1.0", "pre_tokenizer": {{"type": "Whitespace"}}, "model": {model}}}"#);
    fs::write(folder.path().join("tokenizer.json"), tokenizer).unwrap();
    for name in ["train.jsonl", "valid.jsonl"] {
        let mut line = |first: usize| {
            let ids = iter::successors(Some(first), |id| Some((7 * id + 1 + rng.below(2)) % 100));
            format!("{{\"text\": \"{}\"}}\n", String::from_iter(ids.take(500).map(|id| format!("w{id} "))))
        };
        fs::write(folder.path().join(name), String::from_iter((0..100).map(&mut line))).unwrap();
    }
    let arguments = "train.jsonl valid.jsonl --tokenizer tokenizer.json --epochs 3";
    let text = run(PROGRAM, folder.path(), &format!("{arguments} --eos end"));
    assert!((LN_2..LN_2 + 0.15).contains(&last_figure(&text, "validation loss ")), "{text}");
    refuses(PROGRAM, folder.path(), arguments, &["no token", "--eos"]);
}

#[test]
fn any_text_is_a_file_of_bytes() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("text"), "the café feeds the pins. ".repeat(50)).unwrap();
    let text = run(PROGRAM, folder.path(), "text text --ids u8 --epochs 1");
    assert!((last_figure(&text, "guess has a loss of ") - 8.0 * LN_2).abs() < 1e-3, "{text}");
    assert!(last_figure(&text, "validation loss ") < 1.5, "{text}");
}

#[test]
fn bad_files_and_stray_ids_are_named() {
    let folder = token_files();
    let folder = folder.path();
    refuses(PROGRAM, folder, "train.bin valid.bin --vocabulary 100", &["valid.bin", "is not below 100"]);
    refuses(PROGRAM, folder, "train.bin nowhere.bin", &["nowhere.bin"]);
    fs::write(folder.join("short.bin"), [0; 20]).unwrap();
    refuses(PROGRAM, folder, "short.bin valid.bin", &["short.bin"]);
    refuses(PROGRAM, folder, "train.bin short.bin", &["short.bin"]);
}
