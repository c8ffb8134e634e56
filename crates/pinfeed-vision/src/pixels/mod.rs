//! Interleaved u8 pixels in memory, and moving them about.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod buffer;
mod portable;

pub use buffer::{BufferPool, PixelBuffer};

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
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2, as was just checked.
        return unsafe { avx2::mirror(pairs, kept.channels) };
    }
    pairs.for_each(|(from, to)| portable::mirror(from, to, kept.channels));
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
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2, as was just checked.
        return unsafe { avx2::interleave(planes, out) };
    }
    portable::interleave(planes, out);
}

/// Starts bringing `bytes` into the processor's cache.
#[inline]
pub fn prefetch(bytes: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    for byte in bytes.iter().step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 processor has SSE, and a prefetch changes no memory.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(byte).cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = bytes;
}
