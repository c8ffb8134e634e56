use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use pinfeed_core::Rng;
use pinfeed_files::{Blob, Storage, read_file};

use crate::{STORAGES, assert_fails, file_with, random_bytes};

#[test]
fn every_storage_reads_the_same_bytes() {
    let rng = &mut Rng::new(1);
    for len in [0, 1, 4096, 700_001] {
        let content = random_bytes(len, rng);
        let (_folder, path) = file_with("data", &content);
        for storage in STORAGES {
            assert_eq!(*read_file(&path, storage).unwrap(), content);
            let blob = Blob::open(&path, storage).unwrap();
            let mut reader = blob.reader();
            for _ in 0..20 {
                let start = rng.below(len + 1);
                let end = start + rng.below(len - start + 1);
                assert_eq!(*blob.read(start as u64..end as u64).unwrap(), content[start..end]);
                let mut part = vec![0; end - start];
                reader.seek(SeekFrom::Start(start as u64)).unwrap();
                reader.read_exact(&mut part).unwrap();
                assert_eq!(part, content[start..end]);
            }
            assert_fails(blob.read(0..len as u64 + 1), &["data", "there are only"]);
        }
    }
}

#[test]
fn a_file_that_shrinks_under_reads_is_an_error() {
    let (_folder, path) = file_with("data", [1; 10_000]);
    let blob = Blob::open(&path, Storage::Uncached).unwrap();
    std::fs::write(&path, [1; 5000]).unwrap();
    assert_fails(blob.read(4000..9000), &["data", "shorter"]);
}

#[test]
fn a_huge_loose_file_is_refused_unread() {
    let (_folder, path) = file_with("huge.jpg", []);
    File::create(&path).unwrap().set_len(3 << 30).unwrap();
    assert_fails(read_file(&path, Storage::Mapped), &["huge.jpg", "2 GiB"]);
}

#[cfg(target_os = "linux")]
mod page_cache {
    use std::path::Path;
    use std::time::{Duration, Instant};

    use pinfeed_core::Dataset;
    use pinfeed_files::{FileList, TarShards};

    use super::*;
    use crate::shards::tar_of;

    fn evict(path: &Path) {
        let file = File::open(path).unwrap();
        file.sync_all().unwrap();
        rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed).unwrap();
        assert_eq!(cached_bytes(path), 0, "this test needs the build folder to be on a disk");
    }

    fn cached_bytes(path: &Path) -> usize {
        // SAFETY: the mapping is never read, `pages` has an entry for each of its pages, and `sysconf`
        // has no conditions.
        unsafe {
            let map = memmap2::Mmap::map(&File::open(path).unwrap()).unwrap();
            let page_size = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let mut pages = vec![0; map.len().div_ceil(page_size)];
            assert_eq!(libc::mincore(map.as_ptr() as _, map.len(), pages.as_mut_ptr()), 0);
            pages.iter().filter(|&&page| page & 1 == 1).count() * page_size
        }
    }

    fn shard() -> Vec<u8> {
        tar_of((0..20).map(|key| (format!("{key}.bin"), vec![1; 300_000])))
    }

    #[test]
    fn an_uncached_epoch_caches_nothing() {
        let (_folder, path) = file_with("shard.tar", shard());
        for (storage, caches) in [(Storage::Uncached, false), (Storage::Mapped, true)] {
            evict(&path);
            let shards = TarShards::open_with(&path, storage).unwrap();
            shards.will_need(&[0, 1, 2]);
            assert!(shards.samples().all(|sample| *sample.read("bin").unwrap() == [1; 300_000]));
            let files = FileList::from_paths([&path], storage).unwrap();
            files.will_need(&[0]);
            files.read(0).unwrap();
            assert_eq!(cached_bytes(&path) > 0, caches);
        }
    }

    #[test]
    fn read_ahead_brings_in_whole_samples() {
        let (_folder, path) = file_with("shard.tar", shard());
        let shards = TarShards::open(&path).unwrap();
        evict(&path);
        shards.will_need(&[17, 3, 9, 12]);
        let start = Instant::now();
        // A very fast disk may answer a probe before it returns, which then looks like a hit.
        while cached_bytes(&path) < 2 * 300_000 {
            assert!(start.elapsed() < Duration::from_secs(60), "nothing was read ahead");
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    #[test]
    fn a_file_on_a_ramdisk_is_never_copied() {
        let file = tempfile::NamedTempFile::new_in("/dev/shm").unwrap();
        std::fs::write(&file, [1; 5000]).unwrap();
        for storage in STORAGES {
            let blob = Blob::open(&file, storage).unwrap();
            let address = format!("{:08x}-", blob.as_slice().unwrap().as_ptr().addr());
            let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
            assert!(maps.lines().any(|line| line.starts_with(&address) && line.contains("/dev/shm")));
        }
    }
}
