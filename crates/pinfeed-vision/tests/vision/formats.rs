//! Files of every kind that users bring, sound and broken.

use pinfeed_core::{Context, Result};
use pinfeed_vision::{Image, PixelLayout, Raster};

use crate::fixtures::{self, difference, error_of, pixels};

fn load(name: &str) -> Result<Vec<u8>> {
    Image::open(fixtures::path(&format!("awkward/{name}")))?.to_pixels(&mut Context::new(0))
}

/// Compares with a `.npy` file of u8, whose header gives the shape and ends its line.
fn assert_matches(image: &Image, answer: &str, (max, mean): (u8, f64)) {
    let file = fixtures::read(&format!("awkward/{answer}"));
    let (header, levels) = file.split_at(11 + file[10..].iter().position(|&byte| byte == b'\n').unwrap());
    let shape = format!("({}, {}, 3)", image.height(), image.width());
    assert!(String::from_utf8_lossy(header).contains(&shape), "{answer} is not {shape}");
    let found = difference(&pixels(image), levels);
    assert!(found.0 <= max && found.1 <= mean, "{answer} is off by {found:?}");
}

/// Holds the files in a `folder` of `awkward` to its table, and returns the errors of those that are refused.
fn refusals(folder: &str, count: usize) -> Vec<String> {
    let (table, mut errors) = (fixtures::text(&format!("awkward/{folder}expected.tsv")), Vec::new());
    assert_eq!(table.lines().count(), 1 + count);
    for line in table.lines().skip(1) {
        let [name, _, outcome, answer, upright, max, mean, _] = line.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{line}");
        };
        let upright = if upright == "-" { answer } else { upright };
        let [name, answer, upright] = &[name, answer, upright].map(|name| format!("{folder}{name}"));
        if let Err(error) = load(name) {
            assert!(outcome != "ok" && error.to_string().contains(name), "{error}");
            errors.extend((outcome != "error").then(|| error.to_string()));
            continue;
        }
        assert_ne!(outcome, "error", "{name} loads");
        let image = Image::open(fixtures::path(&format!("awkward/{name}"))).unwrap();
        let tolerance = (max.parse().unwrap(), mean.parse().unwrap());
        assert_matches(&image, answer, tolerance);
        assert_matches(&image.upright().upright(), upright, tolerance);
    }
    errors
}

#[test]
fn every_awkward_file_has_its_stated_outcome() {
    assert_eq!(refusals("", 87), [""; 0]);
}

#[test]
fn every_reported_file_loads_or_is_refused_for_its_true_cause() {
    let causes = [
        "float-255.tif: the TIFF holds the float 212, where black is 0 and white is 1",
        "arithmetic.jpg: the JPEG is arithmetic-coded",
        "renamed.jpg: the file is an AVIF picture",
        "wide-grey.tif: the TIFF holds f32 values",
        "bands.tif: the TIFF has 3 bands",
    ];
    let errors = refusals("reported/", 20);
    assert_eq!(errors.len(), causes.len(), "{errors:#?}");
    for (error, cause) in errors.iter().zip(causes) {
        assert!(error.contains(cause) && !error.contains("damaged"), "{error}");
    }
}

#[test]
fn a_reported_tiff_that_is_no_image_is_a_raster_of_its_answer() {
    for (name, repeats) in [("float-255", 1), ("wide-grey", 3), ("bands", 1)] {
        let name = format!("reported/images/a-tiff_{name}");
        let raster = Raster::open(fixtures::path(&format!("awkward/{name}.tif"))).unwrap();
        let (height, width) = (raster.height(), raster.width());
        let values = raster.cast::<u8>().channels_last().to_values(&mut Context::new(0)).unwrap();
        let rgb: Vec<u8> = values.into_iter().flat_map(|value| vec![value; repeats]).collect();
        let image = Image::from_pixels(rgb, height, width, PixelLayout::Rgb).unwrap();
        assert_matches(&image, &format!("{name}.npy"), (0, 0.0));
    }
}

#[test]
fn errors_name_the_cause() {
    for (name, cause) in [
        ("empty.jpg", "empty"),
        ("web_page.jpg", "web page"),
        ("lfs_pointer.png", "Git LFS pointer"),
        ("apple_double.jpg", "macOS"),
        ("cut_baseline.jpg", "JPEG ends after"),
        ("cut_header.jpg", "JPEG ends inside its header"),
        ("cut_progressive.jpg", "JPEG is cut short"),
        ("cut_rgb.png", "PNG is cut short"),
        ("cut_lossy.webp", "WebP is cut short"),
        ("cut_rgb.bmp", "BMP is cut short"),
        ("cut_palette.gif", "GIF is cut short"),
        ("cut_rgb.tif", "TIFF is cut short"),
        ("absent.jpg", "No such file"),
    ] {
        let error = load(&format!("broken/{name}")).unwrap_err();
        assert!(error.reason().to_string().contains(cause), "{error}");
    }
    assert!(Image::from_bytes(b"path,label".to_vec()).unwrap_err().to_string().contains("not a JPEG, PNG"));
}

#[test]
fn a_file_cut_anywhere_is_an_error_or_the_whole_picture() {
    let mut ctx = Context::new(0);
    let files = |folder| std::fs::read_dir(fixtures::path(folder)).unwrap();
    for entry in files("awkward/images").chain(files("awkward/reported/images")) {
        let path = entry.unwrap().path();
        let file = std::fs::read(&path).unwrap();
        let mut decode = |len: usize| Image::from_bytes(file[..len].to_vec())?.to_pixels(&mut ctx);
        let Ok(whole) = decode(file.len()) else { continue };
        for len in (0..file.len()).step_by(1 + file.len() / 150) {
            assert!(
                decode(len).ok().is_none_or(|cut| cut == whole),
                "{path:?} cut to {len} of {}",
                file.len()
            );
        }
    }
}

#[test]
fn a_damaged_file_is_an_error_even_where_none_of_it_shows() {
    let image = Image::open(fixtures::path("awkward/broken/cut_baseline.jpg")).unwrap();
    assert!(error_of(&image.crop(-10, -10, 5, 5)).contains("ends after"));
}

#[test]
fn pnm_files_load() {
    let image = Image::from_bytes(b"P5 2 1 255\n\x07\xf0".to_vec()).unwrap();
    assert_eq!((image.format(), pixels(&image)), ("PNM", vec![7, 7, 7, 240, 240, 240]));
}

#[test]
fn a_huge_image_is_refused_from_its_header() {
    let image = Image::from_bytes(b"P6 1000000 1000000 255\n".to_vec()).unwrap();
    assert!(error_of(&image).contains("max_pixels"));
    assert!(error_of(&image.center_crop(1)).contains("max_pixels"));
}

#[test]
fn raw_pixels_are_read_in_their_layout() {
    let raw = |layout, width| Image::from_pixels(vec![1, 2, 3, 4, 5, 6], 1, width, layout);
    assert_eq!(pixels(&raw(PixelLayout::Rgb, 2).unwrap().flip()), [4, 5, 6, 1, 2, 3]);
    assert_eq!(pixels(&raw(PixelLayout::PlanarRgb, 2).unwrap()), [1, 3, 5, 2, 4, 6]);
    assert_eq!(pixels(&raw(PixelLayout::Gray, 6).unwrap().flip()), [6, 5, 4, 3, 2, 1]);
    assert!(raw(PixelLayout::Rgb, 3).unwrap_err().to_string().contains("take 9 bytes, not 6"));
}
