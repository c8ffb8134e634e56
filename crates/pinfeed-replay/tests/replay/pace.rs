use std::thread;

use pinfeed_core::{Host, Rng, StreamLoader};
use pinfeed_replay::Replay;

use crate::{PATIENCE, linger, loader, wait_until};

#[test]
fn nothing_is_drawn_before_the_minimum_fill() {
    let (writer, replay) = Replay::builder(10).min_fill(5).build().unwrap();
    let loader = loader(&replay, 2);
    (0..4_i64).for_each(|item| _ = writer.insert(item).unwrap());
    linger();
    assert_eq!(replay.sampled(), 0);
    writer.insert(4).unwrap();
    assert_eq!(loader.iter().take(20).map(Result::unwrap).count(), 20);
}

#[test]
fn writers_wait_for_the_learner() {
    let (writer, replay) =
        Replay::builder(50).min_fill(20).samples_per_insert(4.0).max_lead(7).build().unwrap();
    let actor = thread::spawn(move || while writer.insert(0_i64).is_ok() {});
    for expected in [27, 37] {
        wait_until(|| replay.inserted() >= expected);
        linger();
        assert_eq!(replay.inserted(), expected);
        crate::draw(&replay, 40);
    }
    replay.close();
    actor.join().unwrap();
}

#[test]
fn the_learner_waits_for_writers() {
    let (writer, replay) = Replay::builder(50).samples_per_insert(4.0).build().unwrap();
    let _loader = loader(&replay, 40);
    for (inserts, expected) in [(1, 40), (9, 40), (1, 80), (10, 120)] {
        (0..inserts).for_each(|item: i64| _ = writer.insert(item).unwrap());
        wait_until(|| replay.sampled() >= expected);
        linger();
        assert_eq!(replay.sampled(), expected);
    }
}

#[test]
fn any_batch_size_prefetch_and_ratio_keeps_to_the_limit_without_deadlock() {
    let mut rng = Rng::new(11);
    for _ in 0..60 {
        let ratio = [0.3, 1.0, 8.0, 1000.0][rng.below(4)];
        let (batch_size, lead) = ([1, 7, 300][rng.below(3)], [1, 5, 256][rng.below(3)]);
        let (capacity, devices) = (1 + rng.below(40), 1 + rng.below(2));
        let min_fill = 1 + rng.below(capacity);
        let builder = Replay::builder(capacity).min_fill(min_fill).samples_per_insert(ratio).max_lead(lead);
        let (writer, replay) = builder.build().unwrap();
        let loader = StreamLoader::builder(replay.stream())
            .batch_size(batch_size)
            .num_workers(rng.below(3))
            .prefetch(1 + rng.below(8))
            .timeout(PATIENCE)
            .build(vec![Host; devices])
            .unwrap();
        let act = |writer: pinfeed_replay::ReplayWriter<i64>| {
            thread::spawn(move || while writer.insert(0).is_ok() {})
        };
        let actors: Vec<_> = vec![writer; 1 + rng.below(4)].into_iter().map(act).collect();
        assert_eq!(loader.iter().take(10).map(Result::unwrap).count(), 10);
        replay.close();
        actors.into_iter().for_each(|actor| actor.join().unwrap());

        let ahead = (replay.inserted() - min_fill as u64) as f64 - replay.sampled() as f64 / ratio;
        let step = (batch_size * devices) as f64 / ratio;
        assert!((-step - 1e-6..lead as f64 + 1.0).contains(&ahead), "{ahead} inserts ahead at {ratio}");
    }
}

#[test]
fn one_thread_can_take_turns_at_acting_and_learning() {
    let (writer, replay) = Replay::builder(100).samples_per_insert(8.0).build().unwrap();
    let loader = loader(&replay, 256);
    for _ in 0..50 {
        (0..32_i64).for_each(|item| _ = writer.insert(item).unwrap());
        assert_eq!(loader.iter().next().unwrap().unwrap().keys.shape(), [256]);
    }
}
