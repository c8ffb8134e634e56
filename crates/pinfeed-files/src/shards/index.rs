//! One shard's members, grouped into samples.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use pinfeed_core::{BoxError, Result};
use xxhash_rust::xxh3::Xxh3;

use super::scan::{TarFile, split_name};
use crate::arena::Arena;
use crate::storage::has_disk_cache;
use crate::{Blob, Storage, url};

pub struct Shard {
    file: Blob,
    /// Each sample's key in UTF-8, in the order in which the keys first occur.
    keys: Arena,
    /// Sample by sample, and in the archive's order within each.
    members: Vec<Member>,
    /// For each sample, the index in `members` after its last.
    ends: Vec<u32>,
    extensions: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Member {
    offset: u64,
    len: u32,
    /// An index into the shard's `extensions`.
    extension: u32,
}

impl Member {
    pub fn range(&self) -> Range<u64> {
        self.offset..self.offset + u64::from(self.len)
    }
}

impl Shard {
    pub fn open(path: &Path, storage: Storage) -> Result<Self> {
        let (file, found) = super::members::open(path, storage)?;
        Self::group(file.clone(), &found).map_err(|cause| file.error(cause))
    }

    /// A sample's members need not be neighbours: `tar` stores a folder's files in any order.
    fn group(file: Blob, found: &[TarFile]) -> Result<Self, BoxError> {
        if u32::try_from(found.len()).is_err() {
            return Err("a shard may have at most 4 billion members".into());
        }
        let (mut keys, mut extensions) = (Numbering::default(), Numbering::default());
        let mut members = Vec::with_capacity(found.len());
        for TarFile { name, data } in found {
            let Some((key, extension)) = split_name(name) else { continue };
            let len = (data.end - data.start)
                .try_into()
                .map_err(|_| format!("the member {name:?} is over 4 GiB"))?;
            let extension = extensions.number(extension.to_ascii_lowercase());
            members.push((keys.number(key), Member { offset: data.start, len, extension }));
        }

        let mut names: Vec<_> = members.iter().map(|(sample, member)| (*sample, member.extension)).collect();
        names.sort_unstable();
        if let Some(&[(sample, extension), _]) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            let name = format!("{}.{}", keys.values[sample as usize], extensions.values[extension as usize]);
            return Err(format!("the member {name:?} appears twice").into());
        }

        members.sort_by_key(|(sample, _)| *sample);
        let mut ends = vec![0; keys.values.len()];
        (1..).zip(&members).for_each(|(end, (sample, _))| ends[*sample as usize] = end);
        let mut key_arena = Arena::default();
        keys.values.iter().for_each(|key| key_arena.push(key.as_bytes()));
        key_arena.shrink_to_fit();
        let members = members.iter().map(|(_, member)| *member).collect();
        Ok(Self { file, keys: key_arena, members, ends, extensions: extensions.values })
    }

    pub fn file(&self) -> &Blob {
        &self.file
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn key(&self, sample: usize) -> &str {
        str::from_utf8(self.keys.get(sample)).expect("keys are stored as text")
    }

    pub fn members(&self, sample: usize) -> &[Member] {
        let start = sample.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.members[start as usize..self.ends[sample] as usize]
    }

    /// The range that is read for a member. A disk cache gets its neighbours with it, as one entry.
    pub fn to_read(&self, sample: usize, member: &Member) -> Range<u64> {
        let own = member.range();
        let holds_it = |span: &Range<u64>| span.start <= own.start && own.end <= span.end;
        let is_cached = url::is_url(self.file.path()) && has_disk_cache();
        is_cached.then(|| spans(self.members(sample)).find(holds_it)).flatten().unwrap_or(own)
    }

    /// Those that any of its members has.
    pub fn extensions(&self) -> &[String] {
        &self.extensions
    }

    pub fn extension(&self, member: &Member) -> &str {
        &self.extensions[member.extension as usize]
    }

    /// Keys and sizes, but not offsets: those change with the tar format.
    pub fn hash_into(&self, hasher: &mut Xxh3) {
        hasher.update(&self.keys.fingerprint().to_le_bytes());
        self.members.iter().for_each(|member| hasher.update(&member.len.to_le_bytes()));
    }
}

/// The parts of the file that hold `members`, with neighbours joined across their headers.
pub fn spans(members: &[Member]) -> impl Iterator<Item = Range<u64>> {
    const LARGEST_GAP: u64 = 4096;
    members
        .chunk_by(|a, b| (a.range().end..a.range().end + LARGEST_GAP).contains(&b.range().start))
        .map(|run| run[0].range().start..run[run.len() - 1].range().end)
}

/// Numbers values in the order in which they first occur.
#[derive(Default)]
struct Numbering<T> {
    values: Vec<T>,
    numbers: HashMap<T, u32>,
}

impl<T: Clone + Eq + std::hash::Hash> Numbering<T> {
    fn number(&mut self, value: T) -> u32 {
        *self.numbers.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() as u32 - 1
        })
    }
}
