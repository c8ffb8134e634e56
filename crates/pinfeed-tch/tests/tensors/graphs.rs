//! A loader's threads go on while the user captures a CUDA graph, and must not void it.

use std::ffi::c_void;
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};
use std::{ptr, thread};

use libloading::Library;
use pinfeed_core::{ErrorKind, Loader};
use pinfeed_tch::Tch;
use tch::{Kind, Tensor};

use crate::rig::{Rig, switch_to_another_stream};
use crate::samples::{BATCH, bytes_of, expected_pictures, labelled, loader};

type Handle = *mut c_void;

/// Whether a capture on a new current stream, in libtorch's global mode, survives what happens `during` it.
fn capture_survives(rig: &Rig, during: impl FnOnce(&Library)) -> bool {
    // This makes the device's context current.
    drop(Tensor::empty([1], (Kind::Uint8, rig.device)));
    let (stream, mut graph) = (switch_to_another_stream(), ptr::null_mut());
    // SAFETY: these are the signatures in `cuda.h`, and libtorch's streams live for ever.
    unsafe {
        let driver = Library::new("libcuda.so.1").unwrap();
        assert_eq!(
            driver.get::<extern "C" fn(Handle, i32) -> i32>("cuStreamBeginCapture_v2").unwrap()(stream, 0),
            0
        );
        during(&driver);
        driver.get::<extern "C" fn(Handle, &mut Handle) -> i32>("cuStreamEndCapture").unwrap()(
            stream, &mut graph,
        ) == 0
    }
}

runs_on!([simulator, hardware]: slots_are_made_and_filled_during_a_capture);
fn slots_are_made_and_filled_during_a_capture(rig: &Rig) {
    let gate = Arc::new(RwLock::new(()));
    let (closed, held) = (gate.write().unwrap(), gate.clone());
    let builder = Loader::builder(labelled(12)).map(move |sample, _| (drop(held.read()), sample).1);
    let loader = builder.batch_size(BATCH).num_workers(2).build(Tch::new(rig.device)).unwrap();
    assert!(capture_survives(rig, |_| {
        drop(closed);
        // A copy is timed after all that it needs has been allocated, and the copy has been waited for.
        let start = Instant::now();
        while loader.report().stages.copy_s == 0.0 {
            assert!(start.elapsed() < Duration::from_secs(60), "nothing was copied");
            thread::sleep(Duration::from_millis(5));
        }
    }));
    let pictures: Vec<_> = loader.iter().map(|batch| bytes_of(&batch.unwrap().0)).collect();
    assert!(pictures == expected_pictures(12));
}

runs_on!([simulator, hardware]: a_loader_may_be_dropped_during_a_capture);
fn a_loader_may_be_dropped_during_a_capture(rig: &Rig) {
    let loader = loader(12, rig.device);
    loader.iter().for_each(|batch| drop(batch.unwrap()));
    assert!(capture_survives(rig, |_| {
        drop(loader);
        rig.simulator.iter().for_each(|simulator| simulator.assert_live_objects(0));
    }));
}

runs_on!([simulator, hardware]: taking_a_batch_during_a_capture_is_an_error_that_spares_it);
fn taking_a_batch_during_a_capture_is_an_error_that_spares_it(rig: &Rig) {
    let loader = loader(12, rig.device);
    assert!(capture_survives(rig, |_| {
        let error = loader.iter().next().unwrap().unwrap_err();
        assert!(
            error.kind() == ErrorKind::Device && error.to_string().contains("captures a graph"),
            "{error}"
        );
    }));
}

runs_on!([simulator, hardware]: another_threads_plain_allocation_does_void_a_capture);
fn another_threads_plain_allocation_does_void_a_capture(rig: &Rig) {
    // SAFETY: these are the signatures in `cuda.h`. Any memory is left to the end of the process.
    let allocate = |driver: &Library| unsafe {
        let mut context = ptr::null_mut();
        driver.get::<extern "C" fn(&mut Handle, i32) -> i32>("cuDevicePrimaryCtxRetain").unwrap()(
            &mut context,
            0,
        );
        driver.get::<extern "C" fn(Handle) -> i32>("cuCtxPushCurrent_v2").unwrap()(context);
        driver.get::<extern "C" fn(&mut u64, usize) -> i32>("cuMemAlloc_v2").unwrap()(&mut 0, 1 << 20);
    };
    assert!(!capture_survives(rig, |driver| thread::scope(|scope| _ = scope.spawn(|| allocate(driver)))));
}
