//! Interleaved u8 pixels in memory, and moving them about.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod buffer;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;

pub use buffer::{BufferPool, PixelBuffer};
use pinfeed_simd::InstructionSet;
pub use pinfeed_simd::prefetch;

use crate::geometry::{Rect, Window};

/// Rows of pixels to read.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// Begins with the first row.
    bytes: &'a [u8],
    stride: usize,
    pub height: usize,
    pub width: usize,
    pub channels: usize,
}

impl<'a> View<'a> {
    /// Rows with no gaps between them.
    #[inline]
    pub fn packed(bytes: &'a [u8], height: usize, width: usize, channels: usize) -> Self {
        Self { bytes, stride: width * channels, height, width, channels }
    }

    #[inline]
    pub fn crop(self, rect: &Rect) -> Self {
        let bytes = &self.bytes[rect.y.start * self.stride + rect.x.start * self.channels..];
        Self { bytes, height: rect.y.len(), width: rect.x.len(), ..self }
    }

    #[inline]
    pub fn row(&self, y: usize) -> &'a [u8] {
        &self.bytes[y * self.stride..][..self.width * self.channels]
    }

    #[inline]
    pub fn rows(self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.height).map(move |y| self.row(y))
    }

    /// The bytes from the start of row `y` on, and the distance between rows.
    #[cfg(target_arch = "x86_64")]
    #[inline]
    pub fn rows_from(&self, y: usize) -> (&'a [u8], usize) {
        (&self.bytes[y * self.stride..], self.stride)
    }

    /// `N` bytes, from the pixel in column `x` of row `y` on.
    #[inline(always)]
    pub fn bytes_at<const N: usize>(&self, x: usize, y: usize) -> [u8; N] {
        let at = y * self.stride + x * self.channels;
        self.bytes[at..at + N].try_into().expect("it has that length")
    }
}

/// The rows of a window that show the picture, to write.
pub struct Canvas<'a> {
    /// Begins with the first row.
    bytes: &'a mut [u8],
    stride: usize,
    row_bytes: usize,
    height: usize,
}

impl<'a> Canvas<'a> {
    /// Blackens the border of `window`, whose pixels are `bytes`, and returns the rest.
    #[inline]
    pub fn inside(window: &Window, channels: usize, bytes: &'a mut [u8]) -> Self {
        if window.has_border() {
            bytes.fill(0);
        }
        let stride = window.x.len() * channels;
        let bytes = &mut bytes[window.y.before() * stride + window.x.before() * channels..];
        Self { bytes, stride, row_bytes: window.x.kept().len() * channels, height: window.y.kept().len() }
    }

    #[inline]
    pub fn rows(self) -> impl Iterator<Item = &'a mut [u8]> {
        self.bytes.chunks_mut(self.stride).take(self.height).map(move |row| &mut row[..self.row_bytes])
    }
}

/// Draws `window`, whose kept pixels are `kept`.
#[inline]
pub fn copy(kept: View<'_>, window: &Window, out: &mut [u8]) {
    let rows = Canvas::inside(window, kept.channels, out).rows().enumerate();
    let pairs = rows.map(|(y, to)| (kept.row(window.y.shown_at(y)), to));
    if !window.x.is_reversed() {
        return pairs.for_each(|(from, to)| to.copy_from_slice(from));
    }
    mirror(InstructionSet::best(), pairs, kept.channels);
}

/// Copies each pair's row, last pixel first.
#[inline]
fn mirror<'a, 'b>(
    set: InstructionSet,
    rows: impl Iterator<Item = (&'a [u8], &'b mut [u8])>,
    channels: usize,
) {
    #[cfg(target_arch = "x86_64")]
    if set.has_avx2() {
        // SAFETY: the processor has AVX2, as was just checked.
        return unsafe { avx2::mirror(rows, channels) };
    }
    #[cfg(target_arch = "aarch64")]
    if set.has_neon() {
        // SAFETY: the processor has NEON, as was just checked.
        return unsafe { neon::mirror(rows, channels) };
    }
    rows.for_each(|(from, to)| portable::mirror(from, to, channels));
}

/// Draws `window`, whose kept pixels are the transpose of `input`.
pub fn transpose(input: View<'_>, window: &Window, out: &mut [u8]) {
    // Each cache line of the input is read once for this many rows of the output.
    const BAND: usize = 32;
    let channels = input.channels;
    let mut rows: Vec<_> = Canvas::inside(window, channels, out).rows().collect();
    for (band, rows) in rows.chunks_mut(BAND).enumerate() {
        for x in 0..input.height {
            let column = input.row(window.x.shown_at(x));
            for (y, row) in rows.iter_mut().enumerate() {
                let from = window.y.shown_at(band * BAND + y);
                match channels {
                    1 => row[x] = column[from],
                    _ => row.as_chunks_mut::<3>().0[x] = column.as_chunks().0[from],
                }
            }
        }
    }
}

/// Turns a red, a green and a blue plane into RGB pixels.
pub fn interleave(planes: [&[u8]; 3], out: &mut [u8]) {
    interleave_with(InstructionSet::best(), planes, out);
}

#[inline]
fn interleave_with(set: InstructionSet, planes: [&[u8]; 3], out: &mut [u8]) {
    set.run(
        #[inline(always)]
        || portable::interleave(planes, out),
    );
}

#[cfg(test)]
mod tests {
    use pinfeed_core::Rng;

    use super::*;

    #[test]
    fn every_instruction_set_mirrors_and_interleaves_rows_of_any_width() {
        let mut rng = Rng::new(0);
        for width in 0..150 {
            let levels: Vec<u8> = (0..3 * width).map(|_| rng.next_u64() as u8).collect();
            for set in InstructionSet::available() {
                for channels in [1, 3] {
                    let mut out = vec![7; levels.len()];
                    mirror(set, [(&levels[..], &mut out[..])].into_iter(), channels);
                    assert!(
                        out.chunks(channels).eq(levels.rchunks(channels)),
                        "{set}, {width} of {channels}"
                    );
                }
                let mut out = vec![7; levels.len()];
                interleave_with(set, [0, 1, 2].map(|plane| &levels[plane * width..][..width]), &mut out);
                let expected = (0..out.len()).map(|at| levels[at % 3 * width + at / 3]);
                assert!(expected.eq(out), "{set}, {width}");
            }
        }
    }
}
