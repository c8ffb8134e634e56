//! Each format, and files as people save them.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;

use super::*;

pub fn parquet(texts: impl IntoIterator<Item = Option<String>>, group_rows: usize) -> Vec<u8> {
    let texts = StringArray::from_iter(texts);
    let ids: ArrayRef = Arc::new(Int64Array::from_iter_values(0..arrow_array::Array::len(&texts) as i64));
    let answers = Arc::new(StringArray::from_iter(texts.iter().map(|text| text.map(str::to_uppercase))));
    let batch =
        RecordBatch::try_from_iter([("answer", answers as ArrayRef), ("id", ids), ("Text", Arc::new(texts))])
            .unwrap();
    let options = WriterProperties::builder().set_max_row_group_row_count(Some(group_rows));
    let options = options.set_write_batch_size(10).set_data_page_row_count_limit(10).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(options)).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn every_format_gives_each_document_once_from_one_file_or_many() {
    type Encode = fn(&[String]) -> Vec<u8>;
    let formats: [(&str, Encode); 5] = [
        ("jsonl", json_lines),
        ("jsonl.gz", |texts| texts.chunks(700).flat_map(|some| gzip(&json_lines(some))).collect()),
        ("JSON.ZST", |texts| zstd(&json_lines(texts))),
        ("parquet", |texts| parquet(texts.iter().cloned().map(Some), 130)),
        ("pq", |texts| parquet(texts.iter().cloned().map(Some), 1 << 20)),
    ];
    let texts = texts(3000);
    for (ending, encode) in formats {
        for each in [3000, 1100, 30] {
            let folder = tempdir().unwrap();
            write(&folder, "README.md", "not data");
            write(&folder, "dataset_info.json", "{}");
            for (number, some) in texts.chunks(each).enumerate() {
                write(&folder, &format!("data/{number:03}.{ending}"), encode(some));
            }
            assert_eq!(in_order(open(folder.path())).unwrap(), texts, "{ending}");
            assert_whole(open(folder.path()).unwrap(), &texts);
        }
    }
}

#[test]
fn the_same_documents_in_one_file_or_a_hundred_give_the_same_batches() {
    let (folder, texts) = (tempdir().unwrap(), texts(1000));
    let table: fn(&[String]) -> Vec<u8> = |texts| parquet(texts.iter().cloned().map(Some), 1000);
    for (ending, encode) in [("parquet", table), ("jsonl", json_lines)] {
        let one = write(&folder, &format!("one.{ending}"), encode(&texts));
        for (number, some) in texts.chunks(10).enumerate() {
            write(&folder, &format!("{number:02}.{ending}"), encode(some));
        }
        let [one, hundred] = [one, folder.path().join(format!("{{00..99}}.{ending}"))].map(|path| {
            let drawn = open(path).unwrap().shuffle(500).map(|text, ctx| (text, ctx.rng().next_u64()));
            run(drawn, 8, OnFault::Fail).unwrap().0
        });
        assert_eq!(one, hundred);
    }
}

#[test]
fn a_cut_between_lanes_may_fall_on_any_byte() {
    let folder = tempdir().unwrap();
    let path = write(&folder, "lines.txt", "a\nbb\r\n\n\r\rccc\n  \ndddd\re");
    for lanes in 1..30 {
        assert_eq!(
            sorted(run(open(&path).unwrap(), lanes, OnFault::Fail).unwrap().0),
            ["a", "bb", "ccc", "dddd", "e"]
        );
    }
}

#[test]
fn lanes_that_are_far_apart_in_one_compressed_file_still_get_their_lines() {
    let folder = tempdir().unwrap();
    let lines = Vec::from_iter((0..600).map(|n| format!("{n:03}{}", "x".repeat(20_000))));
    let path = write(&folder, "long.txt.zst", zstd(lines.join("\n").as_bytes()));
    // Lane 0 has the first line, and stays behind while it hands out its copies.
    let numbers = open(path)
        .unwrap()
        .flat_map(|line, _| vec![line[..3].to_owned(); if &line[..3] == "000" { 400 } else { 1 }]);
    let mut numbers = sorted(run(numbers, 2, OnFault::Fail).unwrap().0);
    assert_eq!(numbers.len(), 999);
    numbers.dedup();
    assert_eq!(numbers.len(), 600);
}

#[test]
fn files_as_people_save_them_give_the_clean_files_result() {
    let (folder, clean) = (tempdir().unwrap(), "{\"text\": \"é one\"}\n{\"text\": \"two\"}\n");
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| Vec::from_iter(format!("\u{feff}{clean}").encode_utf16().flat_map(bytes));
    let variants = [
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        gzip(clean.replace('\n', "\r").as_bytes()),
        clean.replace('{', "\u{feff}{").into_bytes(),
        clean.replace('\n', "\n \t\n\n").into_bytes(),
        clean.trim_end().into(),
        clean.replace("text", "Text").into_bytes(),
        clean.replace('{', "{\"TEXT\": 1, ").into_bytes(),
        clean.replace('é', "\\u00e9").into_bytes(),
        utf16(u16::to_le_bytes),
        gzip(&utf16(u16::to_be_bytes)),
    ];
    for (number, bytes) in variants.iter().enumerate() {
        for name in ["data.jsonl", "data", "data.jsonl.gz"] {
            assert_eq!(
                in_order(open(write(&folder, name, bytes))).unwrap(),
                ["é one", "two"],
                "{number} as {name}"
            );
        }
    }
}

#[test]
fn pairs_rows_and_whole_files_are_read() {
    let folder = tempdir().unwrap();
    let json = write(&folder, "a.jsonl", "{\"answer\": \"HI\", \"text\": \"hi\", \"score\": 3}");
    let table = write(&folder, "a.parquet", parquet([Some("hi".into())], 1));
    for path in [&json, &table] {
        assert_eq!(
            in_order(Corpus::open(path).unwrap().pairs("text", "answer")).unwrap(),
            [("hi".into(), "HI".into())]
        );
    }
    assert_eq!(in_order(Corpus::open(&json).unwrap().rows::<serde_json::Value>()).unwrap()[0]["score"], 3);

    write(&folder, "books/a/one.txt", "\u{feff}first\n\nbook");
    write(&folder, "books/b/two.rst.gz", gzip(b"second"));
    write(&folder, "books/README.md", "not data");
    write(&folder, "books/b/cover.png", [0xff]);
    assert_eq!(
        in_order(Corpus::open(folder.path().join("books")).unwrap().files()).unwrap(),
        ["first\n\nbook", "second"]
    );
}

#[test]
fn pythons_nan_does_no_harm_in_a_column_that_is_not_read() {
    let folder = tempdir().unwrap();
    let path = write(&folder, "a.jsonl", "{\"score\": NaN, \"text\": \"a NaN\", \"range\": [-Infinity]}\n");
    assert_eq!(in_order(open(&path)).unwrap(), ["a NaN"]);
    let error = in_order(Corpus::open(path).unwrap().texts("score")).unwrap_err();
    assert!(error.to_string().contains("\"score\" does not hold text"), "{error}");
}

#[test]
fn every_ending_of_a_table_is_known() {
    assert!(["a.ipc", "a.PQ", "a.feather"].iter().all(|name| Corpus::open(name).unwrap().is_table()));
}

#[test]
fn csv_and_tsv_give_their_columns() {
    let folder = tempdir().unwrap();
    write(&folder, "0.csv", "id,Text\r\n1,\"two\nlines, \"\"quoted\"\"\"\r\n2,\"\"\r\n");
    write(&folder, "1.tsv", "text\tid\na, b\t3\n");
    let corpus = Corpus::open(folder.path().join("{0.csv,1.tsv}")).unwrap();
    assert_whole(corpus.texts("text").unwrap(), &["two\nlines, \"quoted\"", "", "a, b"].map(String::from));
    assert_eq!(in_order(corpus.pairs("id", "text")).unwrap()[2], ("3".into(), "a, b".into()));
    for (content, cause) in
        [("body\ttag\na\tb\n", "\"body\""), ("id\ttext\n1\t\"tall\" tree\n", "quotes are dropped")]
    {
        let error = open(write(&folder, "2.tsv", content)).unwrap_err().to_string();
        assert!(error.contains("2.tsv") && error.contains(cause), "{error}");
    }
    let unquoted = pinfeed_files::ManifestOptions::new().quotes(false);
    let corpus = Corpus::open(folder.path().join("2.tsv")).unwrap().csv_options(unquoted);
    assert_eq!(in_order(corpus.texts("text")).unwrap(), ["\"tall\" tree"]);
}

#[test]
fn a_quoted_document_keeps_its_spaces_and_line_breaks() {
    let folder = tempdir().unwrap();
    let path =
        write(&folder, "a.csv", "title,text\r\n\"a,\"\"b\"\" \",\"  pass\n\"\r\n\" c\"  , padded \r\n");
    let pairs = in_order(Corpus::open(path).unwrap().pairs("title", "text")).unwrap();
    assert_eq!(pairs, [("a,\"b\" ".into(), "  pass\n".into()), (" c".into(), "padded".into())]);
}

#[test]
fn a_table_is_never_taken_for_lines_of_text() {
    let folder = tempdir().unwrap();
    let path = write(&folder, "a.txt", "text\tlabel\na b\t0\n");
    let (corpus, with_header) =
        (Corpus::open(&path).unwrap(), pinfeed_files::ManifestOptions::new().has_header(true));
    let error = corpus.texts("label").unwrap_err().to_string();
    assert!(error.contains("a.txt") && error.contains("no column \"label\""), "{error}");
    assert_eq!(in_order(corpus.csv_options(with_header).texts("text")).unwrap(), ["a b"]);

    let mixed = Corpus::from_paths([write(&folder, "b.csv", "text\nb\n"), path]).unwrap();
    let error = mixed.texts("text").unwrap_err().to_string();
    assert!(error.contains("a.txt") && error.contains("of another kind"), "{error}");
}

#[test]
fn csv_options_are_followed_or_refused_whatever_the_files_name() {
    let (folder, options) = (tempdir().unwrap(), pinfeed_files::ManifestOptions::new().delimiter('\t'));
    let corpus = |name, bytes: &[u8]| Corpus::open(write(&folder, name, bytes)).unwrap().csv_options(options);
    for name in ["a.txt", "a.data"] {
        assert_eq!(in_order(corpus(name, b"id\ttext\n1\ta, b\n").texts("text")).unwrap(), ["a, b"]);
    }
    for (name, stream) in [
        ("a.jsonl", corpus("a.jsonl", b"{\"text\": \"a\"}").texts("text")),
        ("a.parquet", corpus("a.parquet", &parquet([Some("a".into())], 1)).texts("text")),
        ("a.tsv", corpus("a.tsv", b"text\na").lines()),
        ("a.tsv", corpus("a.tsv", b"text\na").files()),
    ] {
        let error = stream.unwrap_err().to_string();
        assert!(error.contains(name) && error.contains("`delimiter`"), "{error}");
    }
}
