use fastrand::Rng;
use jpeg_encoder::SamplingFactor;
use pinfeed_jpeg::{Decoder, Error, InstructionSet, Jpeg, Region};
use zune_jpeg::{JpegDecoder, zune_core::bytestream::ZCursor};

use crate::files::{answers, any_region, cut_out, decode, decode_indexed, drawn, fixture, whole};

#[test]
fn whole_pictures_are_pillows_at_every_scale_on_every_instruction_set() {
    for set in InstructionSet::available() {
        let mut decoder = Decoder::with_instruction_set(set);
        for (name, answer) in answers() {
            let bytes = fixture(name);
            let jpeg = Jpeg::parse(&bytes).unwrap();
            assert_eq!([jpeg.width(), jpeg.height()], answer[..2]);
            for (halvings, &checksum) in (0..).zip(&answer[2..]) {
                let jpeg = jpeg.reduced(halvings).unwrap();
                let rgb = decode(&mut decoder, &jpeg, jpeg.whole()).unwrap();
                assert_eq!(crc32fast::hash(&rgb), checksum, "{name} halved {halvings} times on {set:?}");
            }
            assert!(jpeg.reduced(4).is_none() && jpeg.reduced(2).unwrap().reduced(2).is_none());
        }
    }
}

fn assert_regions_match_the_whole(name: &str, bytes: &[u8], rounds: usize) {
    let scales = [0, 1, 2, 3].map(|halvings| Jpeg::parse(bytes).unwrap().reduced(halvings).unwrap());
    let wholes = scales.each_ref().map(|jpeg| decode(&mut Decoder::new(), jpeg, jpeg.whole()).unwrap());
    let mut rng = Rng::with_seed(bytes.len() as u64);
    for set in InstructionSet::available() {
        let mut decoder = Decoder::with_instruction_set(set);
        for (jpeg, whole) in scales.iter().zip(&wholes).cycle().take(rounds) {
            let (region, allowance) = (any_region(&mut rng, jpeg), jpeg.row_index_len() << rng.u32(0..6));
            let expected = cut_out(whole, jpeg, region);
            let mut rgb = vec![0; region.rgb_len()];
            let index =
                decoder.decode_and_learn(jpeg, region, allowance, &mut rgb).unwrap().unwrap().to_vec();
            assert!(rgb == expected, "{name}, {region}, on {set:?}");
            let rgb = decode_indexed(&mut decoder, jpeg, region, &index).unwrap();
            assert!(rgb == expected, "{name}, {region}, on {set:?}, with {} bytes of index", index.len());
        }
    }
}

#[test]
fn any_region_with_any_index_or_none_is_that_part_of_the_whole() {
    for (name, _) in answers() {
        assert_regions_match_the_whole(name, &fixture(name), 60);
    }
}

#[test]
fn so_it_is_in_pictures_of_many_bands() {
    use SamplingFactor::{F_1_1, F_1_2, F_2_1, F_2_2};
    for (sampling, restart_interval) in [(F_1_1, 0), (F_2_2, 0), (F_1_2, 1), (F_2_1, 37), (F_2_2, 500)] {
        let name = format!("{sampling:?} restarting every {restart_interval}");
        assert_regions_match_the_whole(&name, &drawn(701, 603, sampling, restart_interval), 4);
    }
}

#[test]
fn restarts_do_not_change_pixels() {
    let plain = whole(&drawn(333, 270, SamplingFactor::F_2_2, 0)).unwrap();
    for interval in [1, 5, 21, 100, 356, 357, 60_000] {
        assert!(
            whole(&drawn(333, 270, SamplingFactor::F_2_2, interval)).unwrap() == plain,
            "every {interval}"
        );
    }
}

#[test]
fn large_and_extreme_pictures_are_close_to_another_decoders() {
    for (width, height) in [(900, 700), (16_000, 3), (3, 16_000)] {
        let bytes = drawn(width, height, SamplingFactor::F_1_1, 0);
        let (ours, theirs) =
            (whole(&bytes).unwrap(), JpegDecoder::new(ZCursor::new(&bytes)).decode().unwrap());
        assert_eq!(ours.len(), theirs.len());
        let farthest = ours.iter().zip(theirs).map(|(ours, theirs)| ours.abs_diff(theirs)).max().unwrap();
        assert!(farthest <= 5, "{width}x{height} is {farthest} levels off");
    }
}

#[test]
fn a_region_outside_the_picture_or_an_output_of_the_wrong_size_is_an_error() {
    let bytes = fixture("444");
    let (jpeg, mut decoder) = (Jpeg::parse(&bytes).unwrap(), Decoder::new());
    for [x, y, width, height] in
        [[0, 0, 0, 1], [0, 0, 1, 0], [100, 0, 16, 1], [0, 83, 1, 1], [u32::MAX, 0, 2, 1]]
    {
        let region = Region { x, y, width, height };
        assert_eq!(
            decode(&mut decoder, &jpeg, region),
            Err(Error::BadRegion { region, width: 115, height: 83 })
        );
    }
    let error = decoder.decode(&jpeg, jpeg.whole(), &mut [0; 7]).unwrap_err();
    assert_eq!(error.to_string(), "the region needs an output of 28635 bytes, not 7");
}
