//! The words for a file that is damaged, and for a sound one of a kind that is not read.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pinfeed_core::BoxError;

pub const CURE: &str = "save it again as an 8-bit RGB PNG or JPEG";

#[cold]
pub fn damaged(format: &str, cause: impl Display) -> BoxError {
    format!("the {format} is cut short or damaged: {cause}").into()
}

/// A decoder that panics has met a bad file, which a loader may be told to skip. It is no bug of the user's.
pub fn without_panic<T>(format: &str, decode: impl FnOnce() -> T) -> Result<T, BoxError> {
    catch_unwind(AssertUnwindSafe(decode))
        .map_err(|_| format!("the {format} is damaged in a way that made its decoder panic").into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_decoders_panic_is_an_error() {
        let error = super::without_panic::<()>("PNG", || panic!("index out of bounds")).unwrap_err();
        assert!(error.to_string().starts_with("the PNG is damaged"));
    }
}
