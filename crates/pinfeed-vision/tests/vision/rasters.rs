//! Pictures as arrays of their own type and channels.

use pinfeed_core::{Context, DType, Dataset, Host, Loader, Padded, Result, Rng};
use pinfeed_files::{Storage, array_in_memory};
use pinfeed_vision::{ChannelAxis, Image, ImageFiles, ImageOptions, Mask, PixelLayout, Raster};

use crate::fixtures::{self, pixels};

const HEIGHT: usize = 21;
const WIDTH: usize = 37;

/// What `draw.py` writes: the name, the type, the bits that its values use, and the channels.
const TIFFS: [(&str, DType, u32, usize); 19] = [
    ("u8_rgb_and_band", DType::U8, 8, 4),
    ("u8_packbits", DType::U8, 8, 2),
    ("u8_4_bits", DType::U8, 4, 1),
    ("i8_planes", DType::I8, 8, 2),
    ("u16_13_bands", DType::U16, 16, 13),
    ("u16_planar_tiles", DType::U16, 16, 5),
    ("u16_big_endian", DType::U16, 16, 1),
    ("u16_12_bits", DType::U16, 12, 1),
    ("u16_imagej", DType::U16, 16, 3),
    ("u16_overviews", DType::U16, 16, 1),
    ("i16_zstd", DType::I16, 16, 3),
    ("u32_bigtiff", DType::U32, 32, 1),
    ("i32", DType::I32, 32, 1),
    ("u64", DType::U64, 48, 1),
    ("i64", DType::I64, 48, 1),
    ("f16", DType::F16, 11, 2),
    ("f32_tiles", DType::F32, 11, 3),
    ("f32_big_endian", DType::F32, 11, 1),
    ("f64_planes", DType::F64, 11, 2),
];

fn whole(bits: u32, [channel, y, x]: [usize; 3]) -> usize {
    ((channel * 101 + y * 59 + x * 7 + x * y) * 0x1_0101_0101 + channel) % (1 << bits)
}

fn value(dtype: DType, bits: u32, place: [usize; 3]) -> f64 {
    let signed = whole(bits, place) as f64 - (1_u64 << (bits - 1)) as f64;
    match dtype {
        DType::U8 | DType::U16 | DType::U32 | DType::U64 => whole(bits, place) as f64,
        DType::I8 | DType::I16 | DType::I32 | DType::I64 => signed,
        _ => signed / 4.0,
    }
}

fn places([first, second, third]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..first * second * third).map(move |at| [at / third / second, at / third % second, at % third])
}

/// Unsigned values as `[height, width, channels]`.
fn interleaved(bits: u32, channels: usize) -> impl Iterator<Item = u16> {
    places([HEIGHT, WIDTH, channels]).map(move |[y, x, channel]| whole(bits, [channel, y, x]) as u16)
}

fn file(name: &str) -> Vec<u8> {
    fixtures::read(&format!("rasters/{name}.tif"))
}

fn open(name: &str) -> Result<Raster> {
    Raster::open(fixtures::path(&format!("rasters/{name}.tif")))
}

fn values<E>(raster: Raster<E>) -> Result<Vec<f64>> {
    raster.cast::<f64>().to_values(&mut Context::new(0))
}

/// Checks all of it, and crops that pass its edges, in both layouts and with each flip.
fn assert_holds(name: &str, raster: &Raster, dtype: DType, bits: u32, channels: usize) {
    assert_eq!((raster.dtype(), raster.shape()), (dtype, [channels, HEIGHT, WIDTH]), "{name}");
    let rng = &mut Rng::new(1);
    for turn in 0..48 {
        let mut draw =
            |side| if turn < 8 { (0, side) } else { (rng.below(side + 4) as i64 - 4, 1 + rng.below(side)) };
        let ((top, height), (left, width)) = (draw(HEIGHT), draw(WIDTH));
        let [is_mirrored, is_upended, is_last] = [1, 2, 4].map(|bit| turn & bit > 0);
        let mut crop = raster.clone().with_fill(9.0).crop(top, left, height, width);
        crop = if is_mirrored { crop.flip() } else { crop };
        crop = if is_upended { crop.vertical_flip() } else { crop };
        crop = if is_last { crop.channels_last() } else { crop };

        let expected = places(crop.shape()).map(|[first, second, third]| {
            let [channel, y, x] = if is_last { [third, first, second] } else { [first, second, third] };
            let y = top + if is_upended { height - 1 - y } else { y } as i64;
            let x = left + if is_mirrored { width - 1 - x } else { x } as i64;
            let is_inside = (0..HEIGHT as i64).contains(&y) && (0..WIDTH as i64).contains(&x);
            if is_inside { value(dtype, bits, [channel, y as usize, x as usize]) } else { 9.0 }
        });
        assert_eq!(values(crop).unwrap(), expected.collect::<Vec<_>>(), "{name}, turn {turn}");
    }
}

#[test]
fn a_tiff_gives_what_tifffile_wrote_under_any_crop() {
    for (name, dtype, bits, channels) in TIFFS {
        assert_holds(name, &open(name).unwrap(), dtype, bits, channels);
    }
}

#[test]
fn a_fax_is_a_raster_of_bits_and_an_image_of_black_and_white() {
    let bits: Vec<_> = interleaved(8, 1).map(|value| u8::from(value > 150)).collect();
    for name in ["fax_huffman", "fax_group3", "fax_group3_2d_filled", "fax_group4_reversed"] {
        let rows = open(name).unwrap().crop(3, 0, 9, WIDTH).cast::<u8>().to_values(&mut Context::new(0));
        assert_eq!(rows.unwrap(), bits[3 * WIDTH..12 * WIDTH], "{name}");
        let rgb: Vec<_> = bits.iter().flat_map(|bit| [255 * bit; 3]).collect();
        assert_eq!(pixels(&Image::from_bytes(file(name)).unwrap()), rgb, "{name}");
    }
}

#[test]
fn a_png_keeps_its_depth_and_its_alpha() {
    use png::ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
    for colour in [Grayscale, GrayscaleAlpha, Rgb, Rgba] {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, WIDTH as u32, HEIGHT as u32);
        encoder.set_color(colour);
        encoder.set_depth(png::BitDepth::Sixteen);
        let rows: Vec<_> = interleaved(16, colour.samples()).flat_map(u16::to_be_bytes).collect();
        encoder.write_header().unwrap().write_image_data(&rows).unwrap();
        assert_holds("PNG", &Raster::from_bytes(file).unwrap(), DType::U16, 16, colour.samples());
    }
}

#[test]
fn any_other_picture_gives_its_images_pixels() {
    for name in ["png_adam7.png", "png_rgb.png", "jpeg_420.jpg", "webp_lossless.webp", "bmp_24.bmp"] {
        let image = Image::open(fixtures::path(&format!("awkward/images/{name}"))).unwrap();
        let image = image.crop(5, -2, 20, 30).flip();
        let raster = Raster::from_image(&image).unwrap().channels_last().cast::<u8>();
        assert_eq!(raster.to_values(&mut Context::new(0)).unwrap(), pixels(&image), "{name}");
    }
}

#[test]
fn a_pnm_is_not_stretched_to_its_types_range() {
    let header = |kind| format!("{kind} {WIDTH} {HEIGHT} 4095\n").into_bytes().into_iter();
    let binary: Vec<_> = header("P6").chain(interleaved(12, 3).flat_map(u16::to_be_bytes)).collect();
    let text: Vec<_> =
        header("P2").chain(interleaved(12, 1).flat_map(|n| format!("{n} ").into_bytes())).collect();
    for (file, channels) in [(binary, 3), (text, 1)] {
        assert_holds("PNM", &Raster::from_bytes(file.clone()).unwrap(), DType::U16, 12, channels);
        let cut = Raster::from_bytes(file[..file.len() - 9].to_vec()).unwrap().crop(0, 0, 1, 1);
        assert!(values(cut).unwrap_err().to_string().contains("PNM is cut short"));
    }
}

#[test]
fn an_arrays_row_is_a_raster() {
    let row = |values: Vec<u16>, shape: &[usize]| {
        let array = array_in_memory("rows", bytemuck::cast_slice(&values).to_vec(), DType::U16, shape.into());
        array.unwrap().typed::<u16>().unwrap().load(0).unwrap()
    };
    let planes = places([5, HEIGHT, WIDTH]).map(|place| whole(16, place) as u16).collect();
    for (row, axis, channels) in [
        (row(planes, &[1, 5, HEIGHT, WIDTH]), ChannelAxis::First, 5),
        (row(interleaved(16, 5).collect(), &[1, HEIGHT, WIDTH, 5]), ChannelAxis::Last, 5),
        (row(interleaved(16, 1).collect(), &[1, HEIGHT, WIDTH]), ChannelAxis::Last, 1),
    ] {
        assert_holds(
            "row",
            &Raster::from_row(row, axis).unwrap().cast_to(DType::U16),
            DType::U16,
            16,
            channels,
        );
    }
    let error = Raster::from_row(row(vec![1, 2], &[1, 2]), ChannelAxis::First).unwrap_err();
    assert!(error.to_string().contains("shape [2] is not a raster"), "{error}");
}

#[test]
fn a_sparse_files_missing_tiles_have_its_value_for_no_data() {
    assert_eq!(values(open("sparse").unwrap().crop(3, 15, 1, 2)).unwrap(), [7.0, -9999.0]);
}

#[test]
fn only_the_tiles_under_the_crop_are_decoded() {
    let mut damaged = file("f32_tiles");
    // The last tile, at the bottom right, ends the file.
    let len = damaged.len();
    damaged[len - 40..].fill(0xff);
    let raster = Raster::from_bytes(damaged).unwrap();
    let sound = open("f32_tiles").unwrap();
    assert_eq!(values(raster.clone().crop(0, 0, 21, 32)).unwrap(), values(sound.crop(0, 0, 21, 32)).unwrap());
    assert!(values(raster).unwrap_err().to_string().contains("TIFF is cut short or damaged"));
}

#[test]
fn a_flipped_bit_in_deflate_is_an_error_or_changes_nothing() {
    let (file, sound) = (file("f32_tiles"), values(open("f32_tiles").unwrap()).unwrap());
    for at in file.len() - 300..file.len() {
        let mut damaged = file.clone();
        damaged[at] ^= 1 << (at % 8);
        assert!(
            values(Raster::from_bytes(damaged).unwrap()).ok().is_none_or(|found| found == sound),
            "byte {at}"
        );
    }
}

#[test]
fn a_predictor_is_undone_under_packbits_and_passed_over_with_no_compression() {
    let with_predictor = |name| {
        let entry = |tag: u16, value: u16| [tag, 3, 1, 0, value].map(u16::to_le_bytes).concat();
        let (mut file, unit, predictor) = (file(name), entry(296, 1), entry(317, 2));
        let at = file.windows(unit.len()).position(|bytes| bytes == unit).unwrap();
        file[at..][..unit.len()].copy_from_slice(&predictor);
        Raster::from_bytes(file).unwrap()
    };
    assert_holds("with a predictor", &with_predictor("i8_planes"), DType::I8, 8, 2);
    let sums = places([2, HEIGHT, WIDTH])
        .map(|[channel, y, x]| ((0..=x).map(|x| whole(8, [channel, y, x])).sum::<usize>() % 256) as f64);
    assert_eq!(values(with_predictor("u8_packbits")).unwrap(), Vec::from_iter(sums));
}

#[test]
fn a_tiff_cut_anywhere_is_an_error_or_whole_even_under_a_small_crop() {
    for (name, ..) in TIFFS {
        let file = file(name);
        let corner = |len: usize| values(Raster::from_bytes(file[..len].to_vec())?.crop(0, 0, 1, 1));
        let sound = corner(file.len()).unwrap();
        for len in (0..file.len()).step_by(23) {
            let Ok(found) = corner(len) else { continue };
            assert_eq!(found, sound, "{name} cut to {len}");
            values(Raster::from_bytes(file[..len].to_vec()).unwrap()).unwrap();
        }
    }
}

#[test]
fn a_damaged_tiff_never_panics() {
    let rng = &mut Rng::new(2);
    for name in TIFFS.map(|(name, ..)| name).iter().chain(&["fax_group3_2d_filled", "sparse"]) {
        let mut errors = 0;
        for _ in 0..150 {
            let mut file = file(name);
            let at = rng.below(file.len().min(300));
            file[at] = rng.next_u64() as u8;
            let small = |raster: Raster| raster.channels() < 99 && values(raster.center_crop(24)).is_ok();
            errors += usize::from(!Raster::from_bytes(file).is_ok_and(small));
        }
        assert!(errors > 0, "{name}");
    }
}

#[test]
fn a_raster_draws_as_an_image_does_and_labels_follow_it() {
    let numbered: Vec<_> = interleaved(8, 1).map(|value| value as u8).collect();
    let image = Image::from_pixels(numbered.clone(), HEIGHT, WIDTH, PixelLayout::Gray).unwrap();
    let mask = Mask::from_pixels(numbered, HEIGHT, WIDTH).unwrap();
    for seed in 0..20 {
        let (ctx, same) = (&mut Context::new(seed), &mut Context::new(seed));
        let image = image.clone().random_crop(12, 3, ctx).random_flip(ctx).random_vertical_flip(ctx);
        let raster = open("u8_packbits")
            .unwrap()
            .random_crop(12, 3, same)
            .random_flip(same)
            .random_vertical_flip(same);
        let second = open("u8_rgb_and_band").unwrap().follow(raster.frame()).unwrap();
        let third = open("u8_packbits").unwrap().follow(&image.clone().invert()).unwrap();
        let mask = mask.clone().follow(raster.frame()).unwrap();

        let samples = vec![(raster.cast::<u8>(), second.cast::<u8>(), third.cast::<u8>(), mask)];
        let loader = Loader::builder(samples).num_workers(0).build(Host).unwrap();
        let (raster, second, third, mask) = loader.iter().next().unwrap().unwrap();
        for batch in [raster, second, third, mask] {
            assert_eq!(batch.to_vec()[..144], pixels(&image), "seed {seed}");
        }
    }
}

#[test]
fn a_source_of_images_gives_batches_of_rasters_in_their_own_type() {
    let files = ImageFiles::from_paths([fixtures::path("rasters/u16_13_bands.tif")], Storage::default());
    let loader =
        Loader::builder(files.unwrap()).try_map(|image, _| Ok(Raster::from_image(&image)?.center_crop(4)));
    let batch = loader.num_workers(0).build(Host).unwrap().iter().next().unwrap().unwrap();
    assert_eq!((batch.dtype(), batch.shape()), (DType::U16, &[1, 13, 4, 4][..]));
}

#[test]
fn errors_name_the_file_and_the_cause() {
    let ctx = &mut Context::new(0);
    let other =
        |height| Image::from_pixels(vec![0; height * WIDTH], height, WIDTH, PixelLayout::Gray).unwrap();
    let limited = |raster| Loader::builder(vec![raster]).max_pixels(700).build(Host)?.iter().next().unwrap();
    for (error, name, cause) in [
        (open("lzma").unwrap_err(), "lzma", "compressed with LZMA"),
        (open("complex").unwrap_err(), "complex", "complex numbers"),
        (open("volume").unwrap_err(), "volume", "a volume in one page"),
        (open("one_page_stack").unwrap_err(), "one_page_stack", "a stack of 2 pictures"),
        (open("absent").unwrap_err(), "absent", "No such file"),
        (open("i32").unwrap().cast::<u8>().to_values(ctx).unwrap_err(), "i32", "does not fit in u8"),
        (
            open("i32").unwrap().with_fill(0.5).pad(1).cast::<i32>().to_values(ctx).unwrap_err(),
            "i32",
            "the fill",
        ),
        (
            values(open("i32").unwrap().random_crop(30, 0, ctx)).unwrap_err(),
            "i32",
            "does not fit in an image",
        ),
        (open("i32").unwrap().follow(&other(5)).unwrap_err(), "i32", "37 wide and 5 high"),
        (open("i32").unwrap().follow(&other(HEIGHT).resize(9)).unwrap_err(), "i32", "has been resized"),
        (limited(open("i32").unwrap().center_crop(1)).map(drop).unwrap_err(), "i32", "max_pixels"),
    ] {
        let error = error.to_string();
        assert!(error.matches(&format!("{name}.tif")).count() == 1 && error.contains(cause), "{error}");
    }
}

#[test]
fn padding_leaves_the_channels_alone_wherever_they_are() {
    let raster = open("u16_13_bands").unwrap().cast::<u16>();
    let padded = |raster: Raster<u16>| Padded::new(raster, 9).in_2d().to_multiple_of(4);
    for arrange in [std::convert::identity, Raster::channels_last] {
        let crops = [(3, 6), (5, 2)].map(|(height, width)| arrange(raster.clone().crop(0, 0, height, width)));
        let batch = fixtures::batch_of(crops.clone().map(padded).into()).unwrap();
        let framed =
            crops.map(|crop| crop.with_fill(9.0).crop(0, 0, 8, 8).to_values(&mut Context::new(0)).unwrap());
        assert_eq!(
            (batch.values.as_slice(), batch.lengths.as_slice()),
            (&*framed.concat(), &[3, 6, 5, 2][..])
        );
    }
}

#[test]
fn an_image_that_was_turned_upright_is_no_raster() {
    let image = Image::open(fixtures::path("awkward/images/exif_3.jpg")).unwrap();
    assert!(Raster::from_image(&image).is_ok());
    assert!(Raster::from_image(&image.upright()).unwrap_err().to_string().contains("turned `upright`"));
}
