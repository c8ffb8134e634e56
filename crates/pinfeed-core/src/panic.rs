//! Turning a panic in the user's code into a value.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `call`. If it panics, the error reads "panicked: " and the message.
#[inline]
pub(crate) fn catch<T>(call: impl FnOnce() -> T) -> Result<T, String> {
    // What a panic leaves half done belongs to a batch that is reported as failed, never delivered.
    catch_unwind(AssertUnwindSafe(call)).map_err(|payload| {
        let text =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        format!("panicked: {}", text.unwrap_or("(no message)"))
    })
}
