//! Loading and launching kernels.

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::Arc;

use super::library::Handle;
use super::{Context, Result, Stream};

const THREADS_PER_BLOCK: u32 = 256;
/// Several items a thread spread the cost of starting a block.
const ITEMS_PER_BLOCK: u64 = 4 * THREADS_PER_BLOCK as u64;
/// CUDA's limit along y. A kernel loops over what its grid does not cover.
const MAX_BLOCKS: u64 = 65_535;

/// The work of a launch: `rows` along the grid's y axis, and the `items` of each along x. Neither is 0.
pub struct Grid {
    pub rows: u64,
    pub items: u64,
}

/// Kernels, loaded on one device. It must not be dropped before its launches have finished.
pub struct Module {
    handle: Handle,
    functions: Vec<Handle>,
    context: Arc<Context>,
}

impl Module {
    /// The driver compiles `ptx` for the device, and caches that.
    pub fn load(context: &Arc<Context>, ptx: &str, names: &[&CStr]) -> Result<Self> {
        const ACTION: &str = "loading a kernel";
        let (ptx, mut handle) = (std::ffi::CString::new(ptx)?, Handle::NULL);
        // SAFETY: the text ends in a NUL.
        context.call(ACTION, |driver| unsafe { (driver.cuModuleLoadData)(&mut handle, ptx.as_ptr()) })?;
        let mut module =
            Self { handle, functions: vec![Handle::NULL; names.len()], context: context.clone() };
        // All are fetched now: a lazy driver loads a function as it is fetched, and may wait for the device.
        for (function, name) in module.functions.iter_mut().zip(names) {
            // SAFETY: the module is loaded.
            context.call(ACTION, |driver| unsafe {
                (driver.cuModuleGetFunction)(function, handle, name.as_ptr())
            })?;
        }
        Ok(module)
    }

    /// Queues the kernel that had this `number` among the names.
    ///
    /// # Safety
    ///
    /// It takes three addresses and a `Shape`, and with these touches only memory that is for `stream` to use.
    pub unsafe fn launch<Shape>(
        &self,
        number: usize,
        grid: Grid,
        addresses: [u64; 3],
        shape: Shape,
        stream: Stream,
    ) -> Result<()> {
        let [x, y] =
            [grid.items.div_ceil(ITEMS_PER_BLOCK), grid.rows].map(|blocks| blocks.min(MAX_BLOCKS) as u32);
        let [first, second, third] =
            addresses.each_ref().map(|address| ptr::from_ref(address).cast::<c_void>());
        let (function, arguments) =
            (self.functions[number], [first, second, third, ptr::from_ref(&shape).cast()]);
        // SAFETY: the caller's promise. The driver copies the arguments at once.
        self.context.call("launching a kernel", |driver| unsafe {
            (driver.cuLaunchKernel)(
                function,
                x,
                y,
                1,
                THREADS_PER_BLOCK,
                1,
                1,
                0,
                stream.handle,
                arguments.as_ptr(),
                ptr::null(),
            )
        })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is ours, and whoever launches keeps it until the launch has finished.
        let unloaded =
            self.context.call("unloading a kernel", |driver| unsafe { (driver.cuModuleUnload)(self.handle) });
        self.context.note(unloaded);
    }
}
