//! The impls for one version of ndarray.

use super::ndarray::{
    ArcArray, ArrayBase, ArrayView, ArrayViewMut, Axis, Data, DataOwned, Dimension, IxDyn, RemoveAxis,
};
use crate::{BoxError, Element, Error, Field, FromFn, HostTensor, IntoDataset, Result, Scratch, try_from_fn};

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
impl<E: Element, S: Data<Elem = E> + Send + 'static, D: Dimension + 'static> Field for ArrayBase<S, D> {
    type Element = E;
    const WRITES_WHOLE_ROW: bool = true;

    fn shape(&self) -> impl AsRef<[usize]> {
        ArrayBase::shape(self)
    }

    fn write(&self, row: &mut [E], _: &mut Scratch) -> Result<(), BoxError> {
        match self.as_slice() {
            Some(values) => row.copy_from_slice(values),
            None => ArrayViewMut::from_shape(self.raw_dim(), row)?.assign(self),
        }
        Ok(())
    }
}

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
