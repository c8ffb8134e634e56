//! Making a tensor of a staged column, by a copy or by a kernel of `convert.cu` or `gather.cu`.
//!
//! Their PTX is checked in, so that users need no compiler.

use std::sync::Arc;

use pinfeed_batch::internal::{Conversion, StagedColumn, Staging};
use pinfeed_batch::{ColumnLayout, DType};

use crate::driver::{Context, Grid, Module, Result, Stream};
use crate::resident::Resident;

/// The conversion whose table the column needs, unless a plain copy gives the same bytes.
pub fn table_for(column: &StagedColumn) -> Option<Conversion> {
    let conversion = match column.staging() {
        Staging::Pixels(conversion) => conversion,
        Staging::PaddedPixels { conversion, .. } => return Some(conversion),
        Staging::Values | Staging::StoredRows | Staging::StoredWindows(_) => return None,
    };
    (conversion.output() != DType::U8 || (conversion.channels() > 1 && !conversion.is_channels_last()))
        .then_some(conversion)
}

/// Where one column's parts are on the device.
pub struct Addresses {
    pub staged: u64,
    pub table: u64,
    pub tensor: u64,
}

/// What the kernels that make pictures are told first.
#[repr(C)]
struct Shape {
    pictures: u64,
    pixels: u64,
    channels: u64,
    pixel_stride: u64,
    channel_stride: u64,
}

impl Shape {
    /// `layout` must not be empty.
    fn of(layout: &ColumnLayout, conversion: Conversion) -> Self {
        let ([height, width], channels) = (sides(layout), conversion.channels() as u64);
        let pixels = height * width;
        let (pixel_stride, channel_stride) =
            if layout.is_channels_last() { (channels, 1) } else { (1, pixels) };
        Self {
            pictures: elements(layout) / channels / pixels,
            pixels,
            channels,
            pixel_stride,
            channel_stride,
        }
    }
}

/// `convert.cu`'s `Shape`.
#[repr(C)]
struct ConvertShape {
    shape: Shape,
    padded_width: u64,
    staged_bytes: u64,
    fill: u64,
}

/// `gather.cu`'s `Rows`.
#[repr(C)]
struct RowsShape {
    rows: u64,
    values: u64,
    stored_bytes: u64,
    dtype: u64,
}

/// `gather.cu`'s `Pictures`.
#[repr(C)]
struct PicturesShape {
    shape: Shape,
    width: u64,
    stored_bytes: u64,
    dtype: u64,
    coefficients: [[f32; 3]; 2],
}

fn elements(layout: &ColumnLayout) -> u64 {
    (layout.bytes() / layout.dtype().size()) as u64
}

/// The height and width of a column's pictures.
fn sides(layout: &ColumnLayout) -> [u64; 2] {
    let end = layout.shape().len() - usize::from(layout.is_channels_last());
    [end - 2, end - 1].map(|axis| layout.shape()[axis] as u64)
}

/// All that launches use besides their slot. A device slot keeps it until its last launch has finished.
pub struct Kernels {
    /// For elements of 1, 2 and 4 bytes.
    convert: Module,
    gather: Option<(Module, Resident)>,
}

impl Kernels {
    pub fn load(context: &Arc<Context>, resident: Option<Resident>) -> Result<Self> {
        let convert = Module::load(
            context,
            include_str!("convert.ptx"),
            &[c"convert_8", c"convert_16", c"convert_32"],
        )?;
        let gather = |resident| {
            let module =
                Module::load(context, include_str!("gather.ptx"), &[c"gather_rows", c"gather_pictures"]);
            module.map(|module| (module, resident))
        };
        Ok(Self { convert, gather: resident.map(gather).transpose()? })
    }

    /// Queues the filling of one tensor.
    ///
    /// # Safety
    ///
    /// `at` must hold the column as it was staged, its table and its tensor, all for `stream` to use.
    pub unsafe fn fill(&self, column: &StagedColumn, at: Addresses, stream: Stream) -> Result<()> {
        let layout = column.layout();
        let gather = || {
            self.gather
                .as_ref()
                .map(|(module, resident)| (module, &resident.memory))
                .ok_or("the loader is not resident")
        };
        match (column.staging(), table_for(column)) {
            _ if layout.bytes() == 0 => Ok(()),
            // SAFETY: the caller's promise. Without a kernel, a tensor is as large as its staged bytes.
            (Staging::Values | Staging::Pixels(_) | Staging::PaddedPixels { .. }, None) => unsafe {
                stream.copy(at.tensor, at.staged, column.bytes())
            },
            (staging, Some(conversion)) => {
                let (shape, size) = (Shape::of(layout, conversion), layout.dtype().size().ilog2() as usize);
                let grid = Grid { rows: shape.pictures, items: shape.pixels };
                let (padded_width, fill) = match staging {
                    Staging::PaddedPixels { fill, .. } => (sides(layout)[1], u64::from_le_bytes(fill)),
                    _ => (0, 0),
                };
                let staged_bytes = column.bytes() as u64 / shape.pictures;
                let shape = ConvertShape { shape, padded_width, staged_bytes, fill };
                // SAFETY: the caller's promise. The shape covers exactly the staged bytes and the tensor. A padded
                // picture's size is written by the slot and not by the sample, and fits its row.
                unsafe { self.convert.launch(size, grid, [at.staged, at.table, at.tensor], shape, stream) }
            }
            (Staging::StoredRows, _) => {
                let ((module, stored), rows) = (gather()?, layout.shape()[0] as u64);
                let (values, dtype) = (elements(layout) / rows, layout.dtype() as u64);
                let (grid, shape) = (
                    Grid { rows, items: values },
                    RowsShape { rows, values, stored_bytes: stored.len as u64, dtype },
                );
                // SAFETY: the caller's promise. There is a record a row, and the kernel checks where each points.
                unsafe { module.launch(0, grid, [at.staged, stored.start, at.tensor], shape, stream) }
            }
            (Staging::StoredWindows(conversion), _) => {
                let ((module, stored), shape) = (gather()?, Shape::of(layout, conversion));
                let grid = Grid { rows: shape.pictures, items: shape.pixels };
                let (width, stored_bytes, dtype) =
                    (sides(layout)[1], stored.len as u64, layout.dtype() as u64);
                let shape = PicturesShape {
                    shape,
                    width,
                    stored_bytes,
                    dtype,
                    coefficients: conversion.coefficients(),
                };
                // SAFETY: as for rows.
                unsafe { module.launch(1, grid, [at.staged, stored.start, at.tensor], shape, stream) }
            }
        }
    }
}
