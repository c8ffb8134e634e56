//! The learned index and the cache.

use pinfeed_core::{OnFault, Report};
use pinfeed_vision::ImageOptions;

use crate::fixtures::{self, augmented, files, run};

fn counts(report: &Report, of: &str) -> [u64; 3] {
    ["files", "hits", "misses"].map(|count| report.counts[&format!("{of}_{count}")])
}

#[test]
fn batches_are_the_same_bytes_with_any_index_or_cache() {
    let (plain, _) = run(augmented(files()).index_budget(0), 5);
    for (index, cache) in [(1 << 30, 0), (300, 0), (0, 1 << 20), (1 << 30, 12_000)] {
        for workers in [0, 3] {
            let (bytes, _) = run(augmented(files()).index_budget(index).cache(cache).num_workers(workers), 5);
            assert!(bytes == plain, "index {index}, cache {cache}, {workers} workers");
        }
    }
}

#[test]
fn by_default_the_index_is_learned_in_the_first_epoch_and_used_from_the_second() {
    assert_eq!(counts(&run(augmented(files()), 3).1, "index"), [6, 12, 6]);
    assert_eq!(counts(&run(augmented(files()).index_budget(0), 3).1, "index"), [0, 0, 18]);
}

#[test]
fn past_the_budget_files_decode_without_the_index() {
    let [indexed, hits, misses] = counts(&run(augmented(files()).index_budget(250), 2).1, "index");
    assert!((1..6).contains(&indexed), "{indexed}");
    assert_eq!((hits, misses), (indexed, 12 - indexed));
}

#[test]
fn the_cache_fills_once_and_keeps_what_it_has() {
    assert_eq!(counts(&run(augmented(files()).cache(1 << 20), 3).1, "cache"), [8, 16, 8]);
    let [cached, hits, _] = counts(&run(augmented(files()).cache(20_000), 3).1, "cache");
    assert!((1..8).contains(&cached), "{cached}");
    assert_eq!(hits, 2 * cached);
}

#[test]
fn a_damaged_file_is_an_error_in_every_epoch_whichever_crop_is_drawn() {
    let mut files = files();
    // The sound file that it comes from is in the data set too, and its entries must not serve.
    files.push(files[0][..files[0].len() - 30].to_vec());
    files.push(fixtures::read("awkward/broken/cut_rgb.png"));
    for cache in [0, 1 << 20] {
        let (_, report) =
            run(augmented(files.clone()).batch_size(10).cache(cache).on_fault(OnFault::Skip), 20);
        assert_eq!((report.fault_count, report.samples), (40, 160));
    }
}
