//! Overlap and idle time, on the simulator's virtual clock: a step takes 10 ms and a copy 6.

use std::time::Duration;

use pinfeed_core::Loader;
use pinfeed_tch::Tch;
use tch::Cuda;

use crate::rig::Rig;
use crate::ring::ByteRing;
use crate::samples::{BATCH, labelled};
use crate::simulator::COPY_MILLISECONDS;

const STEPS: usize = 50;

fn milliseconds(time: Duration) -> f64 {
    (time.as_secs_f64() * 1e3).round()
}

runs_on!([simulator]: copies_overlap_compute);
fn copies_overlap_compute(rig: &Rig) {
    // One worker, so that the first batch is also the first to be copied.
    let builder = Loader::builder(labelled(STEPS)).batch_size(BATCH).num_workers(1).prefetch(3);
    let loader = builder.build(Tch::new(rig.device)).unwrap();
    assert_eq!((&loader).into_iter().map(Result::unwrap).inspect(|_| rig.step()).count(), STEPS);

    let (total, compute) = (rig.simulator().findings().milliseconds, STEPS as f64 * 10.0);
    println!("{total} ms, against {} in turn", compute + STEPS as f64 * COPY_MILLISECONDS);
    assert!((compute..=compute + 3.0 * COPY_MILLISECONDS).contains(&total), "{total} ms");
}

/// The idle time and the copy time of a loop whose `next()` takes the host `waiting` ms, and which does
/// `between` after each step.
fn measure(rig: &Rig, waiting: f64, between: impl Fn()) -> (f64, f64) {
    let ring = ByteRing::open(Tch::new(rig.device), 2);
    let mut ahead = ring.submit(100, 0);
    for _ in 0..STEPS {
        let ticket = std::mem::replace(&mut ahead, ring.submit(100, 0));
        ring.expect_batch();
        rig.simulator().pass_time(waiting);
        drop(ring.deliver(ticket).unwrap());
        rig.step();
        between();
    }
    // The thread has timed all earlier copies by the time that it has queued this one.
    drop(ring.deliver(ahead).unwrap());
    Cuda::synchronize(0);
    let usage = ring.usage();
    (milliseconds(usage.device_wait.unwrap()), milliseconds(usage.copy_time))
}

runs_on!([simulator]: a_host_that_waits_while_the_device_is_busy_does_not_starve_it);
fn a_host_that_waits_while_the_device_is_busy_does_not_starve_it(rig: &Rig) {
    let (idle, copying) = measure(rig, 8.0, || {});
    // Only the start is lost, although the host spends 8 ms of every step in `next()`.
    assert!((8.0..=8.0 + 3.0 * COPY_MILLISECONDS).contains(&idle), "{idle} ms");
    assert!([STEPS, STEPS + 1].contains(&((copying / COPY_MILLISECONDS) as usize)), "{copying} ms");
}

runs_on!([simulator]: a_device_that_drains_while_the_host_waits_is_starved);
fn a_device_that_drains_while_the_host_waits_is_starved(rig: &Rig) {
    // The device works for 10 ms of every 25.
    let (idle, _) = measure(rig, 25.0, || {});
    let expected = 25.0 + 15.0 * (STEPS - 1) as f64;
    assert!((idle - expected).abs() <= 2.0 * COPY_MILLISECONDS, "{idle} ms");
}

runs_on!([simulator]: a_device_that_idles_while_the_users_code_runs_is_not_starved);
fn a_device_that_idles_while_the_users_code_runs_is_not_starved(rig: &Rig) {
    let (idle, _) = measure(rig, 0.0, || {
        Cuda::synchronize(0);
        rig.simulator().pass_time(100.0);
    });
    // Virtual time does not wait for the transfer thread, so any copy may seem to start late.
    assert!(idle <= STEPS as f64 * COPY_MILLISECONDS, "{idle} ms");
}
