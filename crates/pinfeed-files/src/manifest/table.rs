//! One pass over a manifest of any format, giving the wanted cells of each row.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use pinfeed_core::{BoxError, Result};

use super::columns::Columns;
use super::error::RowError;
use super::lines::TextLines;
use super::options::ManifestOptions;
use super::row::{Cells, RowSink};
use super::{delimited, file_list, json_lines};
use crate::column_names::locate;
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
    let file = open(path, options)?;
    read_any_format(&file, options, wanted, sink).map_err(|cause| file.error(cause))
}

/// Every column of a CSV or TSV file. `start` is given their names, and makes what `take` adds each row to.
pub fn read_every_column<T>(
    path: &Path,
    options: ManifestOptions,
    start: impl FnOnce(&[String]) -> T,
    take: impl FnMut(&mut T, Cells<'_>, u64) -> Result<(), RowError>,
) -> Result<(T, Columns)> {
    let file = open(path, options)?;
    let read = || {
        let head = head_of(text_of(&file))?;
        check_is_plain(&head)?;
        if head.trim_ascii_start().starts_with(b"{") {
            return Err(
                "it is JSON, and a table of numbers is CSV or TSV; read JSON Lines as a `Manifest`".into()
            );
        }
        delimited::read_every_column(|| text_of(&file), &delimiters_of(&file, options), options, start, take)
    };
    read().map_err(|cause| file.error(cause))
}

fn open(path: &Path, options: ManifestOptions) -> Result<Blob> {
    options.check()?;
    // One pass has no use for a preloaded copy.
    let storage = if options.storage == Storage::Preloaded { Storage::Mapped } else { options.storage };
    // Its rows may be signed addresses, which no cache may keep.
    Blob::open(path, storage)?.downloaded()
}

fn read_any_format(
    file: &Blob,
    options: ManifestOptions,
    wanted: &[&str],
    sink: impl RowSink,
) -> Result<Columns, BoxError> {
    let named_json = is_named(file, &["jsonl", "ndjson", "json"]);
    let head = head_of(text_of(file))?;
    if head.is_empty() && named_json {
        return Ok(Columns::default());
    }
    check_is_plain(&head)?;
    let ManifestOptions { delimiter, header_row, has_header, quotes, decimal, .. } = options;
    let is_delimited = delimiter.is_some() || header_row.is_some() || is_named(file, &["csv", "tsv"]);
    if named_json || head.trim_ascii_start().starts_with(b"{") && !is_delimited {
        if is_delimited || has_header.or(quotes).is_some() || decimal.is_some() {
            return Err("JSON Lines has no `delimiter`, `header_row`, `has_header`, `quotes` or `decimal`; leave them out".into());
        }
        return json_lines::read(TextLines::new(text_of(file), &head), wanted, sink);
    }
    let in_list = locate(wanted, &file_list::COLUMNS)?;
    let wants_list = !is_delimited && in_list.iter().flatten().count() == file_list::COLUMNS.len();
    if wants_list && file_list::is_list(&head, head.len() < HEAD_BYTES) {
        return file_list::read(TextLines::new(text_of(file), &head), &in_list, sink);
    }
    delimited::read(|| text_of(file), &delimiters_of(file, options), options, wanted, sink)
}

fn is_named(file: &Blob, extensions: &[&str]) -> bool {
    has_extension(file.path().as_os_str().as_encoded_bytes(), extensions)
}

fn check_is_plain(head: &[u8]) -> Result<(), BoxError> {
    if let Some(cause) = identify_impostor(head) {
        return Err(cause.into());
    }
    if let Some(packing) = identify_packing(head) {
        return Err(format!("the file is {packing}; a manifest is plain CSV, TSV or JSON Lines").into());
    }
    Ok(())
}

/// Where several find the same columns, the first wins.
fn delimiters_of(file: &Blob, options: ManifestOptions) -> Vec<u8> {
    match options.delimiter {
        Some(delimiter) => vec![delimiter as u8],
        None if is_named(file, &["tsv", "tab"]) => b"\t,;|".into(),
        None if options.decimal == Some(',') => b";\t|,".into(),
        None => b",;\t|".into(),
    }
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
