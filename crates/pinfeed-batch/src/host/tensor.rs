//! The tensors of the `Host` backend.

use std::fmt;
use std::marker::PhantomData;

use super::buffer::Buffer;
use crate::{ColumnLayout, DType, Element};

/// A row-major tensor in ordinary memory. It is yours: the loader never writes to it again.
///
/// Pictures are `[N, C, H, W]`, or `[N, H, W, C]` if they were asked for with their channels last.
///
/// With an `ndarray-*` feature, `ArrayView4::try_from(&tensor)` and its kin view it without a copy.
pub struct HostTensor<E> {
    buffer: Buffer,
    layout: ColumnLayout,
    element: PhantomData<E>,
}

impl<E> HostTensor<E> {
    /// `buffer` holds exactly the elements of `layout`.
    pub(crate) fn new(buffer: Buffer, layout: ColumnLayout) -> Self {
        Self { buffer, layout, element: PhantomData }
    }

    pub(crate) fn retyped<T>(self) -> HostTensor<T> {
        HostTensor::new(self.buffer, self.layout)
    }

    /// The type, the shape and the order of the axes.
    pub fn layout(&self) -> &ColumnLayout {
        &self.layout
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.layout.dtype()
    }

    /// The elements as bytes, in this machine's byte order.
    pub fn as_bytes(&self) -> &[u8] {
        self.buffer.bytes()
    }

    /// The address of the elements, to lend them to a library. It is aligned to 64 bytes, and stays valid for
    /// reads and writes until the tensor is dropped, wherever that is moved.
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.buffer.bytes_mut().as_mut_ptr()
    }

    /// The elements, if they are of type `T`. It serves tensors whose type is known only at run time.
    pub fn try_as_slice<T: Element>(&self) -> Option<&[T]> {
        (self.dtype() == T::DTYPE).then(|| bytemuck::checked::cast_slice(self.as_bytes()))
    }
}

impl<E: Element> HostTensor<E> {
    /// The elements.
    pub fn as_slice(&self) -> &[E] {
        bytemuck::checked::cast_slice(self.as_bytes())
    }

    /// The elements, to change.
    pub fn as_mut_slice(&mut self) -> &mut [E] {
        bytemuck::checked::cast_slice_mut(self.buffer.bytes_mut())
    }

    /// A copy of the elements.
    pub fn to_vec(&self) -> Vec<E> {
        self.as_slice().to_vec()
    }
}

impl<E> fmt::Debug for HostTensor<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HostTensor({} {:?})", self.dtype(), self.shape())
    }
}
