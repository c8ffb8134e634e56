use std::io;

use pinfeed::{ErrorKind, Field, OnFault, Padded, Scratch};

use super::*;

/// A row that fails as it is written, as a damaged picture does.
struct Late {
    value: i64,
    len: usize,
}

impl Field for Late {
    type Element = i64;

    fn shape(&self) -> impl AsRef<[usize]> {
        [self.len]
    }

    fn write(&self, row: &mut [i64], _: &mut Scratch) -> Result<(), BoxError> {
        row.fill(self.value);
        if self.value % 4 == 1 { Err("it ends early".into()) } else { Ok(()) }
    }
}

#[test]
fn a_skipped_sample_leaves_no_gap_in_any_field() {
    for workers in [0, 5] {
        let builder = files(8, |index| index == 0 || index == 7)
            .batch_size(8)
            .num_workers(workers)
            .on_fault(OnFault::Skip);
        let loader =
            builder.map(|value, _| (value, value.to_string(), Late { value, len: 2 })).build(Host).unwrap();
        let (values, names, rows) = loader.iter().next().unwrap().unwrap();
        assert_eq!((values.to_vec(), names.concat()), (vec![2, 3, 4, 6], "2346".into()));
        assert_eq!((rows.shape(), rows.as_slice()), (&[4, 2][..], &[2, 2, 3, 3, 4, 4, 6, 6][..]));

        let report = loader.report();
        assert_eq!((report.samples, report.fault_count), (4, 4));
        assert_eq!(Vec::from_iter(report.faults.iter().map(|fault| fault.index)), [0, 1, 5, 7]);
        assert_eq!(report.faults[1].to_string(), "sample 1 (file-1): it ends early");
    }
}

#[test]
fn a_skipped_sequence_does_not_widen_the_padding() {
    let builder = files(6, |index| index == 4).batch_size(6).on_fault(OnFault::Skip);
    let loader =
        builder.map(|value, _| Padded::new(Late { value, len: value as usize }, -1)).build(Host).unwrap();
    let batch = loader.iter().next().unwrap().unwrap();
    assert_eq!(batch.values.to_vec(), [-1, -1, -1, 2, 2, -1, 3, 3, 3]);
    assert_eq!(loader.report().fault_count, 3);
}

#[test]
fn a_bad_sample_is_traced_through_map_batch() {
    let reversed = || {
        let builder = files(4, |index| index == 3).batch_size(4).map(|value, _| Late { value, len: 1 });
        builder.map_batch(|samples, _| samples.into_iter().rev().collect())
    };
    assert_eq!(
        first_error(reversed().order(Order::indices(0..3))).to_string(),
        "sample 1 (file-1): it ends early"
    );
    let loader = reversed().on_fault(OnFault::Skip).build(Host).unwrap();
    assert_eq!(batches(&loader), [[2, 0]]);
    assert_eq!(Vec::from_iter(loader.report().faults.iter().map(|fault| fault.index)), [1, 3]);
}

#[test]
fn a_failure_of_map_batch_itself_is_the_batchs() {
    let builder = || files(4, |_| false).batch_size(2).on_fault(OnFault::Skip);
    assert_says(
        &first_error(builder().map_batch(|_, _| Vec::<i64>::new())),
        &["sample 0 (file-0)", "returned no samples"],
    );
    let sums =
        builder().map_batch(|pair, _| vec![Late { value: if pair.len() == 2 { 1 } else { 0 }, len: 1 }]);
    assert_says(&first_error(sums), &["a row of `map_batch`", "it ends early"]);
}

#[test]
fn replacements_are_good_samples_of_the_order_and_always_the_same() {
    let builder = |workers| {
        let builder = files(100, |index| index % 4 == 2)
            .order(Order::indices(0..40))
            .batch_size(8)
            .num_workers(workers);
        builder.on_fault(OnFault::Replace).map(|value, _| Late { value, len: 1 })
    };
    let stacked = |workers| batches(&builder(workers).build(Host).unwrap()).concat();
    let expected = stacked(0);
    assert_eq!(expected.len(), 40);
    for (position, &value) in expected.iter().enumerate() {
        assert!(value < 40 && [0, 3].contains(&(value % 4)));
        assert!(value == position as i64 || [1, 2].contains(&(position % 4)));
    }
    assert_eq!(stacked(7), expected);
    let padded = builder(7).map(|late, _| Padded::new(late, 0)).build(Host).unwrap();
    assert_eq!(batches(padded.iter().map(|batch| Ok(batch?.values))).concat(), expected);
    assert_eq!(batches(&builder(7).map_batch(|all, _| all).build(Host).unwrap()).concat(), expected);
}

#[test]
fn nothing_good_to_give_is_an_error() {
    let skipping = files(8, |index| index >= 4).batch_size(4).on_fault(OnFault::Skip);
    assert_says(
        &first_error(skipping),
        &["sample 4 (file-4): it is damaged", "all 4 samples of its batch are bad"],
    );
    assert_says(
        &first_error(files(8, |_| true).on_fault(OnFault::Replace)),
        &["it is damaged", "64 bad replacements"],
    );
}

#[test]
fn the_limit_counts_across_a_resume() {
    let builder = || files(40, |index| index % 4 == 0).batch_size(4).on_fault(OnFault::Skip).max_faults(3);
    let loader = builder().build(Host).unwrap();
    assert_eq!(batches(loader.iter().take(2)).len(), 2);
    assert_says(
        &first_error(builder().resume(loader.state())),
        &["sample 12 (file-12)", "the 3 that `max_faults` allows"],
    );
}

#[test]
fn ranks_take_the_same_steps_whatever_they_skip() {
    let steps =
        |rank| run(files(24, |index| index % 8 < 3).batch_size(4).shard(rank, 2).on_fault(OnFault::Skip));
    assert_eq!(steps(0), [[3], [11], [19]]);
    assert_eq!(steps(1).len(), 3);
}

#[test]
fn only_passing_io_errors_are_retried_and_only_so_often() {
    let tries = |kind: io::ErrorKind, failures: usize| {
        let (log, seen) = Log::pair();
        let builder = numbers(1).num_workers(0).try_map(move |_, ctx| {
            let draw = ctx.rng().next_u64() as i64;
            log.push(draw);
            if log.entries().len() > failures {
                Ok(draw)
            } else {
                Err(Error::file("a.jpg", io::Error::from(kind)).into())
            }
        });
        let outcome = builder.build(Host).unwrap().iter().next().unwrap();
        assert!(
            seen.entries().iter().all(|&draw| draw == seen.entries()[0]),
            "a retry starts from the same generator"
        );
        (seen.entries().len(), outcome.err().map(|error| error.kind()))
    };
    assert_eq!(tries(io::ErrorKind::TimedOut, 2), (3, None));
    assert_eq!(tries(io::ErrorKind::StaleNetworkFileHandle, 3), (3, Some(ErrorKind::Sample)));
    assert_eq!(tries(io::ErrorKind::NotFound, 1), (1, Some(ErrorKind::Sample)));
}

#[test]
fn a_file_deleted_mid_run_is_an_error_that_names_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_owned();
    let read = move |_| Ok(std::fs::read(&path).map_err(|cause| Error::file(&path, cause))?.len() as i64);
    let loader = Loader::builder(pinfeed::try_from_fn(100, read)).prefetch(2).build(Host).unwrap();
    let (mut epoch, name) = (loader.iter(), file.path().display().to_string());
    epoch.next().unwrap().unwrap();
    drop(file);
    assert_says(&epoch.find_map(Result::err).unwrap(), &[&name, "No such file"]);
}

#[test]
fn a_map_after_map_batch_can_fail_for_one_sample() {
    let builder = || {
        files(3, |_| false)
            .batch_size(3)
            .map_batch(|all, _| all)
            .try_map(|n, _| if n == 1 { Err("odd".into()) } else { Ok(n) })
    };
    assert_eq!(first_error(builder()).to_string(), "sample 1 (file-1): odd");
    assert_eq!(run(builder().on_fault(OnFault::Skip)), [[0, 2]]);
}
