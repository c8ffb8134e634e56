use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use pinfeed::prelude::*;
use pinfeed::{Field, Scratch, from_fn};
use rayon::prelude::*;
use rustix::process::{Resource, Rlimit};

use super::*;

#[test]
fn a_closure_that_holds_a_lock_around_parallel_work_never_deadlocks() {
    let lock = Mutex::new(());
    let builder = numbers(80).num_workers(16).prefetch(4).batch_size(2).timeout(Duration::from_secs(60));
    let loader = builder.map(move |index, _| {
        let _held = lock.lock().unwrap();
        (0..16).into_par_iter().for_each(|_| thread::sleep(Duration::from_micros(300)));
        index
    });
    assert_eq!(loader.build(Host).unwrap().iter().map(Result::unwrap).count(), 40);
}

#[test]
fn a_closure_can_spawn_rayon_work_while_its_loader_is_dropped() {
    let [(started, has_started), (answer, has_answered)] = [(); 2].map(|()| mpsc::channel());
    let (go_on, may_go_on) = mpsc::channel::<()>();
    let may_go_on = Mutex::new(may_go_on);
    let builder = numbers(1).num_workers(2).prefetch(1).map(move |index, _| {
        started.send(()).unwrap();
        may_go_on.lock().unwrap().recv().unwrap_err();
        let answer = answer.clone();
        rayon::spawn(move || answer.send(()).unwrap());
        index
    });
    let mut feed = builder.build(Host).unwrap().feed();
    assert!(feed.poll(Duration::ZERO).is_pending());
    has_started.recv().unwrap();
    drop(feed);
    drop(go_on);
    has_answered.recv().unwrap();
}

/// A row of so many bytes, which nobody has to hold.
struct Huge(usize);

impl Field for Huge {
    type Element = u8;

    fn shape(&self) -> impl AsRef<[usize]> {
        [self.0]
    }

    fn write(&self, _: &mut [u8], _: &mut Scratch) -> Result<(), BoxError> {
        Ok(())
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn sizes_past_the_memory_are_errors() {
    let test = concat!(module_path!(), "::sizes_past_the_memory_are_errors");
    if in_own_process(test).is_some() {
        return;
    }
    // 1.5 GB more than the program takes, which is far more where it is linked with libtorch.
    let pages: u64 =
        std::fs::read_to_string("/proc/self/statm").unwrap().split(' ').next().unwrap().parse().unwrap();
    let cap = Some(pages * rustix::param::page_size() as u64 + 1_500_000_000);
    rustix::process::setrlimit(Resource::As, Rlimit { current: cap, maximum: cap }).unwrap();

    // A batch is never larger than its data set.
    let small = numbers(10).batch_size(1 << 34).num_workers(2).build(Host).unwrap();
    assert_eq!(small.iter().next().unwrap().unwrap().shape(), [10]);
    let stream =
        StreamLoader::builder(Stream::new(0..10_i64)).batch_size(1 << 34).num_workers(2).build(Host).unwrap();
    assert_eq!(stream.feed().next().unwrap().unwrap().shape(), [10]);

    for size in [1 << 28, 1 << 34, usize::MAX] {
        let huge = || numbers(1 << 40).batch_size(size).num_workers(2);
        for error in [first_error(huge()), first_error(huge().map_batch(|samples, _| samples))] {
            assert!(["batch", "memory"].iter().any(|cause| error.to_string().contains(cause)), "{error}");
        }
    }
    for (bytes, cause) in
        [(1 << 32, "no memory for a tensor"), (1 << 40, "over the limit"), (usize::MAX, "over the limit")]
    {
        assert_says(
            &first_error(pinfeed::loader(from_fn(2, move |_| Huge(bytes))).batch_size(2).num_workers(2)),
            &[cause],
        );
    }
    let padded = pinfeed::loader(vec![vec![1_u8]]).map(|row, _| Padded::new(row, 0).to_multiple_of(1 << 33));
    assert_says(&first_error(padded.num_workers(2)), &["no memory for a tensor"]);
}
