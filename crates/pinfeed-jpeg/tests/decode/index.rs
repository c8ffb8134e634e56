use fastrand::Rng;
use pinfeed_jpeg::{Decoder, Error, InstructionSet, Jpeg, Region};

use crate::files::{answers, any_region, cut_out, decode, decode_indexed, fixture, scan_start, whole};

fn learn(jpeg: &Jpeg, allowance: usize) -> Option<Vec<u8>> {
    Decoder::new().learn(jpeg, allowance).unwrap().map(<[u8]>::to_vec)
}

/// Index files hold these bytes, so they must be read for good.
#[test]
fn the_stored_format_is_pinned() {
    let stored: &[u8] = &[
        1, 2, 14, 10, 9, 9, 34, 255, 95, 255, 230, 254, 1, 0, 0, 128, 55, 161, 52, 118, 13, 126, 0, 136, 23,
        212, 169, 52, 137, 138, 214, 160, 160, 145, 102, 8, 93, 65, 169, 148, 196, 15, 213, 100, 34, 8, 31,
        62, 179, 77, 235, 187, 0, 192, 37, 249, 66, 157, 52, 191, 116, 62, 15, 36, 213, 40, 149, 44, 106,
        114, 242, 57, 80, 224, 147, 57, 0,
    ];
    let bytes = fixture("420");
    let jpeg = Jpeg::parse(&bytes).unwrap();
    let region = Region { x: 70, y: 40, width: 30, height: 20 };
    for set in InstructionSet::available() {
        let mut decoder = Decoder::with_instruction_set(set);
        assert_eq!(decoder.learn(&jpeg, 90), Ok(Some(stored)));
        let rgb = decode_indexed(&mut decoder, &jpeg, region, stored).unwrap();
        assert_eq!(rgb, cut_out(&whole(&bytes).unwrap(), &jpeg, region));
    }
}

#[test]
fn an_index_grows_with_its_allowance_and_stays_within_it() {
    let bytes = fixture("444");
    let jpeg = Jpeg::parse(&bytes).unwrap();
    let row_starts = learn(&jpeg, jpeg.row_index_len()).unwrap();
    assert_eq!(row_starts[1], 1, "one entry a row");
    for allowance in 0..600 {
        let len = learn(&jpeg, allowance).map(|index| index.len());
        assert_eq!(len.is_some(), allowance >= row_starts.len());
        assert!(len.is_none_or(|len| len <= allowance && 2 * len > allowance), "{len:?} of {allowance}");
    }
    assert!(learn(&jpeg, usize::MAX).is_some());
}

#[test]
fn the_size_told_beforehand_holds_the_row_starts() {
    for (name, _) in answers() {
        let bytes = fixture(name);
        let jpeg = Jpeg::parse(&bytes).unwrap();
        assert!(learn(&jpeg, jpeg.row_index_len()).is_some(), "{name}");
    }
}

#[test]
fn with_an_index_the_rows_above_and_below_are_not_decoded() {
    let mut bytes = fixture("444");
    let region = Region { x: 10, y: 32, width: 50, height: 16 };
    let jpeg = Jpeg::parse(&bytes).unwrap();
    let (index, expected) = (learn(&jpeg, 200).unwrap(), cut_out(&whole(&bytes).unwrap(), &jpeg, region));

    let scan = scan_start(&bytes);
    bytes[scan..scan + 1000]
        .iter_mut()
        .filter(|byte| !matches!(byte, 0 | 0xFF))
        .for_each(|byte| *byte = 0x55);
    bytes.truncate(bytes.len() - 1000);
    let jpeg = Jpeg::parse(&bytes).unwrap();
    assert_eq!(decode_indexed(&mut Decoder::new(), &jpeg, region, &index), Ok(expected));
}

#[test]
fn a_malformed_index_is_an_error() {
    let bytes = fixture("420");
    let jpeg = Jpeg::parse(&bytes).unwrap();
    let index = learn(&jpeg, 90).unwrap();
    let changed = |at: usize, byte: u8| [&index[..at], &[byte], &index[at + 1..]].concat();
    let cut = (0..index.len()).map(|len| index[..len].to_vec());
    let others = [[&index[..], &[0]].concat(), changed(0, 2), changed(1, 0), changed(12, 0), changed(12, 8)];
    for index in cut.chain(others) {
        assert_eq!(decode_indexed(&mut Decoder::new(), &jpeg, jpeg.whole(), &index), Err(Error::BadIndex));
    }
}

#[test]
fn a_hostile_index_leaves_the_decoder_as_good_as_new() {
    let (mut rng, mut decoder) = (Rng::with_seed(2), Decoder::new());
    for (name, _) in answers() {
        let bytes = fixture(name);
        let (jpeg, whole) = (Jpeg::parse(&bytes).unwrap(), whole(&bytes).unwrap());
        for _ in 0..40 {
            // Well formed, with the widest fields, so that entries point anywhere at all.
            let mut index = vec![1, 1, rng.u8(0..=32), 16, 16, 16];
            let entry_bits = usize::from(index[2]) + 48;
            index.resize_with(12 + (jpeg.mcu_rows() * entry_bits).div_ceil(8), || rng.u8(..));
            let region = any_region(&mut rng, &jpeg);
            let outcome = decode_indexed(&mut decoder, &jpeg, region, &index);
            assert!(matches!(outcome, Ok(_) | Err(Error::BadIndex)), "{name}");
            assert!(decode(&mut decoder, &jpeg, jpeg.whole()).unwrap() == whole, "{name}");
        }
    }
}
