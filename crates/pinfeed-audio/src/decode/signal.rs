//! A sound's rate, channels and length.

use crate::limits;

/// What a header says.
#[derive(Clone, Copy)]
pub struct Signal {
    pub rate: u32,
    pub channels: usize,
    /// In samples of each channel.
    pub len: u64,
}

impl Signal {
    pub fn check(&self) -> Result<(), String> {
        limits::check_rate(self.rate)?;
        limits::check_channels(self.channels)?;
        limits::check_duration(self.len, self.rate)
    }
}
