//! The impls for one version of ndarray.

use super::ndarray::{ArrayBase, ArrayView, ArrayViewMut, Data, Dimension, IxDyn};
use crate::residence::StoredRow;
use crate::{BoxError, Element, Error, Field, HostTensor, Result, Scratch};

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

    fn stored_values(&self) -> Option<StoredRow<'_>> {
        let bytes = bytemuck::cast_slice(self.as_slice()?);
        Some(StoredRow::Values { bytes, dtype: E::DTYPE, may_be_computed: true })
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
