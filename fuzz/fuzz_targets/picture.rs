//! Any bytes but a JPEG's, as an image and as a raster.
//!
//! Whatever loads whole must give the same values under a crop.

#![no_main]

use pinfeed::{Context, Image, Raster};

/// Larger pictures only slow the search.
const MAX_VALUES: usize = 1 << 20;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(image) = Image::from_bytes(bytes.to_vec()) else { return };
    let (height, width) = (image.height(), image.width());
    if image.format() == "JPEG" || height * width > MAX_VALUES {
        return;
    }
    let ctx = &mut Context::new(0);
    let (top, left) = (bytes.len() % height, bytes.len() / 7 % width);
    let (rows, columns) = ((height - top).div_ceil(2), (width - left).div_ceil(2));
    // The places of the crop's values among those of the whole, with `depth` to a pixel.
    let kept = move |depth: usize| {
        (top..top + rows).flat_map(move |y| (y * width + left) * depth..(y * width + left + columns) * depth)
    };

    let crop = image.clone().crop(top as i64, left as i64, rows, columns);
    let cropped = crop.to_pixels(ctx);
    if let Ok(whole) = image.to_pixels(ctx) {
        assert!(cropped.unwrap().into_iter().eq(kept(3).map(|at| whole[at])));
    }
    let _ = image.clone().upright();

    let Ok(raster) = Raster::from_image(&image) else { return };
    let (channels, raster) = (raster.channels(), raster.channels_last().cast::<f64>());
    if channels * height * width > MAX_VALUES {
        return;
    }
    let cropped = raster.clone().follow(&crop).unwrap().to_values(ctx);
    if let Ok(whole) = raster.to_values(ctx) {
        let cropped = cropped.unwrap().into_iter().map(f64::to_bits);
        assert!(cropped.eq(kept(channels).map(|at| whole[at].to_bits())));
    }
});
