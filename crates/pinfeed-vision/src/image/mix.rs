//! MixUp and CutMix.
//!
//! Each picture shows in two rows. So the workers compute all pixels before the batch's barrier, once
//! and side by side, and mix them after it, as they write.

use std::f64::consts::TAU;

use pinfeed_core::{BoxError, Context, LoaderBuilder, Rng};
use pinfeed_files::Bytes;

use super::arguments::Allowed;
use super::{Image, ImageTensor, PixelLayout, SoftLabel};
use crate::effect::Effect;
use crate::geometry::Rect;
use crate::plan::Step;

/// The methods of a [`LoaderBuilder`] that mix each `(image, class)` with the one before it in its batch.
///
/// They follow the last `map`, which must give the images one size. The first sample is mixed with the
/// last. The labels arrive as f32 probabilities of shape `[N, classes]`. To masks and boxes, a mixed
/// picture is a new original.
///
/// ```no_run
/// # use pinfeed_core::{Host, Loader};
/// # use pinfeed_vision::{IMAGENET, ImageFolder, Mix};
/// let loader = Loader::builder(ImageFolder::open("imagenet/train")?)
///     .map(|(image, class), ctx| (image.random_resized_crop(224, ctx).normalize::<f32>(IMAGENET), class))
///     .mixup_or_cutmix(0.2, 1.0, 1000)
///     .batch_size(256)
///     .shuffle(true)
///     .build(Host)?;
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
pub trait Mix<T, K>: Sealed {
    /// Blends the pictures, by one weight a batch that is drawn from Beta(`alpha`, `alpha`).
    fn mixup(self, alpha: f64, classes: usize) -> LoaderBuilder<T::Mixed, K>
    where
        T: Mixable;

    /// Takes one rectangle a batch from the other picture. Its share of the area is drawn from
    /// Beta(`alpha`, `alpha`), before it is cut to the picture.
    fn cutmix(self, alpha: f64, classes: usize) -> LoaderBuilder<T::Mixed, K>
    where
        T: Mixable;

    /// Does one or the other to each batch, with even chances.
    fn mixup_or_cutmix(
        self,
        mixup_alpha: f64,
        cutmix_alpha: f64,
        classes: usize,
    ) -> LoaderBuilder<T::Mixed, K>
    where
        T: Mixable;
}

impl<T, K> Mix<T, K> for LoaderBuilder<T, K> {
    fn mixup(self, alpha: f64, classes: usize) -> LoaderBuilder<T::Mixed, K>
    where
        T: Mixable,
    {
        T::mix(self, vec![(Way::MixUp, alpha)], classes)
    }

    fn cutmix(self, alpha: f64, classes: usize) -> LoaderBuilder<T::Mixed, K>
    where
        T: Mixable,
    {
        T::mix(self, vec![(Way::CutMix, alpha)], classes)
    }

    fn mixup_or_cutmix(
        self,
        mixup_alpha: f64,
        cutmix_alpha: f64,
        classes: usize,
    ) -> LoaderBuilder<T::Mixed, K>
    where
        T: Mixable,
    {
        T::mix(self, vec![(Way::MixUp, mixup_alpha), (Way::CutMix, cutmix_alpha)], classes)
    }
}

/// A sample that can be [mixed](Mix): an [`Image`] or an [`ImageTensor`], and its `i64` class.
#[diagnostic::on_unimplemented(
    message = "samples of `{Self}` cannot be mixed",
    note = "end the last `map` with `(image, class)`, where the class is an `i64`"
)]
pub trait Mixable: Sealed + Sized {
    /// The sample with a [`SoftLabel`] in the place of its class.
    type Mixed;

    /// `ways` are those to choose from, each with its alpha.
    #[doc(hidden)]
    fn mix<K>(
        builder: LoaderBuilder<Self, K>,
        ways: Vec<(Way, f64)>,
        classes: usize,
    ) -> LoaderBuilder<Self::Mixed, K>;
}

pub trait Sealed {}

impl<T, K> Sealed for LoaderBuilder<T, K> {}
impl<P: Picture> Sealed for (P, i64) {}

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

#[derive(Clone, Copy)]
pub enum Way {
    MixUp,
    CutMix,
}

#[diagnostic::do_not_recommend]
impl<P: Picture> Mixable for (P, i64) {
    type Mixed = (P, SoftLabel);

    fn mix<K>(
        builder: LoaderBuilder<Self, K>,
        ways: Vec<(Way, f64)>,
        classes: usize,
    ) -> LoaderBuilder<Self::Mixed, K> {
        let compute = move |(mut picture, class): (P, i64), ctx: &mut Context| {
            let known = usize::try_from(class).ok().filter(|&class| class < classes);
            let class = known
                .ok_or_else(|| format!("its class is {class}, and mixing was told of {classes} classes"))?;
            let pixels = picture.image().compute(ctx)?;
            Ok((picture, Computed { pixels, class }))
        };
        builder.try_map(compute).try_map_batch(move |samples, ctx| {
            ways.iter()
                .try_for_each(|&(_, alpha)| Allowed::Positive.check("mixing's alpha", alpha).map(drop))?;
            let (way, alpha) = ways[ctx.rng().below(ways.len())];
            let own_share = symmetric_beta(alpha, ctx.rng());
            mix_batch(samples, classes, |height, width| match way {
                Way::MixUp => Mixture::Blend { own_share },
                Way::CutMix => Mixture::Splice(draw_rect(height, width, 1.0 - own_share, ctx.rng())),
            })
        })
    }
}

/// What a sample lends to the next.
#[derive(Clone)]
struct Computed {
    pixels: Bytes,
    class: usize,
}

impl Image {
    /// Becomes the raw image of its own pixels, and returns them.
    fn compute(&mut self, ctx: &mut Context) -> Result<Bytes, BoxError> {
        let pixels = Bytes::from(self.to_pixels(ctx)?);
        let layout = if self.channels() == 1 { PixelLayout::Gray } else { PixelLayout::Rgb };
        let raw = Self::from_pixels(pixels.clone(), self.height(), self.width(), layout)?;
        *self = Self { interpolation: self.interpolation, fill: self.fill, path: self.path.take(), ..raw };
        Ok(pixels)
    }
}

/// What is done to one batch.
enum Mixture {
    Blend { own_share: f64 },
    Splice(Rect),
}

/// `draw` is given the pictures' height and width.
fn mix_batch<P: Picture>(
    mut samples: Vec<(P, Computed)>,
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

    let mix_one = |(mut picture, own): (P, Computed)| {
        let (image, class) = (picture.image(), own.class);
        let Computed { pixels: other, class: other_class } = std::mem::replace(&mut previous, own);
        image.plan.push(Step::Effect(match &mixture {
            Mixture::Blend { .. } => Effect::Blend { other, own_share },
            Mixture::Splice(rect) => Effect::Splice { other, rect: rect.clone() },
        }));
        (picture, SoftLabel { shares: [(class, own_share), (other_class, 1.0 - own_share)], classes })
    };
    Ok(samples.into_iter().map(mix_one).collect())
}

fn check_shapes(samples: &mut [(impl Picture, Computed)]) -> Result<(), String> {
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
fn draw_rect(height: usize, width: usize, share: f64, rng: &mut Rng) -> Rect {
    let mut span = |side: usize| {
        let (centre, half) = (rng.below(side), (0.5 * libm::sqrt(share) * side as f64) as usize);
        centre.saturating_sub(half)..side.min(centre + half)
    };
    Rect { x: span(width), y: span(height) }
}

/// A draw from Beta(`alpha`, `alpha`), as a function of Student's t with `2 * alpha` degrees of freedom,
/// which Bailey's polar method gives from two uniform numbers.
fn symmetric_beta(alpha: f64, rng: &mut Rng) -> f64 {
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
                (image.normalize::<f32>(IMAGENET), Computed { pixels, class })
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
