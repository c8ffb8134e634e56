//! What a sound may be. The page on sound states these too.

use std::ops::RangeInclusive;

const RATES: RangeInclusive<u32> = 100..=768_000;
const CHANNELS: RangeInclusive<usize> = 1..=64;
const MAX_HOURS: u64 = 100;
/// What is computed of one sound at any stage: 1 GiB of f32.
const MAX_VALUES: u64 = 1 << 28;

pub fn check_rate(rate: u32) -> Result<(), String> {
    if RATES.contains(&rate) {
        return Ok(());
    }
    Err(format!("the sample rate is {rate} Hz, and must be from {} to {}", RATES.start(), RATES.end()))
}

pub fn check_channels(channels: usize) -> Result<(), String> {
    if CHANNELS.contains(&channels) {
        return Ok(());
    }
    Err(format!("the sound has {channels} channels, and may have from 1 to {}", CHANNELS.end()))
}

/// The rate must have passed [`check_rate`].
pub fn check_duration(len: u64, rate: u32) -> Result<(), String> {
    let an_hour = 3600 * u64::from(rate);
    if len <= MAX_HOURS * an_hour {
        return Ok(());
    }
    Err(format!("the sound lasts {:.1} hours, and may last {MAX_HOURS}", len as f64 / an_hour as f64))
}

pub fn check_values(len: u64, channels: usize) -> Result<(), String> {
    if len.saturating_mul(channels as u64) <= MAX_VALUES {
        return Ok(());
    }
    Err(format!("{len} x {channels} values are needed, and one sample may have {MAX_VALUES}; crop the sound"))
}
