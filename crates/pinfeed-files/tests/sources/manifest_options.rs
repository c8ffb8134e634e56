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
    for of_csv in
        [options.header_row(1), options.has_header(true), options.quotes(false), options.decimal(',')]
    {
        assert_fails(pairs(of_csv, "list.jsonl", "{}"), &["list.jsonl", "JSON Lines has no"]);
    }
}

#[test]
fn without_a_header_columns_go_by_order_or_by_number() {
    #[derive(serde::Deserialize)]
    struct Third {
        #[serde(rename = "3")]
        label: i64,
    }
    let options = ManifestOptions::new().has_header(false);
    for text in ["path,1\nb,2\n", "\u{feff}\npath\t1\r\nb\t2", "path;1\n\"b\";2\n"] {
        assert_eq!(pairs(options, "list.csv", text).unwrap(), [("path".into(), 1), ("b".into(), 2)]);
    }
    assert_fails(pairs(options, "list.csv", "a,0,1\n"), &["line 1 has 3 cells", "by its number"]);
    assert_fails(pairs(options, "list.csv", "a,0\nb,0,1\n"), &["line 2 has 3 cells", "the first row has 2"]);
    assert_fails(pairs(options.header_row(1), "list.csv", "a,0\n"), &["contradict"]);
    let (_folder, path) = file_with("list.csv", "a,0,7\n");
    assert_eq!(options.open::<Third>(path).unwrap().get(0).unwrap().label, 7);
}

#[test]
fn without_a_header_a_row_that_two_delimiters_split_is_ambiguous() {
    #[derive(serde::Deserialize)]
    struct Message {
        #[serde(rename = "2")]
        text: String,
    }
    let read = |name, text| {
        let (_folder, path) = file_with(name, text);
        ManifestOptions::new().has_header(false).open::<Message>(path).map(|rows| rows.get(0).unwrap().text)
    };
    assert_fails(read("a.txt", "ham\tOk, see you\n"), &["a.txt", "line 1", "`delimiter`"]);
    let (_folder, path) = file_with("a.tsv", "Hello, world\n");
    let one_column = pinfeed_files::TextTable::open(&path, &["1"], ManifestOptions::new().has_header(false));
    assert_fails(one_column.map(drop), &["a.tsv", "`delimiter`"]);
    assert_fails(read("a.csv", "ham;Ok, see you\n"), &["both ',' and ';'"]);
    for (name, text) in [
        ("a.tsv", "ham\tOk, see; you"),
        ("a.csv", "ham,\"Ok, see; you\""),
        ("a.csv", "\"ham\";\"Ok, see; you\""),
    ] {
        assert_eq!(read(name, text).unwrap(), "Ok, see; you", "{text}");
    }
}

#[test]
fn a_list_of_paths_and_integers_needs_no_option() {
    let list = |text: &str| pairs(ManifestOptions::new(), "train.txt", text);
    for text in ["a b.png 3\nc.png -1\n", "\u{feff}a b.png\t3\r\n\r\nc.png   -1 ", "\"a b.png\" 3\rc.png -1"]
    {
        assert_eq!(list(text).unwrap(), [("a b.png".into(), 3), ("c.png".into(), -1)]);
    }
    assert_fails(
        list(&format!("{}b.png\n", "a.png 1\n".repeat(1000))),
        &["line 1001", "not a path and an integer"],
    );
    for table in ["a.png, 3\n", "0\ta.png\t3\n", "Export 2024\nfile,class\n"] {
        assert_fails(list(table), &["no header", "`has_header` to false"]);
    }
}

#[test]
fn quotes_that_may_be_characters_are_never_guessed_in_silence() {
    let (options, text) = (ManifestOptions::new(), "path\tlabel\n\"a\t1\nb\"\t2\n");
    assert_fails(pairs(options, "list.tsv", text), &["line 2", "joins 2 lines", "`quotes` to false"]);
    assert_eq!(
        pairs(options.quotes(false), "list.tsv", text).unwrap(),
        [("\"a".into(), 1), ("b\"".into(), 2)]
    );
    assert_eq!(pairs(options.quotes(true), "list.tsv", text).unwrap(), [("a\t1\nb".into(), 2)]);

    let warning = |options: ManifestOptions, text: &str| {
        let (_folder, path) = file_with("list.csv", text);
        options.open::<Pair>(path).unwrap().data_warnings().concat()
    };
    for (text, doubt) in
        [(&*text.replace('\t', "|"), "joins 2 lines"), ("path,label\n\"a\" b,1\n", "quotes are dropped")]
    {
        assert!(warning(options, text).contains(doubt), "{text}");
        assert_eq!(warning(options.quotes(true), text), "");
    }
    assert_eq!(warning(options, "label,path\n1,\"a\nb, c\"\n2,\"d, e\"\n"), "");
    assert_eq!(warning(options, "path\tlabel\n\"two\nlines\"\t1\n\"a \"\"b\"\"\" \t2\n"), "");
}

#[test]
fn a_field_without_a_column_is_warned_of_or_refused() {
    #[derive(serde::Deserialize)]
    struct Row {
        #[serde(alias = "file", rename = "path")]
        _path: String,
        weight: Option<f32>,
    }
    let open = |options: ManifestOptions, name, text| {
        let (_folder, path) = file_with(name, text);
        options.open::<Row>(path)
    };
    let options = ManifestOptions::new();
    for (name, text) in [("a.csv", "file,wieght\na,1\n"), ("a.jsonl", r#"{"file": "a", "wieght": 1}"#)] {
        let (manifest, cause) =
            (open(options, name, text).unwrap(), r#"no column "weight"; the columns are "file", "wieght""#);
        assert!(manifest.get(0).unwrap().weight.is_none() && manifest.data_warnings()[0].contains(cause));
        assert!(open(options.require_columns(false), name, text).unwrap().data_warnings().is_empty());
        assert_fails(open(options.require_columns(true), name, text), &[name, cause]);
    }
    for (name, text) in
        [("a.csv", "path,weight\na\n"), ("a.jsonl", "{\"path\": 1}\n{\"path\": 2, \"weight\": 1}")]
    {
        assert!(open(options.require_columns(true), name, text).unwrap().data_warnings().is_empty());
    }
}

#[test]
fn a_decimal_mark_settles_what_may_be_thousands() {
    let (options, text) = (ManifestOptions::new(), "path;label\n1.5,a;3,000\n");
    assert_fails(pairs(options, "list.csv", text), &["line 2", "ambiguous", "`decimal`"]);
    assert_eq!(pairs(options.decimal(','), "list.csv", text).unwrap(), [("1.5,a".into(), 3)]);
    assert_eq!(pairs(options.decimal('.'), "list.csv", text).unwrap(), [("1.5,a".into(), 3000)]);
    assert_fails(pairs(options.decimal(';'), "list.csv", text), &["`decimal`", "';'"]);
}
