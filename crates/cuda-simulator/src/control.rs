//! The calls with which tests steer the simulator, and read what it found.

use crate::interface::{Findings, Wait};
use crate::machine::{DEVICES, machine};
use crate::memory::Kind;

/// Lets all work finish, clears the findings and ends every fault.
#[unsafe(no_mangle)]
extern "C" fn simulator_reset() {
    let machine = &mut *machine();
    (0..DEVICES).for_each(|device| machine.wait_for_device(device));
    machine.now = machine.now.max(machine.observed.milliseconds);
    machine.thread().synchronizing_calls = 0;
    (machine.findings, machine.ignored, machine.failing, machine.libtorch_is_out_of_memory) =
        Default::default();
}

#[unsafe(no_mangle)]
extern "C" fn simulator_findings() -> Findings {
    let machine = &mut *machine();
    let live_objects = machine.memory.count(|kind| !matches!(kind, Kind::Framework(_)))
        + machine.events.len()
        + machine.streams.iter().filter(|stream| stream.is_side && stream.alive).count()
        + machine.modules.len()
        + machine.context_holds.iter().sum::<usize>();
    Findings {
        live_objects,
        synchronizing_calls: machine.thread().synchronizing_calls,
        current_device: machine.current_device(),
        milliseconds: machine
            .streams
            .iter()
            .map(|stream| stream.clock.milliseconds)
            .fold(machine.now, f64::max),
        ..machine.findings
    }
}

/// Queues a model's step on a device's default stream.
#[unsafe(no_mangle)]
extern "C" fn simulator_compute(device: usize, milliseconds: f64) {
    machine().enqueue(device, milliseconds);
}

/// Has the calling thread work for a while, and every other thread see that time pass.
#[unsafe(no_mangle)]
extern "C" fn simulator_pass_time(milliseconds: f64) {
    let machine = &mut *machine();
    machine.now = machine.thread().clock.milliseconds + milliseconds;
}

/// From now on, waits of this kind return without having waited.
#[unsafe(no_mangle)]
extern "C" fn simulator_ignore(wait: Wait) {
    machine().ignored = Some(wait);
}

/// Lets `skipped` more calls to the driver pass, and fails the `count` after them.
#[unsafe(no_mangle)]
extern "C" fn simulator_fail(skipped: usize, count: usize) {
    let machine = &mut *machine();
    let first = machine.findings.driver_calls + skipped;
    machine.failing = first..first.saturating_add(count);
}

#[unsafe(no_mangle)]
extern "C" fn simulator_starve_libtorch(starve: bool) {
    machine().libtorch_is_out_of_memory = starve;
}

/// While the devices are wedged, a wait for one does not return, and nor does pinning memory.
#[unsafe(no_mangle)]
extern "C" fn simulator_wedge(wedge: bool) {
    machine().is_wedged = wedge;
}

/// The races and misuses together, for a caller that does not know `Findings`.
#[unsafe(no_mangle)]
extern "C" fn simulator_faults() -> usize {
    let Findings { races, misuses, .. } = machine().findings;
    races + misuses
}
