//! Masks and boxes.

use pinfeed_core::{Host, Loader, Ragged, Result, Rng};
use pinfeed_vision::{Boxes, Image, ImageOptions, Mask, PixelLayout};
use png::{BitDepth, ColorType};

use crate::fixtures::{self, noise, pixels};
use crate::recipes::source;
use crate::steps::{apply, numbers, random_change, random_move};

fn classes_of(mask: Mask) -> Result<Vec<u8>> {
    let shape = [1, mask.height(), mask.width()];
    let batch =
        Loader::builder(vec![mask]).num_workers(0).max_pixels(10_000).build(Host)?.iter().next().unwrap()?;
    assert_eq!(batch.shape(), shape);
    Ok(batch.to_vec())
}

pub fn turned_files() -> impl Iterator<Item = Image> + Clone {
    (2..=8).map(|turn| {
        Image::open(fixtures::path(&format!("awkward/images/exif_{turn}.jpg"))).unwrap().upright()
    })
}

#[test]
fn a_mask_moves_as_its_picture_does_and_keeps_its_classes() {
    let rng = &mut Rng::new(0);
    for picture in turned_files().chain([source()]).cycle().take(600) {
        let (height, width) = (picture.height(), picture.width());
        let classes = noise(height, width, PixelLayout::Gray, rng);
        let mask = Mask::from_pixels(pixels(&classes), height, width).unwrap().with_fill(255);
        let (of_picture, of_mask) = [("bicubic", "nearest-exact"), ("nearest", "nearest")][rng.below(2)];
        let mut picture = apply(picture.with_fill([7; 3]), of_picture);
        let mut expected = apply(classes.with_fill([255; 3]), of_mask);
        let moves: Vec<_> = (0..rng.below(5)).map(|_| random_move(rng)).collect();
        for step in &moves {
            (picture, expected) = (apply(apply(picture, step), &random_change(rng)), apply(expected, step));
        }
        assert!(classes_of(mask.follow(&picture).unwrap()).unwrap() == pixels(&expected), "{moves:?}");
    }
}

#[test]
fn boxes_end_where_torchvisions_do() {
    for line in fixtures::text("torchvision/boxes.txt").lines() {
        let [start, end, steps] = line.splitn(3, ", ").collect::<Vec<_>>()[..] else { panic!("{line}") };
        let start = std::array::from_fn(|corner| numbers(start)[corner] as f32);
        match apply(source(), &format!("invert, {steps}, gaussian_blur 3 1")).locate(start) {
            None => assert_eq!(end, "none", "{line}"),
            Some(ours) => {
                let is_near = |(ours, theirs): (&f32, f64)| (f64::from(*ours) - theirs).abs() < 0.002;
                assert!(end != "none" && ours.iter().zip(numbers(end)).all(is_near), "{line}: {ours:?}");
            }
        }
    }
}

#[test]
fn boxes_are_given_for_the_upright_picture() {
    for image in turned_files() {
        assert_eq!(image.crop(1, 2, 9, 9).locate([3.0, 4.0, 8.0, 20.0]), Some([1.0, 3.0, 6.0, 9.0]));
    }
    assert_eq!(source().locate([f32::NAN, 0.0, 5.0, 5.0]), None);
    assert_eq!(source().flip().locate([9.0, 0.0, 5.0, 5.0]), None);
}

#[test]
fn pictures_may_have_any_number_of_boxes() {
    let samples = [2, 0, 1].map(|count| Ragged((0..count).map(|at| [at as f32; 4]).collect::<Boxes>()));
    let batch =
        Loader::builder(samples.to_vec()).batch_size(3).build(Host).unwrap().iter().next().unwrap().unwrap();
    assert_eq!((batch.values.shape(), batch.offsets.as_slice()), (&[3, 4][..], &[0, 2, 2, 3][..]));
    assert_eq!(batch.values.as_slice(), [[0.0; 4], [1.0; 4], [0.0; 4]].as_flattened());
}

/// A PNG of two rows of three pixels.
pub fn png(colour: ColorType, depth: BitDepth, stored: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 3, 2);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    if colour == ColorType::Indexed {
        encoder.set_palette(vec![0, 0, 0, 128, 0, 0, 0, 128, 0, 9, 9, 9]);
    }
    encoder.write_header().unwrap().write_image_data(stored).unwrap();
    file
}

#[test]
fn every_way_of_saving_a_mask_gives_its_classes() {
    let classes = [0, 1, 2, 3, 0, 1];
    let each = |pixel: fn(u8) -> Vec<u8>| classes.into_iter().flat_map(pixel).collect::<Vec<_>>();
    for (colour, depth, stored) in [
        (ColorType::Indexed, BitDepth::Eight, classes.to_vec()),
        (ColorType::Indexed, BitDepth::Two, vec![0b00_01_10_00, 0b11_00_01_00]),
        (ColorType::Grayscale, BitDepth::Four, vec![0x01, 0x20, 0x30, 0x10]),
        (ColorType::Grayscale, BitDepth::Eight, classes.to_vec()),
        (ColorType::Grayscale, BitDepth::Sixteen, each(|class| vec![0, class])),
        (ColorType::GrayscaleAlpha, BitDepth::Eight, each(|class| vec![class, 255])),
        (ColorType::Rgb, BitDepth::Eight, each(|class| vec![class; 3])),
        (ColorType::Rgba, BitDepth::Eight, each(|class| vec![class, class, class, 255])),
    ] {
        let mask = Mask::from_bytes(png(colour, depth, &stored)).unwrap();
        assert_eq!(classes_of(mask).unwrap(), classes, "{colour:?} {depth:?}");
    }
}

#[test]
fn a_bad_mask_is_an_error_that_names_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mask.png");
    let sound = png(ColorType::Grayscale, BitDepth::Eight, &[1; 6]);
    let picture = |height| noise(height, 3, PixelLayout::Rgb, &mut Rng::new(0));
    for (file, picture, cause) in [
        (png(ColorType::Rgb, BitDepth::Eight, &[[128, 0, 0]; 6].concat()), picture(2), "has colours"),
        (png(ColorType::Grayscale, BitDepth::Sixteen, &[1; 12]), picture(2), "the class 257"),
        (sound[..sound.len() - 20].to_vec(), picture(2), "cut short or damaged"),
        (fixtures::files().remove(0), picture(2), "must be a PNG"),
        (Vec::new(), picture(2), "empty"),
        (sound.clone(), picture(4), "3 pixels wide and 2 high, and its picture 3 wide and 4 high"),
        (sound, picture(2).resize(200), "max_pixels"),
    ] {
        std::fs::write(&path, file).unwrap();
        let error =
            Mask::open(&path).and_then(|mask| classes_of(mask.follow(&picture)?)).unwrap_err().to_string();
        assert!(error.contains("mask.png") && error.contains(cause), "{error}");
    }
}
