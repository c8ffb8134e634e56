//! Loading and launching the convert kernel, whose source is `convert.cu`.

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::Arc;

use cudarc::driver::{result, sys};
use pinfeed_core::DType;
use pinfeed_core::internal::{ColumnLayout, Conversion};

use crate::driver::{Context, Result, Stream};

/// Checked in, so that users need no compiler. The driver compiles it for the device, and caches that.
const PTX: &str = concat!(include_str!("convert.ptx"), "\0");

/// For elements of 1, 2 and 4 bytes.
const NAMES: [&CStr; 3] = [c"convert_8", c"convert_16", c"convert_32"];

/// Three channels of 256 f32s.
pub const MAX_TABLE_BYTES: usize = 3 * 256 * 4;

const THREADS_PER_BLOCK: u32 = 256;
/// Several pixels a thread spread the cost of starting a block.
const PIXELS_PER_BLOCK: u64 = 4 * THREADS_PER_BLOCK as u64;
/// CUDA's limit along y. The kernel loops over what a grid does not cover.
const MAX_BLOCKS: u64 = 65_535;

/// The column's conversion, unless a plain copy gives the same bytes.
pub fn needed_for(column: &ColumnLayout) -> Option<Conversion> {
    column.conversion.filter(|conversion| {
        conversion.output() != DType::U8 || (conversion.channels() > 1 && !conversion.is_channels_last())
    })
}

/// Where one column's parts are on the device.
pub struct Addresses {
    pub values: sys::CUdeviceptr,
    pub table: sys::CUdeviceptr,
    pub tensor: sys::CUdeviceptr,
}

/// The kernel's `Shape`.
#[repr(C)]
struct Shape {
    pictures: u64,
    pixels: u64,
    channels: u64,
    pixel_stride: u64,
    channel_stride: u64,
}

impl Shape {
    /// `column` must not be empty.
    fn of(column: &ColumnLayout, conversion: Conversion) -> Self {
        let (values, channels) = (column.staged_bytes as u64, conversion.channels() as u64);
        if conversion.is_channels_last() {
            // No value moves, so the whole batch passes for one picture.
            Self {
                pictures: 1,
                pixels: values / channels,
                channels,
                pixel_stride: channels,
                channel_stride: 1,
            }
        } else {
            let pixels = column.shape.iter().rev().take(2).product::<usize>() as u64;
            Self {
                pictures: values / channels / pixels,
                pixels,
                channels,
                pixel_stride: 1,
                channel_stride: pixels,
            }
        }
    }
}

/// The kernel, loaded on one device.
pub struct Kernel {
    module: sys::CUmodule,
    /// In the order of `NAMES`.
    functions: Vec<sys::CUfunction>,
    context: Arc<Context>,
}

// SAFETY: the driver lets any number of threads use a module and its functions at once.
unsafe impl Send for Kernel {}
// SAFETY: as above.
unsafe impl Sync for Kernel {}

impl Kernel {
    pub fn load(context: &Arc<Context>) -> Result<Self> {
        const ACTION: &str = "loading the convert kernel";
        // SAFETY: the text ends in a NUL.
        let module = context.call(ACTION, || unsafe { result::module::load_data(PTX.as_ptr().cast()) })?;
        let mut kernel = Self { module, functions: Vec::new(), context: context.clone() };
        // All are fetched now: a lazy driver loads a function as it is fetched, and may wait for the device.
        for name in NAMES {
            // SAFETY: the module is loaded.
            let fetch = || unsafe { result::module::get_function(module, name.into()) };
            kernel.functions.push(context.call(ACTION, fetch)?);
        }
        Ok(kernel)
    }

    /// Queues the conversion of `column`, which must not be empty.
    ///
    /// # Safety
    ///
    /// `at` must hold the column as it was staged, its table and its tensor, all for `stream` to use.
    pub unsafe fn launch(
        &self,
        column: &ColumnLayout,
        conversion: Conversion,
        mut at: Addresses,
        stream: Stream,
    ) -> Result<()> {
        let function = self.functions[conversion.output().size().ilog2() as usize];
        let mut shape = Shape::of(column, conversion);
        let blocks = |count: u64| count.min(MAX_BLOCKS) as u32;
        let grid = (blocks(shape.pixels.div_ceil(PIXELS_PER_BLOCK)), blocks(shape.pictures), 1);
        let mut arguments: [*mut c_void; 4] = [
            ptr::from_mut(&mut at.values).cast(),
            ptr::from_mut(&mut at.table).cast(),
            ptr::from_mut(&mut at.tensor).cast(),
            ptr::from_mut(&mut shape).cast(),
        ];
        // SAFETY: the arguments are the kernel's, in its order, and the driver copies them at once. The
        // shape covers exactly the staged bytes, and the caller vouches for the addresses.
        self.context.call("converting pictures", || unsafe {
            result::launch_kernel(
                function,
                grid,
                (THREADS_PER_BLOCK, 1, 1),
                0,
                stream.handle(),
                &mut arguments,
            )
        })
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: this runs only once every launch has finished. If that is not known, the module is leaked.
        let unload = || unsafe { result::module::unload(self.module) };
        let _ = self.context.synchronize().and_then(|()| self.context.call("unloading the kernel", unload));
    }
}
