//! Turning a band of rows on its side, and back.

use std::arch::x86_64::*;

use bytemuck::cast;

/// The rows in a band: a column of it fills a vector.
pub const BAND: usize = 32;

/// Each half of 16 vectors is a square of bytes, which is turned by itself.
const SIDE: usize = 16;

/// Sets each of the `columns`, at least 16, to one byte of each of the `rows`.
#[target_feature(enable = "avx2")]
pub fn into_columns(rows: [&[u8]; BAND], columns: &mut [[u8; BAND]]) {
    assert!(rows.iter().all(|row| row.len() == columns.len()));
    for x in squares(columns.len()) {
        // SAFETY: a square lies within the columns, and the rows are as long.
        let load = |y: usize| unsafe {
            _mm256_loadu2_m128i(rows[SIDE + y].as_ptr().add(x).cast(), rows[y].as_ptr().add(x).cast())
        };
        let columns = &mut columns[x..x + SIDE];
        transpose(load, |x, column| columns[x] = cast(column));
    }
}

/// The reverse of [`into_columns`], for the rows that are wanted.
#[target_feature(enable = "avx2")]
pub fn into_rows(columns: &[[u8; BAND]], mut rows: [Option<&mut [u8]>; BAND]) {
    assert!(rows.iter().flatten().all(|row| row.len() == columns.len()));
    for x in squares(columns.len()) {
        let square = &columns[x..x + SIDE];
        let store = |y: usize, both: __m256i| {
            for (y, half) in
                [(y, _mm256_castsi256_si128(both)), (SIDE + y, _mm256_extracti128_si256::<1>(both))]
            {
                if let Some(row) = &mut rows[y] {
                    // SAFETY: a square lies within the columns, and the rows are as long.
                    unsafe { _mm_storeu_si128(row.as_mut_ptr().add(x).cast(), half) };
                }
            }
        };
        transpose(|x| cast(square[x]), store);
    }
}

/// Where each square starts. The last overlaps the one before it.
#[inline]
fn squares(len: usize) -> impl Iterator<Item = usize> {
    let last = len.checked_sub(SIDE).expect("a row fills a square");
    (0..len.div_ceil(SIDE)).map(move |square| last.min(SIDE * square))
}

#[inline]
#[target_feature(enable = "avx2")]
fn transpose(load: impl Fn(usize) -> __m256i, mut store: impl FnMut(usize, __m256i)) {
    let zero = _mm256_setzero_si256();
    // Eight lines at a time, so that they stay in registers. Each of a half's vectors has two columns of them.
    let mut halves = [[zero; 8]; 2];
    for (half, pairs) in halves.iter_mut().enumerate() {
        let mut fours = [[zero; 4]; 2];
        for (quarter, fours) in fours.iter_mut().enumerate() {
            let y = 8 * half + 4 * quarter;
            let (a, b, c, d) = (load(y), load(y + 1), load(y + 2), load(y + 3));
            let (left, right) = (
                [_mm256_unpacklo_epi8(a, b), _mm256_unpacklo_epi8(c, d)],
                [_mm256_unpackhi_epi8(a, b), _mm256_unpackhi_epi8(c, d)],
            );
            for (fours, [a, b]) in fours.as_chunks_mut().0.iter_mut().zip([left, right]) {
                *fours = [_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)];
            }
        }
        for (four, pairs) in pairs.as_chunks_mut().0.iter_mut().enumerate() {
            let (a, b) = (fours[0][four], fours[1][four]);
            *pairs = [_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)];
        }
    }
    let [top, bottom] = halves;
    for pair in 0..8 {
        store(2 * pair, _mm256_unpacklo_epi64(top[pair], bottom[pair]));
        store(2 * pair + 1, _mm256_unpackhi_epi64(top[pair], bottom[pair]));
    }
}
