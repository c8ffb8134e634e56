//! Files that are not what their name says: the usual remains of a failed download or checkout.

/// Says what a file that starts with `head` really is, if it is a well-known stand-in for real data.
///
/// The answer is a whole cause, such as "the file is empty". A few hundred bytes are enough.
pub fn identify_impostor(head: &[u8]) -> Option<&'static str> {
    let text = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head).trim_ascii_start();
    let opens_with = |tag: &&[u8]| text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag));
    let web_tags: [&[u8]; 5] = [b"<!doctype html", b"<html", b"<head", b"<body", b"<?xml"];

    if head.is_empty() {
        Some("the file is empty")
    } else if text.starts_with(b"version https://git-lfs.") {
        Some("the file is a Git LFS pointer, not the data; run `git lfs pull` to fetch it")
    } else if web_tags.iter().any(opens_with) {
        Some("the file is a web page (HTML or XML), probably saved by a failed download")
    } else if head.starts_with(b"\x00\x05\x16\x07") {
        Some("the file is macOS metadata (an AppleDouble `._` file), not the data")
    } else {
        identify_unread_picture(head)
    }
}

/// Browsers and phones save these formats under any name, and none of them is decoded.
fn identify_unread_picture(head: &[u8]) -> Option<&'static str> {
    // The first box lists the standards that the file keeps to, in four letters each.
    let has_brand = |wanted: &[&[u8; 4]]| match head.as_chunks::<4>().0 {
        [len, [b'f', b't', b'y', b'p'], brands @ ..] => {
            let count = (u32::from_be_bytes(*len) as usize / 4).saturating_sub(2);
            brands.iter().take(count).any(|brand| wanted.contains(&brand))
        }
        _ => false,
    };
    if has_brand(&[b"avif", b"avis"]) {
        Some("the file is an AVIF picture, which pinfeed does not decode; convert it to JPEG or PNG")
    } else if has_brand(&[b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"]) {
        Some("the file is a HEIC picture, which pinfeed does not decode; convert it to JPEG or PNG")
    } else if head.starts_with(b"\0\0\0\x0cJXL \r\n") {
        Some("the file is a JPEG XL picture, which pinfeed does not decode; convert it to JPEG or PNG")
    } else if head.starts_with(b"\0\0\0\x0cjP  \r\n") || head.starts_with(b"\xff\x4f\xff\x51") {
        Some("the file is a JPEG 2000 picture, which pinfeed does not decode; convert it to JPEG or PNG")
    } else {
        None
    }
}

/// Names the compression or the container of a file that starts with `head`, for formats that take neither.
pub fn identify_packing(head: &[u8]) -> Option<&'static str> {
    let signatures: [(&[u8], &str); 7] = [
        (b"\x1f\x8b", "compressed with gzip"),
        (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
        (b"\xfd7zXZ", "compressed with xz"),
        (b"BZh91AY", "compressed with bzip2"),
        (b"PK\x03\x04", "a zip archive or an Excel workbook"),
        (b"\xd0\xcf\x11\xe0", "an Excel workbook"),
        (b"PAR1\x15", "a Parquet table"),
    ];
    signatures.iter().find(|(signature, _)| head.starts_with(signature)).map(|(_, packing)| *packing)
}

#[cfg(test)]
mod tests {
    use super::identify_impostor;

    #[test]
    fn stand_ins_are_named_and_real_data_is_not() {
        let cause = |head: &[u8]| identify_impostor(head).unwrap_or_default();
        assert!(cause(b"").contains("empty"));
        assert!(cause(b"version https://git-lfs.github.com/spec/v1\noid").contains("Git LFS"));
        assert!(cause(b"\xef\xbb\xbf\r\n<!DOCTYPE HTML>").contains("web page"));
        assert!(cause(b"\x00\x05\x16\x07\x00\x02").contains("macOS"));
        assert!(cause(b"\0\0\0\x18ftypmif1\0\0\0\0mif1avif").contains("AVIF"));
        assert!(cause(b"\0\0\0\x18ftypheic\0\0\0\0mif1heicavif").contains("HEIC"));
        assert!(cause(b"\0\0\0\x0cjP  \r\n\x87\n").contains("JPEG 2000"));
        assert_eq!(cause(b"\0\0\0\x14ftypM4A \0\0\0\0isom"), "");
        assert_eq!(cause(b"\xff\xd8\xff\xe0"), "");
        assert_eq!(cause(b"path,label\n"), "");
    }
}
