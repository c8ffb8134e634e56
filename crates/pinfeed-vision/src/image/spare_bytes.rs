//! What a file holds beyond its pixels.

use pinfeed_core::Context;

use crate::Image;

impl Image {
    /// For `pinfeed check`: how many bytes a JPEG that loads has between its last pixel's and its end marker.
    ///
    /// It is 0 for a few, and for any other file. The whole scan is read again.
    #[doc(hidden)]
    pub fn spare_bytes(&self, ctx: &mut Context) -> usize {
        let jpeg = self.source().file().and_then(|file| file.seekable());
        jpeg.and_then(|jpeg| ctx.scratch().get::<pinfeed_jpeg::Decoder>().spare_bytes(jpeg).ok()).unwrap_or(0)
    }
}
