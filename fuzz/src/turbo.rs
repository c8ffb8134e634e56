//! Sound JPEGs of every kind, held to libjpeg-turbo's pixels. It links the system's libturbojpeg.

use std::ffi::{c_int, c_ulong, c_void};
use std::{ptr, slice};

use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use pinfeed_jpeg::Jpeg;

use crate::jpeg::decode_every_way;

const RGB: c_int = 0;
const PROGRESSIVE: c_int = 16384;
const ACCURATE_AND_STRICT: c_int = 4096 | 8192;

type Handle = *mut c_void;

#[link(name = "turbojpeg")]
unsafe extern "C" {
    fn tjInitTransform() -> Handle;
    fn tjCompress2(
        handle: Handle,
        pixels: *const u8,
        width: c_int,
        pitch: c_int,
        height: c_int,
        format: c_int,
        file: *mut *mut u8,
        len: *mut c_ulong,
        sampling: c_int,
        quality: c_int,
        flags: c_int,
    ) -> c_int;
    fn tjDecompress2(
        handle: Handle,
        file: *const u8,
        len: c_ulong,
        pixels: *mut u8,
        width: c_int,
        pitch: c_int,
        height: c_int,
        format: c_int,
        flags: c_int,
    ) -> c_int;
    fn tjFree(file: *mut u8);
    fn tjDestroy(handle: Handle) -> c_int;
}

/// Encodes the picture that `input` describes, and checks it after so many `halvings`. Then it damages the file,
/// on which only our own paths must agree, as decoders differ freely on coefficients that overflow.
pub fn check(input: &[u8], halvings: u32, may_be_sequential: bool) {
    let &[width, height, layout, quality, restarts, at, damage, ref samples @ ..] = input else { return };
    // With a side under 8, libjpeg-turbo would find a larger scale that gives the same size.
    let (width, height) = (usize::from(width / 2) + 1, usize::from(height / 2) + 1);
    let height = if width < 8 && halvings > 0 { height.max(8) } else { height };
    let rgb: Vec<u8> = samples.iter().copied().chain([0]).cycle().take(3 * width * height).collect();
    let (is_progressive, quality) = (!may_be_sequential || layout & 64 > 0, quality % 100 + 1);

    let mut file = Vec::new();
    if layout < 128 {
        file = encode(&rgb, width, height, c_int::from(layout % 6), quality, is_progressive);
    } else {
        use SamplingFactor::{F_1_1, F_1_2, F_1_4, F_2_1, F_2_2, F_2_4, F_4_1, F_4_2};
        let mut encoder = Encoder::new(&mut file, quality);
        encoder.set_sampling_factor(
            [F_1_1, F_1_2, F_1_4, F_2_1, F_2_2, F_2_4, F_4_1, F_4_2][usize::from(layout % 8)],
        );
        encoder.set_restart_interval(restarts.saturating_sub(128).into());
        if is_progressive {
            encoder.set_progressive_scans(2 + layout / 8 % 8);
        }
        encoder.encode(&rgb, width as u16, height as u16, ColorType::Rgb).unwrap();
    }
    let theirs = decode(&file, halvings).expect("libjpeg-turbo decodes a sound file");
    assert!(decode_every_way(&file, halvings).expect("a sound file decodes") == theirs, "the pixels differ");

    let at = file.len() * usize::from(at) / 256;
    file[at] ^= damage;
    decode_every_way(&file, halvings);
}

/// Its progressive files refine their coefficients bit by bit, which the other encoder's do not.
fn encode(
    rgb: &[u8],
    width: usize,
    height: usize,
    sampling: c_int,
    quality: u8,
    is_progressive: bool,
) -> Vec<u8> {
    let (mut file, mut len, flags) = (ptr::null_mut(), 0, if is_progressive { PROGRESSIVE } else { 0 });
    assert_eq!(rgb.len(), 3 * width * height);
    // SAFETY: the pixels have that size, and the file that it allocates is copied before it is freed.
    unsafe {
        let (handle, width, height) = (tjInitTransform(), width as c_int, height as c_int);
        let status = tjCompress2(
            handle,
            rgb.as_ptr(),
            width,
            0,
            height,
            RGB,
            &mut file,
            &mut len,
            sampling,
            quality.into(),
            flags,
        );
        assert_eq!(status, 0);
        let copy = slice::from_raw_parts(file, len as usize).to_vec();
        tjFree(file);
        tjDestroy(handle);
        copy
    }
}

fn decode(file: &[u8], halvings: u32) -> Option<Vec<u8>> {
    let jpeg = Jpeg::parse(file).ok()?;
    let [width, height] = [jpeg.width(), jpeg.height()].map(|side| side.div_ceil(1 << halvings) as c_int);
    let mut rgb = vec![0; (3 * width * height) as usize];
    // SAFETY: it reads the file, and writes a picture no larger than the size that it is given.
    let status = unsafe {
        let (handle, len) = (tjInitTransform(), file.len() as c_ulong);
        let status = tjDecompress2(
            handle,
            file.as_ptr(),
            len,
            rgb.as_mut_ptr(),
            width,
            0,
            height,
            RGB,
            ACCURATE_AND_STRICT,
        );
        tjDestroy(handle);
        status
    };
    (status == 0).then_some(rgb)
}
