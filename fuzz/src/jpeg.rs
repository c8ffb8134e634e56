//! What must hold for any JPEG, sound or not.

use std::{
    cell::RefCell,
    hash::{DefaultHasher, Hasher},
};

use fastrand::Rng;
use pinfeed_jpeg::{Decoder, Error, InstructionSet, Jpeg, Region};
use zune_jpeg::{
    JpegDecoder,
    zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions},
};

/// Larger pictures only slow the search. Their scans are still surveyed.
const MAX_RGB_BYTES: usize = 1 << 20;

thread_local! {
    /// Kept between inputs, as a worker keeps its own, so that stale state shows.
    static DECODERS: RefCell<[Decoder; 2]> =
        RefCell::new([InstructionSet::PORTABLE, InstructionSet::best()].map(Decoder::with_instruction_set));
}

/// Decodes `bytes` after so many `halvings` by every path, asserts that they agree, and returns the picture if there is one.
pub fn decode_every_way(bytes: &[u8], halvings: u32) -> Option<Vec<u8>> {
    let jpeg = Jpeg::parse(bytes).ok()?.reduced(halvings)?;
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    let mut rng = Rng::with_seed(hasher.finish());
    DECODERS.with_borrow_mut(|[portable, best]| {
        let allowance = rng.usize(..=8 * jpeg.row_index_len());
        let index = best.learn(&jpeg, allowance).map(|index| index.map(<[u8]>::to_vec));
        if jpeg.whole().rgb_len() > MAX_RGB_BYTES {
            return None;
        }
        let region = any_region(&jpeg, &mut rng);
        let mut rgb = vec![0; region.rgb_len()];
        let learned = index.as_ref().ok().and_then(Option::as_deref);
        let outcome = best.decode_indexed(&jpeg, region, &hostile_index(&jpeg, learned, &mut rng), &mut rgb);
        assert!(matches!(outcome, Ok(()) | Err(Error::BadIndex)));

        let mut whole = vec![0; jpeg.whole().rgb_len()];
        let portable_index = portable.decode_and_learn(&jpeg, jpeg.whole(), allowance, &mut whole);
        assert_eq!(portable_index, index.as_ref().map(Option::as_deref).map_err(Error::clone));
        assert_eq!(best.decode(&jpeg, region, &mut rgb).as_ref().err(), index.as_ref().err());
        index.as_ref().ok()?;
        let expected = cut_out(&whole, &jpeg, region);
        assert!(rgb == expected, "{region} differs from the whole");
        if let Some(index) = learned {
            assert!(index.len() <= allowance);
            rgb.fill(0);
            best.decode_indexed(&jpeg, region, index, &mut rgb).unwrap();
            assert!(rgb == expected, "{region} differs with the index");
        }
        Some(whole)
    })
}

/// The picture according to zune-jpeg.
pub fn decode_with_library(bytes: &[u8]) -> Option<Vec<u8>> {
    let options = DecoderOptions::default().set_strict_mode(true).jpeg_set_out_colorspace(ColorSpace::RGB);
    JpegDecoder::new_with_options(ZCursor::new(bytes), options).decode().ok()
}

fn any_region(jpeg: &Jpeg, rng: &mut Rng) -> Region {
    let [(x, width), (y, height)] = [jpeg.width(), jpeg.height()].map(|side| {
        let len = rng.u32(1..=side);
        (rng.u32(..=side - len), len)
    });
    Region { x, y, width, height }
}

fn cut_out(whole: &[u8], jpeg: &Jpeg, region: Region) -> Vec<u8> {
    let line = |y| &whole[3 * (y * jpeg.width() + region.x) as usize..][..3 * region.width as usize];
    (region.y..region.y + region.height).map(line).collect::<Vec<_>>().concat()
}

/// A true index with a few bytes changed, or a well-formed one whose entries are noise.
fn hostile_index(jpeg: &Jpeg, learned: Option<&[u8]>, rng: &mut Rng) -> Vec<u8> {
    if let Some(mut index) = learned.filter(|_| rng.bool()).map(<[u8]>::to_vec) {
        for _ in 0..rng.u8(1..4) {
            let at = rng.usize(..index.len());
            index[at] = rng.u8(..);
        }
        return index;
    }
    let widths = [33, 17, 17, 17].map(|most| rng.u8(..=most));
    let entry_bits: usize = widths.into_iter().map(usize::from).sum();
    let mut index = [&[1, 1][..], &widths].concat();
    index.resize_with(12 + (jpeg.mcu_rows() * entry_bits).div_ceil(8), || rng.u8(..));
    index
}
