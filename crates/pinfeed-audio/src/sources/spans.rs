//! The part of its file that a manifest's row stands for.

use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::{Sound, SoundLength};

/// Manifests round their times, and programs disagree by a frame or two on an MP3's length.
const SLACK: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Deserialize)]
pub struct Span {
    pub offset: Option<Seconds>,
    pub duration: Option<Seconds>,
}

#[derive(Clone, Copy)]
pub struct Seconds(pub Duration);

impl<'de> Deserialize<'de> for Seconds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let seconds = f64::deserialize(deserializer)?;
        let time = Duration::try_from_secs_f64(seconds);
        time.map(Self).map_err(|_| D::Error::custom(format!("{seconds} is not a time in seconds from 0 on")))
    }
}

impl Span {
    pub fn cut(self, sound: Sound) -> Result<Sound, String> {
        let (has, start) = (sound.duration(), self.offset.map_or(Duration::ZERO, |offset| offset.0));
        let end = self.duration.map_or(has.max(start), |duration| start.saturating_add(duration.0));
        if start > has || end > has + SLACK {
            let [has, start, end] = [has, start, end].map(|time| time.as_secs_f64());
            return Err(format!(
                "the sound lasts {has:.2} s, and the span from {start:.2} to {end:.2} s is wanted"
            ));
        }
        let samples = |time| SoundLength::Time(time).at(sound.sample_rate()) as usize;
        let first = samples(start).min(sound.len());
        // With no offset, a duration that is about the file's only describes the file.
        let is_to_end = self.duration.is_none() || self.offset.is_none() && end + SLACK >= has;
        let len = if is_to_end { usize::MAX } else { samples(end - start) }.min(sound.len() - first);
        Ok(sound.crop(first, len))
    }
}
