//! A region of a still WebP, through libwebp, which stops after its last row and colours only its pixels.

use std::ops::Range;

use libwebp_sys::{
    VP8StatusCode, WEBP_CSP_MODE, WebPDecode, WebPDecoderConfig, WebPGetFeatures, WebPRGBABuffer,
};
use pinfeed_core::BoxError;

use crate::geometry::Rect;

/// The region to decode so that `rect` has the pixels of the whole picture, unless the file is an animation.
///
/// Chroma is halved, and is filtered as if the picture ended at the region's edge.
pub fn region_for(bytes: &[u8], rect: &Rect, (height, width): (usize, usize)) -> Option<Rect> {
    let mut features = WebPDecoderConfig::new().ok()?.input;
    // SAFETY: it reads these bytes, and writes the features.
    let status = unsafe { WebPGetFeatures(bytes.as_ptr(), bytes.len(), &raw mut features) };
    let is_still = status == VP8StatusCode::VP8_STATUS_OK && features.has_animation == 0;
    let widened =
        |span: &Range<usize>, limit: usize| span.start.saturating_sub(1) & !1..limit.min(span.end + 2);
    (is_still && (features.height as usize, features.width as usize) == (height, width))
        .then(|| Rect { x: widened(&rect.x, width), y: widened(&rect.y, height) })
}

/// Sets `rgb` to the pixels in a region from [`region_for`].
pub fn decode(bytes: &[u8], region: &Rect, rgb: &mut [u8]) -> Result<(), BoxError> {
    let mut config = WebPDecoderConfig::new().or(Err("libwebp has another version than its header"))?;
    let options = &mut config.options;
    (options.use_cropping, options.crop_left, options.crop_top) =
        (1, region.x.start as i32, region.y.start as i32);
    (options.crop_width, options.crop_height) = (region.x.len() as i32, region.y.len() as i32);
    (config.output.colorspace, config.output.is_external_memory) = (WEBP_CSP_MODE::MODE_RGB, 1);
    config.output.u.RGBA =
        WebPRGBABuffer { rgba: rgb.as_mut_ptr(), stride: 3 * region.x.len() as i32, size: rgb.len() };
    // SAFETY: it reads these bytes, and writes only within the buffer, whose size it checks. With memory of
    // ours, it leaves nothing to free.
    match unsafe { WebPDecode(bytes.as_ptr(), bytes.len(), &raw mut config) } {
        VP8StatusCode::VP8_STATUS_OK => Ok(()),
        VP8StatusCode::VP8_STATUS_NOT_ENOUGH_DATA | VP8StatusCode::VP8_STATUS_SUSPENDED => {
            Err("it ends among its pixels".into())
        }
        status => Err(format!("libwebp reports {status:?}").into()),
    }
}
