//! The stages that an image goes through, one at a time, and `fast_image_resize` beside our resize.
//!
//! Their time does not depend on what the pixels show. Decoding's does, and `pinfeed-jpeg` times it.

use std::hint::black_box;

use criterion::Criterion;
use fast_image_resize::images::{TypedCroppedImage, TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use pinfeed_core::{Context, Rng};
use pinfeed_vision::internal::Key;
use pinfeed_vision::{Image, Interpolation, PixelLayout};

fn noise(len: usize) -> Vec<u8> {
    let mut rng = Rng::new(0);
    (0..len).map(|_| rng.next_u64() as u8).collect()
}

fn resize(criterion: &mut Criterion) {
    let (height, width) = (3000, 4000);
    let levels = noise(height * width * 3);
    let ours = Image::from_pixels(levels.clone(), height, width, PixelLayout::Rgb).unwrap();
    let theirs = TypedImageRef::<U8x3>::from_buffer(width as u32, height as u32, &levels).unwrap();
    let (mut ctx, mut resizer) = (Context::new(0), Resizer::new());
    let bilinear = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Bilinear));

    // A small, a usual and a large crop of an ImageNet photograph, and one of a camera's.
    for side in [150, 300, 450, 2400] {
        let mut group = criterion.benchmark_group(format!("resize {side} to 224"));
        let image = ours.clone().crop(0, 0, side, side).resize(224).flip();
        group.bench_function("pinfeed", |timer| timer.iter(|| image.to_pixels(&mut ctx).unwrap()));
        let crop = TypedCroppedImage::from_ref(&theirs, 0, 0, side as u32, side as u32).unwrap();
        group.bench_function("fast_image_resize", |timer| {
            timer.iter(|| {
                let mut out = TypedImage::<U8x3>::new(224, 224);
                resizer.resize_typed(&crop, &mut out, &bilinear).unwrap();
                out
            })
        });
    }
}

fn crop_and_flip(criterion: &mut Criterion) {
    let ctx = &mut Context::new(0);
    for layout in [PixelLayout::Rgb, PixelLayout::PlanarRgb] {
        let image = Image::from_pixels(noise(32 * 32 * 3), 32, 32, layout).unwrap();
        criterion.bench_function(&format!("crop and flip 32, {layout:?}"), |timer| {
            timer.iter(|| image.clone().random_crop(32, 4, ctx).random_flip(ctx).to_pixels(ctx).unwrap())
        });
    }
}

fn augmentations(criterion: &mut Criterion) {
    let ctx = &mut Context::new(0);
    let image = || Image::from_pixels(noise(224 * 224 * 3), 224, 224, PixelLayout::Rgb).unwrap();
    let rotated = |interpolation| image().with_interpolation(interpolation).rotate(20.0);
    for (name, image) in [
        ("brightness", image().adjust_brightness(1.2)),
        ("contrast", image().adjust_contrast(1.2)),
        ("saturation", image().adjust_saturation(1.2)),
        ("hue", image().adjust_hue(0.1)),
        ("sharpness", image().adjust_sharpness(1.2)),
        ("grayscale", image().grayscale(3)),
        ("solarize", image().solarize(100)),
        ("autocontrast", image().autocontrast()),
        ("equalize", image().equalize()),
        ("blur", image().gaussian_blur(23, 1.0)),
        ("rotate, nearest", rotated(Interpolation::Nearest)),
        ("rotate, bilinear", rotated(Interpolation::Bilinear)),
        ("rotate, bicubic", rotated(Interpolation::Bicubic)),
    ] {
        criterion.bench_function(&format!("augment 224, {name}"), |timer| {
            timer.iter(|| image.to_pixels(ctx).unwrap())
        });
    }
}

fn hash(criterion: &mut Criterion) {
    let file = noise(110_000);
    criterion.bench_function("hash 110 kB", |timer| timer.iter(|| Key::of(black_box(&file))));
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    resize(&mut criterion);
    crop_and_flip(&mut criterion);
    augmentations(&mut criterion);
    hash(&mut criterion);
    criterion.final_summary();
}
