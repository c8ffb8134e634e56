use std::sync::mpsc;
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::thread;
use std::time::Duration;

use pinfeed::prelude::*;
use pinfeed::{ErrorKind, Feed};

use super::*;

const BRIEFLY: Duration = Duration::from_millis(5);

/// A closure that passes on one sample for each message.
fn gate() -> (mpsc::Sender<()>, impl Fn(i64, &mut Context) -> i64 + Send + Sync) {
    let (open, opened) = mpsc::channel();
    let opened = Mutex::new(opened);
    (open, move |sample, _: &mut Context| (opened.lock().unwrap().recv(), sample).1)
}

fn values(feed: Feed<i64, Host>) -> Vec<i64> {
    feed.flat_map(|batch| batch.unwrap().to_vec()).collect()
}

#[test]
fn a_feed_outlives_its_loader_and_moves_to_another_thread() {
    let builder = || numbers(50).batch_size(8).shuffle(true);
    let feed = builder().build(Host).unwrap().feed();
    let borrowed: Vec<_> =
        builder().build(Host).unwrap().iter().flat_map(|batch| batch.unwrap().to_vec()).collect();
    assert_eq!(thread::spawn(|| values(feed)).join().unwrap(), borrowed);
}

#[test]
fn a_poll_that_times_out_cancels_nothing() {
    let (loads, (open, pass)) = (Arc::new(Mutex::new(Vec::new())), gate());
    let seen = loads.clone();
    let count = move |sample, ctx: &mut Context| (seen.lock().unwrap().push((ctx.epoch(), sample)), sample).1;
    let loader = numbers(4).map(count).map(pass).batch_size(2).num_workers(1).build(Host).unwrap();
    let mut feed = loader.feed();
    for _ in 0..3 {
        assert!(feed.poll(BRIEFLY).is_pending());
    }
    assert_eq!((loader.step(), feed.size_hint()), (0, (2, Some(2))));
    drop(open);
    assert_eq!(values(feed), [0, 1, 2, 3]);
    assert_eq!(loads.lock().unwrap()[..4], [(0, 0), (0, 1), (0, 2), (0, 3)]);
}

#[test]
fn a_stream_has_the_same_feed() {
    let (open, pass) = gate();
    let mut feed = StreamLoader::builder(Stream::new(0..6_i64))
        .map(pass)
        .batch_size(4)
        .num_workers(1)
        .build(Host)
        .unwrap()
        .feed();
    assert!(feed.poll(BRIEFLY).is_pending());
    drop(open);
    assert_eq!(values(feed), [0, 1, 2, 3, 4, 5]);
}

#[test]
fn the_loaders_timeout_counts_all_polls_for_a_step() {
    let (_open, pass) = gate();
    let mut feed = numbers(4).map(pass).num_workers(1).timeout(20 * BRIEFLY).build(Host).unwrap().feed();
    let outcome = (0..1_000).map(|_| feed.poll(BRIEFLY)).find(Poll::is_ready);
    let Some(Poll::Ready(Some(Err(error)))) = outcome else { panic!("{outcome:?}") };
    assert_eq!(error.kind(), ErrorKind::Timeout);
    assert!(feed.next().is_none());
}

#[test]
fn a_second_feed_is_refused_and_set_epoch_ends_the_first() {
    let mut loader = numbers(4).build(Host).unwrap();
    let mut first = loader.feed();
    assert_says(&loader.feed().next().unwrap().unwrap_err(), &["already being iterated"]);
    loader.set_epoch(3);
    assert_says(&first.next().unwrap().unwrap_err(), &["`set_epoch` has ended this feed"]);
    assert_eq!((values(loader.feed()), loader.state().epoch()), (vec![0, 1, 2, 3], 4));
}

#[test]
fn short_polls_wake_sleeping_workers_for_a_closures_rayon_work() {
    let builder = numbers(1).num_workers(2).prefetch(1).map(|_, _| {
        // The other worker has gone to sleep by then.
        thread::sleep(Duration::from_millis(50));
        let (sender, answer) = mpsc::channel();
        rayon::spawn(move || sender.send(7_i64).unwrap_or_default());
        answer.recv_timeout(Duration::from_secs(20)).unwrap()
    });
    let mut feed = builder.build(Host).unwrap().feed();
    let batch = loop {
        if let Poll::Ready(batch) = feed.poll(Duration::from_micros(500)) {
            break batch;
        }
    };
    assert_eq!(batch.unwrap().unwrap().to_vec(), [7]);
}
