//! The seek index of a file that is not plain: where each scan stands as some of the rows begin.
//!
//! This is a stored format, which `docs/jpeg.md` describes.

use super::scan::Cursor;
use crate::Error;
use crate::header::Frame;
use crate::packed::{pack, unpack, width_of};

const FORMAT: u8 = 2;
/// A cursor is its distance from the one before, its ended blocks or first predictor, and two more predictors.
const FIELDS: usize = 4;

/// About what an entry for each row takes, with the ten scans that libjpeg writes.
pub fn typical_len(frame: &Frame) -> usize {
    64 + 24 * frame.rows
}

fn fields(cursor: &Cursor, before: &Cursor) -> [u32; FIELDS] {
    let [y, cb, cr] = cursor.dc.map(|dc| u32::from(((dc << 1) ^ (dc >> 15)) as u16));
    // No scan has both predictors and ended blocks.
    [(cursor.bit - before.bit) as u32, y | cursor.ended, cb, cr]
}

/// Sets `bytes` to the densest index that fits `allowance`. `cursors` has those of all `scans` for each row.
pub fn write(cursors: &[Cursor], scans: usize, allowance: usize, bytes: &mut Vec<u8>) -> Option<()> {
    let rows = cursors.len() / scans;
    (0..=width_of(rows)).find_map(|spacing| {
        let chosen = cursors.chunks_exact(scans).step_by(1 << spacing);
        let numbers = (chosen.clone().skip(1).zip(chosen))
            .flat_map(|(row, before)| row.iter().zip(before))
            .flat_map(|(cursor, before)| fields(cursor, before));
        let mut widths = vec![0; FIELDS * scans];
        for (field, number) in (0..widths.len()).cycle().zip(numbers.clone()) {
            widths[field] = widths[field].max(width_of(number as usize));
        }
        bytes.clear();
        bytes.extend([FORMAT, spacing].iter().chain(&widths));
        pack(numbers.zip(widths.iter().copied().cycle()), bytes);
        (bytes.len() <= allowance).then_some(())
    })
}

/// Moves the `cursors` of all scans from the first row to the nearest at or before `row`, and returns that one.
pub fn seek<'a>(
    frame: &Frame,
    bytes: &[u8],
    row: usize,
    cursors: impl ExactSizeIterator<Item = (&'a mut Cursor, bool)>,
) -> Result<usize, Error> {
    let [FORMAT, spacing @ ..=16, ref rest @ ..] = *bytes else { return Err(Error::BadIndex) };
    let (widths, packed) = rest.split_at_checked(FIELDS * cursors.len()).ok_or(Error::BadIndex)?;
    let entry_bits: usize = widths.iter().map(|&width| usize::from(width)).sum();
    if widths.iter().any(|&width| width > 32)
        || packed.len() != (((frame.rows - 1) >> spacing) * entry_bits).div_ceil(8)
    {
        return Err(Error::BadIndex);
    }
    let Some(last) = (row >> spacing).checked_sub(1) else { return Ok(0) };
    let mut start = 0;
    for ((cursor, has_predictors), widths) in cursors.zip(widths.as_chunks::<FIELDS>().0) {
        let distance = |entry| unpack(packed, entry * entry_bits + start, widths[0]);
        cursor.bit = (0..=last).map(distance).fold(cursor.bit as u32, u32::wrapping_add) as usize;
        let [_, first, second, third] = widths.map(|width| {
            start += usize::from(width);
            unpack(packed, last * entry_bits + start - usize::from(width), width)
        });
        if has_predictors {
            cursor.dc = [first, second, third].map(|folded| (folded >> 1) as i16 ^ -((folded & 1) as i16));
        } else {
            cursor.ended = first;
        }
    }
    Ok((last + 1) << spacing)
}
