//! The files that the tests decode, and short ways to decode them.

use fastrand::Rng;
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use pinfeed_jpeg::{Decoder, Error, Jpeg, Region};

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/{name}.jpg", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Each fixture's name, its width and height, and the CRC-32 of the pixels that Pillow gives after each halving.
pub fn answers() -> impl Iterator<Item = (&'static str, Vec<u32>)> {
    include_str!("../fixtures/answers.tsv").lines().map(|line| {
        let (name, numbers) = line.split_once('\t').unwrap();
        (name, numbers.split('\t').map(|number| number.parse().unwrap()).collect())
    })
}

/// A noisy picture, for sizes too large to keep as files.
pub fn drawn(width: u16, height: u16, sampling: SamplingFactor, restart_interval: u16) -> Vec<u8> {
    let mut rng = Rng::with_seed(width.into());
    let line = 3 * usize::from(width);
    let sample = |n: usize| (n / line / 7 + n % line / 23 * (n % 3 + 1)) as u8 / 2 + rng.u8(..100);
    let rgb: Vec<u8> = (0..line * usize::from(height)).map(sample).collect();
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, 95);
    encoder.set_sampling_factor(sampling);
    encoder.set_restart_interval(restart_interval);
    encoder.encode(&rgb, width, height, ColorType::Rgb).unwrap();
    bytes
}

pub fn decode(decoder: &mut Decoder, jpeg: &Jpeg, region: Region) -> Result<Vec<u8>, Error> {
    let mut rgb = vec![0; region.rgb_len()];
    decoder.decode(jpeg, region, &mut rgb).map(|()| rgb)
}

pub fn decode_indexed(
    decoder: &mut Decoder,
    jpeg: &Jpeg,
    region: Region,
    index: &[u8],
) -> Result<Vec<u8>, Error> {
    let mut rgb = vec![0; region.rgb_len()];
    decoder.decode_indexed(jpeg, region, index, &mut rgb).map(|()| rgb)
}

pub fn whole(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let jpeg = Jpeg::parse(bytes)?;
    decode(&mut Decoder::new(), &jpeg, jpeg.whole())
}

pub fn any_region(rng: &mut Rng, jpeg: &Jpeg) -> Region {
    let mut span = |side: u32| {
        let len = rng.u32(1..=side);
        (rng.u32(0..=side - len), len)
    };
    let ((x, width), (y, height)) = (span(jpeg.width()), span(jpeg.height()));
    Region { x, y, width, height }
}

pub fn cut_out(whole: &[u8], jpeg: &Jpeg, region: Region) -> Vec<u8> {
    let lines = whole.chunks(3 * jpeg.width() as usize).skip(region.y as usize).take(region.height as usize);
    lines.flat_map(|line| &line[3 * region.x as usize..][..3 * region.width as usize]).copied().collect()
}

/// Where the first `marker` starts.
pub fn find(bytes: &[u8], marker: u8) -> usize {
    bytes.windows(2).position(|pair| pair == [0xFF, marker]).unwrap()
}

pub fn scan_start(bytes: &[u8]) -> usize {
    let header = find(bytes, 0xDA);
    header + 2 + usize::from(bytes[header + 3])
}

pub fn inserted(bytes: &[u8], at: usize, extra: &[u8]) -> Vec<u8> {
    [&bytes[..at], extra, &bytes[at..]].concat()
}
