use super::*;

/// Samples that are 100 times their epoch, plus their index.
fn dated(len: usize) -> Loader<i64, Host> {
    numbers(len).map(|index, ctx| 100 * ctx.epoch() as i64 + index).batch_size(2).build(Host).unwrap()
}

#[test]
fn the_last_batch_is_short_unless_it_is_dropped() {
    assert_eq!(run(numbers(5).batch_size(2)), [vec![0, 1], vec![2, 3], vec![4]]);
    assert_eq!(run(numbers(5).batch_size(2).drop_last(true)), [[0, 1], [2, 3]]);
    assert_eq!(run(numbers(2).batch_size(usize::MAX)), [[0, 1]]);
    assert_eq!(
        [true, false].map(|drop| numbers(5).batch_size(2).drop_last(drop).build(Host).unwrap().len()),
        [2, 3]
    );
}

#[test]
fn epochs_runs_those_that_remain() {
    let loader = dated(2);
    assert_eq!(batches(&loader), [[0, 1]]);
    assert_eq!(
        loader.epochs(3).map(|epoch| (epoch.number(), batches(epoch).concat())).collect::<Vec<_>>(),
        [(1, vec![100, 101]), (2, vec![200, 201])]
    );
    assert_eq!(loader.epochs(3).count(), 0);
    assert_eq!(batches(loader.epochs(5).flatten()).concat(), [300, 301, 400, 401]);
}

#[test]
fn after_a_break_the_state_stays_and_the_next_epoch_starts() {
    let loader = dated(40);
    assert_eq!(batches(loader.iter().take(1)), [[0, 1]]);
    assert_eq!((loader.state().epoch(), loader.state().position()), (0, 2));
    assert_eq!(batches(loader.iter().take(20))[0], [100, 101]);
    // That break came after the last batch, so no epoch is skipped.
    assert_eq!(batches(&loader)[0], [200, 201]);
}

#[test]
fn set_epoch_realigns() {
    let mut loader = dated(6);
    loader.iter().next();
    for epoch in [0, 7, 2, 2] {
        loader.set_epoch(epoch);
        assert_eq!(batches(&loader).concat(), Vec::from_iter((0..6).map(|index| 100 * epoch as i64 + index)));
    }
}

#[test]
fn state_report_and_len_work_inside_the_loop() {
    let loader = dated(6);
    let seen: Vec<_> =
        loader.iter().map(|_| (loader.state().position(), loader.report().batches, loader.len())).collect();
    assert_eq!(seen, [(2, 1, 3), (4, 2, 3), (0, 3, 3)]);
}

#[test]
fn a_second_live_iterator_is_an_error_and_leaves_the_first_alone() {
    let loader = dated(4);
    let first = loader.iter();
    let second: Vec<_> = loader.epochs(9).flatten().collect();
    assert_eq!(second.len(), 1);
    assert_says(second[0].as_ref().unwrap_err(), &["already being iterated"]);
    assert_eq!(first.remaining(), 2);
    assert_eq!(batches(first), [[0, 1], [2, 3]]);
}

#[test]
fn kept_and_changed_tensors_outlive_the_loader() {
    // Rows large enough for the pooled buffers.
    let loader = numbers(40).map(|index, _| vec![index; 20_000]).prefetch(2).build(Host).unwrap();
    let mut kept = Vec::new();
    for (step, batch) in loader.epochs(3).flatten().enumerate() {
        let mut batch = batch.unwrap();
        assert!(batch.as_slice().iter().all(|&value| value == step as i64 % 40));
        batch.as_mut_slice().fill(-(step as i64));
        kept.extend((step % 3 == 0).then_some((step as i64, batch)));
    }
    drop(loader);
    assert!(kept.iter().all(|(step, batch)| batch.as_slice().iter().all(|value| *value == -step)));
}

#[test]
fn keeping_the_labels_does_not_keep_the_inputs_and_the_ring_stays_bounded() {
    const BYTES: u64 = 1 << 20;
    let loader =
        numbers(100).map(|index, _| (vec![1_u8; BYTES as usize], index)).prefetch(2).build(Host).unwrap();
    let labels: Vec<_> = loader.iter().map(|batch| batch.unwrap().1).collect();
    assert_eq!(labels.len(), 100);
    // The labels in flight take a few bytes more.
    let inputs_held = || loader.report().memory.ring_bytes / BYTES;
    assert!((1..=3).contains(&inputs_held()));

    let whole: Vec<_> = loader.iter().collect();
    drop(whole);
    // Two in flight, and four spare at most. The other buffers were freed on their return.
    assert!((4..=6).contains(&inputs_held()));
}

#[test]
fn a_loader_can_be_shared_between_threads() {
    let loader = dated(4);
    let seen = std::thread::scope(|scope| scope.spawn(|| batches(&loader)).join().unwrap());
    assert_eq!(
        std::thread::spawn(move || (seen, loader.state().epoch())).join().unwrap(),
        (vec![vec![0, 1], vec![2, 3]], 1)
    );
}
