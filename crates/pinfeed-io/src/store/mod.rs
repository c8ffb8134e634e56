//! Object stores and web servers, as blocking calls.

mod clients;
mod credentials;
mod hub;
mod runtime;
mod transport;

use std::io;
use std::ops::Range;
use std::path::Path;

use clients::Location;
use futures_util::{StreamExt, stream};
use object_store::{GetOptions, ObjectMeta};
use transport::explain;

use crate::fetcher::{Fetched, Job};
use crate::{Bytes, Entry, Stamp, url, zeroed};

/// A longer range is asked for in parts, so many at once, and a broken answer repeats only its own.
const PART_BYTES: u64 = 8 << 20;
const PARTS_AT_ONCE: usize = 8;

pub fn stat(url: &Path, job: &Job<'_>) -> io::Result<Stamp> {
    let location = Location::of(url)?;
    // An address that is signed for GET refuses HEAD.
    let range = (url::is_web(url) && url.to_string_lossy().contains('?')).then_some((0..1).into());
    let options = GetOptions { head: range.is_none(), range, ..GetOptions::default() };
    runtime::run(job, async move { location.get(options).await.map(|(_, stamp)| stamp) })
}

/// A `range` of the object, or all of it. It must be the `expected` version, which a range needs.
pub fn get(
    url: &Path,
    range: Option<Range<u64>>,
    expected: Option<Stamp>,
    job: &Job<'_>,
) -> io::Result<Fetched> {
    let location = Location::of(url)?;
    runtime::run(job, async move {
        let get = async |range: Option<Range<u64>>| {
            // So a small file comes even from a server that knows no ranges.
            let range = range.filter(|range| expected.is_none_or(|stamp| *range != (0..stamp.len())));
            let options = GetOptions { range: range.map(Into::into), ..GetOptions::default() };
            let (bytes, stamp) = location.get(options).await?;
            stamp.check_is(expected.unwrap_or(stamp)).map(|()| (bytes, stamp))
        };
        let (Some(Range { start, end }), Some(stamp)) = (range.clone(), expected) else {
            return get(range).await;
        };
        if end - start <= PART_BYTES {
            return get(range).await;
        }
        let mut whole = zeroed((end - start) as usize)?;
        let starts = (start..end).step_by(PART_BYTES as usize);
        let mut parts =
            stream::iter(starts).map(|at| get(Some(at..end.min(at + PART_BYTES)))).buffered(PARTS_AT_ONCE);
        let mut filled = 0;
        while let Some((part, _)) = parts.next().await.transpose()? {
            whole[filled..][..part.len()].copy_from_slice(&part);
            filled += part.len();
        }
        Ok((whole.into(), stamp))
    })
}

pub fn list(folder: &Path) -> io::Result<Vec<Entry>> {
    let entries = match url::split(folder) {
        Some(("hf", _)) => hub::list(folder)?,
        _ if url::is_web(folder) => {
            let cause = "a web server cannot list a folder; give a manifest, or a pattern such as `train-{000..146}.tar`";
            return Err(io::Error::new(io::ErrorKind::Unsupported, cause));
        }
        _ => {
            let location = Location::of(folder)?;
            Job::alone(|job| runtime::run(job, async move { location.list().await }))?
        }
    };
    // A folder is only what its objects' names share.
    if entries.is_empty() {
        return Err(io::Error::new(io::ErrorKind::NotFound, "there is no such object, and none below it"));
    }
    Ok(entries)
}

impl Location {
    async fn get(&self, options: GetOptions) -> io::Result<Fetched> {
        let is_head = options.head;
        let answer = self.store.get_opts(&self.key, options).await.map_err(explain)?;
        let (stamp, len) = (stamp_of(&self.identity, &answer.meta), answer.range.end - answer.range.start);
        if is_head {
            return Ok((Bytes::default(), stamp));
        }
        let bytes = answer.bytes().await.map_err(explain)?;
        if bytes.len() as u64 != len {
            return Err(io::Error::other(format!("the server sent {} bytes in place of {len}", bytes.len())));
        }
        Ok((Bytes::from_owner(bytes), stamp))
    }

    async fn list(&self) -> io::Result<Vec<Entry>> {
        let listing = self.store.list_with_delimiter(Some(&self.key)).await.map_err(explain)?;
        let name = |key: &object_store::path::Path| key.filename().unwrap_or_default().to_owned();
        let folders = listing.common_prefixes.iter().map(|key| Entry {
            name: name(key).into(),
            is_folder: true,
            stamp: None,
        });
        // Consoles mark a folder by an empty object of its name.
        let files = listing.objects.iter().filter(|meta| meta.location != self.key).map(|meta| {
            let name = name(&meta.location);
            Entry {
                stamp: Some(stamp_of(&self.identity.join(&name), meta)),
                name: name.into(),
                is_folder: false,
            }
        });
        Ok(folders.chain(files).collect())
    }
}

fn stamp_of(url: &Path, meta: &ObjectMeta) -> Stamp {
    // Listings and answers differ in their quotes.
    let tag = meta.e_tag.as_deref().map(|tag| tag.trim_start_matches("W/").trim_matches('"').to_owned());
    let time = Some(meta.last_modified.timestamp()).filter(|&time| time != 0).map(|time| time.to_string());
    Stamp::of_object(url, meta.size, tag.or(time).as_deref())
}
