//! MixUp and CutMix, as steps of a loader.
//!
//! Each picture shows in two rows. So the workers compute all pixels before the batch's barrier, once
//! and side by side, and mix them after it, as they write.

use pinfeed_core::{Context, LoaderBuilder};

use super::SoftLabel;
use super::arguments::Allowed;
use super::mixture::{Mixture, Picture, RenderedSample, draw_rect, mix_batch, symmetric_beta};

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
        T::mix(self, vec![(MixMethod::MixUp, alpha)], classes)
    }

    fn cutmix(self, alpha: f64, classes: usize) -> LoaderBuilder<T::Mixed, K>
    where
        T: Mixable,
    {
        T::mix(self, vec![(MixMethod::CutMix, alpha)], classes)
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
        T::mix(self, vec![(MixMethod::MixUp, mixup_alpha), (MixMethod::CutMix, cutmix_alpha)], classes)
    }
}

/// A sample that can be [mixed](Mix): an [`Image`](super::Image) or an [`ImageTensor`](super::ImageTensor), and its `i64` class.
#[diagnostic::on_unimplemented(
    message = "samples of `{Self}` cannot be mixed",
    note = "end the last `map` with `(image, class)`, where the class is an `i64`"
)]
pub trait Mixable: Sealed + Sized {
    /// The sample with a [`SoftLabel`] in the place of its class.
    type Mixed;

    /// `methods` are those to choose from, each with its alpha.
    #[doc(hidden)]
    fn mix<K>(
        builder: LoaderBuilder<Self, K>,
        methods: Vec<(MixMethod, f64)>,
        classes: usize,
    ) -> LoaderBuilder<Self::Mixed, K>;
}

pub trait Sealed {}

impl<T, K> Sealed for LoaderBuilder<T, K> {}
impl<P: Picture> Sealed for (P, i64) {}

#[derive(Clone, Copy)]
pub enum MixMethod {
    MixUp,
    CutMix,
}

#[diagnostic::do_not_recommend]
impl<P: Picture> Mixable for (P, i64) {
    type Mixed = (P, SoftLabel);

    fn mix<K>(
        builder: LoaderBuilder<Self, K>,
        methods: Vec<(MixMethod, f64)>,
        classes: usize,
    ) -> LoaderBuilder<Self::Mixed, K> {
        let compute = move |(mut picture, class): (P, i64), ctx: &mut Context| {
            let known = usize::try_from(class).ok().filter(|&class| class < classes);
            let class = known
                .ok_or_else(|| format!("its class is {class}, and mixing was told of {classes} classes"))?;
            let pixels = picture.image().compute(ctx)?;
            Ok((picture, RenderedSample { pixels, class }))
        };
        builder.try_map(compute).try_map_batch(move |samples, ctx| {
            methods
                .iter()
                .try_for_each(|&(_, alpha)| Allowed::Positive.check("mixing's alpha", alpha).map(drop))?;
            let (method, alpha) = methods[ctx.rng().below(methods.len())];
            let own_share = symmetric_beta(alpha, ctx.rng());
            mix_batch(samples, classes, |height, width| match method {
                MixMethod::MixUp => Mixture::Blend { own_share },
                MixMethod::CutMix => Mixture::Splice(draw_rect(height, width, 1.0 - own_share, ctx.rng())),
            })
        })
    }
}
