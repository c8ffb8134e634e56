//! Numbers in memory, as a row of several axes.

use smallvec::SmallVec;

use super::{ListItem, SingleColumn};
use crate::layout::ColumnSpec;
use crate::{BoxError, Element, Scratch, single_column_sample};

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

impl<E: Element> SingleColumn for Shaped<E> {
    type Element = E;

    // Checked here and not in writing, so that a wrong shape never lays out a batch.
    fn spec(&self, _: &mut Scratch) -> Result<ColumnSpec, BoxError> {
        let Self { values, shape } = self;
        if shape.iter().try_fold(1_usize, |product, &axis| product.checked_mul(axis)) != Some(values.len()) {
            return Err(format!("{} values do not have the shape {shape:?}", values.len()).into());
        }
        Ok(ColumnSpec::new(E::DTYPE, shape))
    }

    fn write_row(&self, row: &mut [u8], _: &mut Scratch) -> Result<(), BoxError> {
        row.copy_from_slice(bytemuck::cast_slice(&self.values));
        Ok(())
    }
}

single_column_sample!([E: Element] Shaped<E> => E);

impl<E: Element> ListItem for Shaped<E> {}
