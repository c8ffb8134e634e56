//! What every split refuses.

use crate::{Error, Result};

pub(super) fn check_fractions(fractions: &[f64]) -> Result<()> {
    let total: f64 = fractions.iter().sum();
    if fractions.iter().all(|&fraction| fraction >= 0.0) && (total - 1.0).abs() <= 1e-6 {
        return Ok(());
    }
    Err(Error::argument(format!(
        "the fractions of a split must be at least 0 and add up to 1, and {fractions:?} do not"
    )))
}

/// A file may claim any number of empty rows. A split holds each index `copies` times.
pub(super) fn check_memory(len: usize, copies: usize) -> Result<()> {
    let reserved = Vec::<usize>::new().try_reserve_exact(len.saturating_mul(copies));
    reserved.map_err(|_| Error::argument(format!("there is no memory to split {len} samples")))
}
