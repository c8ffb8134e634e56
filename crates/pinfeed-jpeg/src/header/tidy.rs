//! Walks every scan of a file that another decoder is to read.

use std::borrow::Cow;

use super::script::MAX_SCANS;
use super::segments::{
    END_OF_IMAGE, PROGRESSIVE, START_OF_IMAGE, START_OF_SCAN, Segments, next_body, next_marker,
};
use crate::Error;

/// A set of a block's 64 coefficients has a bit for each.
const ALL_COEFFICIENTS: u64 = u64::MAX;

/// 128 one bits, stuffed, which are no Huffman code. A decoder that runs out of a progressive scan at a
/// marker makes up zeros; with these in between, it fails instead. A whole scan never reaches them.
const NO_CODE: &[u8] = [[0xFF, 0]; 16].as_flattened();

/// Checks that a JPEG of any kind has all its scans, and takes out what a strict decoder would refuse.
///
/// The scans' headers must cover every coefficient of every component, down to its last bit. Their
/// data is not decoded. A progressive file gets padding that a decoder trips over if the last scan is cut.
/// Any other is copied only if it has stray or fill bytes between segments, or a restart marker that ends a scan.
pub fn check_and_tidy(bytes: &[u8]) -> Result<Cow<'_, [u8]>, Error> {
    let header = Segments::read(bytes)?;
    let (start, mut rest) = bytes.split_at(2);
    let mut kept = vec![start];
    let mut finished_by_id = [0; 256];
    let (mut scans, mut after_last_scan) = (0, 0);
    while let Ok(marker) = next_marker(&mut rest) {
        let segment = &bytes[bytes.len() - rest.len() - 2..];
        match marker {
            END_OF_IMAGE => {
                kept.push(&segment[..2]);
                break;
            }
            0x01 | 0xD0..=START_OF_IMAGE => continue, // These markers have no body.
            _ => {}
        }
        let body = next_body(&mut rest).or(Err(Error::MissingScans))?;
        kept.push(&segment[..4 + body.len()]);
        if marker == START_OF_SCAN {
            scans += 1;
            if scans > MAX_SCANS {
                return Err(Error::TooManyScans);
            }
            let [_, scanned @ .., first, last, bits] = body else {
                return Err(Error::BadHeader("its scan header is malformed"));
            };
            let finished =
                if header.is_progressive() { finished_band(*first, *last, *bits) } else { ALL_COEFFICIENTS };
            for &id in scanned.iter().step_by(2) {
                finished_by_id[usize::from(id)] |= finished;
            }
            kept.push(next_scan_data(&mut rest));
            after_last_scan = kept.len();
        }
    }
    if header.components.iter().any(|&[id, ..]| finished_by_id[usize::from(id)] != ALL_COEFFICIENTS) {
        return Err(Error::MissingScans);
    }
    if header.process == PROGRESSIVE {
        kept.insert(after_last_scan, NO_CODE);
        return Ok(kept.concat().into());
    }
    let is_tidy = kept.iter().map(|piece| piece.len()).sum::<usize>() == bytes.len() - rest.len();
    Ok(if is_tidy { bytes.into() } else { kept.concat().into() })
}

/// The coefficients whose last bit a progressive scan holds. The low half of `bits` counts those left for later.
fn finished_band(first: u8, last: u8, bits: u8) -> u64 {
    if bits & 15 == 0 { (first..=last.min(63)).map(|k| 1 << k).sum() } else { 0 }
}

/// Takes a scan's data, and gives it without the restart markers and fill bytes at its end.
fn next_scan_data<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    let ends_scan = |pair: &[u8]| pair[0] == 0xFF && !matches!(pair[1], 0x00 | 0xD0..=0xD7 | 0xFF);
    let (mut data, after) = rest.split_at(rest.windows(2).position(ends_scan).unwrap_or(rest.len()));
    *rest = after;
    while let [before @ .., 0xFF, 0xD0..=0xD7] | [before @ .., 0xFF] = data {
        data = before;
    }
    data
}
