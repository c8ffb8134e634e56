//! A folder of fetched bytes with a hard limit on its size, which any number of processes share.
//!
//! An entry is a file named for its key. Room is taken under a lock on the file `used`, by making a draft of the
//! full length, which is then filled and renamed. So wherever a process dies, the count is at worst too high, and
//! the next eviction counts afresh.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::file::OpenFile;
use crate::{Bytes, Storage};

/// The subfolder, named for the format. Nothing outside it is touched.
const FOLDER: &str = "pinfeed-1";
const LEDGER: &str = "used";
/// An entry ends with a checksum of its key and its bytes.
const SUM_BYTES: usize = 8;
const DISK_BLOCK: u64 = 4096;
/// What the folders and the ledger take when there is no entry, and what each entry's name adds.
const BASE_BYTES: u64 = 3 * DISK_BLOCK;
const NAME_BYTES: u64 = 256;
/// How long a cache that is full of this run's entries is left alone.
const FULL_FOR: Duration = Duration::from_secs(60);

pub(crate) struct DiskCache {
    folder: PathBuf,
    limit: u64,
    /// What has been used since is never evicted: an epoch needs it again no later than anything else.
    opened: SystemTime,
    found_full: Mutex<Option<Instant>>,
    drafts: AtomicU64,
}

impl DiskCache {
    pub fn open(folder: &Path, limit: u64) -> io::Result<Self> {
        let folder = std::path::absolute(folder.join(FOLDER))?;
        fs::create_dir_all(&folder)?;
        // File times lag the clock by up to a tick.
        let opened = SystemTime::now() - Duration::from_millis(20);
        let cache = Self { folder, limit, opened, found_full: Mutex::default(), drafts: AtomicU64::new(0) };
        let mut ledger = Ledger::lock(&cache.folder)?;
        if ledger.used().is_none_or(|used| used > limit) {
            ledger.set(cache.evict(limit, |_| true)?)?;
        }
        Ok(cache)
    }

    /// Has the kernel load an entry, and says whether there is one.
    pub fn start_reading(&self, key: u128) -> bool {
        OpenFile::open(&self.path(key), Storage::Mapped).map(|file| file.fetch(0..file.len)).is_ok()
    }

    /// A damaged entry is removed.
    pub fn get(&self, key: u128) -> Option<Bytes> {
        let path = self.path(key);
        let file = OpenFile::open(&path, Storage::Mapped).ok()?;
        let entry = file.read(0..file.len).ok()?;
        match entry.split_last_chunk() {
            Some((bytes, sum)) if *sum == checksum(key, bytes) => {
                if file.stamp.is_older_than(self.opened) {
                    let _ = file.file.set_modified(SystemTime::now());
                }
                Some(entry.slice(..bytes.len()))
            }
            _ => fs::remove_file(path).ok().and(None),
        }
    }

    /// Says whether there was room.
    pub fn put(&self, key: u128, bytes: &[u8]) -> io::Result<bool> {
        let number = self.drafts.fetch_add(1, Relaxed);
        let draft = self.path(key).with_extension(format!("{}-{number}", std::process::id()));
        let Some(mut file) = self.reserve(&draft, (bytes.len() + SUM_BYTES) as u64)? else {
            return Ok(false);
        };
        let written = file.write_all(bytes).and_then(|()| file.write_all(&checksum(key, bytes)));
        // Under the lock, or an eviction's listing might see neither name.
        let rename = |_ledger| fs::rename(&draft, self.path(key));
        let kept = written.and_then(|()| Ledger::lock(&self.folder)).and_then(rename);
        kept.map(|()| true).inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    fn reserve(&self, draft: &Path, len: u64) -> io::Result<Option<File>> {
        let (mut found_full, needed) = (self.found_full.lock(), cost(len));
        if BASE_BYTES + needed > self.limit || found_full.is_some_and(|time| time.elapsed() < FULL_FOR) {
            return Ok(None);
        }
        let mut ledger = Ledger::lock(&self.folder)?;
        let used = match ledger.used().filter(|used| used.saturating_add(needed) <= self.limit) {
            Some(used) => used,
            // A tenth at a time, since each eviction lists the folder.
            None => self.evict(self.limit - needed.max(self.limit / 10), |time| time < self.opened)?,
        };
        if used + needed > self.limit {
            *found_full = Some(Instant::now());
            return ledger.set(used).map(|()| None);
        }
        ledger.set(used + needed)?;
        let file = File::create_new(draft)?;
        file.set_len(len).map(|()| Some(file))
    }

    /// Removes the entries that were used longest ago, down to `goal` bytes, and gives the bytes that are left.
    fn evict(&self, goal: u64, may_go: impl Fn(SystemTime) -> bool) -> io::Result<u64> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            match entry.metadata() {
                _ if entry.file_name() == LEDGER => {}
                Ok(metadata) => entries.push((metadata.modified()?, cost(metadata.len()), entry.file_name())),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(error),
            }
        }
        let mut used = BASE_BYTES + entries.iter().map(|(_, bytes, _)| bytes).sum::<u64>();
        entries.sort_unstable();
        for (_, bytes, name) in entries.into_iter().take_while(|&(time, ..)| may_go(time)) {
            if used > goal && fs::remove_file(self.folder.join(name)).is_ok() {
                used -= bytes;
            }
        }
        Ok(used)
    }

    fn path(&self, key: u128) -> PathBuf {
        self.folder.join(format!("{key:032x}"))
    }
}

fn cost(len: u64) -> u64 {
    len.next_multiple_of(DISK_BLOCK) + NAME_BYTES
}

fn checksum(key: u128, bytes: &[u8]) -> [u8; SUM_BYTES] {
    xxh3_64_with_seed(bytes, key as u64).to_le_bytes()
}

/// The count of bytes in use, and its complement as a check. The lock ends with the value or the process.
struct Ledger(File);

impl Ledger {
    fn lock(folder: &Path) -> io::Result<Self> {
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(folder.join(LEDGER))?;
        file.lock().map(|()| Self(file))
    }

    fn used(&mut self) -> Option<u64> {
        let mut both = [[0; 8]; 2];
        self.0.read_exact(both.as_flattened_mut()).ok()?;
        let [used, check] = both.map(u64::from_le_bytes);
        (used == !check).then_some(used)
    }

    fn set(&mut self, used: u64) -> io::Result<()> {
        self.0.rewind()?;
        self.0.write_all([used, !used].map(u64::to_le_bytes).as_flattened())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: u64 = 200_000;

    fn bytes_in(cache: &DiskCache) -> u64 {
        fs::read_dir(&cache.folder).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum()
    }

    #[test]
    fn runs_that_share_a_folder_keep_to_its_limit_and_a_later_one_takes_their_room() {
        let folder = tempfile::tempdir().unwrap();
        let open = |limit| DiskCache::open(folder.path(), limit).unwrap();
        let ranks = [(); 4].map(|()| open(LIMIT));
        std::thread::scope(|scope| {
            for (rank, cache) in (0..).zip(&ranks) {
                scope.spawn(move || {
                    (0..50).for_each(|key| _ = cache.put(100 * rank + key, &[7; 8000]).unwrap())
                });
            }
        });
        assert!((LIMIT * 3 / 4..=LIMIT).contains(&bytes_in(&ranks[0])));

        let later = DiskCache { opened: SystemTime::now() + Duration::from_secs(9), ..open(LIMIT) };
        assert!(later.put(999, &[1; 100_000]).unwrap() && bytes_in(&later) <= LIMIT);
        assert_eq!(*ranks[0].get(999).unwrap(), [1; 100_000]);
        assert!(bytes_in(&open(LIMIT / 4)) <= LIMIT / 4);
    }

    #[test]
    fn a_damaged_or_misplaced_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache::open(folder.path(), LIMIT).unwrap();
        cache.put(1, b"some bytes").unwrap();
        let entry = fs::read(cache.path(1)).unwrap();
        for (key, content) in [(1, &entry[1..]), (1, &entry[..5]), (1, &[0; 18][..]), (2, &entry[..])] {
            fs::write(cache.path(key), content).unwrap();
            assert!(cache.get(key).is_none() && !cache.path(key).exists());
        }
    }

    #[test]
    fn an_entry_of_version_1_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache::open(folder.path(), LIMIT).unwrap();
        let entry = include_bytes!("../tests/fixtures/cache-entry-1");
        fs::write(folder.path().join("pinfeed-1/0000000000000000000000000000002a"), entry).unwrap();
        assert_eq!(&*cache.get(42).unwrap(), b"version 1");
    }
}
