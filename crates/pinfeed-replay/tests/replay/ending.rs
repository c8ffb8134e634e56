use std::sync::Arc;
use std::thread::{self, JoinHandle};

use pinfeed_core::OnHost;
use pinfeed_replay::{InsertError, Replay, ReplayWriter};

use crate::{draw, linger, loader, wait_until};

/// A buffer, and four actors that its limit holds back.
fn with_waiting_actors() -> (Replay<i64>, Vec<JoinHandle<InsertError>>) {
    let (writer, replay) = Replay::builder(10).samples_per_insert(1.0).max_lead(1).build().unwrap();
    let act = |writer: ReplayWriter<i64>| {
        thread::spawn(move || (0..).find_map(|item| writer.insert(item).err()).unwrap())
    };
    let actors = vec![writer; 4].into_iter().map(act).collect();
    wait_until(|| replay.inserted() == 2);
    linger();
    (replay, actors)
}

fn assert_closed(actors: Vec<JoinHandle<InsertError>>) {
    wait_until(|| actors.iter().all(JoinHandle::is_finished));
    actors.into_iter().for_each(|actor| assert_eq!(actor.join().unwrap(), InsertError::Closed));
}

#[test]
fn close_wakes_every_writer() {
    let (replay, actors) = with_waiting_actors();
    replay.close();
    assert_closed(actors);
    assert_eq!(replay.inserted(), 2);
}

#[test]
fn close_ends_every_loader() {
    let (_writer, replay) = Replay::<i64>::builder(10).build().unwrap();
    thread::scope(|scope| {
        let learners = [(); 3].map(|()| scope.spawn(|| loader(&replay, 4).iter().count()));
        linger();
        replay.close();
        assert_eq!(learners.map(|learner| learner.join().unwrap()), [0; 3]);
    });
}

#[test]
fn the_buffer_closes_when_its_last_reader_is_dropped() {
    let (replay, actors) = with_waiting_actors();
    let loader = loader(&replay, 4);
    drop(replay);
    assert_eq!(loader.iter().take(20).map(Result::unwrap).count(), 20);
    drop(loader);
    assert_closed(actors);
}

#[test]
fn dropping_a_waiting_loader_ends_its_thread_and_leaves_the_buffer_open() {
    let (writer, replay) = Replay::builder(10).min_fill(2).build().unwrap();
    let (dropped, kept) = (loader(&replay, 4), loader(&replay, 4));
    linger();
    drop(dropped);
    let item = Arc::new(());
    (0..2).for_each(|_| _ = writer.insert(OnHost(item.clone())).unwrap());
    assert_eq!(kept.iter().take(20).map(Result::unwrap).count(), 20);
    assert_eq!(draw(&replay, 3).items.len(), 3);

    drop((kept, writer, replay));
    wait_until(|| Arc::strong_count(&item) == 1);
}

#[test]
fn without_writers_a_limited_loader_ends_with_what_was_earned() {
    let (writer, replay) = Replay::builder(10).samples_per_insert(4.0).build().unwrap();
    let loader = loader(&replay, 8);
    (0..11_i64).for_each(|item| _ = writer.insert(item).unwrap());
    drop(writer);
    assert_eq!(loader.iter().map(|batch| batch.unwrap().keys.shape()[0]).collect::<Vec<_>>(), [8; 6]);
}

#[test]
fn without_writers_an_unlimited_loader_goes_on() {
    let (writer, replay) = Replay::builder(10).build().unwrap();
    writer.insert(1_i64).unwrap();
    drop(writer);
    assert_eq!(loader(&replay, 8).iter().take(100).map(Result::unwrap).count(), 100);
}

#[test]
fn writers_that_die_before_the_minimum_fill_are_an_error() {
    let (writer, replay) = Replay::builder(10).min_fill(5).build().unwrap();
    let loader = loader(&replay, 8);
    let actor = thread::spawn(move || {
        writer.insert(1_i64).unwrap();
        panic!("the simulator crashed");
    });
    let error = loader.iter().next().unwrap().err().unwrap().to_string();
    assert!(error.ends_with("writers are gone after 1 items, short of its `min_fill` of 5"), "{error}");
    assert!(actor.join().is_err());
}

#[test]
fn an_absurd_batch_size_is_an_error() {
    let (_writer, replay) = Replay::<i64>::builder(10).build().unwrap();
    let error = loader(&replay, usize::MAX).iter().next().unwrap().err().unwrap().to_string();
    assert!(error.ends_with("over a replay's limit of 16777216"), "{error}");
}
