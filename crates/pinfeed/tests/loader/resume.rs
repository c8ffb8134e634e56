use pinfeed::{ErrorKind, State};

use super::ranks::{any_order, interleave, stamped};
use super::*;

fn stored(state: State) -> State {
    serde_json::from_str(&serde_json::to_string(&state).unwrap()).unwrap()
}

#[test]
fn resuming_at_every_step_gives_the_unbroken_run() {
    for kind in 0..8 {
        let builder =
            || stamped(19).order(any_order(19, kind)).batch_size(3).shard(1, 2).seed(9).num_workers(kind % 3);
        let loader = builder().build(Host).unwrap();
        let mut states = vec![loader.state()];
        let unbroken = batches(loader.epochs(3).flatten().inspect(|_| states.push(loader.state())));
        assert_eq!(unbroken.len(), 12);
        for (step, state) in states.into_iter().enumerate() {
            let resumed = builder().num_workers(2).resume(stored(state)).build(Host).unwrap();
            assert_eq!(batches(resumed.epochs(3).flatten()), unbroken[step..]);
        }
    }
}

#[test]
fn any_of_four_ranks_states_resumes_three() {
    for kind in 0..8 {
        let builder = || stamped(61).order(any_order(61, kind)).batch_size(4);
        let whole = run(builder()).concat();
        let saved = builder().shard(kind % 4, 4).build(Host).unwrap();
        saved.iter().nth(1);
        let rest: Vec<_> = (0..3).map(|rank| run(builder().shard(rank, 3).resume(saved.state()))).collect();
        assert_eq!(interleave(&rest), whole[32..]);
    }
}

#[test]
fn skipped_samples_are_not_read() {
    let loader = files(10, |_| false).batch_size(3).build(Host).unwrap();
    loader.iter().nth(1);
    assert_eq!(run(files(10, |index| index < 6).batch_size(3).resume(loader.state())).concat(), [6, 7, 8, 9]);
}

#[test]
fn set_epoch_at_the_top_of_a_loop_keeps_a_resumed_position() {
    let loader = numbers(4).build(Host).unwrap();
    loader.iter().next();
    let mut resumed = numbers(4).resume(loader.state()).build(Host).unwrap();
    resumed.set_epoch(0);
    assert_eq!((resumed.len(), batches(&resumed).concat()), (4, vec![1, 2, 3]));
}

#[test]
fn a_remainder_too_small_for_more_ranks_is_refused_or_dropped() {
    let loader = numbers(8).batch_size(2).build(Host).unwrap();
    loader.iter().nth(2);
    let on_three = || numbers(8).batch_size(2).shard(0, 3).resume(loader.state());
    assert_says(&first_error(on_three()), &["2 samples cannot give 3 ranks"]);
    let dropping = on_three().drop_last(true).build(Host).unwrap();
    assert_eq!(Vec::from_iter(dropping.epochs(2).map(Iterator::count)), [0, 1]);
}

#[test]
fn a_state_from_another_run_is_refused_with_the_difference() {
    let part = |from| Loader::builder(pinfeed::from_fn(99, |n| n as i64).subset(from..from + 10).unwrap());
    let weighted = |weight| Order::weighted([weight; 10], 10);
    let state = part(0).order(weighted(1.0)).seed(3).build(Host).unwrap().state();
    for (builder, expected) in [
        (numbers(11), "of 10 samples, and this one has 11"),
        (part(1).order(weighted(1.0)), "the fingerprints differ"),
        (part(0).shuffle(true), "the order `weighted.1`, and this loader's is `shuffled.1`"),
        (part(0).order(weighted(1.0)).seed(4), "the seed 3, and this loader's is 4"),
        (part(0).order(weighted(2.0)), "other arguments to the order"),
    ] {
        let error = builder.resume(state.clone()).build(Host).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::State);
        assert_says(&error, &[expected]);
    }
    assert_eq!(part(0).order(weighted(1.0)).resume(state.clone()).build(Host).unwrap().state(), state);
}

const VERSION_1: &str = include_str!("fixtures/state-v1.txt");

#[test]
fn a_version_1_state_still_resumes() {
    let state: State = VERSION_1.parse().unwrap();
    assert_eq!((state.epoch(), state.position(), state.to_string()), (2, 4, VERSION_1.trim().into()));
    assert_eq!(run(numbers(10).shuffle(true).batch_size(4).resume(state)).concat(), [1, 4, 5, 3, 0, 9]);
}

#[test]
fn a_damaged_state_is_an_error() {
    let text = VERSION_1.trim();
    assert_eq!(format!(" {text}\r\n").parse::<State>().unwrap(), text.parse().unwrap());
    assert!((0..text.len()).all(|end| text[..end].parse::<State>().is_err()));
    for (damaged, expected) in [
        (text.replace("position=4", "position=5"), "checksum"),
        (text.replace("state/1", "state/2"), "version 2, and needs a newer pinfeed"),
        ("{}".into(), "not a loader's state"),
    ] {
        assert_says(&damaged.parse::<State>().unwrap_err(), &[expected]);
    }
}
