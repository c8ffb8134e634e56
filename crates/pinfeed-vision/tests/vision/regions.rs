//! Decoding less than the whole picture: only a region of it, or at a smaller scale.

use std::io::Write;

use jpeg_encoder::{ColorType, Encoder};
use pinfeed_core::{Host, Loader, Rng};
use pinfeed_vision::{Image, ImageOptions, Interpolation, PixelLayout};

use crate::fixtures::{self, augmented, dataset, difference, error_of, pixels, run};

#[test]
fn any_crop_of_any_file_is_that_part_of_the_whole() {
    let (mut rng, mut files) = (Rng::new(0), 0);
    for entry in std::fs::read_dir(fixtures::path("awkward/images")).unwrap() {
        let path = entry.unwrap().path();
        let Some(image) = Image::open(&path).ok().filter(|image| image.format() != "TIFF") else { continue };
        let whole =
            Image::from_pixels(pixels(&image), image.height(), image.width(), PixelLayout::Rgb).unwrap();
        for _ in 0..if image.format() == "WebP" { 200 } else { 10 } {
            let (top, left) = (rng.below(image.height()), rng.below(image.width()));
            let (height, width) = (1 + rng.below(image.height() - top), 1 + rng.below(image.width() - left));
            let crop = |image: &Image| pixels(&image.clone().crop(top as i64, left as i64, height, width));
            assert!(crop(&image) == crop(&whole), "{path:?}: {height}x{width} at {top}, {left}");
        }
        files += 1;
    }
    assert!(files > 60);
}

#[test]
fn a_png_or_a_webp_that_is_damaged_below_the_crop_is_an_error() {
    let png = fixtures::read("awkward/images/png_rgb.png");
    let mut flipped = png.clone();
    flipped[png.len() - 40] ^= 1;
    let webps = ["lossy", "lossless"].map(|kind| fixtures::read(&format!("awkward/images/webp_{kind}.webp")));
    let cuts = webps.iter().chain([&png]).map(|file| file[..file.len() - 40].to_vec());
    for file in cuts.chain([flipped]) {
        assert!(
            error_of(&Image::from_bytes(file).unwrap().crop(0, 0, 1, 1)).contains("cut short or damaged")
        );
    }
}

/// A grey PNG of noise whose pixels are in many chunks, and their places.
fn png_in_chunks() -> (Vec<u8>, Vec<usize>) {
    let (mut file, mut rng) = (Vec::new(), Rng::new(0));
    let mut writer = png::Encoder::new(&mut file, 400, 400).write_header().unwrap();
    let mut stream = writer.stream_writer_with_size(4096).unwrap();
    stream.write_all(&Vec::from_iter((0..400 * 400).map(|_| rng.next_u64() as u8))).unwrap();
    stream.finish().unwrap();
    writer.finish().unwrap();
    let places = (0..file.len() - 8).filter(|at| file[at + 4..].starts_with(b"IDAT")).collect();
    (file, places)
}

#[test]
fn a_png_whose_chunks_break_off_below_the_crop_is_an_error_and_a_bad_last_checksum_is_not() {
    let (file, places) = png_in_chunks();
    let middle = places[30];
    let (mut renamed, mut zeroed, mut badly_closed) = (file.clone(), file.clone(), file.clone());
    renamed[middle + 5] ^= 1;
    zeroed[middle..].fill(0);
    badly_closed[file.len() - 1] ^= 1;
    let corner = |file| Image::from_bytes(file).unwrap().crop(0, 0, 4, 4);
    for file in [renamed, zeroed] {
        assert!(error_of(&corner(file)).contains("cut short or damaged"));
    }
    assert_eq!(pixels(&corner(badly_closed)), pixels(&corner(file)));
}

#[test]
fn the_cache_does_not_decide_whether_a_damaged_file_is_a_bad_sample() {
    let (file, places) = png_in_chunks();
    let middle = places[30];
    let image = Image::from_bytes([&file[..middle], &file[places[32]..]].concat()).unwrap();
    assert!(error_of(&image).contains("cut short or damaged"));
    let corner = |cache| {
        let builder = Loader::builder(vec![image.clone().crop(0, 0, 4, 4)]).cache(cache);
        builder.build(Host).unwrap().iter().next().unwrap().unwrap().to_vec()
    };
    assert_eq!(corner(1 << 20), corner(0));
}

#[test]
fn a_progressive_file_is_indexed_and_a_cut_one_fails_in_every_epoch() {
    let file = fixtures::read("awkward/images/jpeg_progressive_420.jpg");
    let (bytes, report) = run(augmented(vec![file.clone()]), 9);
    assert_eq!((report.counts["index_misses"], report.counts["index_hits"]), (1, 8));
    assert!(bytes == run(augmented(vec![file.clone()]).index_budget(0), 9).0);

    let loader = augmented(vec![[&file[..file.len() - 9], b"\xff\xd9"].concat()]).build(Host).unwrap();
    assert!((0..9).all(|_| loader.iter().next().unwrap().is_err()));
}

/// Waves steep enough that a shift of one stored pixel shows, turned as `orientation` says.
fn waves(orientation: u8, is_progressive: bool) -> Vec<u8> {
    const SIDES: (usize, usize) = (701, 853);
    let level = |n: usize| {
        let (y, x, channel) = ((n / 3 / SIDES.1) as f64, (n / 3 % SIDES.1) as f64, (n % 3) as f64);
        (128.0 + 55.0 * (x / 17.0 + channel).sin() + 55.0 * (y / 19.0).sin()) as u8
    };
    let (mut file, rgb) = (Vec::new(), Vec::from_iter((0..3 * SIDES.0 * SIDES.1).map(level)));
    let mut encoder = Encoder::new(&mut file, 95);
    encoder.set_progressive(is_progressive);
    let exif =
        [b"Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0", &[orientation, 0, 0, 0, 0, 0, 0, 0][..]];
    encoder.add_app_segment(1, &exif.concat()).unwrap();
    encoder.encode(&rgb, SIDES.1 as u16, SIDES.0 as u16, ColorType::Rgb).unwrap();
    file
}

type Transform = fn(Image) -> Image;

fn exact_and_reduced(file: &[u8], transform: Transform) -> [Vec<u8>; 2] {
    [false, true].map(|reduces| {
        let builder = Loader::builder(dataset(vec![file.to_vec()])).map(move |image, _| transform(image));
        // The second epoch has the index.
        let (bytes, _) = run(builder.reduced_decode(reduces).num_workers(0), 2);
        assert!(bytes[..bytes.len() / 2] == bytes[bytes.len() / 2..]);
        bytes
    })
}

#[test]
fn a_reduced_decode_shows_the_same_part_of_the_picture() {
    let transforms: [Transform; 4] = [
        |image| image.upright().resize(170).center_crop(99),
        |image| image.upright().crop(13, 7, 630, 603).resize((70, 61)).flip(),
        |image| image.crop(5, 3, 691, 841).upright().vertical_flip().crop(2, 9, 660, 650).resize(40),
        |image| image.flip().with_interpolation(Interpolation::Bicubic).resize(60).pad(3),
    ];
    for (orientation, is_progressive) in [(1, false), (3, true), (6, false), (7, true)] {
        let file = waves(orientation, is_progressive);
        for (number, transform) in transforms.into_iter().enumerate() {
            let [exact, reduced] = exact_and_reduced(&file, transform);
            let (_, mean) = difference(&exact, &reduced);
            assert!(0.0 < mean && mean < 1.0, "transform {number}, orientation {orientation}: {mean}");
        }
    }
}

#[test]
fn what_is_not_simply_shrunk_is_decoded_exactly() {
    let file = waves(1, false);
    let transforms: [Transform; 4] = [
        |image| image.resize(180),
        |image| image.pad(1).resize(40),
        |image| image.invert().resize(40),
        |image| image.with_interpolation(Interpolation::Nearest).resize(40),
    ];
    for transform in transforms {
        let [exact, reduced] = exact_and_reduced(&file, transform);
        assert!(exact == reduced);
    }
    let refused = augmented(vec![file]).reduced_decode(true).cache(1 << 20).build(Host).unwrap_err();
    assert!(refused.to_string().contains("does not go with `cache`"));
}
