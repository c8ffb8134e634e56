use pinfeed_core::{Dataset, Result};
use pinfeed_files::ManifestOptions;

use crate::{assert_fails, file_with};

#[derive(serde::Deserialize)]
struct Pair {
    path: String,
    label: i64,
}

fn pairs(options: ManifestOptions, name: &str, text: &str) -> Result<Vec<(String, i64)>> {
    let (_folder, path) = file_with(name, text);
    let manifest = options.open::<Pair>(path)?;
    Ok((0..manifest.len())
        .map(|index| manifest.get(index).unwrap())
        .map(|row| (row.path, row.label))
        .collect())
}

#[test]
fn a_given_delimiter_is_the_only_one_tried() {
    let with = |delimiter, text| pairs(ManifestOptions::new().delimiter(delimiter), "list.txt", text);
    assert_eq!(with(':', "path:label\na,b;c:3\n").unwrap(), [("a,b;c".into(), 3)]);
    assert_eq!(with(' ', "{id} path label\n0 \"a b\" 3\n").unwrap(), [("a b".into(), 3)]);
    assert_fails(with(';', "path,label\na,3\n"), &["list.txt", "line 1 holds \"path,label\""]);
}

#[test]
fn nothing_above_a_given_header_row_is_parsed() {
    for end in ["\n", "\r\n", "\r"] {
        let text = format!("\"An open quote\npath;label\n{}label;path\n3;a\nx;b\n", "note\n\n".repeat(50));
        let with =
            |text: &str| pairs(ManifestOptions::new().header_row(103), "list.csv", &text.replace('\n', end));
        assert_fails(with(&text), &["line 105", "\"x\""]);
        assert_eq!(with(&text.replace("x;", "4;")).unwrap(), [("a".into(), 3), ("b".into(), 4)]);
    }
}

#[test]
fn a_header_row_that_is_no_header_is_an_error() {
    let with =
        |line| pairs(ManifestOptions::new().header_row(line), "list.csv", "Birds\n\npath,label\na,3\n");
    assert_fails(with(1), &["list.csv", "line 1 holds \"Birds\""]);
    assert_fails(with(2), &["list.csv", "line 2, the `header_row`, is blank"]);
    assert_fails(with(u64::MAX), &["list.csv", "is blank"]);
}

#[test]
fn options_that_cannot_work_are_refused() {
    let options = ManifestOptions::new();
    for delimiter in ['"', '\n', '§'] {
        assert_fails(pairs(options.delimiter(delimiter), "list.csv", "path,label"), &["ASCII"]);
    }
    assert_fails(pairs(options.header_row(0), "list.csv", "path,label"), &["from 1"]);
    assert_fails(pairs(options.header_row(1), "list.jsonl", "{}"), &["list.jsonl", "JSON Lines has no"]);
}
