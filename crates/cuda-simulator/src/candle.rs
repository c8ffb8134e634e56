//! The calls that candle makes, through cudarc, to open a device, allocate and read back.

use crate::driver::{call, put};
use crate::machine::{FIRST_HANDLE, Status};
use crate::memory::{Kind, Use};
use crate::runtime::cudaSetDevice;

/// cudarc asks only whether memory can be allocated in a stream's order.
#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(out: *mut i32, _attribute: i32, _device: i32) -> Status {
    call(|_| put(out, 1))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetCurrent(context: usize) -> Status {
    cudaSetDevice(context.wrapping_sub(FIRST_HANDLE) as i32)
}

/// Both ends of an allocation's life count as writes, so that whatever its stream does not order is a race.
#[unsafe(no_mangle)]
extern "C" fn cuMemAllocAsync(out: *mut usize, len: usize, stream: usize) -> Status {
    call(|machine| {
        let (device, stream) = (machine.context()?, machine.current_stream(stream)?);
        let (start, work) = (machine.allocate(Kind::Framework(device), len)?, machine.enqueue(stream, 0.0));
        machine.touch(work, Use::Write, start, len).and(put(out, start))
    })
}

/// The memory stays in the driver's pool, and is not used again.
#[unsafe(no_mangle)]
extern "C" fn cuMemFreeAsync(start: usize, stream: usize) -> Status {
    call(|machine| {
        let stream = machine.current_stream(stream)?;
        let len = machine.memory.allocations.get(&start).map_or(1, |allocation| allocation.layout.size());
        let work = machine.enqueue(stream, 0.0);
        machine.touch(work, Use::Write, start, len)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyDtoHAsync_v2(target: usize, source: usize, len: usize, stream: usize) -> Status {
    call(|machine| {
        let stream = machine.current_stream(stream)?;
        // SAFETY: CUDA's callers pass ranges of `len` bytes.
        unsafe { machine.copy(stream, target, source, len) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamSynchronize(stream: usize) -> Status {
    call(|machine| machine.current_stream(stream).map(|stream| machine.wait_for_stream(stream)))
}

/// Defines calls that look at their first argument alone.
macro_rules! calls {
    ($($($name:ident),+ => |$first:ident: $ty:ty| $body:expr;)*) => {$($(
        #[unsafe(no_mangle)]
        extern "C" fn $name($first: $ty) -> Status {
            $body
        }
    )+)*};
}

calls! {
    // A device holds a handle of cuBLAS and one of cuRAND, which nothing here uses.
    cublasCreate_v2, curandCreateGenerator => |out: *mut usize| call(|machine| put(out, machine.new_handle()));
    cublasSetStream_v2, cublasDestroy_v2, curandSetStream, curandSetPseudoRandomGeneratorSeed, curandDestroyGenerator
        => |_handle: usize| 0;
    // The linker needs these.
    cuModuleLoad, cuCtxDestroy_v2, cuMemcpyPeerAsync
        => |_first: usize| call(|machine| Err(machine.misuse("a call that is not simulated")));
}
