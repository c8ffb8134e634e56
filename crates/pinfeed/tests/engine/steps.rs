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

/// A sample that is quick to load, and slow to write.
struct SlowToWrite;

impl pinfeed::Field for SlowToWrite {
    type Element = u8;

    fn shape(&self) -> impl AsRef<[usize]> {
        [1 << 16]
    }

    fn write(&self, _: &mut [u8], _: &mut pinfeed::Scratch) -> Result<(), pinfeed::BoxError> {
        std::thread::sleep(std::time::Duration::from_micros(200));
        Ok(())
    }
}

#[test]
fn samples_that_are_slow_only_to_write_do_not_deepen_the_ring() {
    let builder = numbers(4000).batch_size(32).num_workers(16).map(|_, _| Some(SlowToWrite));
    let loader = builder.build(Host).unwrap();
    assert_eq!(loader.iter().map(Result::unwrap).count(), 125);
    // Each batch's flags of presence take a few bytes more.
    assert!(loader.report().memory.ring_bytes / (32 << 16) <= 6);
}

#[test]
fn a_rank_knows_how_many_samples_it_is_dealt() {
    for (rank, drop_last, samples) in [(0, false, 9), (2, false, 8), (1, true, 6)] {
        let loader = numbers(25).batch_size(3).shard(rank, 3).drop_last(drop_last).build(Host).unwrap();
        assert_eq!(loader.samples(), samples);
        assert_eq!(loader.iter().map(|batch| batch.unwrap().shape()[0]).sum::<usize>(), samples);
    }
}
