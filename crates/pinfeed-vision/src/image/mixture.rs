//! Drawing what MixUp or CutMix does to a batch, and giving it to the pictures.

use std::f64::consts::TAU;

use pinfeed_core::{BoxError, Context, Rng};
use pinfeed_files::Bytes;

use super::{Image, ImageTensor, PixelLayout, SoftLabel};
use crate::effect::Effect;
use crate::geometry::Rect;
use crate::plan::Operation;

/// An [`Image`] or an [`ImageTensor`].
pub trait Picture: Send + 'static {
    fn image(&mut self) -> &mut Image;
}

impl Picture for Image {
    fn image(&mut self) -> &mut Image {
        self
    }
}

impl<E: Send + 'static> Picture for ImageTensor<E> {
    fn image(&mut self) -> &mut Image {
        &mut self.image
    }
}

/// What a sample lends to the next.
#[derive(Clone)]
pub struct RenderedSample {
    pub pixels: Bytes,
    pub class: usize,
}

impl Image {
    /// Becomes the raw image of its own pixels, and returns them.
    pub(super) fn compute(&mut self, ctx: &mut Context) -> Result<Bytes, BoxError> {
        let pixels = Bytes::from(self.to_pixels(ctx)?);
        let layout = if self.channels() == 1 { PixelLayout::Gray } else { PixelLayout::Rgb };
        let raw = Self::from_pixels(pixels.clone(), self.height(), self.width(), layout)?;
        *self = Self { interpolation: self.interpolation, fill: self.fill, path: self.path.take(), ..raw };
        Ok(pixels)
    }
}

/// What is done to one batch.
pub enum Mixture {
    Blend { own_share: f64 },
    Splice(Rect),
}

/// `draw` is given the pictures' height and width.
pub fn mix_batch<P: Picture>(
    mut samples: Vec<(P, RenderedSample)>,
    classes: usize,
    draw: impl FnOnce(usize, usize) -> Mixture,
) -> Result<Vec<(P, SoftLabel)>, BoxError> {
    check_shapes(&mut samples)?;
    let Some((last, previous)) = samples.last_mut() else { return Ok(Vec::new()) };
    let (height, width, mut previous) = (last.image().height(), last.image().width(), previous.clone());
    let mixture = draw(height, width);
    let own_share = match &mixture {
        Mixture::Blend { own_share } => *own_share,
        Mixture::Splice(rect) => 1.0 - rect.pixels() as f64 / (height * width) as f64,
    } as f32;

    let mix_one = |(mut picture, own): (P, RenderedSample)| {
        let (image, class) = (picture.image(), own.class);
        let RenderedSample { pixels: other, class: other_class } = std::mem::replace(&mut previous, own);
        image.plan.push(Operation::Effect(match &mixture {
            Mixture::Blend { .. } => Effect::Blend { other, own_share },
            Mixture::Splice(rect) => Effect::Splice { other, rect: rect.clone() },
        }));
        (picture, SoftLabel { shares: [(class, own_share), (other_class, 1.0 - own_share)], classes })
    };
    Ok(samples.into_iter().map(mix_one).collect())
}

fn check_shapes(samples: &mut [(impl Picture, RenderedSample)]) -> Result<(), String> {
    let shape = |image: &Image| [image.channels(), image.height(), image.width()];
    let mut images = samples.iter_mut().map(|(picture, _)| &*picture.image());
    let Some(first) = images.next() else { return Ok(()) };
    let Some(other) = images.find(|image| shape(image) != shape(first)) else { return Ok(()) };
    let [first, other] = [first, other].map(|image| match &image.path {
        Some(path) => format!("{:?} ({})", shape(image), path.display()),
        None => format!("{:?}", shape(image)),
    });
    Err(format!("images of {first} and {other} cannot be mixed; resize or crop them to one shape"))
}

/// A rectangle with `share` of the area about a random centre, cut to the picture.
pub fn draw_rect(height: usize, width: usize, share: f64, rng: &mut Rng) -> Rect {
    let mut span = |side: usize| {
        let (centre, half) = (rng.below(side), (0.5 * libm::sqrt(share) * side as f64) as usize);
        centre.saturating_sub(half)..side.min(centre + half)
    };
    Rect { x: span(width), y: span(height) }
}

/// A draw from Beta(`alpha`, `alpha`), as a function of Student's t with `2 * alpha` degrees of freedom,
/// which Bailey's polar method gives from two uniform numbers.
pub fn symmetric_beta(alpha: f64, rng: &mut Rng) -> f64 {
    let radius = libm::sqrt(libm::expm1(-libm::log(1.0 - rng.uniform(0.0..1.0)) / alpha));
    0.5 + 0.5 * libm::sin(libm::atan(radius * libm::cos(rng.uniform(0.0..TAU))))
}

#[cfg(test)]
mod tests {
    use pinfeed_core::{Host, Loader};

    use super::*;
    use crate::IMAGENET;

    #[test]
    fn mixed_batches_are_within_half_a_level_of_torchvisions() {
        let source =
            Image::from_bytes(&include_bytes!("../../tests/fixtures/torchvision/vivid.png")[..]).unwrap();
        let answers = include_bytes!("../../tests/fixtures/torchvision/mixed.bin");
        let mut answers = answers.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        for mixture in [Mixture::Blend { own_share: 0.3 }, Mixture::Splice(Rect { x: 5..17, y: 0..9 })] {
            let samples = [(source.clone(), 2), (source.clone().flip(), 0), (source.clone().invert(), 0)];
            let computed = samples.map(|(mut image, class)| {
                let pixels = image.compute(&mut Context::new(0)).unwrap();
                (image.normalize::<f32>(IMAGENET), RenderedSample { pixels, class })
            });
            let mixed = mix_batch(computed.into(), 4, |_, _| mixture).unwrap();
            let loader = Loader::builder(mixed).batch_size(3).build(Host).unwrap();
            let (images, labels) = loader.iter().next().unwrap().unwrap();
            for (ours, tolerance) in [(images, 0.501 / 255.0 / 0.224), (labels, 1e-6)] {
                assert!(
                    ours.as_slice().iter().all(|ours| (ours - answers.next().unwrap()).abs() < tolerance)
                );
            }
        }
        assert_eq!(answers.next(), None);
    }
}
