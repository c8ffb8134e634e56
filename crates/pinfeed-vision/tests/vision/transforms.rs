//! Transforms, alone and in any sequence.

use pinfeed_core::{Context, Rng};
use pinfeed_vision::{Image, PadMode, PixelLayout};

use crate::fixtures::{self, difference, error_of, noise, pixels};
use crate::steps::{apply, random_change, random_move};

#[test]
fn sequences_give_torchvisions_pixels() {
    let source = Image::open(fixtures::path("torchvision/source.png")).unwrap();
    let answers = fixtures::read("torchvision/sequences.bin");
    let mut answers = &answers[..];
    for line in fixtures::text("torchvision/sequences.txt").lines() {
        let (size, steps) = line.split_once(", ").unwrap();
        let image = apply(source.clone(), steps);
        assert_eq!(format!("{} {}", image.height(), image.width()), size, "{line}");
        let ours = pixels(&image);
        let (max, mean) = difference(&ours, answers.split_off(..ours.len()).unwrap());
        // A resize may round the other way, and nothing else may differ.
        let resizes = steps.matches("resize").count();
        assert!(usize::from(max) <= resizes && mean <= 0.3 * resizes as f64, "{line}: {max}, {mean}");
    }
    assert!(answers.is_empty());
}

fn computed(image: &Image) -> Image {
    let layout = if image.channels() == 1 { PixelLayout::Gray } else { PixelLayout::Rgb };
    Image::from_pixels(pixels(image), image.height(), image.width(), layout).unwrap()
}

#[test]
fn folded_transforms_equal_the_same_transforms_one_by_one() {
    let (rng, ctx) = (&mut Rng::new(1), &mut Context::new(0));
    let files = ["jpeg_420.jpg", "exif_5.jpg", "exif_6.jpg", "exif_7.jpg", "exif_3.jpg", "png_rgb.png"];
    let mut sources: Vec<_> = files
        .map(|name| Image::open(fixtures::path(&format!("awkward/images/{name}"))).unwrap().upright())
        .into();
    sources.extend(
        [PixelLayout::Gray, PixelLayout::Rgb, PixelLayout::PlanarRgb]
            .map(|layout| noise(40, 53, layout, rng)),
    );
    for source in sources.iter().cycle().take(3000) {
        let (length, changes) = (1 + rng.below(6), [0.0, 0.4][rng.below(2)]);
        let steps: Vec<_> = (0..length)
            .map(|_| if rng.chance(changes) { random_change(rng) } else { random_move(rng) })
            .collect();
        let settings =
            format!("{}, fill {}", ["bilinear", "bicubic", "nearest"][rng.below(3)], 90 * rng.below(2));
        let folded = apply(source.clone(), &format!("{settings}, {}", steps.join(", ")));
        let one_by_one = steps
            .iter()
            .fold(computed(source), |image, step| computed(&apply(apply(image, &settings), step)));
        // One context throughout, so that what an earlier image left in its buffers would show.
        assert!(folded.to_pixels(ctx).unwrap() == pixels(&one_by_one), "{source:?} {settings} {steps:?}");
    }
}

#[test]
fn a_flip_reverses_rows_of_any_width() {
    for width in 1..50 {
        let image = noise(1, width, PixelLayout::Rgb, &mut Rng::new(0));
        let reversed: Vec<u8> = pixels(&image).rchunks(3).flatten().copied().collect();
        assert_eq!(pixels(&image.flip()), reversed);
    }
}

#[test]
fn a_flat_image_stays_flat_at_any_scale() {
    for (from, to) in [(1, 300), (3000, 7), (40_000, 1), (299, 300)] {
        let image = Image::from_pixels(vec![255; 2 * from * 3], 2, from, PixelLayout::Rgb).unwrap();
        assert_eq!(pixels(&image.resize((3, to))), vec![255; 3 * to * 3]);
    }
}

#[test]
fn random_crops_reach_every_place_and_flips_are_even() {
    let image = Image::from_pixels((1..=25).collect::<Vec<u8>>(), 5, 5, PixelLayout::Gray).unwrap();
    let ctx = &mut Context::new(0);
    let (mut centres, mut flips) = ([0; 26], 0);
    for _ in 0..25_000 {
        centres[usize::from(image.clone().random_crop(5, 2, ctx).to_pixels(ctx).unwrap()[12])] += 1;
        flips += usize::from(image.clone().random_flip(ctx).to_pixels(ctx).unwrap()[0] == 5);
    }
    assert!(centres[1..].iter().all(|count| (880..1120).contains(count)), "{centres:?}");
    assert!((12_200..12_800).contains(&flips), "{flips}");
}

#[test]
fn a_transform_that_cannot_work_is_an_error() {
    let ctx = &mut Context::new(0);
    let image = || noise(4, 6, PixelLayout::Rgb, &mut Rng::new(0));
    let square = [[0.0, 0.0], [3.0, 0.0], [3.0, 3.0], [0.0, 3.0]];
    for (image, cause) in [
        (image().resize(0).center_crop(2), "0 pixels wide"),
        (image().resize(usize::MAX), "each side must be"),
        (image().resize(1 << 20).center_crop(2).resize(1 << 20), "max_pixels"),
        (image().center_crop(usize::MAX), "each side must be"),
        (image().pad(usize::MAX), "each side must be"),
        (image().crop(0, 0, 0, 3), "0 high"),
        (image().random_crop(7, 1, ctx), "does not fit in an image 8 wide and 6 high"),
        (image().random_resized_crop(0, ctx), "0 pixels wide"),
        (image().random_resized_crop_with(2, 1.0..=0.5, 1.0..=1.0, ctx), "rising ranges"),
        (image().random_resized_crop_with(2, 0.5..=1.0, 0.0..=f64::NAN, ctx), "rising ranges"),
        (image().adjust_brightness(-0.1), "brightness must be 0 or more, not -0.1"),
        (image().adjust_contrast(f64::NAN), "contrast must be a finite number"),
        (image().grayscale(1).adjust_hue(0.6), "hue must be from -0.5 to 0.5"),
        (image().color_jitter(-0.4, 0.0, 0.0, 0.0, ctx), "brightness must be 0 or more, not -0.4"),
        (image().color_jitter(0.0, 0.0, -1.0..=1.0, 0.0, ctx), "saturation must be 0 or more"),
        (image().color_jitter(0.0, 0.0, 0.0, 0.7, ctx), "hue must be from"),
        (image().grayscale(2), "1 or 3 channels"),
        (image().random_grayscale(20.0, ctx), "probability must be from 0 to 1, not 20"),
        (image().posterize(9), "0 to 8 bits"),
        (image().gaussian_blur(4, 1.0), "must be odd"),
        (image().gaussian_blur(9, 1.0), "6 pixels wide and 4 high, not 9"),
        (image().random_gaussian_blur(3, 0.0..=1.0, ctx), "sigma must be above 0"),
        (image().rotate(f64::INFINITY), "the angle must be a finite number"),
        (image().random_rotation(30.0..=10.0, ctx), "rising range"),
        (image().affine(0.0, (0.0, 0.0), 0.0, (0.0, 0.0)), "the scale must be above 0"),
        (image().affine(0.0, (0.0, 0.0), 1e-300, (0.0, 0.0)), "out of all reach"),
        (image().affine(0.0, (0.0, 0.0), 1.0, (90.0, 0.0)), "out of all reach"),
        (
            image().random_affine(0.0, (4.0, 4.0), 1.0..=1.0, (0.0, 0.0), ctx),
            "translation must be from 0 to 1",
        ),
        (image().rand_augment(2, 31, ctx), "magnitude of up to 30"),
        (image().rand_augment(usize::MAX, 9, ctx), "up to 100 operations"),
        (image().pad_with(usize::MAX, PadMode::Edge), "each side must be"),
        (image().pad_with(1 << 20, PadMode::Reflect), "max_pixels"),
        (image().perspective(square, [[f64::NAN; 2]; 4]), "points must be finite"),
        (image().perspective(square, [[0.0, 0.0], [1.0, 1.0], [2.0, 2.0], [0.0, 3.0]]), "on one line"),
        (image().perspective(square.map(|point| point.map(|at| at * 1e300)), square), "no perspective takes"),
        (image().random_perspective(1.5, 0.0, ctx), "distortion must be from 0 to 1"),
        (image().random_perspective(0.5, -1.0, ctx), "probability must be from 0 to 1"),
        (image().aug_mix(0, 3, None, 1.0, true, ctx), "severity must be from 1 to 10, not 0"),
        (image().aug_mix(3, usize::MAX, None, 1.0, true, ctx), "width must be from 1 to 100"),
        (image().aug_mix(3, 3, Some(101), 1.0, true, ctx), "depth must be from 1 to 100"),
        (image().aug_mix(3, 3, None, 0.0, true, ctx), "alpha must be above 0"),
        (image().random_erasing(-1.0, ctx), "probability must be"),
        (image().random_erasing_with(0.0, 0.5..=2.0, 1.0..=1.0, ctx), "scale must be from 0 to 1"),
        (image().random_erasing_with(0.0, 0.1..=0.2, 0.0..=1.0, ctx), "ratio must be above 0"),
    ] {
        assert!(error_of(&image).contains(cause), "{}", error_of(&image));
    }
    assert_eq!(pixels(&image().crop(i64::MAX, i64::MIN, 1, 1)), [0; 3]);
}

#[test]
fn the_users_code_sees_the_pixels_at_its_place_in_the_sequence() {
    let image = Image::from_pixels((1..=6).collect::<Vec<u8>>(), 2, 3, PixelLayout::Gray).unwrap();
    let edited = image.flip().edit_pixels(|levels, shape| {
        assert_eq!((&*levels, shape), (&[3, 2, 1, 6, 5, 4][..], [2, 3, 1]));
        levels[5] = 9;
    });
    assert_eq!(pixels(&edited.crop(1, 1, 1, 3)), [5, 9, 0]);
}

#[test]
fn views_equal_clones_whatever_was_decoded_between_them() {
    let ctx = &mut Context::new(0);
    let mut images: Vec<_> =
        fixtures::files().into_iter().map(|file| Image::from_bytes(file).unwrap()).collect();
    images.push(noise(30, 30, PixelLayout::PlanarRgb, ctx.rng()));
    let crop = |image: Image, seed| image.random_resized_crop(16, &mut Context::new(seed as u64));
    let mut pairs = Vec::new();
    for (image, count) in images.iter().flat_map(|image| [1, 2, 5].map(|count| (image, count))) {
        pairs.extend(
            image.clone().views(count, |view, number| (crop(view, number), crop(image.clone(), number))),
        );
    }
    for _ in 0..2 {
        assert!(pairs.iter().all(|(view, clone)| view.to_pixels(ctx).unwrap() == pixels(clone)));
        ctx.rng().shuffle(&mut pairs);
    }
}
