//! Every record once, and the same rows on any ranks and workers.

use super::*;

#[test]
fn every_record_comes_once_however_the_source_is_cut() {
    let mut rng = pinfeed::Rng::new(1);
    for case in 0..120 {
        let most = [2, 9, 300][case % 3];
        let sizes = Vec::from_iter((0..1 + rng.below(40)).map(|_| rng.below(most) as u64).chain([1]));
        let all = Vec::from_iter(0..sizes.iter().sum::<u64>() as i64);
        let source = Lanes::new(Numbers { sizes, is_seekable: rng.chance(0.5) });
        let source = if rng.chance(0.5) { source.shuffle(rng.below(100)) } else { source };
        let loader = [on(&source, 0, 1, 16).lanes(1 + rng.below(20)).build(Host).unwrap()];
        for epoch in 0..2 {
            assert_eq!(sorted(values(take(&loader, usize::MAX))), all, "case {case}, epoch {epoch}");
        }
    }
}

#[test]
fn ranks_workers_and_the_number_of_parts_change_no_row() {
    let stream = |sizes: Vec<u64>| {
        let drawn = Lanes::new(Numbers { sizes, is_seekable: true })
            .shuffle(40)
            .filter(|_, ctx| ctx.rng().chance(0.9))
            .flat_map(|n, _| vec![n; n as usize % 3])
            .map(|n, ctx| 1000 * n + ctx.rng().below(1000) as i64);
        documents(drawn, 9).pack(pinfeed::Packing::concatenated(7)).map(|row, _| digest(row))
    };
    let run = |sizes: &[u64], world, workers| {
        let rank = |rank| {
            let builder =
                on(&stream(sizes.into()), rank, world, 24).allow_uneven(true).num_workers(workers).seed(5);
            builder.map(|(position, n), ctx| (position, n ^ ctx.rng().next_u64() as i64)).build(Host).unwrap()
        };
        let ranks = Vec::from_iter((0..world).map(rank));
        [take(&ranks, usize::MAX), take(&ranks, usize::MAX)]
    };
    let expected = run(&[700], 1, 0);
    assert!(expected[0].len() > 300 && expected[0] != expected[1]);
    for (world, workers) in [(1, 1), (1, 16), (2, 3), (4, 0), (8, 2)] {
        assert_eq!(run(&[700], world, workers), expected);
        assert_eq!(run(&[7; 100], world, workers), expected);
    }
}

#[test]
fn a_step_holds_its_own_positions_and_devices_share_them() {
    let loader = on(&numbers(100).repeat(), 1, 2, 6).build(vec![Host, Host]).unwrap();
    let steps =
        loader.iter().take(2).map(|step| Vec::from_iter(step.unwrap().into_iter().map(|batch| batch.0)));
    assert_eq!(Vec::from_iter(steps), [[[1, 3, 5], [7, 9, 11]], [[13, 15, 17], [19, 21, 23]]]);
}

#[test]
fn a_repeated_stream_gives_a_short_share_no_more_turns() {
    let rows = values(take(&[on(&numbers(11).repeat(), 0, 1, 8).build(Host).unwrap()], 110));
    assert!((0..11).all(|n| rows.iter().filter(|&&row| row == n).count() == 80));
}

#[test]
fn a_shuffle_depends_on_the_seed_and_brings_far_records_together() {
    let first = |seed| {
        values(take(
            &[on(&numbers(100_000).shuffle(800), 0, 1, 64).lanes(1).seed(seed).build(Host).unwrap()],
            100,
        ))
    };
    assert_eq!(first(1), first(1));
    assert_ne!(first(1), first(2));
    assert!(first(1).iter().max().unwrap() - first(1).iter().min().unwrap() > 20_000);
}

#[test]
fn a_sequential_part_that_many_ranks_read_is_warned_of() {
    let warnings = |sizes| {
        let source = Lanes::new(Numbers { sizes, is_seekable: false });
        on(&source.repeat(), 0, 4, 8).build(Host).unwrap().report().warnings
    };
    assert!(warnings(vec![100])[0].contains("4 ranks each read the whole of one file"));
    assert_eq!(warnings(vec![100; 4]), [""; 0]);
}

#[test]
fn what_would_hang_or_cannot_work_is_refused() {
    let finite = numbers(100);
    for (builder, cause) in [
        (on(&finite, 0, 2, 8), "would hang"),
        (on(&finite, 0, 3, 9).allow_uneven(true), "8 lanes cannot be shared evenly by 3"),
        (on(&finite, 2, 2, 8).allow_uneven(true), "not in a world"),
        (on(&finite, 0, 1, 8).lanes(0), "`lanes` is 0"),
        (on(&finite, 0, 1, 1 << 40), "the limit"),
        (on(&finite, 0, 1, 8).drop_last(true), "batches shrink"),
        (on(&finite, 0, 1, 8).on_fault(pinfeed::OnFault::Replace), "OnFault::Skip"),
        (on(&finite, 0, 2, 8).agree_on_end(Ok), "needs padding"),
    ] {
        let text = refusal(builder);
        assert!(text.contains(cause), "{text}");
    }
}
