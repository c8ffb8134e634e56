//! Numbers in memory, as a row of several axes.

use smallvec::SmallVec;

use super::{Assembler, ColumnSpec, Description, ListItem, Sample, SingleColumn};
use crate::ring::{Backend, RowWriter};
use crate::{BoxError, Element};

/// A `Vec` of numbers with a shape: a spectrogram or a point cloud, say. A plain `Vec` has one axis.
///
/// ```
/// # use pinfeed_core::{Host, Loader, Shaped, from_fn};
/// let clouds = from_fn(8, |_| Shaped::new(vec![0.5_f32; 1024 * 3], [1024, 3]));
/// for batch in &Loader::builder(clouds).batch_size(4).build(Host)? {
///     assert_eq!(batch?.shape(), [4, 1024, 3]);
/// }
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Shaped<E> {
    values: Vec<E>,
    shape: SmallVec<[usize; 4]>,
}

impl<E: Element> Shaped<E> {
    /// `values` in row-major order. If they do not fill `shape` exactly, their sample is an error.
    pub fn new(values: Vec<E>, shape: impl AsRef<[usize]>) -> Self {
        Self { values, shape: shape.as_ref().into() }
    }
}

impl<E: Element> Sample for Shaped<E> {
    type Batch<B: Backend> = B::Tensor<E>;

    // Checked here and not in `write`, so that a wrong shape never lays out a batch.
    fn describe(&self, description: &mut Description) -> Result<(), BoxError> {
        let Self { values, shape } = self;
        if shape.iter().try_fold(1_usize, |product, &axis| product.checked_mul(axis)) != Some(values.len()) {
            return Err(format!("{} values do not have the shape {shape:?}", values.len()).into());
        }
        description.push(ColumnSpec::new(E::DTYPE, shape));
        Ok(())
    }

    fn write(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        row.column(|bytes, _| {
            bytes.copy_from_slice(bytemuck::cast_slice(&self.values));
            Ok(())
        })
    }

    fn assemble<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B> {
        batch.tensor()
    }
}

impl<E: Element> SingleColumn for Shaped<E> {
    type Element = E;
}

impl<E: Element> ListItem for Shaped<E> {}
