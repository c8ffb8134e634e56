//! Images as samples.

use std::marker::PhantomData;

use pinfeed_core::internal::{
    ColumnSpec, Conversion, ListItem, SingleColumn, StoredRow, single_column_sample,
};
use pinfeed_core::{BoxError, Element, Scratch, bf16, f16};

use super::{Image, Normalization};
use crate::render::Renderer;

/// An image whose transforms are done, with the element type and layout that its batch will have.
///
/// [`Image::normalize`] and [`Image::channels_last`] make one.
#[derive(Clone, Debug)]
pub struct ImageTensor<E> {
    pub(super) image: Image,
    /// `None` if `E` is u8.
    pub(super) normalization: Option<Normalization>,
    channels_last: bool,
    element: PhantomData<E>,
}

/// The types that an image can be normalised to.
#[diagnostic::on_unimplemented(
    message = "an image cannot be normalised to `{Self}`",
    note = "use f32, f16 or bf16; an image that is not normalised is u8"
)]
pub trait Float: Element {}

impl Float for f32 {}
impl Float for f16 {}
impl Float for bf16 {}

impl Image {
    /// Normalises to `f32`, `f16` or `bf16`. On a GPU the pixels cross as u8, and are converted there.
    #[inline]
    #[doc(alias("ToTensor", "ToDtype"))]
    pub fn normalize<E: Float>(self, normalization: Normalization) -> ImageTensor<E> {
        ImageTensor {
            image: self,
            normalization: Some(normalization),
            channels_last: false,
            element: PhantomData,
        }
    }

    /// Keeps the levels as u8, with the channels of a pixel side by side in memory.
    #[inline]
    pub fn channels_last(self) -> ImageTensor<u8> {
        ImageTensor { image: self, normalization: None, channels_last: true, element: PhantomData }
    }

    #[inline]
    fn spec_with(&self, conversion: Conversion, scratch: &mut Scratch) -> Result<ColumnSpec, BoxError> {
        self.check(Renderer::of(scratch)?.pixel_limit())?;
        Ok(ColumnSpec::picture(self.height(), self.width(), conversion))
    }
}

impl<E> ImageTensor<E> {
    /// Keeps the channels of a pixel side by side in memory.
    #[must_use]
    #[inline]
    pub fn channels_last(self) -> Self {
        Self { channels_last: true, ..self }
    }
}

impl SingleColumn for Image {
    type Element = u8;

    #[inline]
    fn spec(&self, scratch: &mut Scratch) -> Result<ColumnSpec, BoxError> {
        self.spec_with(Conversion::identity(self.channels())?, scratch)
    }

    #[inline]
    fn write_row(&self, row: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError> {
        self.render(row, scratch)
    }

    #[inline]
    fn stored_row(&self) -> Result<Option<StoredRow<'_>>, BoxError> {
        Ok(Some(StoredRow::Window(self.stored_window()?)))
    }
}

single_column_sample!([] Image => u8);

impl ListItem for Image {}

impl<E: Element> SingleColumn for ImageTensor<E> {
    type Element = E;

    #[inline]
    fn spec(&self, scratch: &mut Scratch) -> Result<ColumnSpec, BoxError> {
        let conversion = match &self.normalization {
            Some(normalization) => normalization.conversion(E::DTYPE, self.image.channels())?,
            None => Conversion::identity(self.image.channels())?,
        };
        self.image.spec_with(conversion.channels_last(self.channels_last), scratch)
    }

    #[inline]
    fn write_row(&self, row: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError> {
        self.image.write_row(row, scratch)
    }

    #[inline]
    fn stored_row(&self) -> Result<Option<StoredRow<'_>>, BoxError> {
        self.image.stored_row()
    }
}

single_column_sample!([E: Element] ImageTensor<E> => E);

impl<E: Element> ListItem for ImageTensor<E> {}
