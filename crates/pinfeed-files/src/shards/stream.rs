//! Tar shards read from start to end, with no table of their members.

use std::fmt;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfeed_core::internal::hash_values;
use pinfeed_core::{BoxError, Error, Lanes, Part, PartReader, Positions, Result, StreamSource};
use tar::{Archive, EntryType};

use super::pattern::shard_paths;
use super::scan::{BLOCK, CAUSES_OF_ZEROS, MAX_HEADER_BYTES, is_end_marker, is_sparse, split_name, text_of};
use crate::sequence::{StreamFile, Tee};
use crate::{Bytes, identify_impostor, open_each};

const MAX_SAMPLE_BYTES: u64 = 1 << 30;

/// One sample of tar shards that are read in sequence: neighbouring members that share a key.
#[derive(Clone)]
pub struct TarRecord(Arc<Members>);

struct Members {
    shard: Arc<Path>,
    key: String,
    members: Vec<(String, Bytes)>,
}

impl TarRecord {
    /// The samples of a tar file, a folder of them or a pattern, plain or in gzip or zstd.
    ///
    /// Unlike [`TarShards`](crate::TarShards), this reads nothing ahead of time and never holds a whole shard.
    pub fn lanes(path: impl AsRef<Path>) -> Result<Lanes<Self>> {
        let path = path.as_ref();
        let (paths, left_out) = shard_paths(path).map_err(|cause| Error::file(path, cause))?;
        if let Some(shard) = left_out {
            let cause = format!(
                "it has shards in subfolders, such as {shard:?}; give a pattern of those that you want"
            );
            return Err(Error::file(path, cause));
        }
        if paths.is_empty() {
            return Err(Error::file(path, "there are no tar files here"));
        }
        Ok(Lanes::new(Shards(open_each(path, &paths, open)?)))
    }

    /// The part of their names that its members share.
    pub fn key(&self) -> &str {
        &self.0.key
    }

    /// The members' extensions in lower case, such as `jpg` or `seg.png`, in the shard's order.
    pub fn extensions(&self) -> impl Iterator<Item = &str> {
        self.0.members.iter().map(|(extension, _)| &**extension)
    }

    /// The member with this extension, in any letter case. If there is none, the error names the key.
    pub fn read(&self, extension: &str) -> Result<Bytes> {
        let member = self.0.members.iter().find(|(found, _)| found.eq_ignore_ascii_case(extension));
        member.map(|(_, bytes)| bytes.clone()).ok_or_else(|| {
            let (key, found) = (self.key(), Vec::from_iter(self.extensions().take(24)));
            Error::file(
                &*self.0.shard,
                format!("the sample {key:?} has no {extension:?} member, only {found:?}"),
            )
        })
    }
}

impl fmt::Debug for TarRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let extensions = Vec::from_iter(self.extensions());
        f.debug_struct("TarRecord").field("key", &self.key()).field("extensions", &extensions).finish()
    }
}

struct Shards(Vec<(StreamFile, Arc<Tee<TarRecord>>)>);

#[allow(clippy::ptr_arg, reason = "it is mapped over a list of them")]
fn open(path: &PathBuf) -> Result<(StreamFile, Arc<Tee<TarRecord>>)> {
    let (file, head) = StreamFile::open(path)?;
    if let Some(cause) = identify_impostor(&head) {
        return Err(file.blob.error(cause));
    }
    let own = file.clone();
    let tee = Tee::new(move || {
        let mut samples =
            Samples { reader: own.contents()?, shard: own.blob.path().into(), length: 0, next: None };
        Ok(Box::new(std::iter::from_fn(move || samples.sample().transpose())))
    });
    Ok((file, tee))
}

impl StreamSource for Shards {
    type Item = TarRecord;

    fn parts(&self) -> Vec<Part> {
        self.0.iter().map(|(file, _)| Part::sequential(file.blob.len())).collect()
    }

    fn open(&self, part: usize, positions: Positions) -> Result<PartReader<TarRecord>, BoxError> {
        let (file, tee) = self.0[part].clone();
        Ok(Box::new(tee.read(positions).map(move |record| match record {
            Ok((number, sample)) => Ok((number, Ok(sample))),
            Err(cause) => Err(file.blob.error(cause).into()),
        })))
    }

    fn name(&self, part: usize, position: u64) -> Option<String> {
        Some(format!("{}[{position}]", self.0[part].0.blob.path().display()))
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(hash_values(self.0.iter().map(|(file, _)| file.hash)))
    }
}

struct Samples {
    reader: Box<dyn BufRead + Send>,
    shard: Arc<Path>,
    /// Of the archive so far. Archives that were joined with `cat` each count from 0.
    length: u64,
    /// The name and the size of a member whose header has been read. The inner `None` is the shard's end.
    next: Option<Option<(String, u64)>>,
}

impl Samples {
    fn sample(&mut self) -> io::Result<Option<(TarRecord, usize)>> {
        let (mut sample, mut bytes) = (None::<Members>, 0);
        loop {
            let header = self.next.take().map_or_else(|| self.header(), Ok)?;
            let Some((name, size)) = self.next.insert(header).clone() else { break };
            let Some((key, extension)) = split_name(&name) else {
                self.data(&name, size, &mut io::sink())?;
                continue;
            };
            let sample = sample.get_or_insert_with(|| Members {
                shard: self.shard.clone(),
                key: key.into(),
                members: Vec::new(),
            });
            if sample.key != key {
                break;
            }
            // An empty member takes memory too.
            bytes = size.saturating_add(bytes + BLOCK + name.len() as u64);
            if bytes > MAX_SAMPLE_BYTES {
                return Err(io::Error::other(format!("the sample {key:?} is over the limit of 1 GiB")));
            }
            let mut data = Vec::new();
            data.try_reserve_exact(size as usize)?;
            self.data(&name, size, &mut data)?;
            sample.members.push((extension.to_ascii_lowercase(), data.into()));
        }
        let Some(sample) = sample else { return Ok(None) };
        let mut extensions = Vec::from_iter(sample.members.iter().map(|(extension, _)| extension));
        extensions.sort_unstable();
        if let Some([extension, _]) = extensions.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(io::Error::other(format!("the member \"{}.{extension}\" appears twice", sample.key)));
        }
        Ok(Some((TarRecord(sample.into()), bytes as usize)))
    }

    /// Reads the member whose header was read last.
    fn data(&mut self, name: &str, size: u64, to: &mut impl io::Write) -> io::Result<()> {
        let padding = size.wrapping_neg() % BLOCK;
        let read = io::copy(&mut self.reader.by_ref().take(size), to)?
            + io::copy(&mut self.reader.by_ref().take(padding), &mut io::sink())?;
        if read < size.saturating_add(padding) {
            return Err(io::Error::other(format!(
                "the shard is cut short: it ends inside the member {name:?}"
            )));
        }
        (self.length, self.next) = (self.length + read, None);
        Ok(())
    }

    /// The name and the size of the next member. What is not a file has no name.
    fn header(&mut self) -> io::Result<Option<(String, u64)>> {
        let (mut block, mut zeros) = (Vec::new(), 0);
        while self.reader.by_ref().take(BLOCK).read_to_end(&mut block)? > 0
            && block.iter().all(|&byte| byte == 0)
        {
            zeros += std::mem::take(&mut block).len() as u64;
            if zeros > MAX_HEADER_BYTES {
                return Err(io::Error::other("the shard is damaged: a long stretch of it is zeroed"));
            }
        }
        match (block.is_empty(), zeros) {
            (true, BLOCK..) => return Ok(None),
            (true, _) => return Err(io::Error::other("the shard is cut short, or was never closed")),
            (false, 0) => {}
            (false, _) if is_end_marker(self.length, zeros) => self.length = 0,
            (false, _) => {
                return Err(io::Error::other(format!("{zeros} bytes are zeroed: {CAUSES_OF_ZEROS}")));
            }
        }
        let mut archive = Archive::new(block.as_slice().chain(self.reader.by_ref()).take(MAX_HEADER_BYTES));
        let mut entry = archive.entries()?.next().ok_or(io::ErrorKind::UnexpectedEof)?.map_err(damage)?;
        let (name, kind) = (text_of(&entry.path_bytes()), entry.header().entry_type());
        if is_sparse(&mut entry)? || (kind.is_hard_link() || kind.is_symlink()) && split_name(&name).is_some()
        {
            let cause = format!("the member {name:?} is a link or sparse, and cannot be read in sequence");
            return Err(io::Error::other(cause));
        }
        self.length += entry.raw_file_position();
        let is_file = matches!(kind, EntryType::Regular | EntryType::Continuous);
        Ok(Some((if is_file { name } else { String::new() }, entry.size())))
    }
}

/// The `tar` crate's message may quote any bytes of the header.
fn damage(error: io::Error) -> io::Error {
    let text = error.to_string();
    let cause = text.split(':').next().unwrap_or_default().escape_debug();
    io::Error::new(error.kind(), format!("this is not a tar file, or it is damaged or cut short ({cause})"))
}
