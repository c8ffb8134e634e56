//! Building an index file, and loading with one.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use pinfeed_core::Host;
use pinfeed_vision::{ImageOptions, IndexBuilder, IndexSummary};
use xxhash_rust::xxh3::xxh3_64;

use crate::fixtures::{self, augmented, dataset, files, run};

fn build(builder: IndexBuilder<'_>, files: Vec<Vec<u8>>, path: &Path) -> IndexSummary {
    builder.write(&dataset(files), |image| [image], path).unwrap()
}

/// Checks that the index serves every seekable file from the first epoch, and changes no batch.
fn assert_serves_all(index: &Path) {
    let (bytes, report) = run(augmented(files()).index_file(index), 4);
    assert!(bytes == run(augmented(files()).index_budget(0), 4).0);
    assert_eq!((report.counts["index_hits"], report.counts["index_misses"]), (24, 0));
    assert!(report.warnings.iter().all(|warning| !warning.contains("index")));
}

#[test]
fn a_built_index_serves_the_same_content_anywhere() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index");
    fs::write(&path, "an older index").unwrap();
    let mut reordered = files();
    reordered.reverse();
    reordered.extend([fixtures::read("awkward/broken/cut_baseline.jpg"), Vec::new()]);
    let done = AtomicUsize::new(0);
    let builder =
        IndexBuilder::new().num_workers(3).on_progress(|count| _ = done.fetch_max(count, Ordering::Relaxed));

    let summary = build(builder, reordered, &path);
    assert_eq!((summary.indexed, summary.not_seekable, summary.over_budget), (6, 2, 0));
    assert_eq!(summary.bad.iter().map(|bad| bad.sample_index().unwrap()).collect::<Vec<_>>(), [8, 9]);
    assert_eq!((summary.bytes, done.into_inner()), (fs::metadata(&path).unwrap().len(), 10));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert_serves_all(&path);
}

#[test]
fn a_file_of_version_1_still_serves() {
    assert_serves_all(&fixtures::path("version-1.index"));
}

#[test]
fn the_budget_goes_to_row_starts_first_and_then_to_denser_entries() {
    // Bytes after the end marker make each copy a file of its own.
    let wide = fixtures::read("wide.jpg");
    let copies: Vec<_> = (0..200u8).map(|copy| [&wide[..], &[copy]].concat()).collect();
    let folder = tempfile::tempdir().unwrap();
    let mut last_bytes = 0;
    for (budget, fits_all) in [(10_000, false), (25_000, true), (50_000, true)] {
        let builder = IndexBuilder::new().budget(budget).num_workers(1);
        let summary = build(builder, copies.clone(), &folder.path().join("index"));
        assert_eq!(
            (summary.over_budget == 0, summary.indexed + summary.over_budget),
            (fits_all, 200),
            "{summary:?}"
        );
        assert!(last_bytes < summary.bytes && summary.bytes <= budget, "{summary:?}");
        last_bytes = summary.bytes;
    }
}

#[test]
fn a_changed_file_decodes_without_the_index_and_is_a_warning() {
    let mut changed = files();
    changed[0].push(0);
    let (bytes, report) = run(augmented(changed).index_file(fixtures::path("version-1.index")), 2);
    assert!(bytes == run(augmented(files()), 2).0);
    assert_eq!(report.counts["index_misses"], 2);
    assert!(report.warnings.iter().any(|warning| warning.starts_with("2 of 12 JPEG reads matched no entry")));
}

fn error_from_build(index: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, index).unwrap();
    let error = augmented(files()).index_file(file.path()).build(Host).err().unwrap();
    assert_eq!(error.path(), Some(file.path()));
    error.to_string()
}

#[test]
fn an_index_file_with_any_byte_changed_or_cut_off_is_an_error_from_build() {
    let index = fixtures::read("version-1.index");
    for place in 0..index.len() {
        let mut changed = index.clone();
        changed[place] ^= 1;
        assert!(error_from_build(&changed).contains(match place {
            0..8 => "not a pinfeed index",
            8..16 => "reads version 1",
            _ => "checksum is wrong",
        }));
        error_from_build(&index[..place]);
    }
}

#[test]
fn a_right_checksum_does_not_excuse_a_wrong_directory() {
    // The number of files, the first key, and where the first and the last entries end.
    for place in [16, 24, 41, 161] {
        let mut index = fixtures::read("version-1.index");
        index.truncate(index.len() - 8);
        index[place] = 0xff;
        index.extend(xxh3_64(&index).to_le_bytes());
        assert!(error_from_build(&index).contains("its directory"));
    }
}

#[test]
fn a_path_that_cannot_be_written_is_an_error_that_names_it() {
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path().join("absent/index"), folder.path().into()] {
        let error = IndexBuilder::new().write(&dataset(files()), |image| [image], &path).unwrap_err();
        assert_eq!(error.path(), Some(&*path));
    }
}
