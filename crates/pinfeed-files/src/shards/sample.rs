//! One sample of a shard, and its members.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crossbeam_utils::CachePadded;
use pinfeed_core::{Error, Result};

use super::index::Shard;
use crate::{Bytes, Stamp};

/// One thread's hold on all the shards. Its samples count their references on a cache line of their own.
pub(super) type Handle = Arc<CachePadded<Arc<[Shard]>>>;

/// One sample of [`TarShards`](crate::TarShards). A member is read only when it is asked for.
#[derive(Clone)]
pub struct TarSample {
    pub(super) shards: Handle,
    /// Of its shard.
    pub(super) number: usize,
    pub(super) position: usize,
}

impl TarSample {
    fn index(&self) -> &Shard {
        &self.shards[self.number]
    }

    /// The part of their names that the sample's members share.
    pub fn key(&self) -> &str {
        self.index().key(self.position)
    }

    /// The members' extensions in lower case, such as `jpg` or `seg.png`, in the shard's order.
    pub fn extensions(&self) -> impl Iterator<Item = &str> {
        self.index().members(self.position).iter().map(|member| self.index().extension(member))
    }

    /// The member with this extension, in any letter case. If there is none, the error names the key.
    pub fn read(&self, extension: &str) -> Result<Bytes> {
        let position = self.extensions().position(|found| found.eq_ignore_ascii_case(extension));
        let position = position.ok_or_else(|| missing_member(self, &format!("{extension:?} member")))?;
        let (file, member) = (self.index().file(), &self.index().members(self.position)[position]);
        if file.as_slice().is_some() {
            return Ok(Bytes::from_owner(MemberView(self.clone(), member.range())));
        }
        let (Range { start, end }, read) = (member.range(), self.index().to_read(self.position, member));
        Ok(file.read(read.clone())?.slice((start - read.start) as usize..(end - read.start) as usize))
    }

    /// The tar file that holds the sample.
    pub fn shard(&self) -> &Path {
        self.index().file().path()
    }
}

/// A member of a shard that is mapped or in RAM.
struct MemberView(TarSample, Range<u64>);

impl AsRef<[u8]> for MemberView {
    fn as_ref(&self) -> &[u8] {
        let Self(sample, Range { start, end }) = self;
        &sample.index().file().as_slice().expect("the shard is in memory")[*start as usize..*end as usize]
    }
}

/// The version of its shard, unless that has changed since it was opened, and its position there.
pub fn place_of(sample: &TarSample) -> Option<(Stamp, usize)> {
    Some((sample.index().file().stamp()?, sample.position))
}

/// The error for a sample that has no `what`.
pub fn missing_member(sample: &TarSample, what: &str) -> Error {
    let (key, found) = (sample.key(), sample.extensions().take(24).collect::<Vec<_>>());
    Error::file(sample.shard(), format!("the sample {key:?} has no {what}, only {found:?}"))
}

impl fmt::Debug for TarSample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let extensions: Vec<_> = self.extensions().collect();
        f.debug_struct("TarSample").field("key", &self.key()).field("extensions", &extensions).finish()
    }
}
