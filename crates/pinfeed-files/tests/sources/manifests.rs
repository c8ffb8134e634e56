use pinfeed_core::{Dataset, Result, Rng};
use pinfeed_files::Manifest;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{assert_fails, file_with};

#[derive(Debug, PartialEq, Deserialize, Serialize)]
struct Pair {
    path: String,
    label: i64,
}

fn rows_of<Row: DeserializeOwned + Send + 'static>(name: &str, text: impl AsRef<[u8]>) -> Result<Vec<Row>> {
    let (_folder, path) = file_with(name, text);
    let manifest = Manifest::<Row>::open(path)?;
    Ok((0..manifest.len()).map(|index| manifest.get(index).unwrap()).collect())
}

fn pairs(text: impl AsRef<[u8]>) -> Result<Vec<Pair>> {
    rows_of("list.csv", text)
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let clean = [Pair { path: "a b.png".into(), label: 3 }, Pair { path: "é.png".into(), label: 10 }];
    for text in [
        "path,label\na b.png,3\né.png,10\n",
        "path;label\na b.png;3\né.png;10",
        "path\tlabel\na b.png\t3\né.png\t10\n",
        "path|label\ra b.png|3\ré.png|10\r",
        "\u{feff}\"path\",\"label\"\r\n\"a b.png\",\"3\"\r\n\"é.png\",\"10\"\r\n\r\n",
        "\n,,\npath,label,\n\na b.png,3,\n , \né.png,10,,\n,,\n",
        "Birds, by label\nExported;today\n\npath;label\na b.png;3\né.png;10\n",
        "sep=;\n Label ; PATH \n3 ; \"a b.png\"\n10.0; é.png\n",
        "# path, label\na b.png, 3\né.png, 10\n",
        "\u{feff}path,label\na b.png,3\n\u{feff}path,label\né.png,10\n",
        "Label,label,path\nx,3,a b.png\ny,10,é.png\n",
    ] {
        assert_eq!(pairs(text).unwrap(), clean, "{text:?}");
    }
    let utf16 = "\u{feff}path\tlabel\r\na b.png\t3\r\né.png\t10".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(pairs(utf16.collect::<Vec<_>>()).unwrap(), clean);
    let json =
        "\u{feff}{\"Path\":\"a b.png\",\"label\":\"3\"}\r\n\r\n {\"label\":10.0,\"path\":\"\\u00e9.png\"}";
    assert_eq!(rows_of::<Pair>("list.txt", json).unwrap(), clean);
    assert_eq!(rows_of::<Pair>("list.txt", json.replace('\n', "")).unwrap(), clean);
}

#[test]
fn faults_name_the_file_the_line_and_the_cause() {
    let cases: [(&[u8], &str); 13] = [
        (b"path,label\r\n\r\na,x\r\n", "line 3: in the column \"label\", \"x\" is not a number"),
        (b"path,label\na,\n", "line 2 has no \"label\""),
        (b"path,label\na,b,1\n", "line 2 has 3 cells"),
        (b"path;label\na;1,000\n", "line 2: in the column \"label\", \"1,000\" is ambiguous"),
        (b"path,label,note\na,1,\"open\nb,2,x\n", "line 2 opens a quote"),
        (b"path,label,note\na,1,\"open\nb,2,\"shut\"\n", "line 2 opens a quote"),
        (b"path,label,label\na,1,2\n", "line 1: both"),
        (b"path,label\ncaf\xe9,1\n", "line 2 is not valid UTF-8"),
        (b"file;class\na;1\nb;label\n", "line 1 holds \"file\", \"class\""),
        (b"", "empty"),
        (b"\n\n", "blank"),
        (b"<!DOCTYPE html>", "web page"),
        (b"PK\x03\x04", "Excel"),
    ];
    for (text, cause) in cases {
        assert_fails(pairs(text), &["list.csv", cause]);
    }
    assert_fails(pairs(vec![b'x'; 17 << 20]), &["line 1", "16 MiB"]);
    assert_fails(
        rows_of::<Pair>("l.jsonl", "\n{\"path\":\"a\"}"),
        &["line 2 has no \"label\"", "are \"path\""],
    );
    assert_fails(rows_of::<Pair>("l.json", "[\n{}]"), &["line 1", "one whole object on each line"]);
    assert_fails(rows_of::<(String, i64)>("l.csv", "a,b"), &["struct with named fields"]);
}

#[test]
fn a_manifest_without_rows_opens() {
    assert_eq!(pairs("path,label\n").unwrap(), []);
    assert_eq!(rows_of::<Pair>("list.jsonl", "").unwrap(), []);
}

#[derive(Debug, PartialEq, Deserialize)]
enum Split {
    Train,
    Test,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Typed {
    #[serde(alias = "Fold")]
    split: Split,
    age_years: Option<f32>,
    smiling: bool,
    tags: Vec<String>,
    bounds: [u8; 2],
    #[serde(default)]
    weight: i64,
}

fn typed_rows() -> [Typed; 2] {
    let tags = vec!["sea lion".into(), "a, b".into()];
    [
        Typed { split: Split::Train, age_years: Some(1.5), smiling: true, tags, bounds: [1, 2], weight: 0 },
        Typed {
            split: Split::Test,
            age_years: None,
            smiling: false,
            tags: vec![],
            bounds: [3, 4],
            weight: 0,
        },
    ]
}

const TYPED_CSV: &str =
    "fold;Age (years);smiling;tags;bounds\ntrain;1,5;TRUE;['sea lion', 'a, b'];1 2\nTest;;no;;[3,4]\n";

const TYPED_JSON: &str = r#"{"split":"Train","ageYears":1.5,"smiling":true,"tags":["sea lion","a, b"],"bounds":[1,2]}
{"split":"Test","ageYears":null,"smiling":0,"tags":[],"bounds":"3 4","unused":{"bounds":1}}"#;

#[test]
fn columns_take_the_types_of_their_fields() {
    assert_eq!(rows_of::<Typed>("list.csv", TYPED_CSV).unwrap(), typed_rows());
    assert_eq!(rows_of::<Typed>("list.jsonl", TYPED_JSON).unwrap(), typed_rows());
    for (good, bad, cause) in
        [("1 2", "1 2 3", "length 3"), ("1 2", "1 256", "256"), ("1,5", "NA", "cell empty")]
    {
        assert_fails(rows_of::<Typed>("list.csv", TYPED_CSV.replace(good, bad)), &["line 2", cause]);
    }
}

#[test]
fn any_text_survives_quoting() {
    let pieces = ["a", "é", ",", ";", "\t", "|", "\"", "'", "\n", "\r\n", " ", "\\", "path"];
    for seed in 0..100 {
        let rng = &mut Rng::new(seed);
        let mut random_pair = |label| {
            let middle: String = (0..rng.below(400)).map(|_| pieces[rng.below(pieces.len())]).collect();
            Pair { path: format!("x{middle}x"), label }
        };
        let rows: Vec<_> = (-2..3).map(&mut random_pair).collect();
        let (separator, end) = ([",", ";", "\t"][rng.below(3)], ["\n", "\r\n", "\n\n"][rng.below(3)]);
        let line = |row: &Pair| format!("{end}\"{}\"{separator}{}", row.path.replace('"', "\"\""), row.label);
        let csv = format!("path{separator}label{}", rows.iter().map(line).collect::<String>());
        assert_eq!(pairs(csv).unwrap(), rows, "seed {seed}");
        let json: String = rows.iter().map(|row| serde_json::to_string(row).unwrap() + end).collect();
        assert_eq!(rows_of::<Pair>("list.jsonl", json).unwrap(), rows, "seed {seed}");
    }
}

#[test]
fn damage_gives_rows_or_an_error_that_names_the_file() {
    for seed in 0..600 {
        let rng = &mut Rng::new(seed);
        let mut text = [TYPED_CSV, TYPED_JSON][rng.below(2)].as_bytes().to_vec();
        for _ in 0..1 + rng.below(3) {
            let at = rng.below(text.len());
            text[at] = b"\"',;[]{}\\\n\xff 0"[rng.below(13)];
        }
        match rows_of::<Typed>("list.txt", text) {
            Ok(rows) => assert!(rows.len() <= 2, "seed {seed}"),
            Err(error) => assert!(error.to_string().contains("list.txt"), "seed {seed}"),
        }
    }
}

#[test]
fn pythons_nan_is_a_gap_and_text_that_spells_it_is_text() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Scored {
        path: String,
        score: Option<f32>,
    }
    let text = r#"{"path": "\"NaN\\", "score": NaN, "unused": [Infinity, {"a": NaN}]}
{"score": -Infinity, "path": "Infinity"}"#;
    let rows = [("\"NaN\\", None), ("Infinity", Some(f32::NEG_INFINITY))];
    assert_eq!(
        rows_of::<Scored>("l.jsonl", text).unwrap(),
        rows.map(|(path, score)| Scored { path: path.into(), score })
    );
    assert_fails(rows_of::<Pair>("l.jsonl", r#"{"path": "a", "label": NaN}"#), &["line 1 has no \"label\""]);
    assert_fails(rows_of::<Pair>("l.jsonl", r#"{"path": "a", "label": 1, "x": NaNs}"#), &["line 1"]);
}

#[test]
fn a_column_of_text_gives_classes() {
    let (_folder, path) = file_with("list.csv", "path,label\nwren,1\nOwl,2\nwren,3\nowl,4\n");
    let manifest = Manifest::<Pair>::open(path).unwrap();
    assert!(manifest.data_warnings().is_empty());
    let classes = manifest.classes(|row| row.path).unwrap();
    assert_eq!((classes.names().join(" "), classes.label("wren").unwrap()), ("Owl owl wren".into(), 2));
    assert_fails(classes.label("tit"), &[r#""tit" is none of"#, r#""wren""#]);
    assert!(manifest.data_warnings()[0].contains(r#""Owl" and "owl" differ only in spelling"#));
}
