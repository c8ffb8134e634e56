//! The calls of symphonia's decoders, and the way from what they give into a span.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use symphonia::core::audio::sample::Sample;
use symphonia::core::audio::{Audio, AudioBuffer, GenericAudioBufferRef};
use symphonia::core::codecs::audio::{AudioCodecId, AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Result as DecoderResult;
use symphonia::core::packet::PacketRef;
use symphonia::core::units::{Duration, Timestamp};

use super::error::Result;

/// Makes a decoder that trims nothing, from its codec's own `headers`.
pub fn new_decoder<D>(
    make: fn(&AudioCodecParameters, &AudioDecoderOptions) -> DecoderResult<D>,
    codec: AudioCodecId,
    headers: &[u8],
) -> Result<D> {
    let mut parameters = AudioCodecParameters::new();
    parameters.for_codec(codec).with_extra_data(headers.into());
    guarded(|| make(&parameters, &AudioDecoderOptions::default().gapless(false)))
        .map_err(|cause| format!("the header is damaged ({cause})").into())
}

pub fn decode<'a>(
    decoder: &'a mut impl AudioDecoder,
    packet: &[u8],
) -> Result<GenericAudioBufferRef<'a>, String> {
    guarded(move || {
        // Moved, so that the result may outlive the closure.
        let decoder = decoder;
        decoder.decode_ref(&PacketRef::new(0, Timestamp::ZERO, Duration::ZERO, packet))
    })
}

/// A damaged file may make a decoder panic, and is still only a bad sample.
fn guarded<T>(call: impl FnOnce() -> DecoderResult<T>) -> Result<T, String> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(result) => result.map_err(|error| error.to_string()),
        Err(_) => Err("the decoder cannot follow it".into()),
    }
}

/// A span that is filled from its start, with its channels side by side.
pub struct Output<'a> {
    /// The samples that are still missing.
    missing: Range<u64>,
    channels: usize,
    values: &'a mut [f32],
}

impl<'a> Output<'a> {
    pub fn new(start: u64, channels: usize, values: &'a mut [f32]) -> Self {
        Self { missing: start..start + (values.len() / channels) as u64, channels, values }
    }

    /// The same span, in a stream that has `samples` more before the sound's first.
    pub fn after(self, samples: u64) -> Self {
        Self { missing: self.missing.start + samples..self.missing.end + samples, ..self }
    }

    pub fn missing(&self) -> Range<u64> {
        self.missing.clone()
    }

    pub fn is_full(&self) -> bool {
        self.missing.is_empty()
    }

    /// Takes what it lacks from a packet that starts with the sample `first`, and leaves no gap.
    pub fn take(&mut self, first: i64, packet: &GenericAudioBufferRef<'_>) -> Result<()> {
        let skipped = usize::try_from(self.missing.start as i64 - first);
        match (skipped, packet) {
            _ if packet.num_planes() != self.channels => return Err("the number of channels changes".into()),
            (Ok(skipped), GenericAudioBufferRef::F32(packet)) => self.copy(packet, skipped, |value| value),
            (Ok(skipped), GenericAudioBufferRef::S32(packet)) => {
                self.copy(packet, skipped, |value| value as f32 / (1_u32 << 31) as f32);
            }
            _ => return Err(format!("the file is damaged: sample {} is missing", self.missing.start).into()),
        }
        Ok(())
    }

    pub fn fill_with_silence(self) {
        self.values.fill(0.0);
    }

    fn copy<S: Sample>(&mut self, packet: &AudioBuffer<S>, skipped: usize, convert: impl Fn(S) -> f32) {
        let len = packet.frames().saturating_sub(skipped).min(self.values.len() / self.channels);
        let values = self.values.split_off_mut(..len * self.channels).unwrap_or_default();
        for (channel, plane) in packet.iter_planes().enumerate() {
            let plane = plane.get(skipped..).unwrap_or_default();
            if self.channels == 1 {
                values.iter_mut().zip(plane).for_each(|(value, &sample)| *value = convert(sample));
            } else {
                let frames = values.chunks_exact_mut(self.channels);
                frames.zip(plane).for_each(|(frame, &sample)| frame[channel] = convert(sample));
            }
        }
        self.missing.start += len as u64;
    }
}
