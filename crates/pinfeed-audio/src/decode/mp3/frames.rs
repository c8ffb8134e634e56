//! Finding an MP3's frames by number, which they do not carry.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use pinfeed_files::Stamp;

use super::header::Header;
use crate::decode::reader::Reader;

/// An index has the position of one in so many frames.
const FRAMES_A_MARK: u64 = 64;
/// 64 MiB, which hold 3,800 hours at 44.1 kHz.
const MAX_KEPT_MARKS: usize = 8 << 20;
/// The places at which a file is checked for a constant bit rate.
const PROBES: u64 = 8;

/// The indexes of files that are not in memory, so that each is walked once; and their total size.
static KEPT: LazyLock<Mutex<(HashMap<Stamp, Index>, usize)>> = LazyLock::new(Mutex::default);

/// The frames that hold a file's sound.
pub struct Frames {
    pub bytes: Range<u64>,
    pub first: Header,
}

#[derive(Clone)]
pub struct Index {
    pub count: u64,
    marks: Arc<[u64]>,
}

/// The header at `byte`, if two more of its kind or the `end` follow. Other bytes may look like one header.
pub fn run_at(reader: &mut Reader<'_>, mut byte: u64, end: u64) -> io::Result<Option<Header>> {
    let Some(first) = reader.array(byte)?.and_then(Header::parse) else { return Ok(None) };
    byte += first.bytes;
    for _ in 0..2 {
        match reader.array(byte)?.and_then(Header::parse) {
            _ if byte == end => break,
            Some(next) if next.rate == first.rate => byte += next.bytes,
            _ => return Ok(None),
        }
    }
    Ok(Some(first))
}

impl Frames {
    /// The whole frame at `byte`, or else the next one. Tags and stray bytes lie between joined files.
    pub fn next(&self, reader: &mut Reader<'_>, byte: u64) -> io::Result<Option<(u64, Header)>> {
        let end = self.bytes.end;
        let found = match reader.array(byte)?.and_then(Header::parse) {
            Some(header) if header.rate == self.first.rate => Some((byte, header)),
            _ => reader.find(byte..end, 0xff, |reader, byte| {
                Ok(run_at(reader, byte, end)?.map(|run| (byte, run)))
            })?,
        };
        match found {
            Some((_, header)) if (header.rate, header.channels) != (self.first.rate, self.first.channels) => {
                Err(io::Error::other(format!(
                    "the MP3 changes its sample rate or its channels at byte {byte}"
                )))
            }
            _ => Ok(found.filter(|(byte, header)| byte + header.bytes <= end)),
        }
    }

    /// Where a frame is if the bit rate is constant.
    pub fn by_arithmetic(&self, reader: &mut Reader<'_>, number: u64) -> io::Result<Option<u64>> {
        let (about, end) = (self.bytes.start + self.first.bytes_of(number), self.bytes.end);
        reader.find(about.saturating_sub(2).max(self.bytes.start)..about + 3, 0xff, |reader, byte| {
            Ok(run_at(reader, byte, end)?.filter(|run| run.bit_rate == self.first.bit_rate).and(Some(byte)))
        })
    }

    /// The number of frames, if they lie as a constant bit rate would put them.
    pub fn count_if_constant(&self, reader: &mut Reader<'_>) -> io::Result<Option<u64>> {
        let frame_bytes = self.first.bytes_of(1 << 20) as f64 / f64::from(1 << 20);
        let count = ((self.bytes.end - self.bytes.start + 2) as f64 / frame_bytes) as u64;
        for probe in 1..=PROBES {
            if self.by_arithmetic(reader, count.saturating_sub(1) * probe / PROBES)?.is_none() {
                return Ok(None);
            }
        }
        Ok(Some(count))
    }

    /// Walks over all headers, unless this process has done that before.
    pub fn index(&self, reader: &mut Reader<'_>) -> io::Result<Index> {
        let stamp = reader.file().stamp().filter(Stamp::is_settled);
        if let Some(index) = stamp.and_then(|stamp| KEPT.lock().0.get(&stamp).cloned()) {
            return Ok(index);
        }
        let (mut position, mut count, mut marks) = (self.bytes.start, 0, Vec::new());
        while let Some((byte, header)) = self.next(reader, position)? {
            if count % FRAMES_A_MARK == 0 {
                marks.push(byte);
            }
            (position, count) = (byte + header.bytes, count + 1);
        }
        let index = Index { count, marks: marks.into() };
        if let Some(stamp) = stamp {
            let (indexes, size) = &mut *KEPT.lock();
            if *size < MAX_KEPT_MARKS && indexes.insert(stamp, index.clone()).is_none() {
                *size += index.marks.len() + size_of::<(Stamp, Index)>() / 4;
            }
        }
        Ok(index)
    }
}

impl Index {
    /// The number and the position of a frame at or shortly before that of `number`, which exists.
    pub fn mark_before(&self, number: u64) -> (u64, u64) {
        (number - number % FRAMES_A_MARK, self.marks[(number / FRAMES_A_MARK) as usize])
    }
}
