//! A tensor whose rank is still to be named.

use std::fmt;
use std::marker::PhantomData;

use burn_core::tensor::kind::{Basic, Kind};
use burn_core::tensor::{Bool, DType, Float, Int, Tensor, TensorData};
use pinfeed::backend::ColumnLayout;
use pinfeed::{AnyElement, Error, ErrorKind, HostTensor, Result, bf16, f16};

use crate::{Burn, bytes};

/// One tensor of a batch, of samples whose elements are `E`. A burn tensor has its rank in its type, and a sample
/// does not, so [`into_tensor`](Self::into_tensor) is told it.
pub struct Column<E> {
    elements: HostTensor<AnyElement>,
    dtype: DType,
    backend: Burn,
    written: PhantomData<fn() -> E>,
}

impl<E> Column<E> {
    pub(crate) fn new(elements: HostTensor<AnyElement>, dtype: DType, backend: Burn) -> Self {
        Self { elements, dtype, backend, written: PhantomData }
    }

    pub(crate) fn retyped<T>(self) -> Column<T> {
        Column::new(self.elements, self.dtype, self.backend)
    }

    /// The element type and the shape, as they are in memory.
    pub fn layout(&self) -> &ColumnLayout {
        self.elements.layout()
    }

    /// The tensor, on the backend's device. On the CPU it is the memory that the workers wrote.
    ///
    /// Pictures are `[N, C, H, W]`; asking for their channels last changes only the strides. Another rank than
    /// the column's is an error, and so is another kind, where the compiler could not know that.
    pub fn into_tensor<const D: usize, K: Basic>(self) -> Result<Tensor<D, K>>
    where
        E: OfKind<K>,
    {
        let kind = match self.dtype {
            DType::Bool(_) => Kind::Bool,
            dtype if dtype.is_float() => Kind::Float,
            _ => Kind::Int,
        };
        let (shape, is_channels_last) = (self.layout().shape().to_vec(), self.layout().is_channels_last());
        if (shape.len(), kind) != (D, K::KIND) {
            let cause = format!(
                "{self:?} is a `Tensor<{}, {kind:?}>`, not a `Tensor<{D}, {:?}>`",
                shape.len(),
                K::KIND
            );
            return Err(Error::new(ErrorKind::Argument, cause));
        }
        let data = TensorData::from_bytes(bytes::lend(self.elements), shape, self.dtype);
        let tensor = Tensor::from_data(data, (&self.backend.device(), self.dtype));
        Ok(if is_channels_last { tensor.movedim(D - 1, D - 3) } else { tensor })
    }
}

impl<E> fmt::Debug for Column<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Column({} {:?})", self.elements.dtype(), self.elements.shape())
    }
}

/// The element types that make a tensor of the kind `K`.
#[diagnostic::on_unimplemented(
    message = "samples of `{Self}` do not make a tensor of the kind `{K}`",
    note = "floats make a `Tensor<D>`, integers a `Tensor<D, Int>` and bools a `Tensor<D, Bool>`"
)]
pub trait OfKind<K> {}

macro_rules! kinds {
    ($($kind:ty: $($element:ty),*;)*) => {$($(impl OfKind<$kind> for $element {})*)*};
}

kinds! {
    Float: f16, bf16, f32, f64, AnyElement;
    Int: u8, i8, u16, i16, u32, i32, u64, i64, AnyElement;
    Bool: bool, AnyElement;
}
