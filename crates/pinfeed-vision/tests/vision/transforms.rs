//! Transforms, alone and in any sequence.

use pinfeed_core::{Context, Rng};
use pinfeed_vision::{Image, PixelLayout};

use crate::fixtures::{self, difference, error_of, noise, pixels};

/// Applies a step as `sequences.txt` writes it.
fn apply(image: Image, step: &str) -> Image {
    let mut words = step.split(' ');
    let name = words.next().unwrap();
    let numbers: Vec<i64> = words.map(|word| word.parse().unwrap()).collect();
    let size = |place: usize| numbers[place] as usize;
    match (name, numbers.len()) {
        ("resize", 1) => image.resize(size(0)),
        ("resize", 2) => image.resize((size(0), size(1))),
        ("center_crop", 2) => image.center_crop((size(0), size(1))),
        ("crop", 4) => image.crop(numbers[0], numbers[1], size(2), size(3)),
        ("pad", 4) => image.pad((size(0), size(1), size(2), size(3))),
        ("flip", 0) => image.flip(),
        _ => panic!("{step}"),
    }
}

#[test]
fn sequences_give_torchvisions_pixels() {
    let source = Image::open(fixtures::path("torchvision/source.png")).unwrap();
    let answers = fixtures::read("torchvision/sequences.bin");
    let mut answers = &answers[..];
    for line in fixtures::text("torchvision/sequences.txt").lines() {
        let (size, steps) = line.split_once(", ").unwrap();
        let image = steps.split(", ").fold(source.clone(), apply);
        assert_eq!(format!("{} {}", image.height(), image.width()), size, "{line}");
        let ours = pixels(&image);
        let (max, mean) = difference(&ours, answers.split_off(..ours.len()).unwrap());
        // A resize may round the other way, and nothing else may differ.
        let resizes = steps.matches("resize").count();
        assert!(usize::from(max) <= resizes && mean <= 0.3 * resizes as f64, "{line}: {max}, {mean}");
    }
    assert!(answers.is_empty());
}

fn random_step(rng: &mut Rng) -> String {
    let [a, b, c, d] = [(); 4].map(|()| 1 + rng.below(70) as i64);
    match rng.below(6) {
        0 | 1 => format!("resize {a} {b}"),
        2 => format!("center_crop {a} {b}"),
        3 => format!("crop {} {} {c} {d}", a / 2 - 15, b / 2 - 15),
        4 => format!("pad {} {} {} {}", a / 9, b / 9, c / 9, d / 9),
        _ => "flip".into(),
    }
}

fn computed(image: &Image) -> Image {
    let layout = if image.channels() == 1 { PixelLayout::Grey } else { PixelLayout::Rgb };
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
        [PixelLayout::Grey, PixelLayout::Rgb, PixelLayout::PlanarRgb]
            .map(|layout| noise(40, 53, layout, rng)),
    );
    for source in sources.iter().cycle().take(1500) {
        let steps: Vec<_> = (0..=rng.below(6)).map(|_| random_step(rng)).collect();
        let folded = steps.iter().fold(source.clone(), |image, step| apply(image, step));
        let one_by_one = steps.iter().fold(computed(source), |image, step| computed(&apply(image, step)));
        // One context throughout, so that what an earlier image left in its buffers would show.
        assert!(folded.to_pixels(ctx).unwrap() == pixels(&one_by_one), "{source:?} {steps:?}");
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
    let image = Image::from_pixels((1..=25).collect::<Vec<u8>>(), 5, 5, PixelLayout::Grey).unwrap();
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
    ] {
        assert!(error_of(&image).contains(cause), "{}", error_of(&image));
    }
    assert_eq!(pixels(&image().crop(i64::MAX, i64::MIN, 1, 1)), [0; 3]);
}
