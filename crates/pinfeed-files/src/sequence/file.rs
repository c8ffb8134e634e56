//! One file of a stream, plain or compressed.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use pinfeed_core::Result;
use pinfeed_core::internal::is_passing;

use crate::{Blob, Bytes, Packing, Storage};

const BUFFER_BYTES: usize = 64 << 10;

/// A file that is read and never mapped, so that none of it counts as the process's memory.
#[derive(Clone)]
pub struct StreamFile {
    /// As it is stored.
    pub blob: Blob,
    /// How it is compressed.
    pub packing: Option<Packing>,
    /// As [`Blob::sample_hash`] gives it.
    pub hash: u64,
}

impl StreamFile {
    /// Opens it, and gives its first bytes as they are stored.
    pub fn open(path: &Path) -> Result<(Self, Bytes)> {
        let blob = Blob::open(path, Storage::default())?.unmapped();
        let (hash, head) = blob.sample_hash()?;
        Ok((Self { packing: Packing::of(&head), hash, blob }, head))
    }

    /// All that it holds, from the start.
    pub fn contents(&self) -> io::Result<Box<dyn BufRead + Send>> {
        let stored = self.blob.onward(0..self.blob.len());
        let decoder: Box<dyn Read + Send> = match self.packing {
            None => return Ok(Box::new(stored)),
            Some(Packing::Gzip) => Box::new(MultiGzDecoder::new(stored)),
            #[cfg(feature = "zstd")]
            Some(Packing::Zstd) => {
                let mut decoder = zstd::Decoder::with_buffer(stored)?;
                // As `zstd --long=31` writes, which some corpora use.
                decoder.window_log_max(31)?;
                Box::new(decoder)
            }
            #[cfg(not(feature = "zstd"))]
            Some(Packing::Zstd) => return Err(crate::inflated::needs_zstd()),
        };
        Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, Explained(decoder))))
    }
}

struct Explained<R>(R);

impl<R: Read> Read for Explained<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|cause| match cause {
            _ if is_passing(&cause) => cause,
            _ => io::Error::other(format!("the compressed file is damaged or cut short: {cause}")),
        })
    }
}
