//! Rasters as samples.

use pinfeed_core::internal::{Cast, ColumnSpec, ListItem, SingleColumn, decoding, single_column_sample};
use pinfeed_core::{BoxError, Context, Element, Result, Scratch};
use pinfeed_files::zeroed;

use super::Raster;
use crate::decode::{Canvas, fill};
use crate::memory::with_memory;

impl<E: Element> Raster<E> {
    /// Decodes the raster now, and returns its values in the order of its [`shape`](Self::shape).
    ///
    /// Given a loader's context, it uses that loader's limit on pixels.
    pub fn to_values(&self, ctx: &mut Context) -> Result<Vec<E>> {
        let compute = |ctx: &mut Context| {
            self.spec(ctx.scratch())?;
            let len = self.shape().iter().fold(size_of::<E>(), |len, &axis| len.saturating_mul(axis));
            let (mut bytes, mut values) = (with_memory(len, || zeroed(len))??, Vec::new());
            self.write_row(&mut bytes, ctx.scratch())?;
            with_memory(len, || values.try_reserve_exact(len / size_of::<E>()))??;
            values.extend(bytes.chunks_exact(size_of::<E>()).map(bytemuck::checked::pod_read_unaligned::<E>));
            Ok(values)
        };
        decoding(ctx, compute).map_err(|cause| self.values.error(cause))
    }
}

impl<E> Raster<E> {
    fn draw(&self, out: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError> {
        let window = self.frame.moves().window;
        if window.has_border() {
            fill(out, self.dtype, self.fill).map_err(|cause| format!("the fill cannot be used: {cause}"))?;
        }
        if window.is_black() {
            return Ok(());
        }
        let cast = Cast { from: self.values.dtype, to: self.dtype };
        self.values
            .read(&mut Canvas::new(out, &window, self.channels(), self.is_channels_last, cast), scratch)
    }
}

impl<E: 'static> SingleColumn for Raster<E> {
    type Element = E;

    fn spec(&self, scratch: &mut Scratch) -> Result<ColumnSpec, BoxError> {
        // The frame knows of any crop that could not work, and of the limit on pixels.
        self.frame.spec(scratch).map_err(|cause| self.values.blame(cause))?;
        Ok(ColumnSpec::new(self.dtype, &self.shape()))
    }

    fn write_row(&self, row: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError> {
        self.draw(row, scratch).map_err(|cause| self.values.blame(cause))
    }
}

single_column_sample!([E: 'static] Raster<E> => E);

impl<E: 'static> ListItem for Raster<E> {}
