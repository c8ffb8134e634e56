//! Inflating gzip files and zip members, to a length that is bounded beforehand.

use std::io::{self, BufRead, Read, Seek};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder};

use crate::Blob;
use crate::array::layout::MAX_EXPANDED_BYTES;
use crate::array::stored::Region;

/// The best that deflate can do: 258 bytes from two bits.
const MAX_RATIO: u64 = 1032;

pub(super) fn gzip(packed: &Region) -> impl Read {
    MultiGzDecoder::new(reader(packed))
}

pub(super) fn deflate(packed: &Region) -> impl Read {
    DeflateDecoder::new(reader(packed))
}

fn reader(region: &Region) -> impl BufRead {
    let mut reader = region.blob.reader();
    reader.seek(io::SeekFrom::Start(region.range.start)).expect("a blob can seek to any position");
    reader.take(region.len())
}

/// Whether the start of `file` inflates, which bytes that only begin like gzip all but never do.
pub(super) fn is_gzip(file: &Region) -> bool {
    head(gzip(file), 64 << 10).is_ok()
}

/// The first `count` bytes, or all if there are fewer.
pub(super) fn head(stream: impl Read, count: u64) -> Result<Vec<u8>, String> {
    let mut head = Vec::new();
    stream.take(count).read_to_end(&mut head).map_err(damaged)?;
    Ok(head)
}

/// All of a stream that does not declare its length, or `None` if that is over `limit`.
pub(super) fn at_most(stream: impl Read, limit: u64) -> Result<Option<Blob>, String> {
    let mut bytes = head(stream, limit + 1)?;
    bytes.shrink_to_fit();
    Ok((bytes.len() as u64 <= limit).then(|| bytes.into()))
}

/// All of a stream of `packed` bytes, which must inflate to `length`.
pub(super) fn exactly(stream: impl Read, packed: u64, length: u64) -> Result<Blob, String> {
    if length > MAX_EXPANDED_BYTES {
        let limit = MAX_EXPANDED_BYTES >> 30;
        return Err(format!(
            "it inflates to {length} bytes, and the limit is {limit} GiB; store it uncompressed"
        ));
    }
    if length > packed.saturating_mul(MAX_RATIO) {
        return Err(format!("it is cut short: {packed} compressed bytes cannot hold the {length} declared"));
    }
    // Asking for one byte more finds the stream's end, where gzip checks its sum.
    let mut bytes = Vec::new();
    bytes
        .try_reserve_exact(length as usize + 1)
        .map_err(|_| format!("no memory to inflate {length} bytes"))?;
    match stream.take(length + 1).read_to_end(&mut bytes).map_err(damaged)? as u64 {
        found if found == length => Ok(bytes.into()),
        found if found < length => Err(format!("it is cut short: it inflates to {found} of {length} bytes")),
        _ => Err(format!("it inflates to more than the {length} bytes that it declares")),
    }
}

fn damaged(cause: io::Error) -> String {
    match cause.kind() {
        io::ErrorKind::OutOfMemory => "there is no memory to inflate it".into(),
        _ => format!("its compressed data is cut short or damaged ({cause})"),
    }
}
