//! Finding the driver and its devices. cudarc panics where the library is missing, so we look first.

use std::sync::OnceLock;

use cudarc::driver::{result, sys};
use libloading::Library;

use super::{Result, describe};

const NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

type ElapsedTime = unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> sys::CUresult;

pub(super) struct Driver {
    /// cudarc picks this call's version when it is built, and drivers before 12.8 lack the newer one.
    pub elapsed_time: ElapsedTime,
    _library: Library,
}

impl Driver {
    pub fn get() -> Result<&'static Self> {
        static DRIVER: OnceLock<std::result::Result<Driver, libloading::Error>> = OnceLock::new();
        DRIVER
            .get_or_init(Self::load)
            .as_ref()
            .map_err(|_| format!("there is no NVIDIA driver ({NAME} could not be loaded)").into())
    }

    fn load() -> std::result::Result<Self, libloading::Error> {
        // SAFETY: the driver's initialisers are sound to run. Both symbols have this signature, and
        // the library is kept for as long as the pointer.
        unsafe {
            let library = Library::new(NAME)?;
            let symbol = library.get("cuEventElapsedTime_v2").or_else(|_| library.get("cuEventElapsedTime"));
            Ok(Self { elapsed_time: *symbol?, _library: library })
        }
    }
}

/// Succeeds if this machine has a CUDA device numbered `ordinal`, and otherwise says why not.
pub fn check_device(ordinal: usize) -> Result<()> {
    Driver::get()?;
    let count = result::init()
        .and_then(|()| result::device::get_count())
        .map_err(|error| format!("the NVIDIA driver does not start: {}", describe(error)))?;
    if ordinal < count as usize {
        return Ok(());
    }
    Err(format!("there is no such device: the driver shows {count}, numbered from 0").into())
}
