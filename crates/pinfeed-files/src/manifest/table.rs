//! One pass over a manifest of any format, giving the wanted cells of each row.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use pinfeed_core::{BoxError, Result};

use super::columns::Columns;
use super::error::RowError;
use super::header::locate;
use super::lines::TextLines;
use super::options::ManifestOptions;
use super::row::{Cells, RowSink};
use super::{delimited, file_list, json_lines};
use crate::impostor::{identify_impostor, identify_packing};
use crate::list::has_extension;
use crate::{Blob, Storage};

const HEAD_BYTES: usize = 4096;

pub fn read_rows(
    path: &Path,
    options: ManifestOptions,
    wanted: &[&str],
    sink: impl FnMut(Cells<'_>, u64) -> Result<(), RowError>,
) -> Result<Columns> {
    options.check()?;
    // One pass has no use for a preloaded copy.
    let storage = if options.storage == Storage::Preloaded { Storage::Mapped } else { options.storage };
    // Its rows may be signed addresses, which no cache may keep.
    let file = Blob::open(path, storage)?.downloaded()?;
    read_any_format(&file, options, wanted, sink).map_err(|cause| file.error(cause))
}

fn read_any_format(
    file: &Blob,
    options: ManifestOptions,
    wanted: &[&str],
    sink: impl RowSink,
) -> Result<Columns, BoxError> {
    let is_named = |extensions| has_extension(file.path().as_os_str().as_encoded_bytes(), extensions);
    let named_json = is_named(&["jsonl", "ndjson", "json"]);
    let head = head_of(text_of(file))?;
    if head.is_empty() && named_json {
        return Ok(Columns::default());
    }
    if let Some(cause) = identify_impostor(&head) {
        return Err(cause.into());
    }
    if let Some(packing) = identify_packing(&head) {
        return Err(format!("the file is {packing}; a manifest is plain CSV, TSV or JSON Lines").into());
    }
    let ManifestOptions { delimiter, header_row, is_headerless, .. } = options;
    let is_delimited = delimiter.is_some() || header_row.is_some() || is_named(&["csv", "tsv"]);
    if named_json && (is_delimited || is_headerless) {
        return Err("JSON Lines has no `delimiter`, `header_row` or `has_header`; leave them out".into());
    }
    if named_json || head.trim_ascii_start().starts_with(b"{") && !is_delimited {
        return json_lines::read(TextLines::new(text_of(file), &head), wanted, sink);
    }
    let in_list = locate(wanted, &file_list::COLUMNS)?;
    let wants_list = !is_delimited && in_list.iter().flatten().count() == file_list::COLUMNS.len();
    if wants_list && file_list::is_list(&head, head.len() < HEAD_BYTES) {
        return file_list::read(TextLines::new(text_of(file), &head), &in_list, sink);
    }
    // Where several delimiters find the same columns, the first wins.
    let delimiters: &[u8] = match delimiter {
        Some(delimiter) => &[delimiter as u8],
        None if is_named(&["tsv", "tab"]) => b"\t,;|",
        None => b",;\t|",
    };
    delimited::read(|| text_of(file), delimiters, options, wanted, sink)
}

fn text_of(file: &Blob) -> impl BufRead + use<> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file.scanner());
    BufReader::with_capacity(64 << 10, text)
}

fn head_of(text: impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    text.take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    Ok(head)
}
