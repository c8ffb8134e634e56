//! Whatever CUDA refuses, the loop gets an error and the drop is clean.

use std::time::Duration;

use pinfeed_core::{DType, ErrorKind, Loader, from_fn};
use pinfeed_tch::Tch;

use crate::rig::Rig;
use crate::ring::ByteRing;
use crate::samples::{BATCH, Picture, bytes_of, integers_of, labelled, loader, normalized};

/// A loader whose batches grow at first, so that its slots are freed and made again.
fn growing_loader(rig: &Rig) -> pinfeed_core::Result<Loader<(Picture, i64), Tch>> {
    let conversion = normalized(DType::F16, 3);
    let sample = move |index: usize| {
        (Picture { index, height: 8, width: 8 << index.min(7), conversion }, index as i64)
    };
    Loader::builder(from_fn(1_000, sample))
        .batch_size(1)
        .num_workers(1)
        .prefetch(2)
        .build(Tch::new(rig.device))
}

/// Builds a loader and takes `steps` batches, all of which must be right.
fn run(rig: &Rig, steps: usize) -> pinfeed_core::Result<Loader<(Picture, i64), Tch>> {
    let loader = growing_loader(rig)?;
    let labels: Vec<_> = (&loader)
        .into_iter()
        .take(steps)
        .map(|batch| Ok(batch?.1))
        .collect::<Result<_, pinfeed_core::Error>>()?;
    assert!(labels.iter().enumerate().all(|(step, label)| integers_of(label) == [step as i64]));
    Ok(loader)
}

/// Runs `scenario` once for each of `calls`, and checks what it leaves behind.
fn for_each_call(rig: &Rig, calls: impl Iterator<Item = usize>, scenario: impl Fn(usize)) {
    let simulator = rig.simulator();
    for call in calls {
        simulator.reset();
        let before = simulator.findings().live_objects;
        scenario(call);
        simulator.assert_clean();
        let findings = simulator.findings();
        assert_eq!(findings.current_device, 0);
        if !findings.failed_to_free {
            simulator.assert_live_objects(before);
        }
    }
}

/// The calls from a loader's start to its tenth batch, by when its slots have grown and been reused.
fn calls_in_a_run(rig: &Rig) -> usize {
    let _loader = run(rig, 10).unwrap();
    rig.simulator().findings().driver_calls
}

runs_on!([simulator]: each_call_failing_in_turn_is_an_error_and_a_clean_drop);
fn each_call_failing_in_turn_is_an_error_and_a_clean_drop(rig: &Rig) {
    let calls = calls_in_a_run(rig);
    println!("failing each of {calls} calls");
    for_each_call(rig, 0..calls, |call| {
        rig.simulator().fail(call, 1);
        let Err(error) = run(rig, 100) else { panic!("the failure of call {call} went unreported") };
        assert_eq!(error.kind(), ErrorKind::Device, "{error}");
        assert!(error.to_string().contains("a simulated failure (CUDA_ERROR_UNKNOWN)"), "{error}");
    });
}

runs_on!([simulator]: a_device_that_dies_is_an_error_and_nothing_in_use_is_freed);
fn a_device_that_dies_is_an_error_and_nothing_in_use_is_freed(rig: &Rig) {
    for_each_call(rig, (0..calls_in_a_run(rig)).step_by(7), |call| {
        rig.simulator().fail(call, usize::MAX);
        assert!(run(rig, 100).is_err());
    });
}

runs_on!([simulator]: each_call_of_a_drop_failing_in_turn_frees_nothing_in_use);
fn each_call_of_a_drop_failing_in_turn_frees_nothing_in_use(rig: &Rig) {
    let simulator = rig.simulator();
    let drop_failing = |call, count| {
        let loader = loader(20, rig.device);
        assert_eq!((&loader).into_iter().take(6).map(Result::unwrap).inspect(|_| rig.step()).count(), 6);
        let before = simulator.findings().driver_calls;
        simulator.fail(call, count);
        drop(loader);
        simulator.findings().driver_calls - before
    };
    let calls = drop_failing(0, 0);
    assert!(calls > 50);
    for_each_call(rig, 0..calls, |call| _ = drop_failing(call, 1));
}

runs_on!([simulator]: the_ring_goes_on_after_libtorch_runs_out_of_memory);
fn the_ring_goes_on_after_libtorch_runs_out_of_memory(rig: &Rig) {
    let ring = ByteRing::open(Tch::new(rig.device), 2);
    for value in 0..6 {
        drop(ring.deliver(ring.submit(100, value)).unwrap());
        rig.step();
        rig.simulator().starve_libtorch(true);
        let message = ring.deliver(ring.submit(3 << 20, value)).unwrap_err().to_string();
        assert!(message.contains("could not make a tensor of [1, 3145728] on Cuda(0)"), "{message}");
        assert!(message.contains("out of memory") && message.lines().count() == 1, "{message}");
        rig.simulator().starve_libtorch(false);
    }
    assert_eq!(bytes_of(&ring.deliver(ring.submit(100, 7)).unwrap()), [7; 100]);
    drop(ring);
    rig.simulator().assert_live_objects(0);
}

runs_on!([simulator]: a_wedged_device_is_a_timeout_and_the_drop_returns);
fn a_wedged_device_is_a_timeout_and_the_drop_returns(rig: &Rig) {
    let simulator = rig.simulator();
    // Wedged from the start, pinning memory is what hangs. Later it is the copy.
    for (workers, good_steps) in [(0, 0), (2, 0), (0, 3), (2, 3)] {
        simulator.wedge(good_steps == 0);
        let builder = Loader::builder(labelled(50)).batch_size(BATCH).num_workers(workers);
        let loader = builder.device_timeout(Duration::from_secs(1)).build(Tch::new(rig.device)).unwrap();
        let mut epoch = loader.iter();
        epoch.by_ref().take(good_steps).for_each(|batch| drop(batch.unwrap()));
        simulator.wedge(true);
        let error = epoch.find_map(Result::err).expect("the epoch cannot end well");
        assert!(
            error.kind() == ErrorKind::Timeout && error.to_string().contains("`device_timeout`"),
            "{error}"
        );
        drop(epoch);
        drop(loader);
        simulator.wedge(false);
        simulator.assert_live_objects(0);
    }
}

runs_on!([hardware]: a_device_that_is_busy_past_the_timeout_is_an_error);
fn a_device_that_is_busy_past_the_timeout_is_an_error(rig: &Rig) {
    let builder = Loader::builder(labelled(50)).batch_size(BATCH).num_workers(2);
    // Opening a device takes longer than the limit allows.
    drop(run(rig, 1).unwrap());
    rig.long_step();
    tch::Cuda::synchronize(0);
    let loader = builder.device_timeout(Duration::from_secs(1)).build(Tch::new(rig.device)).unwrap();
    let mut epoch = loader.iter();
    drop(epoch.next().unwrap().unwrap());
    (0..30).for_each(|_| rig.long_step());
    assert_eq!(epoch.find_map(Result::err).expect("the epoch cannot end well").kind(), ErrorKind::Timeout);
    tch::Cuda::synchronize(0);
}
