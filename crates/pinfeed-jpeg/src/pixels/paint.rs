//! Makes one line of RGB from the planes.

use super::{Planes, upsample::Upsampler};
use crate::{crop::Crop, header::Frame, kernels::InstructionSet};

/// Scratch space for one line.
#[derive(Default)]
pub struct Painter {
    cb: Upsampler,
    cr: Upsampler,
}

impl Painter {
    /// Writes the crop's part of the picture's line `y`.
    pub fn paint(
        &mut self,
        set: InstructionSet,
        frame: &Frame,
        crop: &Crop,
        planes: &Planes,
        y: usize,
        rgb: &mut [u8],
    ) {
        set.run(
            #[inline(always)]
            || {
                let rgb = rgb.as_chunks_mut().0;
                let luma = &planes.line(0, y)[crop.x.start - 8 * frame.across * crop.columns.start..];
                let luma = &luma[..rgb.len()];
                if frame.components().len() == 1 {
                    rgb.iter_mut().zip(luma).for_each(|(pixel, &grey)| *pixel = [grey; 3]);
                } else {
                    let cb = self.cb.line(frame, crop, planes, 1, y);
                    let cr = self.cr.line(frame, crop, planes, 2, y);
                    set.to_rgb(luma, cb, cr, rgb);
                }
            },
        );
    }
}
