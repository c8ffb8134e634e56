//! Pictures of different sizes, each in the top left corner of a frame that holds any of them.

use crate::BoxError;

/// The bytes before a padded picture's pixels in a device's slot: its height and its width, each a `u64`.
pub(crate) const SIZE_BYTES: usize = 16;

/// How the two sides of a column's rows are padded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Margin {
    /// It begins with the bytes of one element.
    pub fill: [u8; 8],
    pub multiple: usize,
}

/// Where one row's planes lie in its padded ones.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    /// The row's own height and width.
    pub(crate) size: [usize; 2],
    pub(crate) padded: [usize; 2],
    pub(crate) pixel_bytes: usize,
    /// One element.
    pub(crate) fill: &'a [u8],
}

impl Frame<'_> {
    /// The height and width of a padded plane.
    pub fn padded(&self) -> [usize; 2] {
        self.padded
    }

    /// The bytes of one element of the margins.
    pub fn fill(&self) -> &[u8] {
        self.fill
    }

    /// Has `write` set the planes without their margins, and then moves each line to its place in `bytes`.
    pub fn pad(
        &self,
        bytes: &mut [u8],
        write: impl FnOnce(&mut [u8]) -> Result<(), BoxError>,
    ) -> Result<(), BoxError> {
        let ([height, width], [rows, columns]) = (self.size, self.padded);
        let (line, stride) = (width * self.pixel_bytes, columns * self.pixel_bytes);
        let planes = bytes.len().checked_div(rows * stride).unwrap_or(0);
        write(&mut bytes[..planes * height * line])?;
        // From the end, so that no line lands on one that has yet to move.
        for number in (0..planes * height).rev() {
            let (from, to) = (number * line, (number / height * rows + number % height) * stride);
            if from == to {
                break;
            }
            bytes.copy_within(from..from + line, to);
        }
        self.fill_margins(bytes);
        Ok(())
    }

    /// Sets all but the row's own pixels to the fill.
    pub fn fill_margins(&self, bytes: &mut [u8]) {
        let ([height, width], [rows, columns]) = (self.size, self.padded);
        let (line, stride) = (width * self.pixel_bytes, columns * self.pixel_bytes);
        if bytes.is_empty() {
            return;
        }
        for plane in bytes.chunks_exact_mut(rows * stride) {
            let (lines, below) = plane.split_at_mut(height * stride);
            lines.chunks_exact_mut(stride).for_each(|padded| repeat(self.fill, &mut padded[line..]));
            repeat(self.fill, below);
        }
    }
}

/// Fills `bytes` with copies of `element`, doubling the part that is done.
pub(crate) fn repeat(element: &[u8], bytes: &mut [u8]) {
    if element.iter().all(|&byte| byte == element[0]) {
        return bytes.fill(element[0]);
    }
    let Some(first) = bytes.get_mut(..element.len()) else { return };
    first.copy_from_slice(element);
    let mut done = element.len();
    while done < bytes.len() {
        let more = done.min(bytes.len() - done);
        bytes.copy_within(..more, done);
        done += more;
    }
}
