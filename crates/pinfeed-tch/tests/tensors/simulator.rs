//! Steering the simulated driver, in a process that has it preloaded.

#[path = "../../../cuda-simulator/src/interface.rs"]
mod interface;

use std::thread;
use std::time::{Duration, Instant};

pub use interface::{COPY_MILLISECONDS, Findings, Wait};
use libloading::os::unix::Library;

#[derive(Clone, Copy)]
pub struct Simulator(());

/// Gives `Simulator` a method for each call in the simulator's `control.rs`, which describes them.
macro_rules! controls {
    ($(fn $name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        pub fn $name(&self, $($argument: $ty),*) $(-> $result)? {
            let (process, name) = (Library::this(), concat!("simulator_", stringify!($name)));
            // SAFETY: the simulator defines the function with this signature, and is never unloaded.
            let control = unsafe { process.get::<extern "C" fn($($ty),*) $(-> $result)?>(name) };
            control.expect("the simulator is preloaded")($($argument),*)
        }
    )*};
}

impl Simulator {
    controls! {
        fn reset();
        fn findings() -> Findings;
        fn compute(device: usize, milliseconds: f64);
        fn pass_time(milliseconds: f64);
        fn ignore(wait: Wait);
        fn fail(skipped: usize, count: usize);
        fn starve_libtorch(starve: bool);
        fn wedge(wedge: bool);
    }

    pub fn preloaded() -> Self {
        Self::attached().reset();
        Self::attached()
    }

    /// The simulator as it stands.
    pub fn attached() -> Self {
        Self(())
    }

    /// The findings once the devices have finished, when the last races come to light.
    pub fn finish(&self) -> Findings {
        (0..tch::Cuda::device_count()).for_each(tch::Cuda::synchronize);
        self.findings()
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        let findings = self.finish();
        assert_eq!((findings.races, findings.misuses), (0, 0), "{findings:?}");
    }

    /// Fails unless the driver's live objects come down to `count`. A drop waits for its threads for
    /// only so long, so on a loaded machine they may still be at it.
    #[track_caller]
    pub fn assert_live_objects(&self, count: usize) {
        let start = Instant::now();
        while self.findings().live_objects != count {
            assert!(
                start.elapsed() < Duration::from_secs(20),
                "not {count} live objects: {:?}",
                self.findings()
            );
            thread::sleep(Duration::from_millis(1));
        }
    }
}
