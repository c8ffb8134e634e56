//! Rasters as samples.

use pinfeed_core::internal::{Cast, ColumnSpec, ListItem, SingleColumn, decoding, single_column_sample};
use pinfeed_core::{BoxError, Context, DType, Element, Result, Scratch};
use pinfeed_files::zeroed;

use super::Raster;
use crate::decode::{Canvas, fill};
use crate::geometry::{Rect, Window};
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
            self.fill_all(out).map_err(|cause| format!("the fill cannot be used: {cause}"))?;
        }
        if window.is_black() {
            return Ok(());
        }
        let cast = Cast { from: self.values.dtype, to: self.dtype };
        if self.rounds && !cast.always_fits() {
            return self.draw_rounded(out, &window, cast, scratch);
        }
        self.values.read(&mut self.canvas(out, &window, cast), scratch)
    }

    fn canvas<'a>(&self, out: &'a mut [u8], window: &Window, cast: Cast) -> Canvas<'a> {
        Canvas::new(out, window, self.channels(), self.is_channels_last, cast)
    }

    fn fill_all(&self, out: &mut [u8]) -> Result<(), BoxError> {
        let mut value = self.fill.to_ne_bytes();
        if self.rounds {
            let nearest = &mut [0; 8][..self.dtype.size()];
            Cast { from: DType::F64, to: self.dtype }.round(&value, nearest)?;
            Cast { from: self.dtype, to: DType::F64 }.round(nearest, &mut value)?;
        }
        fill(out, self.dtype, f64::from_ne_bytes(value))
    }

    /// Reads what shows in its stored type, and rounds that into `out` a line at a time.
    fn draw_rounded(
        &self,
        out: &mut [u8],
        window: &Window,
        cast: Cast,
        scratch: &mut Scratch,
    ) -> Result<(), BoxError> {
        let (shown, (height, width), Cast { from, to }) = (window.kept(), self.values.size(), cast);
        let len = shown.pixels() * self.channels() * from.size();
        let (mut stored, plain) =
            (with_memory(len, || zeroed(len))??, Window::whole(height, width).narrowed(&shown));
        self.values.read(&mut self.canvas(&mut stored, &plain, Cast { from, to: from }), scratch)?;

        let (Rect { x, y }, depth) = (shown, if self.is_channels_last { self.channels() } else { 1 });
        let (mut canvas, mut line) =
            (self.canvas(out, window, Cast { from: to, to }), vec![0; x.len() * depth * to.size()]);
        for (number, values) in stored.chunks_exact(x.len() * depth * from.size()).enumerate() {
            let (plane, row) = (number / y.len(), y.start + number % y.len());
            cast.round(values, &mut line)?;
            canvas.put(row, x.start, plane..plane + depth, &line)?;
        }
        Ok(())
    }
}

impl<E: 'static> SingleColumn for Raster<E> {
    type Element = E;

    fn spec(&self, scratch: &mut Scratch) -> Result<ColumnSpec, BoxError> {
        // The frame knows of any crop that could not work, and of the limit on pixels.
        self.frame.spec(scratch).map_err(|cause| self.values.blame(cause))?;
        let spec = ColumnSpec::new(self.dtype, &self.shape());
        Ok(if self.is_channels_last { spec.interleaved() } else { spec })
    }

    fn write_row(&self, row: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError> {
        self.draw(row, scratch).map_err(|cause| self.values.blame(cause))
    }
}

single_column_sample!([E: 'static] Raster<E> => E);

impl<E: 'static> ListItem for Raster<E> {}
