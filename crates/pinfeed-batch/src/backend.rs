//! The seam between the loader and a tensor library.

use std::fmt::Debug;

use crate::{AnyElement, BoxError, ColumnLayout, DType, DeviceStream, DeviceTensor, Gpu, HostTensor};

/// Where batches arrive, and as what: [`Host`], `Tch` for libtorch's tensors, or a library of your own.
///
/// For ordinary memory, implement [`adopt`](Self::adopt) and [`tensor`](Self::tensor). For a GPU, add
/// [`gpu`](Self::gpu), [`empty`](Self::empty) and [`current_stream`](Self::current_stream): the pinned slots,
/// the side stream and the kernels are the loader's.
///
/// ```
/// # use pinfeed_core::{AnyElement, Backend, BoxError, HostTensor, Loader};
/// /// Delivers each tensor as its shape and its bytes.
/// #[derive(Clone, Debug)]
/// struct Plain;
///
/// impl Backend for Plain {
///     type Column = (Vec<usize>, Vec<u8>);
///     type Tensor<E> = Self::Column;
///
///     fn adopt(&self, column: HostTensor<AnyElement>) -> Result<Self::Column, BoxError> {
///         Ok((column.shape().to_vec(), column.as_bytes().to_vec()))
///     }
///
///     fn tensor<E>(column: Self::Column) -> Self::Column {
///         column
///     }
/// }
///
/// let loader = Loader::builder(vec![1_u8, 2, 3]).batch_size(3).build(Plain)?;
/// assert_eq!(loader.iter().next().unwrap()?, (vec![3], vec![1, 2, 3]));
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a backend",
    note = "use `Host`, or `Tch::new(device)` with the `tch` feature"
)]
pub trait Backend: Clone + Debug + Send + Sync + Sized + 'static {
    /// A tensor whose element type is known only at run time.
    type Column;

    /// A tensor of samples whose elements are `E`.
    type Tensor<E>: Debug;

    /// The type in which elements of type `written` arrive. Map those that the library lacks to others.
    ///
    /// The workers convert them, and a value that would change is an error.
    fn element_type(&self, written: DType) -> DType {
        written
    }

    /// Makes a tensor of a finished column, on the loop's thread. Keep `column` to use its memory without
    /// a copy; that returns to the loader when it is dropped.
    fn adopt(&self, column: HostTensor<AnyElement>) -> Result<Self::Column, BoxError>;

    /// Gives a column the element type of its samples, or [`AnyElement`].
    fn tensor<E>(column: Self::Column) -> Self::Tensor<E>;

    /// The GPU on which tensors are to be made, in place of [`adopt`](Self::adopt). Called once, by `build`.
    fn gpu(&self) -> Result<Option<Gpu>, BoxError> {
        Ok(None)
    }

    /// A new tensor on the GPU, with its elements unset. Called on the loop's thread.
    fn empty(&self, layout: &ColumnLayout) -> Result<DeviceTensor<Self::Column>, BoxError> {
        Err(format!("{self:?} names a GPU, and has no `empty` for a tensor of {:?}", layout.shape()).into())
    }

    /// The stream on which the calling thread's model runs. It is asked for afresh for every batch.
    fn current_stream(&self) -> Result<DeviceStream, BoxError> {
        Err(format!("{self:?} names a GPU, and has no `current_stream`").into())
    }
}

/// Delivers batches as [`HostTensor`]s in ordinary memory. It needs no libtorch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Host;

impl Backend for Host {
    type Column = HostTensor<AnyElement>;
    type Tensor<E> = HostTensor<E>;

    fn adopt(&self, column: HostTensor<AnyElement>) -> Result<Self::Column, BoxError> {
        Ok(column)
    }

    fn tensor<E>(column: Self::Column) -> HostTensor<E> {
        column.retyped()
    }
}
