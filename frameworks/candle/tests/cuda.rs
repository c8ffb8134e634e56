//! The backend on CUDA: on a GPU, or on the simulated driver, which finds races.

mod tensors;

use candle_core::Device;
use libloading::os::unix::Library;
use pinfeed_candle::Candle;

/// The simulator has two devices, and a wrong number shows only on the second.
fn last_device() -> Device {
    Device::new_cuda(1).or_else(|_| Device::new_cuda(0)).unwrap()
}

/// The races and misuses that the simulator has found, if that is the driver.
fn faults() -> Option<usize> {
    // SAFETY: the simulator defines the function with this signature, and is never unloaded.
    unsafe { Library::this().get::<extern "C" fn() -> usize>("simulator_faults") }.ok().map(|faults| faults())
}

#[test]
fn tensors_hold_what_the_hosts_do_and_come_through_pinned_memory() {
    let device = last_device();
    backend_suite::check(Candle::new(&device), tensors::contents);

    let loader =
        pinfeed::loader(vec![[0.5_f32; 1000]; 40]).batch_size(4).build(Candle::new(&device)).unwrap();
    // Each is dropped unread, and so freed while its filling is still queued.
    assert_eq!(
        loader.iter().filter(|batch| batch.as_ref().unwrap().device().same_device(&device)).count(),
        10
    );
    assert!(loader.report().memory.pinned_bytes > 0);
    drop(loader);
    let is_simulated = std::env::var_os("PINFEED_SIMULATED").is_some();
    assert_eq!(faults(), is_simulated.then_some(0));
}
