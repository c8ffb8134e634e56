//! Running one test body on the CPU, on the simulated driver and on a GPU.

use std::ffi::{OsStr, c_void};
use std::path::Path;
use std::process::Command;
use std::{env, ptr};

use libloading::os::unix::Library;
use tch::{Cuda, Device, Kind, Tensor};

use crate::simulator::Simulator;

/// `runs_on!([cpu, simulator, hardware]: body)` makes the tests `body::cpu` and so on.
macro_rules! runs_on {
    ([$($place:ident),*]: $body:ident) => {
        mod $body {
            $(runs_on!(@$place $body);)*
        }
    };
    (@cpu $body:ident) => {
        #[test]
        fn cpu() {
            $crate::rig::on_cpu(concat!(module_path!(), "::cpu"), super::$body);
        }
    };
    (@simulator $body:ident) => {
        #[test]
        fn simulator() {
            $crate::rig::on_simulator(concat!(module_path!(), "::simulator"), super::$body);
        }
    };
    (@hardware $body:ident) => {
        #[test]
        #[ignore = "needs an NVIDIA GPU"]
        fn hardware() {
            $crate::rig::on_hardware(concat!(module_path!(), "::hardware"), super::$body);
        }
    };
}

const IN_OWN_PROCESS: &str = "PINFEED_TEST_IN_OWN_PROCESS";

/// Where a test's body runs.
pub struct Rig {
    /// The test's full path.
    pub test: &'static str,
    pub device: Device,
    pub simulator: Option<Simulator>,
}

impl Rig {
    /// The simulator, for a body that runs nowhere else.
    pub fn simulator(&self) -> &Simulator {
        self.simulator.as_ref().expect("this test runs on the simulator")
    }

    /// Queues a model's step and does not wait for it, so that the device falls behind the host.
    pub fn step(&self) {
        self.step_on(self.device);
    }

    /// Queues a step that takes any GPU longer than the host takes to make and send a large batch.
    pub fn long_step(&self) {
        if self.is_hardware() {
            let square = Tensor::ones([8192, 8192], (Kind::Float, self.device));
            (0..8).for_each(|_| drop(square.matmul(&square)));
        }
        self.step();
    }

    pub fn is_hardware(&self) -> bool {
        self.simulator.is_none() && self.device.is_cuda()
    }

    pub fn step_on(&self, device: Device) {
        match (&self.simulator, device) {
            (Some(simulator), Device::Cuda(ordinal)) => simulator.compute(ordinal, 10.0),
            (None, Device::Cuda(_)) => {
                let square = Tensor::ones([4096, 4096], (Kind::Float, device));
                drop(square.matmul(&square));
            }
            _ => {}
        }
    }
}

/// Gives the stream that is now current. tch has no streams, so this goes through libtorch's C interface.
pub fn switch_to_another_stream() -> *mut c_void {
    type FromPool = unsafe extern "C" fn(bool, i32, *mut *mut c_void) -> i32;
    type MakeCurrent = unsafe extern "C" fn(*mut c_void, i32) -> i32;
    let (process, mut stream) = (Library::this(), ptr::null_mut());
    // SAFETY: these are the signatures in `torch/csrc/stable/c/shim.h`, and device 0 exists.
    unsafe {
        assert_eq!(
            process.get::<FromPool>("torch_get_cuda_stream_from_pool").unwrap()(false, 0, &mut stream),
            0
        );
        assert_eq!(process.get::<MakeCurrent>("torch_set_current_cuda_stream").unwrap()(stream, 0), 0);
    }
    stream
}

pub fn on_cpu(test: &'static str, body: fn(&Rig)) {
    body(&Rig { test, device: Device::Cpu, simulator: None });
}

pub fn on_hardware(test: &'static str, body: fn(&Rig)) {
    assert!(Cuda::is_available(), "libtorch sees no GPU");
    body(&Rig { test, device: Device::Cuda(0), simulator: None });
}

/// Also fails the test on any race or misuse that the body has not cleared with a reset.
pub fn on_simulator(test: &'static str, body: fn(&Rig)) {
    if in_own_process() {
        let rig = Rig { test, device: Device::Cuda(0), simulator: Some(Simulator::preloaded()) };
        body(&rig);
        return rig.simulator().assert_clean();
    }
    // The driver is opened by name, which must lead to the preloaded library. The name without a number stands
    // for a toolkit's stub, which has none of the driver's work in it.
    let library = env::current_exe().unwrap().with_file_name("libcuda_simulator.so");
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(&library, folder.path().join("libcuda.so.1")).unwrap();
    let stub =
        Path::new(env::var_os("LIBTORCH").as_deref().unwrap_or_default()).join("lib/libtorch_global_deps.so");
    std::os::unix::fs::symlink(stub, folder.path().join("libcuda.so")).unwrap();
    let inherited = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let search =
        env::join_paths([folder.path().to_owned()].into_iter().chain(env::split_paths(&inherited))).unwrap();
    // A kernel that libtorch finds in its cache would not be compiled.
    let no_cache = ("USE_PYTORCH_KERNEL_CACHE", "0".as_ref());
    run_in_own_process(
        test,
        &[("LD_PRELOAD", "libcuda.so.1".as_ref()), ("LD_LIBRARY_PATH", &search), no_cache],
    );
}

pub fn in_own_process() -> bool {
    env::var_os(IN_OWN_PROCESS).is_some()
}

/// The command that runs the test whose full path is `test` again, alone.
pub fn command_for(test: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([test.split_once("::").unwrap().1, "--exact", "--nocapture", "--include-ignored"]);
    command
}

/// Runs it with these variables set.
pub fn run_in_own_process(test: &str, variables: &[(&str, &OsStr)]) {
    let output = command_for(test).env(IN_OWN_PROCESS, "1").envs(variables.iter().copied()).output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(
        output.status.success() && stdout.contains("ok. 1 passed"),
        "{}\n{stdout}\n{stderr}",
        output.status
    );
    print!("{stdout}");
}
