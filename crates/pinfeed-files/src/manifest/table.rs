//! One pass over a manifest of any format, giving the wanted cells of each row.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use pinfeed_core::{BoxError, Result};

use super::row::{Cells, RowError};
use super::{delimited, json_lines};
use crate::impostor::{identify_impostor, identify_packing};
use crate::list::has_extension;
use crate::{Blob, Storage};

/// The longest row. It also stops a file with no line breaks, or a quote that is never closed.
pub const MAX_ROW_BYTES: usize = 16 << 20;

/// Takes each row's cells, in the order of the wanted names, and the line on which the row starts.
pub trait RowSink: FnMut(Cells<'_>, u64) -> Result<(), RowError> {}

impl<F: FnMut(Cells<'_>, u64) -> Result<(), RowError>> RowSink for F {}

pub fn read_rows(
    path: &Path,
    storage: Storage,
    wanted: &[&str],
    sink: impl FnMut(Cells<'_>, u64) -> Result<(), RowError>,
) -> Result<()> {
    // One pass has no use for a preloaded copy.
    let file = Blob::open(path, if storage == Storage::Preloaded { Storage::Mapped } else { storage })?;
    read_any_format(&file, wanted, sink).map_err(|cause| file.error(cause))
}

fn read_any_format(file: &Blob, wanted: &[&str], sink: impl RowSink) -> Result<(), BoxError> {
    let is_named = |extensions| has_extension(file.path().as_os_str().as_encoded_bytes(), extensions);
    let named_json = is_named(&["jsonl", "ndjson", "json"]);
    let head = head_of(text_of(file))?;
    if head.is_empty() && named_json {
        return Ok(());
    }
    if let Some(cause) = identify_impostor(&head) {
        return Err(cause.into());
    }
    if let Some(packing) = identify_packing(&head) {
        return Err(format!("the file is {packing}; a manifest is plain CSV, TSV or JSON Lines").into());
    }
    if named_json || head.trim_ascii_start().starts_with(b"{") && !is_named(&["csv", "tsv"]) {
        return json_lines::read(text_of(file), wanted, sink);
    }
    // Where several separators find the same columns, the first wins.
    let separators = if is_named(&["tsv", "tab"]) { b"\t,;|" } else { b",;\t|" };
    delimited::read(|| text_of(file), separators, wanted, sink)
}

fn text_of(file: &Blob) -> impl BufRead + use<> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file.scanner());
    BufReader::with_capacity(64 << 10, text)
}

fn head_of(text: impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    text.take(4096).read_to_end(&mut head)?;
    Ok(head)
}

pub fn row_too_long(line: u64) -> BoxError {
    format!("line {line} starts a row of more than {} MiB; is a quote left open?", MAX_ROW_BYTES >> 20).into()
}

pub fn not_utf8(line: u64) -> BoxError {
    format!("line {line} is not valid UTF-8; save the file as UTF-8").into()
}
