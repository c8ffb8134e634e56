//! Erasing after normalising, with values that no level has: an exact 0, or noise.

use std::ops::Range;

use pinfeed::{DType, Image, Result, Rng, bf16, f16};
use pinfeed_vision::internal::erased_part;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Erasing {
    probability: f64,
    /// The least and the most rectangles, which share `scale` between them.
    count: [u8; 2],
    scale: [f64; 2],
    ratio: [f64; 2],
    value: Value,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Value {
    Constant([f32; 3]),
    /// Normal, and one for each channel.
    Colour,
    /// Normal, and one for each value.
    Noise,
}

#[derive(Clone)]
pub struct Erasure {
    part: [Range<usize>; 2],
    value: Value,
    rng: Rng,
}

impl Erasing {
    pub fn draw(&self, image: &Image, rng: &mut Rng, erasures: &mut Vec<Erasure>) -> Result<()> {
        let Self { probability, count: [least, most], scale, ratio, value } = *self;
        let count = if rng.chance(probability) {
            least + rng.below(usize::from(most.saturating_sub(least)) + 1) as u8
        } else {
            0
        };
        for _ in 0..count {
            let scale = scale[0] / f64::from(count)..=scale[1] / f64::from(count);
            let part = erased_part(image, scale, ratio[0]..=ratio[1], rng)?;
            erasures.extend(part.map(|part| Erasure { part, value, rng: Rng::new(rng.next_u64()) }));
        }
        Ok(())
    }
}

impl Erasure {
    pub fn apply(&self, tensor: &mut [u8], dtype: DType, [channels, height, width]: [usize; 3]) {
        let ([rows, columns], mut rng) = (&self.part, self.rng.clone());
        for channel in 0..channels {
            let of_channel =
                if let Value::Constant(values) = self.value { values[channel] } else { rng.normal() as f32 };
            for place in rows.clone().flat_map(|row| columns.clone().map(move |column| row * width + column))
            {
                let value = if let Value::Noise = self.value { rng.normal() as f32 } else { of_channel };
                let element =
                    &mut tensor[(channel * height * width + place) * dtype.size()..][..dtype.size()];
                match dtype {
                    DType::F32 => element.copy_from_slice(&value.to_ne_bytes()),
                    DType::F16 => element.copy_from_slice(&f16::from_f32(value).to_ne_bytes()),
                    DType::BF16 => element.copy_from_slice(&bf16::from_f32(value).to_ne_bytes()),
                    _ => element[0] = value as u8,
                }
            }
        }
    }
}
