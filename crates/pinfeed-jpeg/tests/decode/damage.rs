use fastrand::Rng;
use pinfeed_jpeg::{Decoder, Error, InstructionSet, Jpeg, Region};

use crate::files::{
    answers, any_region, cut_out, decode, decode_indexed, find, fixture, inserted, scan_start, whole,
};

const CORNER: Region = Region { x: 0, y: 0, width: 1, height: 1 };

fn cause(bytes: &[u8]) -> &'static str {
    match decode(&mut Decoder::new(), &Jpeg::parse(bytes).unwrap(), CORNER) {
        Err(Error::BadScan { cause, .. }) => cause,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_scan_cut_anywhere_is_an_error_even_for_the_first_pixel() {
    let mut decoder = Decoder::new();
    for bytes in ["420", "grey", "444_restarts"].map(fixture) {
        let mut most = 0;
        for len in scan_start(&bytes)..bytes.len() - 2 {
            let jpeg = Jpeg::parse(&bytes[..len]).unwrap();
            let outcome = decode(&mut decoder, &jpeg, CORNER);
            let Err(Error::CutScan { complete, rows }) = outcome else { panic!("at {len}: {outcome:?}") };
            assert!(complete == most || complete == most + 1, "at {len}");
            assert_eq!(rows, jpeg.mcu_rows());
            most = complete;
        }
        assert_eq!(most + 1, Jpeg::parse(&bytes).unwrap().mcu_rows());
    }
}

#[test]
fn a_cut_scan_says_how_far_it_got_even_behind_an_end_marker() {
    let bytes = fixture("444_restarts");
    // Eight intervals of 4 MCUs, in rows of 9.
    let cut = [&bytes[..find(&bytes, 0xD7)], &[0xFF, 0xD9]].concat();
    assert_eq!(whole(&cut).unwrap_err().to_string(), "the JPEG ends after 3 of its 5 rows");
}

#[test]
fn a_tiny_file_that_claims_a_huge_size_is_cut() {
    let mut bytes = fixture("444");
    let size = find(&bytes, 0xC0) + 5;
    bytes[size..size + 4].fill(0xFF);
    let outcome = Decoder::new().learn(&Jpeg::parse(&bytes).unwrap(), usize::MAX).map(drop);
    assert_eq!(outcome, Err(Error::CutScan { complete: 0, rows: 8192 }));
}

#[test]
fn the_harmless_oddities_of_real_files_change_nothing() {
    for bytes in ["420", "422_restarts"].map(fixture) {
        let end = bytes.len() - 2;
        let odd = [
            bytes[..end].to_vec(),
            bytes[..end + 1].to_vec(),
            [&bytes[..], &fixture("grey")].concat(),
            inserted(&bytes, end, b"\xFF\xFF\xFF"),
            inserted(&bytes, end, b"a few bytes"),
            inserted(&bytes, end, &[0; 5000]),
            inserted(&bytes, end, b"\xFF\xD3"),
            inserted(&bytes, end, b"\xFF\xFE\0\x04hi"),
        ];
        for (number, odd) in odd.iter().enumerate() {
            assert_eq!(whole(odd).unwrap(), whole(&bytes).unwrap(), "oddity {number}");
        }
    }
    let bytes = fixture("422_restarts");
    for extra in [&b"\xFF\xFF"[..], b"\0\x12"] {
        assert_eq!(whole(&inserted(&bytes, find(&bytes, 0xD1), extra)).unwrap(), whole(&bytes).unwrap());
    }
}

#[test]
fn spare_bytes_before_the_end_marker_are_counted_and_change_nothing() {
    let (mut rng, mut decoder) = (Rng::with_seed(3), Decoder::new());
    for name in ["420", "444_restarts", "progressive_420", "progressive_restarts"] {
        let bytes = fixture(name);
        assert_eq!(decoder.spare_bytes(&Jpeg::parse(&bytes).unwrap()), Ok(0));
        for len in [20, 99, 1153, 70_000] {
            let spare: Vec<u8> = (0..len).map(|_| rng.u8(..0xFF)).collect();
            let odd = inserted(&bytes, bytes.len() - 2, &spare);
            assert_eq!(whole(&odd).unwrap(), whole(&bytes).unwrap(), "{name} with {len}");
            assert_eq!(decoder.spare_bytes(&Jpeg::parse(&odd).unwrap()), Ok(len));
        }
    }
}

#[test]
fn data_that_is_left_over_after_damage_is_not_taken_for_spare_bytes() {
    let (bytes, mut decoder, mut left_over) = (fixture("444"), Decoder::new(), 0);
    for at in (scan_start(&bytes)..bytes.len() / 2).step_by(5) {
        // A stretch that was written twice makes too many MCUs.
        let doubled = inserted(&bytes, at, &bytes[at..at + 300]);
        let outcome = decoder.spare_bytes(&Jpeg::parse(&doubled).unwrap());
        assert!(matches!(outcome, Ok(0) | Err(_)), "at {at}");
        left_over += usize::from(outcome.is_err_and(|error| error.to_string().contains("more data")));
    }
    assert!(left_over > 50, "{left_over}");

    let spare = b"bytes that no encoder wrote";
    let (restarts, scans) = (fixture("422_restarts"), fixture("progressive_420"));
    let second_scan = scan_start(&scans) + find(&scans[scan_start(&scans)..], 0xC4);
    for odd in [inserted(&restarts, find(&restarts, 0xD1), spare), inserted(&scans, second_scan, spare)] {
        assert_eq!(cause(&odd), "it holds more data than its pixels need");
    }
}

#[test]
fn each_kind_of_damage_is_named_even_for_the_first_pixel() {
    let bytes = fixture("444");
    let middle = bytes.len() / 2;
    assert_eq!(
        cause(&inserted(&bytes, middle, &[0xFF, 0].repeat(8))),
        "it holds bits that are no Huffman code"
    );

    let mut short = bytes.clone();
    short[find(&bytes, 0xC0) + 6] -= 8;
    assert_eq!(cause(&short), "it holds more data than its pixels need");

    // In the standard's example tables: a DC difference of 0, then four runs of 16 zeros.
    let bytes = fixture("full_blocks");
    let runs = [0b0011_1111, 0b1100_1111, 0b1111_1001, 0xFF, 0, 0b0011_1111, 0b1110_0100];
    assert_eq!(cause(&inserted(&bytes, scan_start(&bytes), &runs)), "a block has more than 64 coefficients");

    let bytes = fixture("444_restarts");
    let (second, third) = (find(&bytes, 0xD1), find(&bytes, 0xD2));
    assert_eq!(cause(&[&bytes[..second], &bytes[third..]].concat()), "a restart marker is out of turn");
    assert_eq!(cause(&[&bytes[..third - 20], &bytes[third..]].concat()), "a restart marker comes too early");
}

#[test]
fn a_changed_file_is_the_same_error_or_the_same_picture_by_every_path() {
    let mut rng = Rng::with_seed(1);
    let (mut portable, mut best) = (Decoder::with_instruction_set(InstructionSet::PORTABLE), Decoder::new());
    let (mut pictures, mut errors) = (0, 0);
    for (name, _) in answers() {
        for _ in 0..100 {
            let mut bytes = fixture(name);
            for _ in 0..rng.u32(1..4) {
                let at = rng.usize(..bytes.len());
                bytes[at] = rng.u8(..);
            }
            let Some(jpeg) = Jpeg::parse(&bytes).ok().filter(|jpeg| jpeg.whole().rgb_len() < 1 << 20) else {
                continue;
            };
            let region = any_region(&mut rng, &jpeg);
            let expected =
                decode(&mut portable, &jpeg, jpeg.whole()).map(|whole| cut_out(&whole, &jpeg, region));
            assert!(decode(&mut best, &jpeg, region) == expected, "{name}");
            let index = best.learn(&jpeg, 4000).map(|index| index.unwrap().to_vec());
            assert!(
                index.and_then(|index| decode_indexed(&mut best, &jpeg, region, &index)) == expected,
                "{name}"
            );
            *if expected.is_ok() { &mut pictures } else { &mut errors } += 1;
        }
    }
    assert!(pictures > 300 && errors > 300, "{pictures} pictures and {errors} errors");
}
