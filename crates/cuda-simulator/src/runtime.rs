//! The calls that libtorch makes to allocate and copy. Being preloaded, these come before libcudart's.

use crate::driver::{device_numbered, put};
use crate::machine::{DEVICE_BYTES, DEVICES, Machine, OUT_OF_MEMORY, Outcome, Status, machine};
use crate::memory::Kind;

fn call(body: impl FnOnce(&mut Machine, usize) -> Outcome) -> Status {
    let machine = &mut *machine();
    let device = machine.current_device();
    body(machine, device).err().unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxGetState(_ordinal: i32, flags: *mut u32, active: *mut i32) -> Status {
    call(|_, _| put(flags, 0).and(put(active, 1)))
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetDeviceCount(out: *mut i32) -> Status {
    call(|_, _| put(out, DEVICES as i32))
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetDevice(out: *mut i32) -> Status {
    call(|_, device| put(out, device as i32))
}

/// The runtime's current device is the context on top of the driver's stack.
#[unsafe(no_mangle)]
pub extern "C" fn cudaSetDevice(ordinal: i32) -> Status {
    call(|machine, _| {
        let (device, contexts) = (device_numbered(ordinal)?, &mut machine.thread().contexts);
        contexts.pop();
        contexts.push(device);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetLastError() -> Status {
    0
}

#[unsafe(no_mangle)]
extern "C" fn cudaDriverGetVersion(out: *mut i32) -> Status {
    call(|_, _| put(out, 13_000))
}

/// The start of a `cudaDeviceProp`, in CUDA 12 and 13 alike.
#[repr(C)]
struct Properties {
    name_and_ids: [u8; 288],
    total_bytes: usize,
    limits: [u8; 64],
    capability: [i32; 2],
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetDeviceProperties(out: *mut Properties, _ordinal: i32) -> Status {
    call(|_, _| {
        put(
            out,
            Properties {
                name_and_ids: [0; 288],
                total_bytes: DEVICE_BYTES,
                limits: [0; 64],
                capability: [9, 0],
            },
        )
    })
}

/// Its name in CUDA 12.
#[unsafe(no_mangle)]
extern "C" fn cudaGetDeviceProperties_v2(out: *mut Properties, ordinal: i32) -> Status {
    cudaGetDeviceProperties(out, ordinal)
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemGetInfo(free: *mut usize, total: *mut usize) -> Status {
    call(|_, _| put(free, 0).and(put(total, DEVICE_BYTES)))
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceGetStreamPriorityRange(least: *mut i32, greatest: *mut i32) -> Status {
    call(|_, _| put(least, 0).and(put(greatest, -1)))
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamCreateWithPriority(out: *mut usize, _flags: u32, _priority: i32) -> Status {
    call(|machine, device| put(out, machine.add_stream(device, false)))
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamIsCapturing(_stream: usize, out: *mut i32) -> Status {
    call(|_, _| put(out, 0))
}

#[unsafe(no_mangle)]
extern "C" fn cudaThreadExchangeStreamCaptureMode(_mode: *mut i32) -> Status {
    0
}

#[unsafe(no_mangle)]
extern "C" fn cudaMalloc(out: *mut usize, len: usize) -> Status {
    call(|machine, device| {
        if machine.libtorch_is_out_of_memory {
            return Err(OUT_OF_MEMORY);
        }
        put(out, machine.allocate(Kind::Framework(device), len)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaFree(start: usize) -> Status {
    call(|machine, device| {
        machine.wait_for_device(device);
        if start == 0 { Ok(()) } else { machine.free(Kind::Framework(device), start) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaHostAlloc(out: *mut usize, len: usize, _flags: u32) -> Status {
    call(|machine, _| put(out, machine.allocate(Kind::Pinned, len)?))
}

/// Sets the first field of a `cudaPointerAttributes`, the kind of memory.
#[unsafe(no_mangle)]
extern "C" fn cudaPointerGetAttributes(out: *mut i32, address: usize) -> Status {
    call(|machine, _| {
        let known = machine.memory.holding(&(address..address + 1));
        put(out, known.map_or(0, |allocation| if allocation.kind == Kind::Pinned { 1 } else { 2 }))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaMemcpyAsync(target: usize, source: usize, len: usize, _way: i32, stream: usize) -> Status {
    call(|machine, device| {
        let stream = machine.stream(stream, device)?;
        // SAFETY: CUDA's callers pass ranges of `len` bytes.
        unsafe { machine.copy(stream, target, source, len) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamSynchronize(stream: usize) -> Status {
    call(|machine, device| machine.stream(stream, device).map(|stream| machine.wait_for_stream(stream)))
}

#[unsafe(no_mangle)]
extern "C" fn cudaDeviceSynchronize() -> Status {
    call(|machine, device| {
        machine.wait_for_device(device);
        Ok(())
    })
}
