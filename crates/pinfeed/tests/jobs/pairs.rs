use pinfeed::{PadMode, PixelLayout};

use super::*;

/// Each pixel as a square of `scale` by `scale`, in a picture with no transforms.
fn enlarged(image: &Image, scale: usize) -> Image {
    let (small, height, width) = (pixels(image), image.height() * scale, image.width() * scale);
    let at = |place: usize| place / width / scale * image.width() + place % width / scale;
    let large = Vec::from_iter((0..height * width).flat_map(|place| &small[at(place) * 3..][..3]).copied());
    Image::from_pixels(large, height, width, PixelLayout::Rgb).unwrap()
}

#[test]
fn a_larger_picture_shows_the_same_whole_pixels() {
    for (seed, scale) in (0..60).zip([1, 2, 3, 4].into_iter().cycle()) {
        let ctx = &mut Context::new(seed);
        let low = noise(9, 13, ctx.rng());
        let (high, fill) = (enlarged(&low, scale), [seed as u8 % 2 * 200; 3]);
        let low = low.with_fill(fill).random_flip(ctx).pad_with((2, 1, 0, 3), PadMode::Edge).random_crop(
            (7, 5),
            6,
            ctx,
        );
        let low = low.random_vertical_flip(ctx).center_crop(6).rotate(90.0 * (seed % 3) as f64);
        let high = high.with_fill(fill).follow(&low.clone().invert()).unwrap();
        assert_eq!(pixels(&high), pixels(&enlarged(&low, scale)), "seed {seed}");
    }
}

#[test]
fn a_picture_of_the_same_size_is_resampled_as_its_leader() {
    for seed in 0..10 {
        let ctx = &mut Context::new(seed);
        let image = noise(30, 40, ctx.rng());
        let leader = image.clone().with_interpolation(Interpolation::Bicubic).random_resized_crop(16, ctx);
        let leader = leader.random_rotation(30.0, ctx).random_perspective(0.4, 1.0, ctx);
        assert_eq!(pixels(&image.follow(&leader.clone().gaussian_blur(3, 1.0)).unwrap()), pixels(&leader));
    }
}

#[test]
fn resizes_and_warps_keep_a_larger_picture_in_register() {
    let ramp = |scale: usize| {
        let level = |at: usize| ((at as f64 + 0.5) / scale as f64 * 6.0) as u8;
        let side = 40 * scale;
        let levels = Vec::from_iter((0..side * side).flat_map(|at| [level(at / side), level(at % side), 0]));
        Image::from_pixels(levels, side, side, PixelLayout::Rgb).unwrap()
    };
    for seed in 0..10 {
        let ctx = &mut Context::new(seed);
        let low =
            ramp(1).with_interpolation(Interpolation::Bilinear).resize((30, 36)).random_rotation(20.0, ctx);
        let low = low.random_perspective(0.3, 1.0, ctx).center_crop(12);
        let high = ramp(3).follow(&low).unwrap();
        assert_eq!((high.height(), high.width()), (36, 36));
        let centres = pixels(&high.with_interpolation(Interpolation::NearestExact).resize(12));
        assert!(centres.into_iter().zip(pixels(&low)).all(|(a, b)| a.abs_diff(b) <= 3), "seed {seed}");
    }
}

#[test]
fn sizes_that_do_not_match_get_the_cure_and_a_leaders_fault_is_passed_on() {
    let ctx = &mut Context::new(0);
    let (low, high) = (noise(5, 6, ctx.rng()), noise(21, 27, ctx.rng()));
    assert_fails(high.clone().follow(&low), &["27 pixels wide", "`crop(0, 0, 20, 24)`"]);
    assert_fails(low.clone().follow(&high), &["have the larger follow"]);
    let high = high.crop(0, 0, 20, 24).follow(&low.random_crop(9, 0, ctx)).unwrap();
    assert_fails(high.to_pixels(ctx), &["does not fit"]);
}

#[test]
fn a_leader_that_was_turned_upright_is_followed_from_there() {
    for orientation in 1..=8 {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../pinfeed-vision/tests/fixtures/awkward/images");
        let low = Image::open(format!("{folder}/exif_{orientation}.jpg")).unwrap().upright();
        let (high, low) = (enlarged(&low, 2), low.crop(1, 2, 5, 7).flip());
        assert_eq!(pixels(&high.follow(&low).unwrap()), pixels(&enlarged(&low, 2)), "{orientation}");
    }
}
