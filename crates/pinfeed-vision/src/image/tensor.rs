//! Images as samples.

use std::marker::PhantomData;

use pinfeed_core::internal::{
    Assembler, ColumnSpec, Conversion, Description, ListItem, RowWriter, SingleColumn,
};
use pinfeed_core::{Backend, BoxError, Element, Sample, bf16, f16};

use super::{Image, Normalization};
use crate::store::DEFAULT_MAX_PIXELS;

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
    fn describe_as(&self, conversion: Conversion, description: &mut Description) -> Result<(), BoxError> {
        self.check(description.max_pixels().unwrap_or(DEFAULT_MAX_PIXELS))?;
        description.push(ColumnSpec::picture(self.height(), self.width(), conversion));
        Ok(())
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

impl Sample for Image {
    type Batch<B: Backend> = B::Tensor<u8>;

    #[inline]
    fn describe(&self, description: &mut Description) -> Result<(), BoxError> {
        self.describe_as(Conversion::identity(self.channels())?, description)
    }

    #[inline]
    fn write(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        row.column(|pixels, scratch| self.render(pixels, scratch))
    }

    fn assemble<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B> {
        batch.tensor()
    }
}

impl SingleColumn for Image {
    type Element = u8;
}

impl ListItem for Image {}

impl<E: Element> Sample for ImageTensor<E> {
    type Batch<B: Backend> = B::Tensor<E>;

    #[inline]
    fn describe(&self, description: &mut Description) -> Result<(), BoxError> {
        let conversion = match &self.normalization {
            Some(normalization) => normalization.conversion(E::DTYPE, self.image.channels())?,
            None => Conversion::identity(self.image.channels())?,
        };
        self.image.describe_as(conversion.channels_last(self.channels_last), description)
    }

    #[inline]
    fn write(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        self.image.write(row)
    }

    fn assemble<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B> {
        batch.tensor()
    }
}

impl<E: Element> SingleColumn for ImageTensor<E> {
    type Element = E;
}

impl<E: Element> ListItem for ImageTensor<E> {}
