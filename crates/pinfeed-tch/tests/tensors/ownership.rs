//! A tensor is the user's, and the loader's own memory goes when the loader does.

use std::collections::HashSet;

use pinfeed_tch::Tch;
use tch::{Device, Tensor};

use crate::rig::{self, Rig};
use crate::ring::ByteRing;
use crate::samples::{bytes_of, expected_labels, expected_pictures, integers_of, loader};

const BATCHES: usize = 30;

runs_on!([cpu, simulator, hardware]: kept_viewed_and_changed_tensors_are_never_overwritten);
fn kept_viewed_and_changed_tensors_are_never_overwritten(rig: &Rig) {
    let (first, expected) = (loader(BATCHES, rig.device), expected_pictures(BATCHES));
    let mut kept: Vec<(Tensor, Vec<u8>)> = Vec::new();
    for (step, batch) in (&first).into_iter().enumerate() {
        let (mut pictures, _) = batch.unwrap();
        match step % 5 {
            0 => kept.push((pictures, expected[step].clone())),
            1 => kept.push((pictures.get(3), expected[step][expected[step].len() / 4 * 3..].to_vec())),
            2 => {
                let changed = Tensor::full(pictures.size(), step as f64, (pictures.kind(), Device::Cpu));
                pictures.copy_(&changed);
                kept.push((pictures, bytes_of(&changed)));
            }
            // Dropped, so that its memory is used again.
            _ => {}
        }
        rig.step();
    }
    let assert_intact = || assert!(kept.iter().all(|(tensor, bytes)| bytes_of(tensor) == *bytes));
    assert_eq!(kept.len(), BATCHES / 5 * 3);
    assert_intact();

    drop(first);
    for (batch, expected) in (&loader(BATCHES, rig.device)).into_iter().zip(&expected) {
        assert!(bytes_of(&batch.unwrap().0) == *expected);
    }
    assert_intact();
}

runs_on!([cpu, simulator, hardware]: keeping_the_labels_does_not_keep_the_pictures);
fn keeping_the_labels_does_not_keep_the_pictures(rig: &Rig) {
    let (mut addresses, mut kept) = (HashSet::new(), Vec::new());
    for batch in &loader(200, rig.device) {
        let (pictures, labels) = batch.unwrap();
        addresses.insert(pictures.data_ptr());
        kept.push(labels);
    }
    // Pictures that were still alive could not share an address.
    assert!(addresses.len() <= 50, "200 batches lay at {} addresses", addresses.len());
    assert!(kept.iter().enumerate().all(|(step, labels)| integers_of(labels) == expected_labels(step)));
}

#[test]
fn a_cpu_tensor_is_the_slot_itself_and_returns_with_its_last_view() {
    const LEN: usize = 1 << 20;
    let ring = ByteRing::open(Tch::new(Device::Cpu), 2);
    let next = || ring.deliver(ring.submit(LEN, 0)).unwrap();
    let tensor = next();
    let (address, view) = (tensor.data_ptr(), tensor.narrow(1, 10, 1));
    drop(tensor);
    let other = next();
    assert_ne!(other.data_ptr(), address);
    std::thread::spawn(move || drop(view)).join().unwrap();
    // libtorch's allocator has no part in it: the memory that came back is the ring's again.
    assert_eq!(ring.usage().host_bytes, LEN as u64);
    assert_eq!(next().data_ptr(), address);
}

runs_on!([simulator, hardware]: dropping_mid_epoch_frees_everything_and_spares_the_last_batch);
fn dropping_mid_epoch_frees_everything_and_spares_the_last_batch(rig: &Rig) {
    let expected = expected_pictures(BATCHES);
    for steps in 0..12 {
        let loader = loader(BATCHES, rig.device);
        let last = (&loader).into_iter().take(steps).inspect(|_| rig.step()).last();
        drop(loader);
        if let Some(simulator) = &rig.simulator {
            simulator.assert_live_objects(0);
        }
        assert!(last.is_none_or(|batch| bytes_of(&batch.unwrap().0) == expected[steps - 1]));
    }
}

runs_on!([cpu, simulator, hardware]: a_program_may_exit_with_a_live_loader);
fn a_program_may_exit_with_a_live_loader(rig: &Rig) {
    const STEPS_BEFORE_EXIT: &str = "PINFEED_TEST_STEPS_BEFORE_EXIT";
    const CODE: i32 = 7;
    if let Ok(steps) = std::env::var(STEPS_BEFORE_EXIT) {
        let loader = loader(1_000, rig.device);
        let _kept: Vec<_> =
            loader.iter().take(steps.parse().unwrap()).map(Result::unwrap).inspect(|_| rig.step()).collect();
        std::process::exit(CODE);
    }
    // With none, the workers are making their first slots as the libraries shut down.
    for steps in ["0", "1", "20"] {
        let output = rig::command_for(rig.test).env(STEPS_BEFORE_EXIT, steps).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(CODE) && !stderr.contains("panicked"),
            "{}\n{stderr}",
            output.status
        );
    }
}
