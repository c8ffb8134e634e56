use pinfeed_jpeg::{Error, Jpeg};

use crate::files::{find, fixture, inserted, scan_start, whole};

fn changed(marker: u8, offset: usize, byte: u8) -> Vec<u8> {
    let mut bytes = fixture("420");
    let at = find(&bytes, marker) + offset;
    bytes[at] = byte;
    bytes
}

fn assert_left_to_another(bytes: &[u8], size: (u32, u32), kind: &'static str) {
    let jpeg = Jpeg::parse(bytes).unwrap();
    assert_eq!((jpeg.width(), jpeg.height()), size);
    assert_eq!((jpeg.is_supported(), jpeg.mcu_rows(), jpeg.row_index_len()), (false, 0, 0));
    assert_eq!(whole(bytes), Err(Error::Unsupported(kind)));
}

#[test]
fn the_header_gives_the_grid_of_mcus() {
    for (name, grid) in
        [("444", (15, 11)), ("422", (8, 11)), ("440", (15, 6)), ("grey_declaring_2x2", (5, 3))]
    {
        let bytes = fixture(name);
        let jpeg = Jpeg::parse(&bytes).unwrap();
        assert!(jpeg.is_supported());
        assert_eq!((jpeg.mcu_columns(), jpeg.mcu_rows()), grid, "{name}");
    }
}

#[test]
fn other_kinds_of_jpeg_give_their_size_and_are_left_to_another_decoder() {
    for (name, kind) in
        [("other/cmyk", "is neither grey nor of three components"), ("other/rgb", "stores RGB")]
    {
        assert_left_to_another(&fixture(name), (19, 11), kind);
    }
    for (bytes, kind) in [
        (changed(0xC0, 1, 0xC9), "is lossless, hierarchical or arithmetic-coded"),
        (changed(0xC0, 4, 12), "does not have 8 bits a sample"),
        (changed(0xC4, 1, 0xFE), "leaves out its Huffman tables"),
        (changed(0xC0, 14, 0x31), "has sampling factors that do not divide each other"),
    ] {
        assert_left_to_another(&bytes, (115, 83), kind);
    }
}

#[test]
fn the_first_exif_block_is_found_in_any_kind_of_jpeg() {
    let blocks = b"\xFF\xE1\0\x07http:\xFF\xE1\0\x0CExif\0\0II*\0\xFF\xE1\0\x0CExif\0\0MM\0*";
    for bytes in ["444", "other/cmyk"].map(fixture) {
        assert_eq!(Jpeg::parse(&bytes).unwrap().exif(), None);
        assert_eq!(Jpeg::parse(&inserted(&bytes, 2, blocks)).unwrap().exif(), Some(&b"II*\0"[..]));
    }
}

#[test]
fn thumbnails_fill_bytes_and_stray_bytes_in_the_header_change_nothing() {
    let (bytes, thumbnail) = (fixture("420"), fixture("420_4x6"));
    let segment = [&[0xFF, 0xE1][..], &(thumbnail.len() as u16 + 2).to_be_bytes(), &thumbnail].concat();
    for extra in [&segment[..], b"\xFF\xFF\xFF", b"\0\0stray\xFF\0", b"\xFF\xFE\0\x02", b"\xFF\xDD\0\x04\0\0"]
    {
        assert_eq!(whole(&inserted(&bytes, find(&bytes, 0xC0), extra)).unwrap(), whole(&bytes).unwrap());
    }
}

#[test]
fn a_header_cut_anywhere_says_so() {
    let bytes = fixture("420_restarts");
    for len in 2..scan_start(&bytes) {
        assert_eq!(Jpeg::parse(&bytes[..len]).unwrap_err(), Error::CutHeader, "at {len}");
    }
    for bytes in [&b""[..], b"\xFF", b"\x89PNG\r\n", b"<html>"] {
        assert_eq!(Jpeg::parse(bytes).unwrap_err(), Error::NotJpeg);
    }
}

#[test]
fn each_defect_of_a_header_is_named() {
    let plain = fixture("420");
    let frame = find(&plain, 0xC0);
    // Three codes of one bit, in place of the tables that came before.
    let overfull = [&b"\xFF\xC4\0\x16\0\x03"[..], &[0; 15], &[0, 1, 2]].concat();
    for (bytes, defect) in [
        (changed(0xC0, 6, 0), "its width or height is 0"),
        (changed(0xC0, 11, 0x50), "a sampling factor is not from 1 to 4"),
        (changed(0xC0, 9, 2), "its frame header is malformed"),
        (changed(0xC0, 1, 0xFE), "it has no frame header"),
        (inserted(&plain, frame, &plain[frame..frame + 19]), "it has two frame headers"),
        (changed(0xC0, 12, 3), "a quantisation table is missing"),
        (changed(0xDB, 4, 7), "a quantisation table is malformed"),
        (changed(0xC4, 4, 0x20), "a Huffman table is malformed"),
        (changed(0xC4, 21, 16), "a Huffman table is impossible"),
        (inserted(&plain, find(&plain, 0xDA), &overfull), "a Huffman table is impossible"),
        (inserted(&plain, frame, b"\xFF\xDD\0\x03\0"), "its restart interval is malformed"),
        (changed(0xDA, 4, 2), "its scan header is malformed"),
        (changed(0xDA, 1, 0xD9), "it has no scan"),
    ] {
        assert_eq!(Jpeg::parse(&bytes).unwrap_err(), Error::BadHeader(defect));
    }
}
