//! A compressed file as the bytes that it holds, which are inflated whole and kept as a block.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use parking_lot::{Condvar, Mutex};

use crate::storage::{Block, Content, MAX_BLOCK_BYTES, check_block_size};
use crate::{Blob, Bytes, Stamp, Storage};

/// How many files are being inflated.
static AT_WORK: Mutex<usize> = Mutex::new(0);
static ONE_ENDED: Condvar = Condvar::new();

/// How a shard is compressed.
#[derive(Clone, Copy, Debug)]
pub enum Packing {
    /// One member or several.
    Gzip,
    /// One frame or several.
    Zstd,
}

impl Packing {
    /// That of a file which starts with `head`.
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, 8, ..] => Some(Self::Gzip),
            // A frame, or one to be skipped, as `pzstd` starts with.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    /// What `file` holds. Unless its length is known, it is inflated now.
    pub fn open(self, file: Blob, len: Option<u64>, storage: Storage) -> io::Result<Blob> {
        check(file.len().max(len.unwrap_or(0)))?;
        let mut inflated = Inflated { file: file.clone(), packing: self, len, block: Block::default() };
        inflated.len = Some(len.map_or_else(|| inflated.bytes().map(|bytes| bytes.len() as u64), Ok)?);
        Blob::of_content(file.path(), inflated, storage)
    }

    /// The decoder, and the length that the file gives, which may be too low.
    fn decoder(self, packed: &[u8]) -> io::Result<(Box<dyn Read + '_>, u64)> {
        match self {
            Self::Gzip => {
                let len = packed.last_chunk().map_or(0, |&len| u32::from_le_bytes(len));
                Ok((Box::new(MultiGzDecoder::new(packed)), len.into()))
            }
            #[cfg(feature = "zstd")]
            Self::Zstd => {
                let len = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten().unwrap_or(0);
                Ok((Box::new(zstd::Decoder::with_buffer(packed)?), len))
            }
            #[cfg(not(feature = "zstd"))]
            Self::Zstd => Err(needs_zstd()),
        }
    }
}

#[cfg(not(feature = "zstd"))]
pub fn needs_zstd() -> io::Error {
    io::Error::other("the file is compressed with zstd, which needs pinfeed's feature `zstd`")
}

fn check(bytes: u64) -> io::Result<()> {
    check_block_size("inflated, the shard", bytes).map_err(io::Error::other)
}

struct Inflated {
    file: Blob,
    packing: Packing,
    len: Option<u64>,
    block: Block<Vec<u8>>,
}

impl Inflated {
    fn bytes(&self) -> io::Result<Arc<Vec<u8>>> {
        self.block.get(|| {
            let bytes = in_turn(|| self.inflate())?;
            let len = bytes.len() as u64;
            Ok((bytes, len))
        })
    }

    fn inflate(&self) -> io::Result<Vec<u8>> {
        let packed = self.file.read_unnamed(0..self.file.len())?;
        let (decoder, given) = self.packing.decoder(&packed)?;
        check(given)?;
        let mut bytes = Vec::new();
        // A cut file's last bytes are no length.
        bytes.try_reserve_exact(self.len.unwrap_or(given.min(8 * self.file.len())) as usize)?;
        decoder.take(self.len.unwrap_or(MAX_BLOCK_BYTES) + 1).read_to_end(&mut bytes).map_err(|cause| {
            match cause.kind() {
                io::ErrorKind::OutOfMemory => cause,
                _ => io::Error::other(format!("the compressed shard is damaged or cut short: {cause}")),
            }
        })?;
        check(bytes.len() as u64)?;
        bytes.shrink_to_fit();
        match self.len {
            Some(len) if len != bytes.len() as u64 => {
                Err(io::Error::other(format!("the shard does not inflate to {len} bytes")))
            }
            _ => Ok(bytes),
        }
    }
}

/// One a core at a time, since each takes memory that no budget has counted yet.
fn in_turn<T>(work: impl FnOnce() -> T) -> T {
    struct Turn;
    impl Drop for Turn {
        fn drop(&mut self) {
            *AT_WORK.lock() -= 1;
            ONE_ENDED.notify_one();
        }
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut at_work = AT_WORK.lock();
    ONE_ENDED.wait_while(&mut at_work, |at_work| *at_work >= cores);
    *at_work += 1;
    drop(at_work);
    let _turn = Turn;
    work()
}

impl Content for Inflated {
    fn len(&self) -> u64 {
        self.len.unwrap_or(0)
    }

    fn stamp(&self) -> Option<Stamp> {
        self.file.stamp()
    }

    /// A copy, since a view would keep the whole block from being freed.
    fn read(&self, range: Range<u64>) -> io::Result<Bytes> {
        Ok(self.bytes()?[range.start as usize..range.end as usize].to_vec().into())
    }

    fn will_need(&self, _: &mut dyn Iterator<Item = Range<u64>>) {
        if !self.block.is_held() {
            self.file.plan(&mut std::iter::once(0..self.file.len()));
        }
    }
}
