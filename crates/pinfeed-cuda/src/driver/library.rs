//! Finding the driver, its functions and its devices.

use std::error::Error;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::OnceLock;

use libloading::Library;

use super::Result;

/// The name without a number belongs to a toolkit, where it may be a stub that only links.
const NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// A context, a stream, an event, a module or a function.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handle(pub *mut c_void);

// SAFETY: the driver lets any number of threads use each of them at once.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    pub const NULL: Self = Self(ptr::null_mut());
}

/// A `CUresult`.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
#[must_use]
pub struct Status(i32);

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const NOT_READY: Self = Self(600);
}

/// Declares `Driver`, with a field for each function. All have been in the driver since CUDA 11.
macro_rules! functions {
    ($($name:ident($($argument:ty),*);)*) => {
        #[allow(non_snake_case, reason = "the names are CUDA's")]
        pub struct Driver {
            $(pub $name: unsafe extern "system" fn($($argument),*) -> Status,)*
            _library: Library,
        }

        fn load() -> std::result::Result<Driver, libloading::Error> {
            // SAFETY: the driver's initialisers are sound to run. These are the signatures in `cuda.h`, and the
            // library is kept for as long as the pointers.
            unsafe {
                let library = Library::new(NAME)?;
                Ok(Driver { $($name: *library.get(stringify!($name))?,)* _library: library })
            }
        }
    };
}

functions! {
    cuInit(u32);
    cuGetErrorName(Status, &mut *const c_char);
    cuGetErrorString(Status, &mut *const c_char);
    cuDeviceGetCount(&mut i32);
    cuDeviceGet(&mut i32, i32);
    cuDeviceGetPCIBusId(*mut u8, i32, i32);
    cuDevicePrimaryCtxRetain(&mut Handle, i32);
    cuDevicePrimaryCtxRelease_v2(i32);
    cuCtxPushCurrent_v2(Handle);
    cuCtxPopCurrent_v2(&mut Handle);
    cuCtxSynchronize();
    cuThreadExchangeStreamCaptureMode(&mut i32);
    cuStreamCreate(&mut Handle, u32);
    cuStreamDestroy_v2(Handle);
    cuStreamWaitEvent(Handle, Handle, u32);
    cuStreamIsCapturing(Handle, &mut i32);
    cuEventCreate(&mut Handle, u32);
    cuEventDestroy_v2(Handle);
    cuEventRecord(Handle, Handle);
    cuEventSynchronize(Handle);
    cuEventElapsedTime(&mut f32, Handle, Handle);
    cuMemGetInfo_v2(&mut usize, &mut usize);
    cuMemHostAlloc(&mut *mut u8, usize, u32);
    cuMemFreeHost(*mut u8);
    cuMemAlloc_v2(&mut u64, usize);
    cuMemFree_v2(u64);
    cuMemcpyHtoDAsync_v2(u64, *const u8, usize, Handle);
    cuMemcpyDtoDAsync_v2(u64, u64, usize, Handle);
    cuModuleLoadData(&mut Handle, *const c_char);
    cuModuleUnload(Handle);
    cuModuleGetFunction(&mut Handle, Handle, *const c_char);
    cuLaunchKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *const *const c_void, *const c_void);
}

impl Driver {
    pub fn get() -> Result<&'static Self> {
        static DRIVER: OnceLock<std::result::Result<Driver, libloading::Error>> = OnceLock::new();
        DRIVER.get_or_init(load).as_ref().map_err(|error| {
            format!("there is no NVIDIA driver ({})", error.source().unwrap_or(error)).into()
        })
    }

    /// The error is the driver's own words for `status`, and its name.
    pub fn check(&self, status: Status) -> std::result::Result<(), String> {
        if status == Status::SUCCESS {
            return Ok(());
        }
        let [words, name] = [self.cuGetErrorString, self.cuGetErrorName].map(|describe| {
            let mut text = ptr::null();
            // SAFETY: where it succeeds, the driver gives a static text that ends in a NUL.
            unsafe {
                (describe(status, &mut text) == Status::SUCCESS)
                    .then(|| CStr::from_ptr(text).to_string_lossy())
            }
        });
        Err(words
            .zip(name)
            .map_or(format!("error {}", status.0), |(words, name)| format!("{words} ({name})")))
    }
}

/// Succeeds if this machine has a CUDA device numbered `ordinal`, and otherwise says why not.
pub fn check_device(ordinal: usize) -> Result<()> {
    let (driver, mut count) = (Driver::get()?, 0);
    // SAFETY: neither call has a condition.
    unsafe {
        driver.check((driver.cuInit)(0)).and_then(|()| driver.check((driver.cuDeviceGetCount)(&mut count)))
    }
    .map_err(|cause| format!("the NVIDIA driver does not start: {cause}"))?;
    if ordinal < count as usize {
        return Ok(());
    }
    Err(format!("there is no such device: the driver shows {count}, numbered from 0").into())
}
