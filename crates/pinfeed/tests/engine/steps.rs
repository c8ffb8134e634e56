use super::*;

#[test]
fn the_step_counts_over_epochs_and_goes_on_after_a_resume() {
    let builder = || numbers(10).batch_size(4).shuffle(true);
    let loader = builder().build(Host).unwrap();
    assert_eq!(loader.step(), 0);
    let steps: Vec<_> = loader.epochs(2).flatten().take(5).map(|_| loader.step()).collect();
    assert_eq!(steps, [1, 2, 3, 4, 5]);

    let resumed = builder().resume(loader.state()).build(Host).unwrap();
    assert_eq!(resumed.step(), 5);
    assert_eq!((resumed.epochs(3).flatten().count(), resumed.step()), (4, 9));
}

#[test]
fn the_size_hint_is_exact_on_every_rank_and_after_a_resume() {
    for (rank, drop_last) in [(0, false), (2, false), (1, true)] {
        let builder = || numbers(25).batch_size(2).shard(rank, 3).allow_uneven(true).drop_last(drop_last);
        let first = builder().build(Host).unwrap();
        first.iter().next();
        for loader in [builder().build(Host).unwrap(), builder().resume(first.state()).build(Host).unwrap()] {
            let mut epoch = loader.iter();
            let hints: Vec<_> =
                std::iter::successors(Some(epoch.size_hint()), |_| epoch.next().map(|_| epoch.size_hint()))
                    .collect();
            assert!(hints.len() > 3);
            assert_eq!(hints, Vec::from_iter((0..hints.len()).rev().map(|left| (left, Some(left)))));
        }
    }
}
