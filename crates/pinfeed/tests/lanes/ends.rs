//! How epochs and runs end.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Barrier};

use super::*;

/// The lanes that get the first numbers have many rows, and the others few.
fn lopsided() -> Lanes<i64> {
    numbers(64).flat_map(|n, _| vec![n; if n < 8 { 5 } else { usize::from(n % 2 == 0) }])
}

#[test]
fn ranks_that_agree_take_the_same_steps_and_lose_nothing() {
    const WORLD: usize = 4;
    let shared = Arc::new((Barrier::new(WORLD), [const { AtomicI64::new(0) }; WORLD]));
    let rank = |rank: usize| {
        let shared = shared.clone();
        let least = move |own| {
            let (barrier, numbers) = &*shared;
            numbers[rank].store(own, SeqCst);
            barrier.wait();
            let least = numbers.iter().map(|number| number.load(SeqCst)).min().unwrap();
            barrier.wait();
            Ok(least)
        };
        let loader =
            on(&lopsided().padded_with(-1), rank, WORLD, 4).num_workers(rank).agree_on_end(least).build(Host);
        let loader = loader.unwrap();
        std::thread::spawn(move || [0, 1].map(|_| Vec::from_iter(loader.iter().map(rows_of))))
    };
    let ranks = Vec::from_iter((0..WORLD).map(rank)).into_iter().map(|rank| rank.join().unwrap());
    let (ranks, alone) = (Vec::from_iter(ranks), on(&lopsided(), 0, 1, 4).build(Host).unwrap());
    for epoch in 0..2 {
        let expected = Vec::from_iter(alone.iter().map(rows_of));
        assert!(ranks.iter().all(|rank| rank[epoch].len() == expected.len()));
        for (step, expected) in expected.iter().enumerate() {
            let rows = Vec::from_iter(ranks.iter().flat_map(|rank| rank[epoch][step].clone()));
            assert_eq!(rows.len(), WORLD);
            assert_eq!(&Vec::from_iter(rows.into_iter().filter(|row| row.1 >= 0)), expected);
        }
    }
}

#[test]
fn an_agreement_that_fails_or_is_no_minimum_is_an_error() {
    let error = |least: fn(i64) -> Result<i64, BoxError>| {
        let loader = on(&lopsided().padded_with(-1), 0, 2, 8).agree_on_end(least).build(Host).unwrap();
        loader.iter().find_map(Result::err).unwrap().to_string()
    };
    assert!(error(|own| Ok(own + 8)).contains("not the least"));
    assert!(error(|_| Ok(-1)).contains("not the least"));
    assert_eq!(error(|_| Err("a peer has gone".into())), "a peer has gone");
}

#[test]
fn a_number_of_steps_is_kept_by_every_rank_and_over_a_resume() {
    let build = |rank, states: &[LaneState]| {
        on(&lopsided().padded_with(-1), rank, 2, 8)
            .steps(50)
            .resume_from(states.to_vec())
            .build(Host)
            .unwrap()
    };
    let ranks = [0, 1].map(|rank| build(rank, &[]));
    let mut rows = take(&ranks, 7);
    let ranks = [0, 1].map(|rank| build(rank, &states(&ranks)));
    rows.extend(take(&ranks, usize::MAX));
    assert!(ranks.iter().all(|rank| rank.step() == 50 && rank.iter().next().is_none()));
    assert_eq!(Vec::from_iter(values(rows).into_iter().filter(|&n| n >= 0)), epoch(&lopsided()));
    assert!(ranks[1].report().warnings[0].contains("padding"));

    let alone = [on(&lopsided().padded_with(-1), 0, 1, 8).steps(50).build(Host).unwrap()];
    assert_eq!((take(&alone, usize::MAX).last(), alone[0].step()), (Some(&(392, -1)), 50));

    let unpadded = on(&lopsided(), 1, 2, 8).steps(50).build(Host).unwrap();
    assert!(unpadded.iter().find_map(Result::err).unwrap().to_string().contains("has no padding"));
}

#[test]
fn a_break_loses_nothing_and_an_epoch_can_be_chosen() {
    let stream = numbers(200).shuffle(50);
    let build = || [on(&stream, 0, 1, 8).build(Host).unwrap()];
    let (whole, mut broken) = (build(), build());
    let epochs = [0, 1, 2].map(|_| take(&whole, usize::MAX));
    assert_eq!([take(&broken, 3), take(&broken, usize::MAX)].concat(), epochs[0]);
    assert_eq!(take(&broken, 1), epochs[1][..8]);
    broken[0].set_epoch(1);
    assert_eq!(take(&broken, 1), epochs[1][8..16]);
    broken[0].set_epoch(2);
    assert_eq!((take(&broken, usize::MAX), broken[0].epoch()), (epochs[2].clone(), 3));
}

#[test]
fn a_stream_with_no_items_is_an_error_and_no_endless_loop() {
    let nothing = numbers(20).filter(|_, _| false);
    for stream in [numbers(0), nothing.clone(), nothing.repeat()] {
        let error = on(&stream, 0, 1, 8).build(Host).unwrap().iter().next().unwrap().unwrap_err();
        assert!(error.to_string().contains("has no items"), "{error}");
    }
}

#[test]
fn a_filter_that_passes_nothing_for_ever_times_out_and_can_be_dropped() {
    let alive = Arc::new(());
    let held = alive.clone();
    let stream = numbers(20).repeat().filter(move |_, _| Arc::strong_count(&held) == 0);
    let loader = on(&stream, 0, 1, 8).timeout(std::time::Duration::from_millis(20)).build(Host).unwrap();
    assert_eq!(loader.iter().next().unwrap().unwrap_err().kind(), pinfeed::ErrorKind::Timeout);
    drop((loader, stream));
    assert_eq!(Arc::strong_count(&alive), 1);
}
