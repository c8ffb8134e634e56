//! The impl for one version of ndarray.

use std::sync::Arc;

use pinfeed_batch::internal::{SharedBytes, StoredArray};

use super::ndarray::{ArcArray, ArrayBase, Axis, DataOwned, Dimension, RemoveAxis};
use crate::{Element, FromFn, IntoDataset, try_from_fn};

/// With an `ndarray-*` feature: the rows along the first axis, which share the array's memory.
impl<E: Element, S: DataOwned<Elem = E>, D: RemoveAxis + 'static> IntoDataset for ArrayBase<S, D> {
    type Item = ArcArray<E, D::Smaller>;
    type Dataset = FromFn<Self::Item>;

    fn into_dataset(self) -> Self::Dataset {
        let array = self.into_shared();
        let stored = array.is_standard_layout().then(|| stored(RowMajor(array.clone())));
        // An array without axes is given one sample, so that there is a place for its error.
        let len = array.shape().first().copied().unwrap_or(1);
        let rows = try_from_fn(len, move |index| match array.ndim() {
            0 => Err("the array is a single value, with no axis of samples".into()),
            _ => Ok(array.clone().index_axis_move(Axis(0), index)),
        });
        rows.with_stored_array(stored)
    }
}

struct RowMajor<E, D>(ArcArray<E, D>);

impl<E: Element, D: Dimension> AsRef<[u8]> for RowMajor<E, D> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(self.0.as_slice().expect("the order is row-major"))
    }
}

fn stored<E: Element, D: Dimension + 'static>(array: RowMajor<E, D>) -> StoredArray {
    let (name, bytes) = (format!("an ndarray of shape {:?}", array.0.shape()), array.as_ref().len() as u64);
    let array = Arc::new(array);
    let id = Arc::as_ptr(&array).addr();
    StoredArray { id, name, bytes, load: Arc::new(move || Ok(array.clone() as SharedBytes)) }
}
