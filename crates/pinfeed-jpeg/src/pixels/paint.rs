//! Makes lines of RGB from the planes.

use std::ops::Range;

use super::{Planes, upsample::Upsampler};
use crate::{crop::Crop, header::Frame, kernels::InstructionSet};

/// Scratch space for one line.
#[derive(Default)]
pub struct Painter([Upsampler; 3]);

impl Painter {
    /// Writes those of the crop's lines that the band of MCU `rows` has made ready. `rgb` is all of the crop.
    pub fn paint(
        &mut self,
        set: InstructionSet,
        frame: &Frame,
        crop: &Crop,
        planes: &Planes,
        rows: Range<usize>,
        rgb: &mut [u8],
    ) {
        // A band's last line may need the chroma of the next band's first.
        let ready_before = |row: usize| match row {
            _ if row == crop.rows.end => crop.y.end,
            _ => (frame.mcu_height * row).saturating_sub(1).clamp(crop.y.start, crop.y.end),
        };
        let ys = ready_before(rows.start)..ready_before(rows.end);
        let lines =
            rgb.as_chunks_mut().0[(ys.start - crop.y.start) * crop.x.len()..].chunks_exact_mut(crop.x.len());
        let [luma, cb, cr] = &mut self.0;
        set.run(
            #[inline(always)]
            || {
                for (y, rgb) in ys.zip(lines) {
                    let luma = luma.line(frame, crop, planes, 0, y);
                    if frame.components().len() == 1 {
                        rgb.iter_mut().zip(luma).for_each(|(pixel, &grey)| *pixel = [grey; 3]);
                    } else {
                        set.to_rgb(
                            luma,
                            cb.line(frame, crop, planes, 1, y),
                            cr.line(frame, crop, planes, 2, y),
                            rgb,
                        );
                    }
                }
            },
        );
    }
}
