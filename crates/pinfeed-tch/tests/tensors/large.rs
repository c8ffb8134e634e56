//! Batches of ImageNet's size, 38.5 MB, whose copy lasts long enough for a missing wait to show.

use pinfeed_core::{DType, Host, Loader, LoaderBuilder, from_fn};
use pinfeed_tch::Tch;
use tch::{Kind, Tensor};

use crate::rig::Rig;
use crate::samples::{Picture, bytes_of, normalized};

const BATCHES: usize = 16;

#[derive(Clone, Copy, Debug)]
enum Gpu {
    Idle,
    Busy,
}

/// The simulator judges by order and not by time, so it needs no large batches, and is slow on them.
fn batch_size(rig: &Rig) -> usize {
    if rig.simulator.is_some() { 1 } else { 256 }
}

/// `seed` shuffles, so that what reused memory still holds is never right by chance.
fn builder(rig: &Rig, seed: u64) -> LoaderBuilder<Picture> {
    let conversion = normalized(DType::BF16, 3);
    let pictures = from_fn(BATCHES * batch_size(rig), move |index| Picture {
        index,
        height: 224,
        width: 224,
        conversion,
    });
    Loader::builder(pictures).batch_size(batch_size(rig)).shuffle(true).seed(seed)
}

/// Takes an epoch as fast as it comes, and then counts the batches that are not `Host`'s.
fn wrong_batches(rig: &Rig, workers: usize, gpu: Gpu) -> usize {
    static SEED: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
    let seed = SEED.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    // The allocator keeps these blocks. Asking the driver for one later might wait for the device.
    let block = || Tensor::empty([batch_size(rig) as i64, 3, 224, 224], (Kind::BFloat16, rig.device));
    drop([(); BATCHES].map(|()| block()));

    let loader = builder(rig, seed).num_workers(workers).prefetch(3).build(Tch::new(rig.device)).unwrap();
    let step = |_: &Tensor| {
        if let Gpu::Busy = gpu {
            rig.long_step()
        }
    };
    let batches: Vec<_> = loader.iter().map(Result::unwrap).inspect(step).collect();
    assert_eq!(batches.len(), BATCHES);
    let hosts = builder(rig, seed).build(Host).unwrap();
    batches
        .iter()
        .zip(&hosts)
        .filter(|(ours, hosts)| bytes_of(ours) != hosts.as_ref().unwrap().as_bytes())
        .count()
}

runs_on!([simulator, hardware]: an_idle_gpu_gets_the_hosts_bytes);
fn an_idle_gpu_gets_the_hosts_bytes(rig: &Rig) {
    assert_eq!([0, 16].map(|workers| wrong_batches(rig, workers, Gpu::Idle)), [0, 0]);
}

runs_on!([simulator, hardware]: a_busy_gpu_gets_the_hosts_bytes);
fn a_busy_gpu_gets_the_hosts_bytes(rig: &Rig) {
    assert_eq!([0, 16].map(|workers| wrong_batches(rig, workers, Gpu::Busy)), [0, 0]);
}

runs_on!([cpu]: the_cpu_gets_the_hosts_bytes);
fn the_cpu_gets_the_hosts_bytes(rig: &Rig) {
    assert_eq!(wrong_batches(rig, 16, Gpu::Idle), 0);
}

/// The controls of the tests above. The switch holds for a whole process, so run them one at a time.
#[cfg(feature = "omit-waits")]
mod without_a_wait {
    use pinfeed_cuda::{Wait, omit};

    use super::*;

    fn goes_wrong(rig: &Rig, wait: Wait, workers: usize, gpu: Gpu) {
        omit(Some(wait));
        let wrong = wrong_batches(rig, workers, gpu);
        omit(None);
        match &rig.simulator {
            // Its data always arrives right, and it reports what a device might have done.
            Some(simulator) => {
                simulator.assert_live_objects(0);
                assert!(simulator.finish().races > 0, "no race without the wait {wait:?}");
                simulator.reset();
            }
            None => assert!(
                wrong > 0,
                "every batch was right without {wait:?}, so these tests cannot see that race here"
            ),
        }
        println!("{wrong} of {BATCHES} batches were wrong without {wait:?}");
    }

    runs_on!([simulator, hardware]: the_kernel_overtakes_the_copy);
    fn the_kernel_overtakes_the_copy(rig: &Rig) {
        goes_wrong(rig, Wait::ComputeForCopy, 0, Gpu::Idle);
    }

    runs_on!([simulator, hardware]: a_copy_overwrites_a_batch_that_is_yet_to_be_read);
    fn a_copy_overwrites_a_batch_that_is_yet_to_be_read(rig: &Rig) {
        goes_wrong(rig, Wait::CopyForCompute, 16, Gpu::Busy);
    }

    runs_on!([simulator, hardware]: the_workers_overwrite_a_batch_that_is_yet_to_be_copied);
    fn the_workers_overwrite_a_batch_that_is_yet_to_be_copied(rig: &Rig) {
        goes_wrong(rig, Wait::WorkersForCopy, 0, Gpu::Busy);
    }
}
