//! Choosing devices.

use pinfeed_core::{ErrorKind, Host, Launch, Loader};
use pinfeed_tch::{Tch, device_for};
use tch::{Cuda, Device, Kind, Tensor};

use crate::rig::{self, Rig};
use crate::samples::{BATCH, bytes_of, integers_of, labelled, loader, try_loader};

fn refusal(device: Device) -> String {
    let Err(error) = try_loader(1, device) else { panic!("{device:?} was accepted") };
    assert_eq!(error.kind(), ErrorKind::Device);
    error.to_string()
}

#[test]
fn asking_for_cuda_where_there_is_none_is_a_clear_error() {
    if !rig::in_own_process() {
        let test = concat!(module_path!(), "::asking_for_cuda_where_there_is_none_is_a_clear_error");
        return rig::run_in_own_process(test, &[("CUDA_VISIBLE_DEVICES", "".as_ref())]);
    }
    let message = refusal(Device::Cuda(0));
    assert!(message.contains("Device::Cuda(0)") && message.contains("NVIDIA driver"), "{message}");
    // With no driver at all, the linker says why.
    assert!(message.contains("does not start") || message.contains("libcuda.so.1: cannot open"), "{message}");
    assert_eq!(device_for(&Launch::from_env().unwrap()), Device::Cpu);
    assert_eq!((&loader(3, Device::cuda_if_available())).into_iter().map(Result::unwrap).count(), 3);
}

#[test]
fn other_kinds_of_device_are_refused_with_a_cure() {
    let message = refusal(Device::Vulkan);
    assert!(message.contains("Device::Vulkan") && message.contains("to_device"), "{message}");
}

#[test]
fn mps_gets_the_cpus_batches_or_is_refused_where_there_is_none() {
    if !tch::utils::has_mps() {
        let message = refusal(Device::Mps);
        return assert!(message.contains("Device::Mps") && message.contains("Metal"), "{message}");
    }
    let first_batch = |device| {
        let loader =
            Loader::builder(vec![[0.5_f32, 1.5]; 10]).batch_size(10).build(Tch::new(device)).unwrap();
        (&loader).into_iter().next().unwrap().unwrap()
    };
    let batch = first_batch(Device::Mps);
    assert_eq!(batch.device(), Device::Mps);
    assert_eq!(batch.to_device(Device::Cpu), first_batch(Device::Cpu));
}

runs_on!([simulator, hardware]: libtorch_sees_the_gpu_before_any_loader_is_made);
fn libtorch_sees_the_gpu_before_any_loader_is_made(rig: &Rig) {
    assert_eq!(Device::cuda_if_available(), rig.device);
}

runs_on!([simulator, hardware]: a_device_number_that_does_not_exist_is_a_clear_error);
fn a_device_number_that_does_not_exist_is_a_clear_error(_: &Rig) {
    let count = Cuda::device_count() as usize;
    // The second is 0 once it is cut to 32 bits.
    for ordinal in [count, 1 << 32] {
        let message = refusal(Device::Cuda(ordinal));
        assert!(
            message.contains(&format!("Cuda({ordinal})")) && message.contains(&format!("shows {count}")),
            "{message}"
        );
    }
}

runs_on!([simulator, hardware]: each_device_gets_its_own_batches_and_the_current_one_stays);
fn each_device_gets_its_own_batches_and_the_current_one_stays(rig: &Rig) {
    // A machine with one GPU has both rings on it.
    let devices = [Device::Cuda(Cuda::device_count() as usize - 1), Device::Cuda(0)];
    let assert_current_device_is_0 = || {
        // libtorch takes -1 for its current device, and tch passes on the low 8 bits.
        assert_eq!(Tensor::empty([1], (Kind::Uint8, Device::Cuda(0xff))).device(), Device::Cuda(0));
    };
    let builder = || Loader::builder(labelled(40)).batch_size(BATCH).shuffle(true).seed(3).num_workers(3);
    let ours = builder().build(devices.map(Tch::new).to_vec()).unwrap();
    let mut steps = Vec::new();
    for step in &ours {
        steps.push(step.unwrap());
        devices.into_iter().for_each(|device| rig.step_on(device));
        assert_current_device_is_0();
    }
    drop(ours);
    assert_current_device_is_0();

    assert_eq!(steps.len(), 20);
    for (step, expected) in steps.iter().zip(&builder().build(vec![Host, Host]).unwrap()) {
        assert_eq!(step.iter().map(|(pictures, _)| pictures.device()).collect::<Vec<_>>(), devices);
        for ((pictures, labels), expected) in step.iter().zip(expected.unwrap()) {
            assert!(
                bytes_of(pictures) == expected.0.as_bytes() && integers_of(labels) == expected.1.as_slice()
            );
        }
    }
    if let Some(simulator) = &rig.simulator {
        simulator.assert_live_objects(0);
    }
}

runs_on!([simulator]: each_rank_gets_a_device_that_it_sees);
fn each_rank_gets_a_device_that_it_sees(rig: &Rig) {
    if std::env::var_os("RANK").is_some() {
        return println!("{:?}", device_for(&Launch::from_env().unwrap()));
    }
    // The simulator has two.
    for (rank, device) in [("0", "Cuda(0)"), ("1", "Cuda(1)"), ("6", "Cuda(0)")] {
        let variables = [("RANK", rank), ("LOCAL_RANK", rank), ("WORLD_SIZE", "8")];
        let output = rig::command_for(rig.test).envs(variables).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains(device), "{output:?}");
    }
}
