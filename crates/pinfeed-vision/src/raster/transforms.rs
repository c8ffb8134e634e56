//! Crops and flips. Each is an image's own, and so has its meaning and its draws.

use pinfeed_core::{Context, Result};

use super::Raster;
use crate::{Image, Padding, Size};

impl<E> Raster<E> {
    /// Sets the value of all that lies outside the picture, such as NaN or the class that a loss ignores.
    /// The default is 0.
    #[must_use]
    pub fn with_fill(mut self, fill: f64) -> Self {
        self.fill = fill;
        self
    }

    /// Keeps a rectangle. What of it lies outside the picture has the [fill](Self::with_fill).
    #[must_use]
    pub fn crop(self, top: i64, left: i64, height: usize, width: usize) -> Self {
        self.moved(|frame| frame.crop(top, left, height, width))
    }

    /// Keeps the middle. A picture that is too small gets a border.
    #[must_use]
    pub fn center_crop(self, size: impl Into<Size>) -> Self {
        self.moved(|frame| frame.center_crop(size))
    }

    /// Adds a border of `padding`, and then crops at the place that [`Image::random_crop`] would draw.
    #[must_use]
    pub fn random_crop(self, size: impl Into<Size>, padding: impl Into<Padding>, ctx: &mut Context) -> Self {
        self.moved(|frame| frame.random_crop(size, padding, ctx))
    }

    /// Adds a border, in the [fill](Self::with_fill).
    #[must_use]
    pub fn pad(self, padding: impl Into<Padding>) -> Self {
        self.moved(|frame| frame.pad(padding))
    }

    /// Swaps left and right.
    #[must_use]
    pub fn flip(self) -> Self {
        self.moved(Image::flip)
    }

    /// Swaps top and bottom.
    #[must_use]
    pub fn vertical_flip(self) -> Self {
        self.moved(Image::vertical_flip)
    }

    /// Swaps left and right, half of the time.
    #[must_use]
    pub fn random_flip(self, ctx: &mut Context) -> Self {
        self.moved(|frame| frame.random_flip(ctx))
    }

    /// Swaps top and bottom, half of the time.
    #[must_use]
    pub fn random_vertical_flip(self, ctx: &mut Context) -> Self {
        self.moved(|frame| frame.random_vertical_flip(ctx))
    }

    /// An image that has been given this raster's crops and flips, for a mask, boxes or another raster to
    /// follow. Its pixels are not the raster's.
    pub fn frame(&self) -> &Image {
        &self.frame
    }

    /// Takes the crops, pads and flips of `image`, or of another raster's [`frame`](Self::frame), in place of
    /// its own. Changes of colour are passed over.
    ///
    /// It is an error if the image's original has another size, or if anything else has moved its pixels.
    pub fn follow(self, image: &Image) -> Result<Self> {
        let ((rows, columns), (height, width)) = (self.values.size(), image.original_size());
        if (rows, columns) != (height, width) {
            return Err(self.values.error(
                format!("the raster is {columns} pixels wide and {rows} high, and its picture {width} wide and {height} high").into(),
            ));
        }
        if !image.moves().stages.is_empty() {
            let cause = "a raster follows only crops, flips and plain borders, and its picture has been resized, \
                         turned or padded by repeating";
            return Err(self.values.error(cause.into()));
        }
        Ok(self.moved(|_| image.clone()))
    }

    fn moved(mut self, change: impl FnOnce(Image) -> Image) -> Self {
        self.frame = change(self.frame);
        self
    }
}
