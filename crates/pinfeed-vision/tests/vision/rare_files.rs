//! The rarer kinds of JPEG, TIFF and EXIF.

use pinfeed_core::{Context, Result};
use pinfeed_vision::Image;

use crate::fixtures::{self, pixels};

const END: &[u8] = b"\xff\xd9";

fn decode(file: &[u8]) -> Result<Vec<u8>> {
    Image::from_bytes(file.to_vec())?.to_pixels(&mut Context::new(0))
}

fn places(file: &[u8], marker: u8) -> impl Iterator<Item = usize> {
    (0..file.len()).filter(move |&at| file[at..].starts_with(&[0xFF, marker]))
}

fn files_of_several_scans() -> [Vec<u8>; 3] {
    ["rare/progressive.jpg", "rare/progressive_restarts.jpg", "rare/three_scans.jpg"].map(fixtures::read)
}

#[test]
fn a_jpeg_that_lacks_scans_is_cut_short_despite_its_end_marker() {
    for file in files_of_several_scans() {
        assert!(places(&file, 0xDA).count() >= 3);
        for scan in places(&file, 0xDA).skip(1) {
            let error = decode(&[&file[..scan], END].concat()).unwrap_err();
            assert!(error.to_string().contains("the JPEG is cut short: some of its scans"), "{error}");
        }
    }
}

#[test]
fn a_jpeg_cut_inside_a_scan_is_an_error_despite_its_end_marker() {
    for file in files_of_several_scans() {
        for len in 0..file.len() - END.len() {
            assert!(decode(&[&file[..len], END].concat()).is_err(), "cut to {len} of {}", file.len());
        }
    }
}

#[test]
fn lossless_arithmetic_and_12_bit_jpegs_are_errors() {
    let file = fixtures::read("awkward/images/jpeg_420.jpg");
    let frame = places(&file, 0xC0).next().unwrap();
    for (at, byte) in [(1, 0xC3), (1, 0xC9), (1, 0xCA), (4, 12)] {
        let mut changed = file.clone();
        changed[frame + at] = byte;
        assert!(decode(&changed).is_err(), "{byte:#x}");
    }
}

#[test]
fn stray_bytes_and_a_last_restart_marker_change_nothing() {
    for file in files_of_several_scans().into_iter().chain([fixtures::read("rare/cmyk_restarts.jpg")]) {
        let whole = decode(&file).unwrap();
        let with = |extra: &[u8], at: usize| decode(&[&file[..at], extra, &file[at..]].concat()).unwrap();
        for at in places(&file, 0xDB).chain(places(&file, 0xDA).take(1)) {
            assert_eq!(with(b"\0stray\xff\0", at), whole);
        }
        assert_eq!(with(b"\xff\xd4", file.len() - END.len()), whole);
        assert_eq!(with(b"\xff\xd4\xff\xff", file.len() - END.len()), whole);
    }
}

#[test]
fn a_tidy_sequential_jpeg_is_not_copied() {
    let file = fixtures::read("rare/three_scans.jpg");
    assert_eq!(pinfeed_jpeg::check_and_tidy(&file).unwrap().as_ptr(), file.as_ptr());
}

#[test]
fn an_orientation_counts_however_it_is_stored() {
    for name in
        ["turned_prefixed.webp", "turned_long.jpg", "turned_long.png", "turned_long.webp", "turned.tif"]
    {
        let image = Image::open(fixtures::path(&format!("rare/{name}"))).unwrap();
        let bottom_left = pixels(&image)[3 * 24 * 15..][..3].to_vec();
        let upright = image.upright();
        assert_eq!((upright.height(), upright.width()), (24, 16), "{name}");
        assert_eq!(pixels(&upright)[..3], bottom_left, "{name}");
    }
}

#[test]
fn a_big_tiff_loads() {
    let load = |name| decode(&fixtures::read(name)).unwrap();
    assert_eq!(load("rare/big.tif"), load("rare/turned_long.png"));
}

#[test]
fn a_kind_that_cannot_be_decoded_names_its_cause_and_cure() {
    let mut thirds = fixtures::read("rare/progressive.jpg");
    let frame = places(&thirds, 0xC2).next().unwrap();
    (thirds[frame + 11], thirds[frame + 14]) = (0x31, 0x21);
    for (file, cause) in [
        (thirds, "sampling of 3x1"),
        (fixtures::read("rare/YCbCr.tif"), "YCbCr"),
        (fixtures::read("rare/F.tif"), "f32 values"),
        (fixtures::read("rasters/u16_13_bands.tif"), "has 13 bands"),
        (fixtures::read("rasters/lzma.tif"), "LZMA"),
    ] {
        let error = decode(&file).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("save it again"), "{error}");
    }
}
