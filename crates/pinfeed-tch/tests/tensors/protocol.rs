//! The order between the workers, the side stream and the compute stream.

use std::thread;

use pinfeed_core::internal::Ticket;
use pinfeed_core::{Loader, Rng};
use pinfeed_tch::Tch;

use crate::rig::{Rig, switch_to_another_stream};
use crate::ring::ByteRing;
use crate::samples::{BATCH, bytes_of, expected_labels, expected_pictures, integers_of, labelled, loader};
use crate::simulator::Wait;

const BATCHES: usize = 24;

/// An epoch in which the host runs ahead of the device. It reads nothing until the end, as a read waits.
fn run_ahead(rig: &Rig, workers: usize) {
    let builder = Loader::builder(labelled(BATCHES)).batch_size(BATCH).num_workers(workers);
    let loader = builder.build(Tch::new(rig.device)).unwrap();
    let batches: Vec<_> = (&loader).into_iter().map(Result::unwrap).inspect(|_| rig.step()).collect();
    drop(loader);
    assert_eq!(batches.len(), BATCHES);
    for (step, ((pictures, labels), expected)) in batches.iter().zip(expected_pictures(BATCHES)).enumerate() {
        assert!(
            bytes_of(pictures) == expected && integers_of(labels) == expected_labels(step),
            "batch {step}"
        );
    }
}

runs_on!([simulator, hardware]: a_host_that_runs_ahead_gets_the_right_batches);
fn a_host_that_runs_ahead_gets_the_right_batches(rig: &Rig) {
    [0, 1, 7].into_iter().for_each(|workers| run_ahead(rig, workers));
}

runs_on!([simulator]: every_wait_of_the_protocol_is_needed);
fn every_wait_of_the_protocol_is_needed(rig: &Rig) {
    let simulator = rig.simulator();
    for wait in [Wait::SideStream, Wait::ComputeStream, Wait::HostForCopy, Wait::HostForCompute] {
        simulator.ignore(wait);
        // With no workers, every run makes the same calls.
        run_ahead(rig, 0);
        simulator.assert_live_objects(0);
        assert!(simulator.finish().races > 0, "no race without the wait {wait:?}");
        simulator.reset();
    }
}

runs_on!([simulator]: a_pinned_slot_is_not_rewritten_before_its_copy_is_seen_to_finish);
fn a_pinned_slot_is_not_rewritten_before_its_copy_is_seen_to_finish(rig: &Rig) {
    let simulator = rig.simulator();
    let races_before_the_drop = || {
        let ring = ByteRing::open(Tch::new(rig.device), 2);
        (0..10).for_each(|value| drop(ring.deliver(ring.submit(100, value)).unwrap()));
        simulator.finish().races
    };
    assert_eq!(races_before_the_drop(), 0);
    simulator.ignore(Wait::HostForCopy);
    assert!(races_before_the_drop() > 0);
    simulator.assert_live_objects(0);
    simulator.reset();
}

runs_on!([simulator]: next_makes_no_synchronizing_call);
fn next_makes_no_synchronizing_call(rig: &Rig) {
    let calls = || rig.simulator().findings().synchronizing_calls;
    let loader = loader(BATCHES, rig.device);
    let before = calls();
    let mut last = None;
    for batch in loader.epochs(3).flatten() {
        last = Some(batch.unwrap());
        rig.step();
        drop(loader.report());
    }
    assert_eq!(calls(), before);
    // The count is live: reading a tensor back does wait.
    bytes_of(&last.unwrap().1);
    assert!(calls() > before);
}

runs_on!([simulator, hardware]: batches_follow_libtorchs_current_stream);
fn batches_follow_libtorchs_current_stream(rig: &Rig) {
    let (loader, expected) = (loader(BATCHES, rig.device), expected_pictures(BATCHES));
    let mut epoch = (&loader).into_iter();
    for expected in expected {
        switch_to_another_stream();
        rig.step();
        // Read on the new stream, which would race with a kernel on any other.
        assert!(bytes_of(&epoch.next().unwrap().unwrap().0) == expected);
    }
}

runs_on!([cpu, simulator, hardware]: slots_and_tickets_may_come_in_any_order_or_be_dropped);
fn slots_and_tickets_may_come_in_any_order_or_be_dropped(rig: &Rig) {
    let ring = ByteRing::open(Tch::new(rig.device), 2);
    let (mut slots, mut tickets, mut delivered) = (Vec::new(), Vec::new(), Vec::new());
    let mut rng = Rng::new(7);
    let mut below = |bound: usize| rng.next_u64() as usize % bound;
    for turn in 0..600 {
        let drops = below(5) == 0;
        match below(3) {
            0 => {
                let (len, value) = (below(25 * (turn + 1)), turn as u8);
                slots.push((ring.fill(2, len, value), len, value));
            }
            1 if !slots.is_empty() => {
                let (slot, len, value) = slots.swap_remove(below(slots.len()));
                // Fewer rows than were acquired, as when samples are skipped.
                let skipped = &[0][..below(2)];
                if !drops {
                    tickets.push((Ticket::submit(slot, skipped), len * (2 - skipped.len()), value));
                }
            }
            2 if !tickets.is_empty() => {
                let (ticket, len, value) = tickets.swap_remove(below(tickets.len()));
                if drops {
                    thread::spawn(move || drop(ticket)).join().unwrap();
                } else {
                    delivered.push((ring.deliver(ticket).unwrap(), len, value));
                    rig.step();
                }
            }
            _ => {}
        }
    }
    let outliving = (ring.fill(1, 9, 9), ring.submit(9, 9), slots, tickets);
    ring.close();
    thread::spawn(move || drop(outliving)).join().unwrap();

    assert!(delivered.len() > 50);
    assert!(delivered.iter().all(|(tensor, len, value)| bytes_of(tensor) == vec![*value; *len]));
    if let Some(simulator) = &rig.simulator {
        simulator.assert_live_objects(0);
    }
}

runs_on!([simulator, hardware]: memory_stays_bounded_when_the_device_is_the_slow_side);
fn memory_stays_bounded_when_the_device_is_the_slow_side(rig: &Rig) {
    const LEN: usize = 1 << 16;
    const DEPTH: usize = 3;
    let ring = ByteRing::open(Tch::new(rig.device), DEPTH);
    let mut tickets: Vec<_> = (1..DEPTH).map(|_| ring.submit(LEN, 0)).collect();
    for step in 0..100 {
        // Cancelled batches must not pile up behind the device either.
        (0..5).for_each(|_| drop(ring.submit(LEN, 0)));
        tickets.push(ring.submit(LEN, step));
        drop(ring.deliver(tickets.remove(0)).unwrap());
        rig.step();
    }
    let usage = ring.usage();
    assert!((1..=DEPTH + 1).contains(&(usage.pinned_bytes as usize / LEN)), "{usage:?}");
    assert_eq!(usage.device_bytes as usize / LEN, DEPTH + 2, "{usage:?}");
}

runs_on!([simulator]: slots_grow_geometrically);
fn slots_grow_geometrically(rig: &Rig) {
    let ring = ByteRing::open(Tch::new(rig.device), 1);
    for len in (1..=400).map(|step| step * 1_000) {
        assert_eq!(ring.deliver(ring.submit(len, 1)).unwrap().size(), [1, len as i64]);
    }
    // Five slots at most, and growing by half reaches 400 times the size in 15 steps.
    let findings = rig.simulator().findings();
    assert!(findings.allocations <= 5 * 16, "{findings:?}");
    assert!(ring.usage().device_bytes <= 3 * 600_000);
}
