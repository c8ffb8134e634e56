//! From priorities to the masses that the tree holds, and from masses to importance weights.

use pinfeed_core::{Error, Result};

/// Up to this, the power of every `f32` above zero is above zero too, and their sums are finite.
pub(crate) const MAX_ALPHA: f64 = 4.0;

/// What a priority must be, for messages.
pub(crate) const RULE: &str = "a priority must be finite and not negative";

/// `priority` to the power `alpha`, or `None` if it breaks the [`RULE`].
pub(crate) fn mass(priority: f32, alpha: f64) -> Option<f64> {
    (priority.is_finite() && priority >= 0.0).then(|| f64::from(priority).powf(alpha))
}

/// The importance weight of an item that is drawn `odds` times as often as the rarest.
pub(crate) fn weight(odds: f64, beta: f64) -> f32 {
    odds.powf(-beta) as f32
}

pub(crate) fn check_beta(beta: f64) -> Result<()> {
    match beta {
        0.0..=1.0 => Ok(()),
        _ => Err(Error::argument(format!("`beta` is {beta}; it must be from 0 to 1"))),
    }
}
