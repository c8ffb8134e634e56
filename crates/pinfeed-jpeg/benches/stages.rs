//! The decoder's stages, in time a photograph.
//!
//!     PINFEED_PHOTOGRAPHS=folder cargo bench -p pinfeed-jpeg
//!
//! Without the variable it runs on the tests' small files, which shows only that it works.

use std::{
    hint::black_box,
    path::PathBuf,
    time::{Duration, Instant},
};

use criterion::Criterion;
use fastrand::Rng;
use pinfeed_jpeg::{Decoder, InstructionSet, Jpeg, Region};
use zune_jpeg::{JpegDecoder, zune_core::bytestream::ZCursor};

const MAX_PHOTOGRAPHS: usize = 1000;
const INDEX_BYTES: usize = 770;

struct Photograph {
    bytes: Vec<u8>,
    index: Vec<u8>,
    random_crop: Region,
    centre_crop: Region,
}

impl Photograph {
    fn new(bytes: Vec<u8>, decoder: &mut Decoder, rng: &mut Rng) -> Option<Self> {
        let jpeg = Jpeg::parse(&bytes).ok()?;
        let index = decoder.learn(&jpeg, allowance(&jpeg)).ok()??.to_vec();
        let (width, height) = (jpeg.width(), jpeg.height());
        let side = (width.min(height) * 224).div_ceil(256);
        let centre_crop = Region { x: (width - side) / 2, y: (height - side) / 2, width: side, height: side };
        let random_crop = (0..10).find_map(|_| try_random_crop(width, height, rng)).unwrap_or(centre_crop);
        Some(Self { bytes, index, random_crop, centre_crop })
    }
}

fn allowance(jpeg: &Jpeg) -> usize {
    jpeg.row_index_len().max(INDEX_BYTES)
}

/// One try at the usual training crop: 8% to 100% of the area, with sides from 3:4 to 4:3.
fn try_random_crop(full_width: u32, full_height: u32, rng: &mut Rng) -> Option<Region> {
    let area = f64::from(full_width * full_height) * (0.08 + 0.92 * rng.f64());
    let ratio = 0.75f64.powf(1.0 - 2.0 * rng.f64());
    let [width, height] = [area * ratio, area / ratio].map(|square| square.sqrt().ceil() as u32);
    let (x, y) = (rng.u32(..=full_width.checked_sub(width)?), rng.u32(..=full_height.checked_sub(height)?));
    Some(Region { x, y, width, height })
}

fn photographs() -> Vec<Photograph> {
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
    let folder = std::env::var_os("PINFEED_PHOTOGRAPHS").map_or(fixtures.into(), PathBuf::from);
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    let (mut decoder, mut rng) = (Decoder::new(), Rng::with_seed(0));
    let read = |path| Photograph::new(std::fs::read(path).ok()?, &mut decoder, &mut rng);
    let photographs: Vec<_> = paths.iter().filter_map(read).take(MAX_PHOTOGRAPHS).collect();
    assert!(!photographs.is_empty(), "{} holds no baseline JPEG", folder.display());
    photographs
}

fn stages(criterion: &mut Criterion) {
    let photographs = photographs();
    let largest = photographs.iter().map(|photo| Jpeg::parse(&photo.bytes).unwrap().whole().rgb_len()).max();
    let mut rgb = vec![0; largest.unwrap()];
    let mut bench = |name: &str, set, stage: fn(&mut Decoder, &Jpeg, &Photograph, &mut [u8])| {
        let mut decoder = Decoder::with_instruction_set(set);
        // Photographs differ a hundredfold, so every sample takes whole passes over them.
        criterion.bench_function(name, |bencher| {
            bencher.iter_custom(|iterations| {
                let passes = iterations.div_ceil(photographs.len() as u64);
                let start = Instant::now();
                for photo in (0..passes).flat_map(|_| &photographs) {
                    stage(&mut decoder, &Jpeg::parse(&photo.bytes).unwrap(), photo, black_box(&mut rgb));
                }
                start.elapsed().mul_f64(iterations as f64 / (passes as f64 * photographs.len() as f64))
            });
        });
    };

    let best = InstructionSet::best();
    for (name, set) in
        [("random crop, indexed", best), ("random crop, indexed, portable", InstructionSet::PORTABLE)]
    {
        bench(name, set, |decoder, jpeg, photo, rgb| indexed(decoder, jpeg, photo, photo.random_crop, rgb));
    }
    bench("centre crop, indexed", best, |decoder, jpeg, photo, rgb| {
        indexed(decoder, jpeg, photo, photo.centre_crop, rgb);
    });
    bench("random crop, first pass", best, |decoder, jpeg, photo, rgb| {
        let rgb = &mut rgb[..photo.random_crop.rgb_len()];
        black_box(decoder.decode_and_learn(jpeg, photo.random_crop, allowance(jpeg), rgb).unwrap());
    });
    bench("learn only", best, |decoder, jpeg, _, _| {
        black_box(decoder.learn(jpeg, allowance(jpeg)).unwrap());
    });
    bench("whole picture, no index", best, |decoder, jpeg, _, rgb| {
        decoder.decode(jpeg, jpeg.whole(), &mut rgb[..jpeg.whole().rgb_len()]).unwrap();
    });
    bench("whole picture, zune-jpeg", best, |_, _, photo, rgb| {
        JpegDecoder::new(ZCursor::new(&photo.bytes)).decode_into(rgb).unwrap();
    });
}

fn indexed(decoder: &mut Decoder, jpeg: &Jpeg, photo: &Photograph, region: Region, rgb: &mut [u8]) {
    decoder.decode_indexed(jpeg, region, &photo.index, &mut rgb[..region.rgb_len()]).unwrap();
}

fn main() {
    let criterion = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(100));
    stages(&mut criterion.configure_from_args());
}
