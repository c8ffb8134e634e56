//! The transforms, each of which only notes what to do.

use pinfeed_core::Context;

use super::description::{Operation, Stage, TransformError};
use super::{Sound, SoundLength};
use crate::decode::Signal;
use crate::limits;
use crate::resample::Ratio;

/// Computing a sound goes one call deeper for each.
const MAX_STAGES: usize = 256;

impl Sound {
    /// The `len` samples from `start` on, all of which must exist.
    #[must_use]
    pub fn crop(self, start: impl Into<SoundLength>, len: impl Into<SoundLength>) -> Self {
        let (start, len, has) = (self.samples(start), self.samples(len), self.signal().len);
        if start + len > has {
            let fault = format!("a crop takes samples {start} to {}, and the sound has {has}", start + len);
            return self.fail(TransformError::ThisSound(fault));
        }
        self.window(start as i64, len)
    }

    /// The `len` samples in the middle. A shorter sound gets silence at its end.
    #[must_use]
    pub fn center_crop(self, len: impl Into<SoundLength>) -> Self {
        let len = self.samples(len);
        let start = self.signal().len.saturating_sub(len) / 2;
        self.window(start as i64, len)
    }

    /// `len` samples from a start that is drawn evenly. A shorter sound gets silence at its end.
    #[must_use]
    pub fn random_crop(self, len: impl Into<SoundLength>, ctx: &mut Context) -> Self {
        let len = self.samples(len);
        let start = ctx.rng().below(self.signal().len.saturating_sub(len) as usize + 1);
        self.window(start as i64, len)
    }

    /// The first `len` samples. A shorter sound gets silence at its end.
    #[must_use]
    pub fn pad_or_trim(self, len: impl Into<SoundLength>) -> Self {
        let len = self.samples(len);
        self.window(0, len)
    }

    /// The first `len` samples. A shorter sound stays as it is.
    #[must_use]
    pub fn trim(self, len: impl Into<SoundLength>) -> Self {
        let len = self.samples(len).min(self.signal().len);
        self.window(0, len)
    }

    /// Adds silence at both ends.
    #[must_use]
    pub fn pad(self, before: impl Into<SoundLength>, after: impl Into<SoundLength>) -> Self {
        let before = self.samples(before);
        let len = before + self.signal().len + self.samples(after);
        self.window(-(before as i64), len)
    }

    /// Changes the sample rate, with the filter and the length of torchaudio's `resample`.
    #[must_use]
    pub fn resample(self, sample_rate: u32) -> Self {
        let signal = self.signal();
        if let Err(fault) = limits::check_rate(sample_rate) {
            return self.fail(TransformError::AnySound(fault));
        }
        if sample_rate == signal.rate {
            return self;
        }
        let ratio = Ratio::new(signal.rate, sample_rate);
        self.then(
            Operation::Resample(ratio),
            Signal { rate: sample_rate, len: ratio.len_after(signal.len), ..signal },
        )
    }

    /// The mean of the channels. Before [`resample`](Self::resample), it saves work.
    #[must_use]
    pub fn mono(self) -> Self {
        let signal = self.signal();
        if signal.channels == 1 { self } else { self.then(Operation::Mono, Signal { channels: 1, ..signal }) }
    }

    /// One channel, counted from 0.
    #[must_use]
    pub fn channel(self, number: usize) -> Self {
        let signal = self.signal();
        if number >= signal.channels {
            let fault = format!("there is no channel {number}, as the sound has {}", signal.channels);
            return self.fail(TransformError::ThisSound(fault));
        }
        self.then(Operation::Channel(number), Signal { channels: 1, ..signal })
    }

    /// Multiplies the samples by `factor`, and clips none.
    #[must_use]
    pub fn gain(self, factor: f32) -> Self {
        if !factor.is_finite() {
            return self.fail(TransformError::AnySound(format!("a gain must be finite, and is {factor}")));
        }
        let signal = self.signal();
        self.then(Operation::Gain(factor), signal)
    }

    /// Gives it torchaudio's shape, `[channels, samples]`, even for one channel.
    ///
    /// [`Padded`](pinfeed_core::Padded) fills up the first axis, so leave this out where lengths differ.
    #[must_use]
    pub fn time_last(self) -> Self {
        Self { is_time_last: true, ..self }
    }

    fn samples(&self, len: impl Into<SoundLength>) -> u64 {
        len.into().at(self.sample_rate())
    }

    fn window(self, start: i64, len: u64) -> Self {
        let signal = self.signal();
        match limits::check_duration(len, signal.rate) {
            Ok(()) if (start, len) == (0, signal.len) => self,
            Ok(()) => self.then(Operation::Window(start), Signal { len, ..signal }),
            Err(fault) => self.fail(TransformError::ThisSound(fault)),
        }
    }

    fn then(mut self, operation: Operation, signal: Signal) -> Self {
        if self.stages.len() == MAX_STAGES {
            return self.fail(TransformError::AnySound(format!("a sound may have {MAX_STAGES} transforms")));
        }
        self.stages.push(Stage { operation, signal });
        self
    }

    /// The sound stays as it is, so later transforms need not care.
    #[cold]
    fn fail(mut self, fault: TransformError) -> Self {
        self.fault.get_or_insert_with(|| fault.into());
        self
    }
}
