//! Files that the cache knows by their stamps, and its warnings.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use pinfeed_core::{BoxError, Dataset, Host, Loader, LoaderBuilder, try_from_fn};
use pinfeed_files::{Stamp, Storage};
use pinfeed_vision::{
    Image, ImageFiles, ImageFolder, ImageManifest, ImageOptions, ImageRows, ImageShards, PixelLayout,
};

use crate::child::figure;
use crate::fixtures::{self, augmented, files, run};

const FILES: usize = 4;

/// A picture of 200 pixels square, all of one `level`.
fn picture(level: u8) -> Vec<u8> {
    [&b"P6 200 200 255\n"[..], &[level; 200 * 200 * 3]].concat()
}

fn shard(level: u8) -> Vec<u8> {
    let mut shard = tar::Builder::new(Vec::new());
    for number in 0..FILES {
        for (extension, data) in [("ppm", picture(level + number as u8)), ("cls", b"0".to_vec())] {
            let mut header = tar::Header::new_ustar();
            header.set_size(data.len() as u64);
            shard.append_data(&mut header, format!("{number}.{extension}"), &data[..]).unwrap();
        }
    }
    shard.into_inner().unwrap()
}

fn wait_until_settled(path: &Path) {
    while !Stamp::of(path).unwrap().is_settled() {
        thread::sleep(Duration::from_millis(10));
    }
}

/// A folder with the same pictures in `class/`, in `list.csv` and in `shard.tar`.
fn data() -> (tempfile::TempDir, Vec<PathBuf>) {
    let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::create_dir(root.path().join("class")).unwrap();
    let paths: Vec<_> = (0..FILES).map(|number| root.path().join(format!("class/{number}.ppm"))).collect();
    paths.iter().zip(0..).for_each(|(path, level)| fs::write(path, picture(level)).unwrap());
    let rows: String = (0..FILES).map(|number| format!("class/{number}.ppm,0\n")).collect();
    fs::write(root.path().join("list.csv"), format!("path,label\n{rows}")).unwrap();
    fs::write(root.path().join("shard.tar"), shard(0)).unwrap();
    wait_until_settled(&root.path().join("shard.tar"));
    (root, paths)
}

fn unlabelled<Label: Send + 'static>(dataset: impl Dataset<Item = (Image, Label)>) -> LoaderBuilder<Image> {
    Loader::builder(dataset).map(|(image, _), _| image)
}

fn loose_sources(root: &Path, paths: &[PathBuf]) -> [LoaderBuilder<Image>; 5] {
    #[derive(serde::Deserialize)]
    struct Row {
        #[serde(rename = "label")]
        _label: i64,
    }
    let paths = paths.to_vec();
    [
        unlabelled(ImageFolder::open(root).unwrap()),
        Loader::builder(ImageFiles::open(root).unwrap()),
        unlabelled(ImageManifest::open(root.join("list.csv")).unwrap()),
        unlabelled(ImageRows::<Row>::open(root.join("list.csv")).unwrap()),
        Loader::builder(try_from_fn(FILES, move |index| Ok(Image::open(&paths[index])?))),
    ]
}

/// A way to run one more epoch, which gives each picture's level and the bytes that were read.
fn epochs_of(builder: LoaderBuilder<Image>) -> impl Fn() -> pinfeed_core::Result<(Vec<u8>, u64)> {
    let builder = builder.map(|image, _| image.center_crop(1).grayscale(1));
    let loader = builder.batch_size(FILES).num_workers(0).cache(1 << 20).build(Host).unwrap();
    move || {
        let before = figure("/proc/thread-self/io", "rchar:");
        let levels = loader.iter().collect::<Result<Vec<_>, _>>()?[0].to_vec();
        Ok((levels, figure("/proc/thread-self/io", "rchar:") - before))
    }
}

#[test]
fn a_hit_reads_no_content() {
    let (root, paths) = data();
    let shards = ImageShards::open_with(root.path().join("shard.tar"), Storage::Uncached).unwrap();
    for builder in loose_sources(root.path(), &paths).into_iter().chain([unlabelled(shards)]) {
        let epoch = epochs_of(builder);
        let [(first, filling), (second, hitting)] = [epoch().unwrap(), epoch().unwrap()];
        println!("{filling} bytes read to fill the cache, {hitting} to hit it");
        assert!(first == second && first.is_sorted() && first[0] < first[3]);
        // What remains is the kernel's own tables, and a disk block for each label in a shard.
        assert!(filling > 480_000 && hitting < 20_000, "{filling}, then {hitting}");
    }
}

#[test]
fn a_file_that_is_changed_replaced_or_removed_is_seen() {
    let (root, paths) = data();
    let loaders = loose_sources(root.path(), &paths).map(epochs_of);
    let before = loaders.each_ref().map(|epoch| epoch().unwrap().0);

    // Both keep the length and the time of the last write, as `cp -p` and `rsync` can.
    let rewrite = |path: &Path, like: &Path, level| {
        let modified = like.metadata().unwrap().modified().unwrap();
        fs::write(path, picture(level)).unwrap();
        File::options().write(true).open(path).unwrap().set_modified(modified).unwrap();
    };
    rewrite(&paths[0], &paths[0], 3);
    rewrite(&root.path().join("new"), &paths[1], 2);
    fs::rename(root.path().join("new"), &paths[1]).unwrap();
    for (epoch, before) in loaders.iter().zip(before) {
        assert_eq!(epoch().unwrap().0, [before[3], before[2], before[2], before[3]]);
    }

    fs::remove_file(&paths[2]).unwrap();
    assert!(loaders.iter().all(|epoch| epoch().unwrap_err().to_string().contains("2.ppm")));
}

#[test]
fn a_shard_that_is_replaced_is_an_error_with_a_cache_too() {
    let (root, _) = data();
    let path = root.path().join("shard.tar");
    let epoch = epochs_of(unlabelled(ImageShards::open_with(&path, Storage::Uncached).unwrap()));
    epoch().unwrap();
    fs::write(root.path().join("new"), shard(9)).unwrap();
    fs::rename(root.path().join("new"), &path).unwrap();
    assert!(epoch().unwrap_err().to_string().contains("has been replaced"));
}

#[test]
fn a_file_that_was_not_read_keeps_its_format_size_and_orientation() {
    let names = ["turned_long.jpg", "turned_long.png", "turned_long.webp", "turned.tif"];
    let paths = names.map(|name| fixtures::path(&format!("rare/{name}")));
    paths.iter().for_each(|path| wait_until_settled(path));
    let builder = || {
        let loader =
            Loader::builder(ImageFiles::from_paths(&paths, Storage::default()).unwrap()).num_workers(2);
        loader.map(|image, ctx| {
            assert_eq!(image.format(), ["JPEG", "PNG", "WebP", "TIFF"][ctx.index()]);
            image.upright().random_resized_crop(9, ctx)
        })
    };
    assert!(run(builder().cache(1 << 20), 20).0 == run(builder(), 20).0);
}

/// Counts the reads that its hints cause, once it is told to.
struct Hinted(ImageFiles, Arc<(AtomicBool, AtomicU64, AtomicU64)>);

impl Dataset for Hinted {
    type Item = Image;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, index: usize) -> Result<Image, BoxError> {
        self.0.get(index)
    }

    fn will_need(&self, indices: &[usize]) {
        let reads_so_far = || {
            let mut table = [0; 512];
            let len = File::open("/proc/thread-self/io").unwrap().read(&mut table).unwrap();
            let mut words = str::from_utf8(&table[..len]).unwrap().split_whitespace();
            words.find(|word| *word == "syscr:").and(words.next()).unwrap().parse::<u64>().unwrap()
        };
        let (is_counting, hints, reads) = &*self.1;
        let (counts, before) = (is_counting.load(SeqCst), reads_so_far());
        self.0.will_need(indices);
        if counts {
            reads.fetch_add(reads_so_far() - before - 1, SeqCst);
            hints.fetch_add(indices.len() as u64, SeqCst);
        }
    }
}

#[test]
fn a_cached_file_is_not_read_ahead() {
    let ((root, _), counts) = (data(), Arc::new(Default::default()));
    let dataset = Hinted(ImageFiles::open(root.path()).unwrap(), Arc::clone(&counts));
    let loader = Loader::builder(dataset).map(|image, _| image.center_crop(1)).batch_size(FILES);
    let loader = loader.num_workers(1).cache(1 << 20).build(Host).unwrap();
    // More than the longest run of samples that read-ahead passes over anyway.
    while counts.1.load(SeqCst) < 600 {
        loader.iter().for_each(|batch| drop(batch.unwrap()));
        counts.0.store(true, SeqCst);
    }
    assert_eq!(counts.2.load(SeqCst), 0);
}

#[test]
fn a_cache_that_does_nothing_is_a_warning() {
    let warns = |warnings: Vec<String>, text: &str| matches!(&warnings[..], [only] if only.contains(text));
    let raw = vec![Image::from_pixels(vec![0; 4], 2, 2, PixelLayout::Gray).unwrap()];
    assert!(warns(run(Loader::builder(raw).cache(1 << 20), 1).1.warnings, "nothing to cache"));

    let numbers = Loader::builder(vec![1_i64, 2]).cache(1 << 20).build(Host).unwrap();
    assert_eq!(numbers.iter().count(), 2);
    assert!(warns(numbers.report().warnings, "nothing to cache"));

    for budget in [8, 1000] {
        let warnings = run(augmented(files()).cache(budget), 1).1.warnings;
        assert!(warns(warnings, &format!("no picture fits in `.cache({budget})`")));
    }
    for budget in [0, 20_000] {
        assert_eq!(run(augmented(files()).cache(budget), 1).1.warnings, [""; 0]);
    }
}
