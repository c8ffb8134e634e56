//! Loading libtorch's CUDA half, which only Linux is set up for.

use std::sync::OnceLock;

use libloading::Library;

/// `None` on a CPU build of libtorch.
pub fn libtorch_cuda() -> Option<&'static Library> {
    static LIBRARY: OnceLock<Option<Library>> = OnceLock::new();
    LIBRARY.get_or_init(load).as_ref()
}

#[cfg(target_os = "linux")]
fn load() -> Option<Library> {
    use libloading::os::unix::{self, RTLD_GLOBAL, RTLD_LAZY};
    // SAFETY: the library's initialisers register its kernels with libtorch, as they do when it is linked.
    unsafe { unix::Library::open(Some("libtorch_cuda.so"), RTLD_LAZY | RTLD_GLOBAL) }.ok().map(Library::from)
}

#[cfg(not(target_os = "linux"))]
fn load() -> Option<Library> {
    None
}

/// No symbol of libtorch_cuda is named, so the linker drops it, and libtorch then sees no GPU. It keeps
/// that answer, and users ask before they make a loader, so the library must be loaded before `main`.
#[cfg(all(target_os = "linux", feature = "load-libtorch-cuda"))]
#[used]
// SAFETY: the section holds pointers to functions like this one, which needs nothing that `main` sets up.
#[unsafe(link_section = ".init_array")]
static LOAD_BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn load_before_main() {
        libtorch_cuda();
    }
    load_before_main
};
