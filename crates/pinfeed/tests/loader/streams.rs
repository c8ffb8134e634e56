use pinfeed::{ErrorKind, OnFault, Stream, StreamLoader, Streamed};

use super::*;

fn counting(end: i64) -> LoaderBuilder<i64, Streamed> {
    StreamLoader::builder(Stream::new(0..end))
}

fn drain(builder: LoaderBuilder<i64, Streamed>) -> Vec<Vec<i64>> {
    batches(&builder.build(Host).unwrap())
}

#[test]
fn a_stream_keeps_its_order_through_a_parallel_map() {
    for workers in [0, 1, 5] {
        let builder =
            || counting(1003).batch_size(10).num_workers(workers).map(|n, ctx| n + ctx.index() as i64);
        assert_eq!(drain(builder()).concat(), Vec::from_iter((0..1003).map(|n| 2 * n)));
        assert_eq!(drain(builder().drop_last(true)).concat().len(), 1000);
        assert!(drain(counting(0).num_workers(workers)).is_empty());
    }
}

#[test]
fn the_shuffle_buffer_mixes_within_its_reach_and_loses_nothing() {
    let shuffled = |seed, workers| {
        drain(counting(500).batch_size(4).shuffle_buffer(50).seed(seed).num_workers(workers)).concat()
    };
    let order = shuffled(1, 3);
    assert_eq!(sorted(order.clone()), Vec::from_iter(0..500));
    assert!(order.iter().zip(0..).all(|(value, position)| *value < position + 54));
    assert!(order.iter().zip(0..).any(|(value, position)| *value > position + 40));
    assert_eq!(shuffled(1, 0), order);
    assert_ne!(shuffled(2, 3), order);

    let small_buffer = drain(counting(500).batch_size(100).shuffle_buffer(50));
    assert!(small_buffer[0].iter().any(|&value| value >= 100));
}

#[test]
fn several_producers_are_merged_each_in_its_own_order() {
    let stream =
        (0..3).map(|producer| Stream::new(1000 * producer..1000 * producer + 300)).collect::<Stream<_>>();
    let all = drain(StreamLoader::builder(stream.merge(Stream::new(3000..3300))).batch_size(7)).concat();
    for producer in 0..4 {
        let own = all.iter().copied().filter(|value| value / 1000 == producer);
        assert_eq!(Vec::from_iter(own), Vec::from_iter(1000 * producer..1000 * producer + 300));
    }
}

#[test]
fn an_endless_producer_is_held_back_and_ends_with_the_loader() {
    let (log, produced) = Log::pair();
    let loader = StreamLoader::builder(Stream::new((0_i64..).inspect(move |&n| log.push(n))))
        .batch_size(5)
        .prefetch(2)
        .build(Host)
        .unwrap();
    assert_eq!(batches(loader.iter().take(1)), [[0, 1, 2, 3, 4]]);
    assert_eq!(batches(loader.iter().take(1)), [[5, 6, 7, 8, 9]]);
    produced.when(|items| items.len() >= 20);
    std::thread::sleep(Duration::from_millis(50));
    drop(loader);
    assert_eq!((produced.entries().len(), Arc::strong_count(&produced.0)), (20, 1));
}

struct PanicsOnDrop;

impl Drop for PanicsOnDrop {
    fn drop(&mut self) {
        panic!("the pipe broke");
    }
}

#[test]
fn a_producers_error_or_panic_comes_after_its_items() {
    let failing = || Stream::try_new((0_i64..).map(|n| if n < 5 { Ok(n) } else { Err("the pipe broke") }));
    let panicking = || Stream::new((0_i64..).inspect(|&n| assert!(n < 5, "the pipe broke")));
    let bomb = PanicsOnDrop;
    for (stream, workers, kind, name) in [
        (failing(), 0, ErrorKind::Sample, "the stream"),
        (failing(), 2, ErrorKind::Sample, "the stream"),
        (panicking(), 2, ErrorKind::Panic, "the stream"),
        (
            Stream::new((0..5).inspect(move |_| _ = std::hint::black_box(&bomb))),
            2,
            ErrorKind::Panic,
            "the stream",
        ),
        (Stream::new([]).merge(panicking()), 2, ErrorKind::Panic, "producer 1"),
    ] {
        let loader = StreamLoader::builder(stream).batch_size(2).num_workers(workers).build(Host).unwrap();
        let mut items: Vec<_> = loader.iter().collect();
        let error = items.pop().unwrap().unwrap_err();
        assert_eq!((batches(items).concat(), error.kind()), (vec![0, 1, 2, 3, 4], kind));
        assert_says(&error, &[name, "after 5 items", "the pipe broke"]);
        assert!(loader.iter().next().is_none());
    }
}

#[test]
fn a_silent_producer_times_out_and_can_be_waited_for_again() {
    let (sender, receiver) = std::sync::mpsc::channel();
    let loader =
        StreamLoader::builder(Stream::new(receiver)).timeout(Duration::from_millis(500)).build(Host).unwrap();
    assert_says(&loader.iter().next().unwrap().unwrap_err(), &["the stream has not produced enough items"]);
    sender.send(7_i64).unwrap();
    drop(sender);
    // A busy machine may take longer than the timeout to pass it on.
    let attempts = (0..100).flat_map(|_| loader.iter());
    let rest =
        attempts.filter(|batch| !batch.as_ref().is_err_and(|error| error.kind() == ErrorKind::Timeout));
    assert_eq!(batches(rest), [[7]]);
}

#[test]
fn bad_items_can_be_skipped_but_not_replaced() {
    let builder = || counting(6).batch_size(3).try_map(|n, _| if n == 4 { Err("bad".into()) } else { Ok(n) });
    assert_eq!(drain(builder().on_fault(OnFault::Skip)), [vec![0, 1, 2], vec![3, 5]]);
    assert_eq!(
        builder().build(Host).unwrap().iter().nth(1).unwrap().unwrap_err().to_string(),
        "sample 4: bad"
    );
    assert_says(&builder().on_fault(OnFault::Replace).build(Host).err().unwrap(), &["use `OnFault::Skip`"]);
}

#[test]
fn a_stream_feeds_several_devices() {
    let loader = counting(11).batch_size(3).build(vec![Host; 2]).unwrap();
    let steps: Vec<_> = loader.iter().map(|step| batches(step.unwrap().into_iter().map(Ok))).collect();
    assert_eq!(steps, [[vec![0, 1, 2], vec![3, 4, 5]], [vec![6, 7, 8], vec![9, 10]]]);
}
