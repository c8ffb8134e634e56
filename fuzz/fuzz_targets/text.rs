//! Any bytes as text and as JSON Lines. However many lanes read a file, they must find the same documents,
//! which in plain UTF-8 are the lines that are not blank.

#![no_main]

use pinfeed::{Corpus, Host, LaneLoader, Lanes, OnFault, OnHost, Result};

/// `None` if the file is refused.
fn documents(stream: Result<Lanes<String>>, lanes: usize) -> Option<Vec<String>> {
    let builder = LaneLoader::builder(stream.ok()?).map(|text, _| OnHost(text)).lanes(lanes).batch_size(8);
    let loader =
        builder.num_workers(0).on_fault(OnFault::Skip).max_faults(u64::MAX).quiet(true).build(Host).ok()?;
    let mut documents = loader.iter().collect::<Result<Vec<_>>>().ok()?.concat();
    documents.sort_unstable();
    Some(documents)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Inside an object too, so that the fuzzer reaches the columns at once.
    for content in [bytes, &[b"{\"text\": \"a\", \"b\": ", bytes, b"}\n"].concat()] {
        let file = tempfile::NamedTempFile::with_suffix(".jsonl").unwrap();
        std::fs::write(&file, content).unwrap();
        let corpus = Corpus::open(&file).unwrap();
        let found = documents(corpus.lines(), 1);
        assert_eq!(found, documents(corpus.lines(), 3));
        if let (Some(found), Ok(text)) = (found, str::from_utf8(content)) {
            let lines = text.split(['\n', '\r']).map(|line| line.trim_start_matches('\u{feff}'));
            let mut lines = Vec::from_iter(lines.filter(|line| !line.trim().is_empty()));
            lines.sort_unstable();
            assert_eq!(found, lines);
        }
        documents(corpus.texts("text"), 1);
        documents(corpus.rows::<serde_json::Value>().map(|rows| rows.map(|row, _| row.to_string())), 1);
    }
});
