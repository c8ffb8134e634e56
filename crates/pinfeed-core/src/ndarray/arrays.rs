//! The impls for one version of ndarray.

use super::ndarray::{
    ArcArray, ArrayBase, ArrayView, ArrayViewMut, Axis, Data, DataOwned, Dimension, IxDyn, RemoveAxis,
};
use crate::ring::RowWriter;
use crate::sample::{Assembler, ColumnSpec, Description, ListItem, SingleColumn};
use crate::{
    Backend, BoxError, Element, Error, FromFn, HostTensor, IntoDataset, Result, Sample, try_from_fn,
};

/// With an `ndarray-*` feature: the rows along the first axis, which share the array's memory.
impl<E: Element, S: DataOwned<Elem = E>, D: RemoveAxis + 'static> IntoDataset for ArrayBase<S, D> {
    type Item = ArcArray<E, D::Smaller>;
    type Dataset = FromFn<Self::Item>;

    fn into_dataset(self) -> Self::Dataset {
        let array = self.into_shared();
        // An array without axes is given one sample, so that there is a place for its error.
        let len = array.shape().first().copied().unwrap_or(1);
        try_from_fn(len, move |index| match array.ndim() {
            0 => Err("the array is a single value, with no axis of samples".into()),
            _ => Ok(array.clone().index_axis_move(Axis(0), index)),
        })
    }
}

/// With an `ndarray-*` feature: one row of a tensor, whatever the array's order in memory.
// Not a `Field`, or importing that trait would change what `array.shape()` calls.
impl<E: Element, S: Data<Elem = E> + Send + 'static, D: Dimension + 'static> Sample for ArrayBase<S, D> {
    type Batch<B: Backend> = B::Tensor<E>;

    fn describe(&self, description: &mut Description) -> Result<(), BoxError> {
        description.push(ColumnSpec::new(E::DTYPE, self.shape()));
        Ok(())
    }

    fn write(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        row.column(|bytes, _| {
            if let Some(values) = self.as_slice() {
                bytes.copy_from_slice(bytemuck::cast_slice(values));
            } else {
                // Slots are reused, and old bytes need not be valid as `bool`.
                bytes.fill(0);
                let values = bytemuck::checked::cast_slice_mut(bytes);
                ArrayViewMut::from_shape(self.raw_dim(), values)?.assign(self);
            }
            Ok(())
        })
    }

    fn assemble<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B> {
        batch.tensor()
    }
}

impl<E: Element, S: Data<Elem = E>, D> SingleColumn for ArrayBase<S, D>
where
    Self: Sample,
{
    type Element = E;
}

impl<S: Data, D> ListItem for ArrayBase<S, D> where Self: Sample {}

/// With an `ndarray-*` feature: a view without a copy. It is an error if `D` has another number of axes.
impl<'a, E: Element, D: Dimension> TryFrom<&'a HostTensor<E>> for ArrayView<'a, E, D> {
    type Error = Error;

    fn try_from(tensor: &'a HostTensor<E>) -> Result<Self> {
        Self::from_shape(dimension::<D>(tensor.shape())?, tensor.as_slice()).map_err(Error::argument)
    }
}

/// With an `ndarray-*` feature: a view through which to change the tensor.
impl<'a, E: Element, D: Dimension> TryFrom<&'a mut HostTensor<E>> for ArrayViewMut<'a, E, D> {
    type Error = Error;

    fn try_from(tensor: &'a mut HostTensor<E>) -> Result<Self> {
        Self::from_shape(dimension::<D>(tensor.shape())?, tensor.as_mut_slice()).map_err(Error::argument)
    }
}

fn dimension<D: Dimension>(shape: &[usize]) -> Result<D> {
    D::from_dimension(&IxDyn(shape)).ok_or_else(|| {
        let (found, wanted) = (shape.len(), D::NDIM.unwrap_or_default());
        Error::argument(format!("a tensor of shape {shape:?} has {found} axes, and the view has {wanted}"))
    })
}
