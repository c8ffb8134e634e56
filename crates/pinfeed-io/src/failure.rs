//! Saying more about a read that failed, without hiding one that is worth another try.

use pinfeed_core::Error;
use pinfeed_core::internal::is_passing;

/// What `reword` makes of `error`. An I/O error that may pass stays as it is, since the loader knows it
/// by its type and not by its text.
#[cold]
pub fn explain(error: Error, reword: impl FnOnce(&Error) -> Error) -> Error {
    if is_passing(&error) { error } else { reword(&error) }
}

#[cfg(test)]
mod tests {
    use std::io;

    use super::*;

    #[test]
    fn a_read_that_timed_out_can_still_be_tried_again() {
        let reword = |error: &Error| Error::file("a.npy", format!("row 7: {}", error.reason()));
        let failed = |kind| explain(Error::file("a.npy", io::Error::from(kind)), reword);
        assert!(is_passing(&failed(io::ErrorKind::TimedOut)));
        assert!(failed(io::ErrorKind::NotFound).to_string().starts_with("a.npy: row 7: "));
    }
}
