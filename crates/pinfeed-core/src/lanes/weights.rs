//! When a lane's mixtures took up new weights.
//!
//! A resumed lane draws again what its later stages held, and must do so with the weights of that time.

/// From `time` on, `mixture` has used the weights with this number.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Switch {
    /// The number of its first ingredient.
    pub mixture: u64,
    pub weights: u64,
    /// The laps that the mixture was inside, and then its draws.
    pub time: Vec<u64>,
}

/// The place of the switch that holds at `time`. Before any, the first weights do.
pub(super) fn in_force(switches: &[Switch], mixture: u64, time: &[u64]) -> Option<usize> {
    switches.iter().rposition(|switch| switch.mixture == mixture && *switch.time <= *time)
}
