//! Tables that their formats' own libraries wrote: see `fixtures/write.py`.

use std::fs;
use std::path::{Path, PathBuf};

use pinfeed_core::{Dataset, Host, Loader, Order};
use pinfeed_io::Storage;
use pinfeed_table::{Cell, Table, TableOptions};

const COLUMNS: [&str; 5] = ["image", "label", "name", "tokens", "score"];
const FILES: [&str; 4] = ["defaults.parquet", "pages.parquet", "zstd-v2.parquet", "lz4.feather"];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn chosen() -> TableOptions {
    Table::options().columns(COLUMNS)
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: pinfeed_core::Result<T>, parts: &[&str]) {
    let message = outcome.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

#[test]
fn every_format_gives_the_same_rows() {
    let plain = FILES.map(|name| (format!("plain/{name}"), None));
    let others =
        ["saved/train", "mds", "mds-zstd/index.json", "hub/data/train-{00000..00001}-of-00002.parquet"];
    let split = ["hub", "hub/data", "saved"].map(|name| (name.into(), Some("train")));
    for (name, split) in plain.into_iter().chain(others.map(|name| (name.into(), None))).chain(split) {
        for storage in [Storage::Mapped, Storage::Preloaded, Storage::Uncached] {
            let table = split
                .into_iter()
                .fold(chosen(), TableOptions::split)
                .storage(storage)
                .open(fixture(&name))
                .unwrap();
            assert!(table.blocks().into_iter().flatten().eq(0..12), "{name}");
            for index in (0..12).rev() {
                let (row, number) = (table.load(index).unwrap(), index as i64);
                assert_eq!(
                    *row.bytes("image").unwrap(),
                    fs::read(fixture(&format!("files/{index:02}.jpg"))).unwrap()
                );
                assert_eq!(
                    (row.int("label").unwrap(), row.text("name").unwrap()),
                    (number % 3, ["zebra", "ant", "moth"][index % 3])
                );
                assert_eq!(row.ints("tokens").unwrap(), Vec::from_iter(0..number));
                assert_eq!(
                    row.get("score").unwrap(),
                    &if index == 4 { Cell::Null } else { Cell::Float(index as f64 / 2.0) }
                );
            }
        }
    }
}

#[test]
fn large_files_and_nulls_are_read_alike_from_their_page_and_from_their_own_place() {
    let table = Table::open(fixture("plain/large.parquet")).unwrap();
    for index in [1, 0, 1, 3, 2, 3] {
        let expected = if index == 1 { Cell::Null } else { Cell::Bytes(vec![index as u8; 40_000].into()) };
        assert_eq!(table.load(index).unwrap().cells(), [expected]);
    }
}

#[test]
fn class_names_and_splits_come_from_the_layout() {
    for name in ["hub", "saved"] {
        let test = Table::options().split("Test").open(fixture(name)).unwrap();
        assert_eq!(
            (test.len(), test.classes("label"), test.classes("name")),
            (1, ["zebra", "ant", "moth"].map(String::from).into(), vec![])
        );
        assert_fails(Table::open(fixture(name)), &[name, r#"["test", "train"]"#]);
        assert_fails(Table::options().split("dev").open(fixture(name)), &["no split \"dev\""]);
    }
}

#[test]
fn a_folder_may_name_the_split_and_its_files_must_agree_on_the_classes() {
    let (folder, bytes) =
        (tempfile::tempdir().unwrap(), fs::read(fixture("saved/test/data-00000-of-00001.arrow")).unwrap());
    let mut renamed = bytes.clone();
    renamed[bytes.windows(5).position(|name| name == b"zebra").unwrap()] = b'Z';
    for (name, bytes) in
        [("test/ds-0-of-1", &bytes), ("train/ds-0-of-2", &bytes), ("train/ds-1-of-2", &renamed)]
    {
        let path = folder.path().join(name).with_extension("arrow");
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
    }
    assert_eq!(chosen().split("test").open(folder.path()).unwrap().len(), 1);
    assert_fails(
        chosen().split("train").open(folder.path()),
        &["ds-1-of-2.arrow: its classes of \"label\" are not those of"],
    );
}

#[test]
fn a_missing_file_column_or_value_is_named() {
    let folder = tempfile::tempdir().unwrap();
    assert_fails(Table::open(folder.path()), &["no Parquet, Arrow or MDS files"]);
    let name = "train-00001-of-00002.parquet";
    fs::copy(fixture("hub/data").join(name), folder.path().join(name)).unwrap();
    assert_fails(Table::open(folder.path()), &["1 files of a table in 2"]);

    let path = fixture("plain/defaults.parquet");
    assert_fails(
        Table::options().columns(["img"]).open(&path),
        &["defaults.parquet", "no column \"img\"", "\"image\""],
    );
    let row = Table::options().columns(["Score", "name"]).open(&path).unwrap().load(4).unwrap();
    assert_fails(row.float("Score"), &["\"Score\" holds null"]);
    assert_fails(row.int("name"), &["holds text"]);
}

#[test]
fn the_encodings_of_mds_are_read_and_its_pickles_are_not() {
    assert_fails(Table::open(fixture("mds")), &["shard.00000.mds", "\"pickled\"", "run code"]);
    let row = Table::options()
        .columns(["grid", "fixed", "small", "raw"])
        .open(fixture("mds"))
        .unwrap()
        .load(3)
        .unwrap();
    assert_eq!(row.get("grid").unwrap(), &Cell::List(vec![Cell::List(vec![Cell::Float(3.0); 3]); 2]));
    assert_eq!((row.ints("fixed").unwrap(), row.float("small").unwrap()), (vec![-3, 3], 3.0));
    assert_eq!(row.bytes("raw").unwrap().strip_prefix(b"P6 8 11 255\n").unwrap().len(), 8 * 11 * 3);
}

#[test]
fn a_cut_file_is_an_error_and_no_damage_panics() {
    let folder = tempfile::tempdir().unwrap();
    let read_all = |path: &Path| chosen().open(path)?.iter().collect::<pinfeed_core::Result<Vec<_>>>();
    let names = FILES
        .map(|name| format!("plain/{name}"))
        .into_iter()
        .chain(["saved/test/data-00000-of-00001.arrow".into()]);
    for name in names {
        let (bytes, path) =
            (fs::read(fixture(&name)).unwrap(), folder.path().join(Path::new(&name).file_name().unwrap()));
        for len in [0, 3, bytes.len() / 3, bytes.len() / 2] {
            fs::write(&path, &bytes[..len]).unwrap();
            assert_fails(read_all(&path), &[path.to_str().unwrap()]);
        }
        let refused = (0..bytes.len()).step_by(41).filter(|&at| {
            fs::write(&path, [&bytes[..at], &[!bytes[at]], &bytes[at + 1..]].concat()).unwrap();
            read_all(&path).is_err()
        });
        assert!(refused.count() > 0, "{name}");
    }
}

#[test]
fn a_shard_past_the_limit_or_outside_the_folder_is_refused_on_opening() {
    let folder = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(fixture("mds-zstd")).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
    }
    let index: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path().join("index.json")).unwrap()).unwrap();
    for (place, value, cause) in [
        ("/shards/0/raw_data/bytes", (5_u64 << 30).into(), "the limit is 4 GiB"),
        ("/shards/0/zip_data/basename", "../a.mds".into(), "outside the folder"),
        ("/shards/0/compression", "br".into(), "only zstd and gz"),
    ] {
        let mut changed = index.clone();
        *changed.pointer_mut(place).unwrap() = value;
        fs::write(folder.path().join("index.json"), changed.to_string()).unwrap();
        assert_fails(chosen().open(folder.path()), &[cause]);
    }
}

#[test]
fn an_order_by_blocks_keeps_them_together_and_never_changes() {
    let table = chosen().split("train").open(fixture("hub")).unwrap();
    assert_eq!(table.blocks(), [0..4, 4..6, 6..10, 10..12]);
    let epoch = |blocks: Vec<_>| {
        let builder = Loader::builder(table.clone()).order(Order::by_blocks(blocks, 2)).batch_size(12);
        builder
            .map(|_, ctx| ctx.index() as i64)
            .build(Host)?
            .iter()
            .next()
            .unwrap()
            .map(|batch| batch.to_vec())
    };
    assert_eq!(epoch(table.blocks()).unwrap(), [3, 10, 2, 1, 11, 0, 6, 5, 4, 8, 9, 7]);
    assert_fails(epoch(table.blocks()[1..].into()), &["cover the data set"]);
}
