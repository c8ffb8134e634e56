//! Transforms that change levels and leave every pixel in its place.
//!
//! The loops are plain, and written so that the compiler turns them into vectors. They are compiled
//! for each instruction set. No operation is fused or reordered, so all give the same bytes.

mod colour;
mod histogram;
mod level;
mod paint;
mod sharpen;
mod weighted_sum;

use std::sync::Arc;

use pinfeed_files::Bytes;
use pinfeed_simd::InstructionSet;
pub use weighted_sum::WeightedSum;

use crate::geometry::{Rect, Window};
use crate::pixels::{self, View};

/// The user's code, given pixels and their `[height, width, channels]`.
pub type Edit = dyn Fn(&mut [u8], [usize; 3]) + Send + Sync;

#[derive(Clone)]
pub enum Effect {
    Brightness(f32),
    Contrast(f32),
    /// For three channels only, as is `Hue`.
    Saturation(f32),
    Hue(f32),
    Sharpness(f32),
    /// Keeps the bits of this mask.
    Posterize(u8),
    /// Inverts this level and those above it.
    Solarize(u8),
    /// Adds this, which is at most 128, to the levels below 128.
    SolarizeAdd(u8),
    AutoContrast,
    Equalize,
    /// From three channels to one or three, or from one to three.
    Grey {
        channels: u8,
    },
    Fill {
        rect: Rect,
        colour: [u8; 3],
    },
    FillAround {
        inside: Rect,
        colour: [u8; 3],
    },
    /// `other` holds pixels of the same shape, here and in `Splice`.
    Blend {
        other: Bytes,
        own_share: f32,
    },
    Splice {
        other: Bytes,
        rect: Rect,
    },
    Edit(Arc<Edit>),
}

impl Effect {
    /// Whether a part of the result needs only the same part of the input.
    pub fn is_pointwise(&self) -> bool {
        use Effect::*;
        matches!(
            self,
            Brightness(_)
                | Saturation(_)
                | Hue(_)
                | Posterize(_)
                | Solarize(_)
                | SolarizeAdd(_)
                | Grey { .. }
                | Fill { .. }
                | FillAround { .. }
        )
    }

    /// Sets `out` to the effect on `input`, which is `region` of the picture.
    pub fn apply(&self, input: View<'_>, region: &Rect, out: &mut [u8]) {
        self.apply_with(InstructionSet::best(), input, region, out);
    }

    fn apply_with(&self, set: InstructionSet, input: View<'_>, region: &Rect, out: &mut [u8]) {
        set.run(
            #[inline(always)]
            || self.apply_portable(input, region, out),
        );
    }

    #[inline(always)]
    fn apply_portable(&self, input: View<'_>, region: &Rect, out: &mut [u8]) {
        let View { height, width, channels, .. } = input;
        // All other effects work in place.
        if !matches!(self, Self::Grey { .. } | Self::Blend { .. }) {
            pixels::copy(input, &Window::whole(height, width), out);
        }
        match self {
            Self::Brightness(factor) => colour::scale_from(out, 0.0, *factor),
            Self::Contrast(factor) => colour::scale_from(out, colour::mean_grey(out, channels), *factor),
            Self::Saturation(factor) => colour::saturate(out, *factor),
            Self::Hue(turn) => colour::turn_hue(out, *turn),
            Self::Sharpness(factor) => sharpen::sharpen(input, *factor, out),
            Self::Posterize(mask) => colour::map_levels(out, |level| level & mask),
            Self::Solarize(least) => {
                colour::map_levels(out, |level| if level >= *least { !level } else { level })
            }
            Self::SolarizeAdd(more) => {
                colour::map_levels(out, |level| if level < 128 { level + more } else { level })
            }
            Self::AutoContrast => histogram::stretch(out, channels),
            Self::Equalize => histogram::equalize(out, channels),
            Self::Grey { channels } => colour::to_grey(input, out, (*channels).into()),
            Self::Fill { rect, colour } => paint::fill(out, width, &rect.within(region), &colour[..channels]),
            Self::FillAround { inside, colour } => {
                paint::fill_around(out, width, &inside.within(region), &colour[..channels]);
            }
            Self::Blend { other, own_share } => paint::blend(input, other, *own_share, out),
            Self::Splice { other, rect } => {
                paint::splice(out, View::packed(other, height, width, channels), rect)
            }
            Self::Edit(edit) => edit(out, [height, width, channels]),
        }
    }
}

#[cfg(test)]
mod tests {
    use pinfeed_core::Rng;

    use super::*;

    #[test]
    fn every_instruction_set_gives_the_same_bytes() {
        let rng = &mut Rng::new(0);
        for _ in 0..100 {
            let (height, width, factor) =
                (1 + rng.below(40), 1 + rng.below(40), rng.uniform(0.0..2.0) as f32);
            let [levels, other]: [Vec<u8>; 2] =
                [(); 2].map(|()| (0..height * width * 3).map(|_| rng.next_u64() as u8).collect());
            let (input, all) = (View::packed(&levels, height, width, 3), Rect::whole(height, width));
            let effects = [
                Effect::Brightness(factor),
                Effect::Contrast(factor),
                Effect::Saturation(factor),
                Effect::Hue(factor / 2.0 - 0.5),
                Effect::Sharpness(factor),
                Effect::AutoContrast,
                Effect::Grey { channels: 3 },
                Effect::Blend { other: other.into(), own_share: factor / 2.0 },
            ];
            for (number, effect) in effects.iter().enumerate() {
                let mut portable = vec![1; levels.len()];
                effect.apply_portable(input, &all, &mut portable);
                for set in InstructionSet::available() {
                    let mut out = vec![2; levels.len()];
                    effect.apply_with(set, input, &all, &mut out);
                    assert!(out == portable, "{set}, effect {number} at {factor}");
                }
            }
        }
    }
}
