//! Files that change, or cannot be read, while a loader runs.
#![cfg(feature = "files")]

use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use pinfeed::prelude::*;
use pinfeed::{DataFile, Storage, TarShards};

use super::*;

const ROWS: usize = 64;
const ROW_BYTES: usize = 8_192;

fn npy(value: u8) -> Vec<u8> {
    let header = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': ({ROWS}, {ROW_BYTES}), }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), &[value; ROWS * ROW_BYTES]].concat()
}

fn shard(value: u8) -> Vec<u8> {
    let mut shard = tar::Builder::new(Vec::new());
    for row in 0..ROWS {
        let mut header = tar::Header::new_ustar();
        header.set_size(ROW_BYTES as u64);
        shard.append_data(&mut header, format!("{row}.bin"), &[value; ROW_BYTES][..]).unwrap();
    }
    shard.into_inner().unwrap()
}

type Open = fn(&Path, Storage) -> LoaderBuilder<u8>;
type Content = fn(u8) -> Vec<u8>;

/// Each kind of file that is mapped where that is safe, as a loader of the last byte of each row.
const KINDS: [(&str, Content, Open); 3] = [
    ("rows.npy", npy, |path, storage| {
        pinfeed::loader(Array::<u8>::open_with(path, storage).unwrap())
            .map(|row, _| row.values()[ROW_BYTES - 1])
    }),
    (
        "tokens.bin",
        |value| vec![value; ROWS * ROW_BYTES],
        |path, storage| {
            let windows =
                Tokens::raw_with::<u8>(&[path], storage).unwrap().windows(ROW_BYTES, ROW_BYTES).unwrap();
            pinfeed::loader(windows).map(|row, _| row.values()[ROW_BYTES - 1] as u8)
        },
    ),
    ("shard.tar", shard, |path, storage| {
        pinfeed::loader(TarShards::open_with(path, storage).unwrap())
            .try_map(|sample, _| Ok(sample.read("bin")?[ROW_BYTES - 1]))
    }),
];

fn replace(path: &Path, content: Vec<u8>) {
    let draft = path.with_extension("new");
    fs::write(&draft, content).unwrap();
    fs::rename(draft, path).unwrap();
}

fn cut_short(path: &Path) {
    File::options().write(true).open(path).unwrap().set_len(10 * ROW_BYTES as u64).unwrap();
}

/// Changes each kind of file in `folder` under a loader that reads it through `seen_as`.
fn check_changes(folder: &Path, seen_as: &Path, storage: Storage) {
    type Change = fn(&Path, Content);
    let changes: [Change; 3] = [
        |path, content| replace(path, content(2)),
        |path, _| cut_short(path),
        |path, _| fs::remove_file(path).unwrap(),
    ];
    for (name, content, open) in KINDS {
        for (change, on_fault) in
            changes.into_iter().flat_map(|change| [(change, OnFault::Fail), (change, OnFault::Skip)])
        {
            replace(&folder.join(name), content(1));
            // Two versions that are written within one tick of the kernel's clock would have the same times.
            File::open(folder.join(name)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
            let builder = open(&seen_as.join(name), storage).num_workers(0).batch_size(ROWS / 2).retries(0);
            let loader = builder.on_fault(on_fault).max_faults(3).quiet(true).build(Host).unwrap();
            let mut epoch = loader.iter();
            assert_eq!(epoch.next().unwrap().unwrap().to_vec(), [1; ROWS / 2]);
            change(&folder.join(name), content);
            let error = epoch.next().unwrap().expect_err(name);
            assert_says(&error, &[name]);
        }
    }
}

#[test]
fn a_file_that_is_read_and_then_replaced_cut_short_or_removed_is_an_error_that_names_it() {
    // The usual folder may be in RAM, where files are always mapped.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    check_changes(folder.path(), folder.path(), Storage::Uncached);
}

/// A folder seen through FUSE, as a network's file system would show it.
struct Mount(PathBuf);

impl Drop for Mount {
    fn drop(&mut self) {
        Command::new("fusermount3").arg("-uz").arg(&self.0).status().unwrap();
    }
}

/// The last byte of each row, in a format of the user's own.
struct Own(DataFile);

fn place_of(row: usize) -> Range<u64> {
    (row * ROW_BYTES) as u64..((row + 1) * ROW_BYTES) as u64
}

impl Dataset for Own {
    type Item = u8;

    fn len(&self) -> usize {
        self.0.len() as usize / ROW_BYTES
    }

    fn get(&self, row: usize) -> Result<u8, BoxError> {
        Ok(self.0.read(place_of(row))?[ROW_BYTES - 1])
    }

    fn will_need(&self, rows: &[usize]) {
        self.0.will_need(rows.iter().copied().map(place_of));
    }
}

#[test]
fn files_on_fuse_are_read_and_not_mapped() {
    let [folder, mount] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let mut bindfs = Command::new("bindfs");
    bindfs
        .args(["--no-allow-other", "-o", "attr_timeout=0,entry_timeout=0"])
        .args([folder.path(), mount.path()]);
    let mounting = bindfs.output();
    assert!(mounting.is_ok() || std::env::var_os("CI").is_none(), "bindfs is not installed");
    // A container may not be allowed to mount, whatever is installed.
    if !mounting.as_ref().is_ok_and(|output| output.status.success()) {
        return eprintln!("skipped: this test needs bindfs and FUSE: {mounting:?}");
    }
    let mounted = Mount(mount.path().into());
    for (name, content, open) in KINDS {
        fs::write(folder.path().join(name), content(1)).unwrap();
        let loader = open(&mounted.0.join(name), Storage::Mapped).batch_size(ROWS).build(Host).unwrap();
        assert_eq!(loader.iter().next().unwrap().unwrap().to_vec(), [1; ROWS]);
        assert!(
            !fs::read_to_string("/proc/self/maps").unwrap().contains(mounted.0.to_str().unwrap()),
            "{name} is mapped"
        );
        let open_files =
            fs::read_dir("/proc/self/fd").unwrap().flat_map(|entry| fs::read_link(entry?.path()));
        assert_eq!(open_files.filter(|path| *path == mounted.0.join(name)).count(), 1, "{name} stays open");
    }
    fs::write(folder.path().join("own.bin"), Vec::from_iter((0..=255).flat_map(|row| [row; ROW_BYTES])))
        .unwrap();
    let own = Own(DataFile::open(mounted.0.join("own.bin")).unwrap());
    let loader = pinfeed::loader(own).batch_size(8).num_workers(2).build(Host).unwrap();
    assert!(loader.iter().flat_map(|batch| batch.unwrap().to_vec()).eq(0..=255));
    assert!(loader.report().counts["fetch_requests"] > 0);
    // Through a mapping, a file that is cut short would be a SIGBUS.
    check_changes(folder.path(), &mounted.0, Storage::Mapped);
}
