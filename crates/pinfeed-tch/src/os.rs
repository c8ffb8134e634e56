//! Loading libtorch's CUDA half, which only Linux is set up for.

use std::error::Error;
use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use libloading::Library;

/// From libtorch's stable C interface. It is looked up, as a CPU build of libtorch lacks it.
type CurrentStream = unsafe extern "C" fn(device: i32, stream: *mut *mut c_void) -> i32;

pub struct LibtorchCuda {
    pub current_stream: CurrentStream,
    _libraries: Vec<Library>,
}

pub fn libtorch_cuda() -> Result<&'static LibtorchCuda, String> {
    static LOADED: OnceLock<Result<LibtorchCuda, Box<dyn Error + Send + Sync>>> = OnceLock::new();
    LOADED.get_or_init(load).as_ref().map_err(|error| {
        format!(
            "this libtorch is a CPU build, or libtorch_cuda did not load ({})",
            error.source().unwrap_or(&**error)
        )
    })
}

#[cfg(target_os = "linux")]
fn load() -> Result<LibtorchCuda, Box<dyn Error + Send + Sync>> {
    use libloading::os::unix::{self, RTLD_GLOBAL, RTLD_LAZY};
    // SAFETY: the library's initialisers register its kernels with libtorch, as they do when it is linked.
    let library =
        Library::from(unsafe { unix::Library::open(Some("libtorch_cuda.so"), RTLD_LAZY | RTLD_GLOBAL) }?);
    // SAFETY: this is the function's signature, and the library is never unloaded.
    let current_stream: CurrentStream = *unsafe { library.get("aoti_torch_get_current_cuda_stream") }?;
    let libraries = nvrtc_builtins(current_stream as *const c_void).into_iter().flatten();
    Ok(LibtorchCuda { current_stream, _libraries: libraries.chain([library]).collect() })
}

/// libtorch compiles some operations, such as `prod`, as they are first used. Its compiler opens a library by name
/// that a wheel keeps off the search path, in `nvidia/*/lib` beside `torch`. Python's `import torch` loads it too.
#[cfg(target_os = "linux")]
fn nvrtc_builtins(in_libtorch: *const c_void) -> Option<Vec<Library>> {
    use std::ffi::{CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;

    // SAFETY: `dladdr` fills the plain struct, and where it succeeds gives a path that ends in a NUL.
    let libtorch = unsafe {
        let mut found = std::mem::zeroed();
        (libc::dladdr(in_libtorch, &mut found) != 0).then(|| CStr::from_ptr(found.dli_fname))?
    };
    let packages = Path::new(OsStr::from_bytes(libtorch.to_bytes())).with_file_name("../../nvidia");
    let folders =
        packages.read_dir().ok()?.flatten().flat_map(|package| package.path().join("lib").read_dir());
    let builtins = folders
        .flatten()
        .flatten()
        .filter(|file| file.file_name().as_bytes().starts_with(b"libnvrtc-builtins.so."));
    // SAFETY: the library holds only data.
    Some(builtins.flat_map(|file| unsafe { Library::new(file.path()) }).collect())
}

#[cfg(not(target_os = "linux"))]
fn load() -> Result<LibtorchCuda, Box<dyn Error + Send + Sync>> {
    Err("pinfeed loads it only on Linux".into())
}

/// Whether [`load_before_main`] has run.
pub static IS_LOADED_EARLY: AtomicBool = AtomicBool::new(false);

/// What [`load_libtorch_cuda_before_main`](crate::load_libtorch_cuda_before_main) runs.
pub extern "C" fn load_before_main() {
    let _ = libtorch_cuda();
    IS_LOADED_EARLY.store(true, Ordering::Relaxed);
}

/// No symbol of libtorch_cuda is named, so the linker drops it, and libtorch then sees no GPU. It keeps
/// that answer, and users ask before they make a loader, so the library must be loaded before `main`.
///
/// The facade calls this. A feature that it passed on would put tch into the lock file of every user, where it
/// clashes with the tch that burn names.
#[doc(hidden)]
#[macro_export]
macro_rules! load_libtorch_cuda_before_main {
    () => {
        #[cfg(target_os = "linux")]
        #[used]
        // SAFETY: the section holds pointers to functions like this one, which needs nothing that `main` sets up.
        #[unsafe(link_section = ".init_array")]
        static LOAD_BEFORE_MAIN: extern "C" fn() = $crate::load_before_main;
    };
}
