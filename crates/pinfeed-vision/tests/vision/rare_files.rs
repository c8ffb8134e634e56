//! The rarer kinds of JPEG, PNG, TIFF and EXIF.

use pinfeed_core::{Context, Result};
use pinfeed_vision::{Image, Raster};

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
fn a_jpeg_of_a_kind_that_is_not_decoded_is_not_called_damaged() {
    let file = fixtures::read("awkward/images/jpeg_420.jpg");
    let frame = places(&file, 0xC0).next().unwrap();
    for (at, byte, kind) in [(1, 0xC5, "hierarchical"), (1, 0xCA, "arithmetic-coded"), (4, 12, "12 bits")] {
        let mut changed = file.clone();
        changed[frame + at] = byte;
        let error = decode(&changed).unwrap_err().to_string();
        assert!(error.contains(kind) && !error.contains("damaged"), "{error}");
    }
}

/// The picture that `draw.py` saves in many ways.
fn drawn() -> Vec<u8> {
    decode(&fixtures::read("rare/turned_long.png")).unwrap()
}

#[test]
fn a_lossless_jpeg_loads() {
    assert_eq!(decode(&fixtures::read("rare/lossless.jpg")).unwrap(), drawn());
}

#[test]
fn spare_bytes_before_a_jpegs_end_change_nothing_and_can_be_counted() {
    let spare: Vec<u8> = (0..200).map(|n: u32| (n * n % 251) as u8).collect();
    let rare = ["rare/cmyk_restarts.jpg", "awkward/images/jpeg_cmyk_progressive.jpg"].map(fixtures::read);
    for (place, file) in files_of_several_scans().into_iter().chain(rare).enumerate() {
        let odd = [&file[..file.len() - END.len()], &spare, END].concat();
        assert_eq!(decode(&odd).unwrap(), decode(&file).unwrap(), "file {place}");
        let count = |file| Image::from_bytes(file).unwrap().spare_bytes(&mut Context::new(0));
        assert_eq!((count(file), count(odd)), (0, if place < 3 { 200 } else { 0 }));
    }
}

#[test]
fn a_png_needs_no_last_chunk() {
    let values =
        |file: &[u8]| Raster::from_bytes(file.to_vec())?.cast::<u16>().to_values(&mut Context::new(0));
    for name in ["rgb", "rgb16", "adam7", "palette_4bit"] {
        let file = fixtures::read(&format!("awkward/images/png_{name}.png"));
        for cut in (1..=12).map(|lost| &file[..file.len() - lost]) {
            assert_eq!(decode(cut).unwrap(), decode(&file).unwrap(), "{name}");
            assert_eq!(values(cut).unwrap(), values(&file).unwrap(), "{name}");
        }
    }
}

#[test]
fn a_jpeg_in_a_tiff_needs_all_its_data_and_no_end_marker() {
    // The last tile ends the file.
    let file = fixtures::read("rare/jpeg_tiles.tif");
    assert_eq!(decode(&file[..file.len() - END.len()]).unwrap(), decode(&file).unwrap());
    for lost in 6..200 {
        assert!(decode(&file[..file.len() - lost]).is_err(), "{lost} bytes");
    }
}

#[test]
fn a_tiffs_colours_are_pillows_however_they_are_stored() {
    for name in ["floats", "planes_16_bits", "premultiplied_16_bits"] {
        assert_eq!(decode(&fixtures::read(&format!("rare/{name}.tif"))).unwrap(), drawn(), "{name}");
    }
    for (name, most) in
        [("LA", 0), ("P", 0), ("inverted_4_bits", 0), ("cmyk_planes", 1), ("jpeg", 2), ("jpeg_tiles", 4)]
    {
        let [ours, pillows] =
            ["tif", "png"].map(|kind| decode(&fixtures::read(&format!("rare/{name}.{kind}"))));
        let (found, _) = fixtures::difference(&ours.unwrap(), &pillows.unwrap());
        assert!(found <= most, "{name} is off by {found}");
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
