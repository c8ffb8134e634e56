//! A Vorbis decoder that a thread keeps, as making one takes longer than decoding a second of sound.

use std::cell::Cell;

use symphonia::core::audio::GenericAudioBufferRef;
use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::codecs::audio::well_known::CODEC_ID_VORBIS;
use symphonia::default::codecs::VorbisDecoder;

use crate::decode::error::Result;
use crate::decode::packet::{decode, new_decoder};

thread_local! {
    /// The files of a data set mostly come from one encoder, and have the same headers.
    static KEPT: Cell<Option<Box<Vorbis>>> = const { Cell::new(None) };
}

pub struct Vorbis {
    headers: Vec<u8>,
    decoder: VorbisDecoder,
    /// By a packet's first byte, which holds its mode. 0 where that has not been seen.
    half_blocks: [u16; 256],
}

impl Vorbis {
    /// Lends `work` a decoder for the identification and the setup packet in `headers`.
    pub fn with<T>(headers: &[u8], work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut vorbis = match KEPT.take().filter(|kept| kept.headers == headers) {
            Some(kept) => kept,
            None => {
                let decoder = new_decoder(VorbisDecoder::try_new, CODEC_ID_VORBIS, headers)?;
                Box::new(Self { headers: headers.into(), decoder, half_blocks: [0; 256] })
            }
        };
        // One that has failed is not kept.
        let result = work(&mut vorbis)?;
        KEPT.set(Some(vorbis));
        Ok(result)
    }

    /// Half the size of the packet's block. Two packets in a row give the mean of theirs in samples.
    ///
    /// This may make the decoder forget the packet before.
    pub fn half_block(&mut self, packet: &[u8]) -> Result<i64> {
        let first_byte = usize::from(packet[0]);
        if self.half_blocks[first_byte] == 0 {
            self.half_blocks[first_byte] = self.start_with(packet)? as u16;
        }
        Ok(self.half_blocks[first_byte].into())
    }

    /// Decodes a packet that only the next will make sound of. Returns half the size of its block.
    pub fn start_with(&mut self, packet: &[u8]) -> Result<usize> {
        self.decoder.reset();
        Ok(self.decode(packet)?.frames())
    }

    pub fn decode(&mut self, packet: &[u8]) -> Result<GenericAudioBufferRef<'_>> {
        decode(&mut self.decoder, packet)
            .map_err(|cause| format!("a Vorbis packet is damaged ({cause})").into())
    }
}
