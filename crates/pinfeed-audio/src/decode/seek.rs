//! Finding a sample in a file whose frames or pages say where they are.

use super::error::Result;

/// A position in a file, and the number of the sample that decoding from there starts with.
#[derive(Clone, Copy)]
pub struct Mark {
    pub byte: u64,
    pub sample: u64,
}

/// Walking over this many bytes costs about as much as another probe.
const NEAR_BYTES: u64 = 16 << 10;

/// A mark at or shortly before `sample`, which lies between `low` and `high`.
///
/// `probe` gives the first mark in a range of bytes.
pub fn seek(
    sample: u64,
    mut low: Mark,
    mut high: Mark,
    mut probe: impl FnMut(std::ops::Range<u64>) -> Result<Option<Mark>>,
) -> Result<Mark> {
    // Bit rates are even enough to aim by. Halving takes over for a file in which they are not.
    for probes in 0.. {
        let bytes = high.byte.saturating_sub(low.byte);
        let share = sample.saturating_sub(low.sample) as f64 / high.sample.saturating_sub(low.sample) as f64;
        let aim = (bytes as f64 * share.min(1.0)) as u64;
        if bytes <= NEAR_BYTES || aim <= NEAR_BYTES / 2 && sample - low.sample < 1 << 16 {
            break;
        }
        let from = low.byte + if probes < 4 { aim.saturating_sub(NEAR_BYTES / 2).max(1) } else { bytes / 2 };
        match probe(from..high.byte)? {
            Some(mark) if mark.sample <= sample => low = mark,
            Some(mark) => high = Mark { byte: from, sample: mark.sample },
            None => high.byte = from,
        }
    }
    Ok(low)
}
