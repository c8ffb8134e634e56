//! What is wrong with a line, a file, a folder or a state.

use super::formats::parquet;
use super::*;

#[test]
fn a_bad_line_names_its_file_and_line_and_follows_the_policy() {
    let (folder, texts) = (tempdir().unwrap(), texts(6000));
    let bad: [(&[u8], &str); 8] = [
        (b"{\"text\": \"cut", "cut short"),
        (b"{\"text\": \"a\"} {\"text\": \"b\"}", "not JSON at byte 15"),
        (b"{\"body\": \"a\", \"id\": 1}", "no column \"text\", only [\"body\", \"id\"]"),
        (b"{\"text\": \"caf\xe9\"}", "not UTF-8 after its first 13 bytes"),
        (b"{\"text\": null}", "does not hold text"),
        (b"{\"text\": \"a\", \"text\": \"b\"}", "twice"),
        (b"{\"Text\": \"a\", \"TEXT\": \"b\"}", "no column"),
        (b"[1, 2]", "expected an object"),
    ];
    for (line, cause) in bad {
        let bytes =
            [&json_lines(&texts[..5000])[..], b"\n", line, b"\n", &json_lines(&texts[5000..])].concat();
        for path in [write(&folder, "a.jsonl", &bytes), write(&folder, "b.jsonl.zst", zstd(&bytes))] {
            let (error, name) = (
                run(open(&path).unwrap(), 4, OnFault::Fail).unwrap_err(),
                format!("{}, line 5002", path.display()),
            );
            assert!(error.sample_name() == Some(&name) && error.to_string().contains(cause), "{error}");
            let (rest, report) = run(open(&path).unwrap(), 4, OnFault::Skip).unwrap();
            assert_eq!((rest.len(), report.fault_count, &report.faults[0].name), (6000, 1, &Some(name)));
        }
    }
}

#[test]
fn a_bad_lines_number_is_the_same_with_any_line_ending() {
    let folder = tempdir().unwrap();
    for ending in ["\r\n", "\r"] {
        // The first ending starts on the last byte of a mebibyte, where buffers end.
        let long = format!("{{\"text\": \"{}\"}}", "x".repeat((1 << 20) - 13));
        let text = [&long, "", "{\"text\": \"a\"}", "{}", ""].join(ending);
        for path in [write(&folder, "a.jsonl", &text), write(&folder, "b.jsonl.gz", gzip(text.as_bytes()))] {
            let error = run(open(&path).unwrap(), 2, OnFault::Fail).unwrap_err();
            assert_eq!(error.sample_name().unwrap(), format!("{}, line 4", path.display()), "{ending:?}");
        }
    }
}

#[test]
fn a_tables_null_is_a_bad_row_and_its_missing_column_is_refused() {
    let folder = tempdir().unwrap();
    let path = write(&folder, "a.parquet", parquet([Some("a".into()), None, Some("c".into())], 2));
    let (texts, report) = run(open(&path).unwrap(), 1, OnFault::Skip).unwrap();
    assert_eq!(texts, ["a", "c"]);
    assert!(report.faults[0].to_string().contains("a.parquet[1]): the column \"text\" holds null"));
    assert!(
        Corpus::open(path).unwrap().texts("body").unwrap_err().to_string().contains("no column \"body\"")
    );
}

#[test]
fn a_compressed_file_that_is_cut_anywhere_is_an_error_under_any_policy() {
    let (folder, plain) = (tempdir().unwrap(), json_lines(&texts(40)));
    for (name, whole) in [("a.jsonl.gz", gzip(&plain)), ("a.jsonl.zst", zstd(&plain))] {
        for len in (0..whole.len()).filter(|len| len % 37 == 0 || *len < 12 || len + 12 > whole.len()) {
            let path = write(&folder, name, &whole[..len]);
            let error = open(&path).and_then(|lanes| run(lanes, 2, OnFault::Skip)).unwrap_err();
            assert_eq!(error.path(), Some(&*path), "{len} of {}: {error}", whole.len());
        }
        let path = write(&folder, name, &whole[..whole.len() / 2]);
        let error = run(Corpus::open(&path).unwrap().files().unwrap(), 1, OnFault::Skip).unwrap_err();
        assert_eq!(error.path(), Some(&*path));
    }
}

#[test]
fn a_document_past_the_limit_is_refused_and_its_neighbours_are_not() {
    let (folder, bytes) =
        (tempdir().unwrap(), [&b"before\n"[..], &vec![b'x'; (64 << 20) + 1], b"\nafter"].concat());
    for path in [write(&folder, "a.txt", &bytes), write(&folder, "b.txt.zst", zstd(&bytes))] {
        let (lines, report) = run(open(&path).unwrap(), 3, OnFault::Skip).unwrap();
        assert_eq!(sorted(lines), ["after", "before"]);
        assert!(report.faults[0].to_string().ends_with("line 2): the document is over the limit of 64 MiB"));
        assert!(in_order(Corpus::open(path).unwrap().files()).unwrap_err().to_string().contains("64 MiB"));
    }
}

#[test]
fn what_is_no_json_lines_is_refused_at_once_with_its_cause() {
    let files: [(&[u8], &str); 6] = [
        (b"[{\"text\": \"a\"}]", "one JSON list"),
        (b"{\r\n  \"text\": \"a\"\r\n}", "several lines each"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"<!DOCTYPE html>", "web page"),
        (b"\xfd7zXZ\0", "compressed with xz"),
        (b"PAR1\x15", "a Parquet table"),
    ];
    let folder = tempdir().unwrap();
    for (bytes, cause) in files {
        let error = open(write(&folder, "a.jsonl", bytes)).unwrap_err().to_string();
        assert!(error.contains("a.jsonl: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_folder_that_is_ambiguous_is_refused() {
    for (names, cause) in [
        (["train.jsonl", "test.jsonl"], "several splits"),
        (["a.jsonl", "a.jsonl.gz"], "the same text"),
        (["a.jsonl", "b.parquet"], "several kinds"),
        (["a.json", "b.json.gz"], "several kinds"),
        (["part-0.json", "urls.txt"], "several kinds"),
        (["README.md", "main.py"], "there are no"),
        (["a.png", "b.csv"], "there are no"),
    ] {
        let folder = tempdir().unwrap();
        names.iter().for_each(|name| drop(write(&folder, name, "")));
        assert!(open(folder.path()).unwrap_err().to_string().contains(cause), "{names:?}");
    }
}

#[test]
fn a_state_follows_its_files_to_another_place_and_not_to_other_contents() {
    let folder = tempdir().unwrap();
    let line = |word: &str| format!("{{\"text\": \"{word}\", \"title\": \"\"}}\n");
    let state = loader(open(write(&folder, "a.jsonl", line("one"))).unwrap(), 2, OnFault::Fail, None)
        .unwrap()
        .state();
    let resume = |word, column| {
        let lanes = Corpus::open(write(&folder, "moved/b.jsonl", line(word))).unwrap().texts(column).unwrap();
        loader(lanes, 2, OnFault::Fail, Some(state.clone())).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(resume("one", "text"), Ok(()));
    assert!(resume("two", "text").unwrap_err().contains("other files"));
    assert!(resume("one", "title").unwrap_err().contains("another column"));
}
