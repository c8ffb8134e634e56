use std::fs;

use pinfeed::Rng;
use tempfile::TempDir;

use crate::program::{last_figure, refuses, run};

const PROGRAM: &str = env!("CARGO_BIN_EXE_custom_dataset");

/// Lines of many lengths, in which `hints` words tell the class and the others are noise.
fn texts(hints: usize) -> String {
    let mut rng = Rng::new(0);
    let line = |_| {
        let class = ["cats", "dogs", "thé"][rng.below(3)];
        let mut words: Vec<_> = (0..rng.below(9)).map(|_| format!("noise{}", rng.below(50))).collect();
        words.extend((0..hints).map(|_| format!("{class}{}", rng.below(8))));
        format!("__label__{class} {}\n", words.join(" "))
    };
    (0..600).map(line).collect()
}

fn folder_with(texts: impl AsRef<[u8]>) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("texts.txt"), texts).unwrap();
    folder
}

fn train_on(texts: &str) -> String {
    run(PROGRAM, folder_with(texts).path(), "texts.txt")
}

#[test]
fn it_learns_from_the_words_and_cannot_see_the_label() {
    assert!(last_figure(&train_on(&texts(2)), "accuracy ") > 95.0);
    assert!(last_figure(&train_on(&texts(0)), "accuracy ") < 50.0);
}

#[test]
fn a_file_saved_on_windows_with_empty_lines_gives_the_same_result() {
    let clean = texts(1);
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n\r\n").trim_end());
    assert_eq!(train_on(&saved), train_on(&clean));
}

#[test]
fn a_bad_line_is_named() {
    let cases: [(&[u8], &str); 4] = [
        (b"__label__a one\n\ntwo\n", "line 3 has 0"),
        (b"__label__a __label__b one\n", "line 1 has 2"),
        (b"__label__a caf\xe9\n", "line 1 is not UTF-8"),
        (b"", "too few lines"),
    ];
    for (texts, cause) in cases {
        refuses(PROGRAM, folder_with(texts).path(), "texts.txt", &["texts.txt", cause]);
    }
}
