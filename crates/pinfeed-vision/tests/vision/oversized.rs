//! Small files and settings that ask for gigabytes, in a process that may have three.

use std::fs;
use std::io::Write;

use pinfeed_core::{Context, Host, Loader, OnFault};
use pinfeed_files::Storage;
use pinfeed_vision::{Image, ImageFiles, ImageOptions, Mask, PixelLayout, Raster};

use crate::{child, fixtures};

const FILES: [&str; 6] =
    ["claim.ppm", "claim16k.png", "claim16k.webp", "jpegin.tif", "prog16k.jpg", "screen16k.gif"];

/// What `run` says of `task` under the cap, and the process's peak memory in MB. The child ends here.
fn capped(task: &str, run: impl Fn(&str) -> String) -> (String, u64) {
    if let Some(task) = child::task() {
        child::answer(run(&task));
        child::answer(child::figure("/proc/self/status", "VmHWM:") * 1024 / 1_000_000);
        std::process::exit(0);
    }
    let output = child::command("ulimit -v 3000000", task).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !errors.contains("panicked"), "{task}: {}: {errors}", output.status);
    let answers: Vec<_> =
        String::from_utf8_lossy(&output.stdout).lines().filter_map(child::answer_in).collect();
    println!("{} MB: {}", answers[1], answers[0]);
    (answers[0].clone(), answers[1].parse().unwrap())
}

fn outcome<T>(result: pinfeed_core::Result<T>) -> String {
    result.map_or_else(|error| error.to_string(), |_| "a picture".into())
}

fn load(path: &str) -> String {
    outcome(
        Image::open(path).and_then(|image| image.upright().resize((8, 8)).to_pixels(&mut Context::new(0))),
    )
}

fn load_mask(path: &str) -> String {
    let load = |mask: Mask| Loader::builder(vec![mask]).num_workers(0).build(Host)?.iter().next().unwrap();
    outcome(Mask::open(path).and_then(load))
}

/// Loads `content` under the cap, which must take little memory and say `expected`.
fn assert_is_cheap(content: impl FnOnce() -> Vec<u8>, load: fn(&str) -> String, expected: &str) {
    if child::task().is_some() {
        capped("", load);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, content()).unwrap();
    let (said, peak) = capped(file.path().to_str().unwrap(), load);
    assert!(said.contains(expected) && peak < 60, "{peak} MB: {said}");
}

fn oversized(name: &str) -> String {
    fixtures::path(&format!("awkward/oversized/{name}")).to_str().unwrap().into()
}

#[test]
fn each_oversized_file_is_a_picture_or_an_error_that_names_it() {
    for name in FILES {
        let (said, _) = capped(&oversized(name), load);
        let has_cause = ["no memory", "cut short", "ends after"].iter().any(|cause| said.contains(cause));
        assert!(said == "a picture" || said.contains(name) && has_cause, "{said}");
    }
}

#[test]
fn several_workers_skip_oversized_files_at_once() {
    let run = |_: &str| {
        let paths = FILES.iter().flat_map(|name| vec![oversized(name).into(); 4]);
        let paths = paths.chain([fixtures::path("wide.jpg")]);
        let loader = Loader::builder(ImageFiles::from_paths(paths, Storage::default()).unwrap())
            .map(|image, _| image.center_crop(8))
            .batch_size(25)
            .num_workers(4)
            // Without the index's gigabyte, some of these get as far as their decoders.
            .index_budget(0);
        let loader = loader.on_fault(OnFault::Skip).build(Host).unwrap();
        loader.iter().for_each(|batch| drop(batch.unwrap()));
        (loader.report().samples + loader.report().fault_count).to_string()
    };
    assert_eq!(capped("all", run).0, "25");
}

#[test]
fn pictures_that_do_not_fit_together_take_turns() {
    let run = |_: &str| {
        // Each takes 700 MB to decode.
        let mut gif = fs::read(oversized("screen16k.gif")).unwrap();
        gif[6..10].copy_from_slice([10_000_u16.to_le_bytes(); 2].as_flattened());
        let images = vec![Image::from_bytes(gif).unwrap().center_crop(8); 4];
        let builder = Loader::builder(images).batch_size(4).num_workers(4).index_budget(0);
        outcome(builder.build(Host).unwrap().iter().next().unwrap())
    };
    assert_eq!(capped("all", run).0, "a picture");
}

#[test]
fn a_jpeg_inside_a_tiff_may_not_dwarf_it() {
    assert_is_cheap(|| fs::read(oversized("jpegin.tif")).unwrap(), load, "holds a JPEG 16384 wide");
}

#[test]
fn a_jpeg_of_a_tiffs_own_size_loads() {
    assert_eq!(load(fixtures::path("rare/jpeg.tif").to_str().unwrap()), "a picture");
}

#[test]
fn a_jpeg_too_short_for_its_size_is_not_decoded() {
    assert_is_cheap(|| fs::read(oversized("prog16k.jpg")).unwrap(), load, "ends after 0");
}

fn png_with_a_vast_profile() -> Vec<u8> {
    let mut profile = flate2::write::ZlibEncoder::new(b"vast\0\0".to_vec(), flate2::Compression::new(2));
    (0..200).for_each(|_| profile.write_all(&[0; 1 << 20]).unwrap());
    let mut file = Vec::new();
    let mut writer = png::Encoder::new(&mut file, 8, 8).write_header().unwrap();
    writer.write_chunk(png::chunk::iCCP, &profile.finish().unwrap()).unwrap();
    writer.write_image_data(&[7; 64]).unwrap();
    drop(writer);
    file
}

#[test]
fn a_pngs_profile_is_not_inflated_far() {
    assert_is_cheap(png_with_a_vast_profile, load, "a picture");
}

#[test]
fn a_masks_profile_is_not_inflated() {
    assert_is_cheap(png_with_a_vast_profile, load_mask, "a picture");
}

#[test]
fn an_oversized_mask_is_an_error() {
    assert_is_cheap(|| fs::read(oversized("claim16k.png")).unwrap(), load_mask, "no memory");
}

/// A little-endian TIFF or EXIF block with one directory, of fields of a tag, a count and a value.
fn directory(fields: &[(u16, u32, u32)]) -> Vec<u8> {
    let mut bytes = [&b"II*\0\x08\0\0\0"[..], &(fields.len() as u16).to_le_bytes()].concat();
    for (tag, count, value) in fields {
        let kind = if *count == 1 && *value < 1 << 16 { 3 } else { 4 };
        bytes.extend(
            [&tag.to_le_bytes()[..], &[kind, 0], &count.to_le_bytes(), &value.to_le_bytes()].concat(),
        );
    }
    bytes.extend([0; 4]);
    bytes
}

#[test]
fn a_tiffs_tile_may_not_dwarf_it() {
    // RGB with one more sample, in a tile two billion pixels wide.
    let fields = [
        (256, 8),
        (257, 8),
        (258, 8),
        (262, 2),
        (277, 4),
        (322, 1 << 31),
        (323, 16),
        (324, 8),
        (325, 64),
        (338, 0),
    ];
    assert_is_cheap(
        || directory(&fields.map(|(tag, value)| (tag, 1, value))),
        load,
        "tiles that are 2147483648 wide",
    );
}

fn load_raster(path: &str) -> String {
    outcome(
        Raster::open(path)
            .and_then(|raster| raster.center_crop(8).cast::<f64>().to_values(&mut Context::new(0))),
    )
}

#[test]
fn each_oversized_file_is_a_raster_or_an_error_that_names_it() {
    for name in FILES {
        let (said, _) = capped(&oversized(name), load_raster);
        assert!(said == "a picture" || said.contains(name), "{said}");
    }
}

#[test]
fn a_rasters_strip_may_need_too_much() {
    // One deflated strip, of 16,384 pixels square with 4,000 bands.
    let fields = [(256, 16384), (257, 16384), (258, 16), (259, 8), (273, 8), (277, 4000), (279, 9)];
    assert_is_cheap(|| directory(&fields.map(|(tag, value)| (tag, 1, value))), load_raster, "no memory");
}

#[test]
fn a_rasters_pages_may_not_go_round_in_a_circle() {
    let tiff = || {
        let mut file = directory(&[(256, 1, 1), (257, 1, 1), (258, 1, 8), (273, 1, 8)]);
        let link = file.len() - 4;
        file[link] = 8;
        file
    };
    assert_is_cheap(tiff, load_raster, "its pages overlap");
}

#[test]
fn a_tiffs_tag_may_not_dwarf_it() {
    let fields = [(256, 1, 8), (257, 1, 8), (262, 1, 1), (273, 8_000_000, 8), (279, 1, 64)];
    assert_is_cheap(|| directory(&fields), load, "claims 8000000 values");
}

#[test]
fn an_exif_block_of_overlapping_directories_is_not_followed() {
    let jpeg = || {
        // Each pointer leads to the end of a field, which reads as the start of a long directory.
        let pointers = (0..2500).map(|number| (0x8769, 1, 10 + 12 * (2500 + number) + 10));
        let block = directory(&pointers.chain([(1, 1, 2400 << 16); 2900]).collect::<Vec<_>>());
        let file = fixtures::read("awkward/images/jpeg_420.jpg");
        [&b"\xff\xd8\xff\xe1"[..], &(block.len() as u16 + 8).to_be_bytes(), b"Exif\0\0", &block, &file[2..]]
            .concat()
    };
    assert_is_cheap(jpeg, load, "a picture");
}

fn place_in(file: &[u8], part: &[u8]) -> usize {
    file.windows(part.len()).position(|found| found == part).unwrap()
}

#[test]
fn a_webps_exif_block_may_claim_any_length() {
    let webp = || {
        let mut file = fixtures::read("rare/turned_long.webp");
        let at = place_in(&file, b"EXIF");
        file[at + 7] = 0xf0;
        file
    };
    assert_is_cheap(webp, load, "a picture");
}

#[test]
fn a_webps_frame_may_not_dwarf_it() {
    let webp = || {
        let lossy = fixtures::read("awkward/images/webp_lossy.webp");
        let mut frame = lossy[place_in(&lossy, b"VP8 ")..].to_vec();
        frame[14..18].copy_from_slice(&[0xff, 0x3f, 0xff, 0x3f]);
        let canvas = b"WEBPVP8X\x0a\0\0\0\0\0\0\0\x07\0\0\x07\0\0";
        [&b"RIFF"[..], &((canvas.len() + frame.len()) as u32).to_le_bytes(), canvas, &frame].concat()
    };
    assert_is_cheap(webp, load, "holds a frame 16383 wide");
}

#[test]
fn transforms_that_need_too_much_are_errors() {
    let run = |task: &str| {
        let image = Image::from_pixels(vec![0; 12], 2, 2, PixelLayout::Rgb).unwrap();
        let image = match task {
            "stages" => image.pad(8191).rotate(5.0).rotate(5.0).flip(),
            _ => image.resize((1 << 12, 1 << 16)).gaussian_blur(8191, 1e4),
        };
        outcome(image.to_pixels(&mut Context::new(0)))
    };
    for task in ["stages", "weights"] {
        let (said, _) = capped(task, run);
        assert!(said.contains("no memory"), "{said}");
    }
}
