//! Progressive files, and others of several scans.

use fastrand::Rng;
use pinfeed_jpeg::{Decoder, Error, Jpeg, Region, check_and_tidy};

use crate::files::{any_region, cut_out, decode, decode_indexed, find, fixture, inserted, whole};

const CORNER: Region = Region { x: 0, y: 0, width: 1, height: 1 };
const END: &[u8] = b"\xFF\xD9";

fn scan_headers(bytes: &[u8]) -> Vec<usize> {
    (0..bytes.len() - 1).filter(|&at| bytes[at..at + 2] == [0xFF, 0xDA]).collect()
}

#[test]
fn a_file_cut_anywhere_is_an_error_even_for_the_first_pixel_and_behind_an_end_marker() {
    let mut decoder = Decoder::new();
    for bytes in ["progressive_restarts", "progressive_by_bits"].map(fixture) {
        let cuts = (0..bytes.len() - END.len()).map(|len| bytes[..len].to_vec());
        for cut in cuts.chain((0..bytes.len() - END.len()).map(|len| [&bytes[..len], END].concat())) {
            let outcome = Jpeg::parse(&cut).and_then(|jpeg| decode(&mut decoder, &jpeg, CORNER));
            assert!(outcome.is_err(), "{} of {} bytes", cut.len(), bytes.len());
        }
    }
}

#[test]
fn a_file_whose_scans_are_whole_needs_no_end_marker() {
    for bytes in ["progressive_420", "progressive_restarts", "progressive_by_bits"].map(fixture) {
        for lost in [1, 2] {
            assert_eq!(whole(&bytes[..bytes.len() - lost]).unwrap(), whole(&bytes).unwrap());
        }
    }
}

#[test]
fn a_scan_that_is_repeated_or_left_out_is_an_error() {
    let bytes = fixture("progressive_420");
    for pair in scan_headers(&bytes).windows(2) {
        assert!(whole(&inserted(&bytes, pair[1], &bytes[pair[0]..pair[1]])).is_err());
        assert!(whole(&[&bytes[..pair[0]], &bytes[pair[1]..]].concat()).is_err());
    }
}

/// A grey picture of one block, with a scan for each of the `bits` lowest bits of each coefficient.
fn in_scans_of_one_bit(bits: u8) -> Vec<u8> {
    let mut bytes =
        [&b"\xFF\xD8\xFF\xDB\0\x43\0"[..], &[1; 64], b"\xFF\xC2\0\x0B\x08\0\x08\0\x08\x01\x01\x11\0"]
            .concat();
    for table in [0x00, 0x10] {
        bytes.extend([0xFF, 0xC4, 0, 20, table, 1].into_iter().chain([0; 16]));
    }
    for (bit, k) in (0..bits).rev().flat_map(|bit| (0..64).map(move |k| (bit, k))) {
        let earlier = if bit + 1 == bits { 0 } else { bit + 1 };
        bytes.extend([0xFF, 0xDA, 0, 8, 1, 1, 0, k, k, earlier << 4 | bit, 0x7F]);
    }
    [&bytes, END].concat()
}

#[test]
fn up_to_256_scans_are_read() {
    assert_eq!(whole(&in_scans_of_one_bit(4)).unwrap(), [128; 3 * 64]);
    assert_eq!(whole(&in_scans_of_one_bit(5)), Err(Error::TooManyScans));
    assert!(check_and_tidy(&in_scans_of_one_bit(4)).is_ok());
    assert_eq!(check_and_tidy(&in_scans_of_one_bit(5)), Err(Error::TooManyScans));
}

#[test]
fn a_tiny_file_that_claims_a_huge_size_is_cut() {
    let mut bytes = fixture("progressive_444");
    let size = find(&bytes, 0xC2) + 5;
    bytes[size..size + 4].fill(0xFF);
    let outcome = Decoder::new().learn(&Jpeg::parse(&bytes).unwrap(), usize::MAX).map(drop);
    assert_eq!(outcome, Err(Error::CutScan { complete: 0, rows: 8192 }));
}

#[test]
fn a_smaller_allowance_buys_fewer_rows_and_the_same_pixels() {
    let (bytes, mut decoder, mut rng) = (fixture("progressive_coarse"), Decoder::new(), Rng::with_seed(0));
    let (jpeg, whole) = (Jpeg::parse(&bytes).unwrap(), whole(&bytes).unwrap());
    let (mut allowance, mut densities) = (usize::MAX, 0);
    while let Some(index) = decoder.learn(&jpeg, allowance).unwrap().map(<[u8]>::to_vec) {
        for region in std::iter::repeat_with(|| any_region(&mut rng, &jpeg)).take(20) {
            assert!(
                decode_indexed(&mut decoder, &jpeg, region, &index).unwrap()
                    == cut_out(&whole, &jpeg, region)
            );
        }
        (allowance, densities) = (index.len() - 1, densities + 1);
    }
    // Of 12 rows, every 1st, 2nd, 4th and 8th, and then none.
    assert_eq!(densities, 5);
}

#[test]
fn a_stored_index_of_format_2_is_what_is_learned_and_no_other_files() {
    let (bytes, stored) = (fixture("progressive_420"), include_bytes!("../fixtures/progressive_420.index"));
    let (jpeg, mut decoder) = (Jpeg::parse(&bytes).unwrap(), Decoder::new());
    assert_eq!(decoder.learn(&jpeg, usize::MAX).unwrap().unwrap(), stored);
    let region = Region { x: 20, y: 50, width: 30, height: 30 };
    assert_eq!(
        decode_indexed(&mut decoder, &jpeg, region, stored).unwrap(),
        cut_out(&whole(&bytes).unwrap(), &jpeg, region)
    );
    for other in ["420", "progressive_grey", "progressive_444"].map(fixture) {
        assert_eq!(
            decode_indexed(&mut decoder, &Jpeg::parse(&other).unwrap(), region, stored),
            Err(Error::BadIndex)
        );
    }
}
