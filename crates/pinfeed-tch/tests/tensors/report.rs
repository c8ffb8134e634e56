//! What the report and the trace say of a device. Its times are the simulator's, and the host's are real.

use std::time::Duration;
use std::{fs, thread};

use pinfeed_core::{Loader, Report, Verdict, from_fn};
use pinfeed_tch::Tch;
use serde_json::Value;
use tch::Cuda;

use crate::rig::Rig;

runs_on!([simulator]: a_loader_that_the_copy_limits_gets_the_verdict_copy);
fn a_loader_that_the_copy_limits_gets_the_verdict_copy(rig: &Rig) {
    // A sample takes next to no time, its copy 6 ms and the model's step 1 ms.
    let builder = Loader::builder(from_fn(1000, |index| index as i64)).batch_size(1).num_workers(1);
    let loader = builder.build(Tch::new(rig.device)).unwrap();
    for batch in &loader {
        drop(batch.unwrap());
        rig.simulator().compute(0, 1.0);
    }
    let report = loader.report();
    assert_eq!(report.verdict, Verdict::Copy, "{report}");
}

/// The report of a loop whose `next()` takes 8 ms on both clocks, and whose step takes the device `step` ms.
fn report_with_steps_of(rig: &Rig, step: f64) -> Report {
    let simulator = *rig.simulator();
    let slow = from_fn(50, move |index| {
        thread::sleep(Duration::from_millis(8));
        simulator.pass_time(8.0);
        index as i64
    });
    let loader = Loader::builder(slow).batch_size(1).num_workers(0).build(Tch::new(rig.device)).unwrap();
    for batch in &loader {
        drop(batch.unwrap());
        simulator.compute(0, step);
    }
    Cuda::synchronize(0);
    loader.report()
}

runs_on!([simulator]: a_host_that_runs_ahead_of_a_busy_device_gets_the_verdict_model);
fn a_host_that_runs_ahead_of_a_busy_device_gets_the_verdict_model(rig: &Rig) {
    let busy = report_with_steps_of(rig, 10.0);
    assert!(busy.waits.fraction > 0.5, "the host should spend its time in `next()`: {busy}");
    assert_eq!(busy.verdict, Verdict::Model, "{busy}");

    // The host waits as long here, and only the device's idle time differs.
    let starved = report_with_steps_of(rig, 1.0);
    assert_ne!(starved.verdict, Verdict::Model, "{starved}");
}

runs_on!([simulator, hardware]: the_trace_has_each_copy_on_the_copy_track);
fn the_trace_has_each_copy_on_the_copy_track(rig: &Rig) {
    const STEPS: usize = 20;
    let file = tempfile::NamedTempFile::new().unwrap();
    // With no workers nothing is loaded ahead, so there is one copy a step.
    let builder =
        Loader::builder(vec![[0_u8; 1 << 12]; STEPS]).batch_size(1).num_workers(0).trace(file.path());
    let loader = builder.build(Tch::new(rig.device)).unwrap();
    assert_eq!(loader.iter().map(Result::unwrap).count(), STEPS);
    drop(loader);

    let events: Vec<Value> = serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap();
    let track = &events.iter().find(|event| event["args"]["name"] == "copy 0").unwrap()["tid"];
    let copies: Vec<_> = (events.iter().filter(|event| event["name"] == "copy" && event["tid"] == *track))
        .map(|event| ["ts", "dur"].map(|key| event[key].as_f64().unwrap()))
        .collect();
    // The last may still be running as the loader goes.
    assert!((STEPS - 1..=STEPS).contains(&copies.len()), "{copies:?}");
    assert!(copies.iter().all(|&[_, length]| length > 0.0), "{copies:?}");
    assert!(copies.is_sorted_by(|[start, length], [next, _]| start + length <= *next), "{copies:?}");
}
