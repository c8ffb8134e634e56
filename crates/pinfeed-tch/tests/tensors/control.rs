//! The control for the other tests: a wait that is left out must show, or their passing would prove nothing.

use tch::{Cuda, Kind, Tensor};

use crate::rig::{Rig, switch_to_another_stream};
use crate::ring::ByteRing;
use crate::samples::bytes_of;

const LEN: usize = 1 << 16;
const STEPS_AHEAD: usize = 20;

/// Delivers a batch of each value on a busy stream, calls `before_reading`, and counts the wrong batches.
fn wrong_batches(rig: &Rig, values: std::ops::Range<u8>, before_reading: impl Fn()) -> usize {
    let ring = ByteRing::open(pinfeed_tch::Tch::new(rig.device), 1);
    let arrives_wrong = |&value: &u8| {
        // New streams each time, as two may happen to share one of the device's queues.
        switch_to_another_stream();
        // The allocator keeps this block. Asking the driver for one later might wait for the steps.
        drop(Tensor::empty([LEN as i64], (Kind::Uint8, rig.device)));
        let ticket = ring.submit(LEN, value);
        (0..STEPS_AHEAD).for_each(|_| rig.step());
        let tensor = ring.deliver(ticket).unwrap();
        before_reading();
        let bytes = bytes_of(&tensor);
        Cuda::synchronize(0);
        bytes != [value; LEN]
    };
    values.filter(arrives_wrong).count()
}

runs_on!([simulator, hardware]: a_stream_that_does_not_wait_sees_corruption);
fn a_stream_that_does_not_wait_sees_corruption(rig: &Rig) {
    assert_eq!(wrong_batches(rig, 1..9, || {}), 0);
    rig.simulator.iter().for_each(|simulator| simulator.assert_clean());

    // Other values, so that what a reused tensor still holds is never right by chance.
    let wrong = wrong_batches(rig, 9..17, || _ = switch_to_another_stream());
    match &rig.simulator {
        // Its data always arrives right, and it reports what a device might have done.
        Some(simulator) => {
            simulator.assert_live_objects(0);
            assert_eq!(simulator.finish().races, 8);
            simulator.reset();
        }
        None => assert!(
            wrong > 0,
            "every batch was right without the wait, so these tests cannot see a race here"
        ),
    }
}
