//! The calls of the driver that pinfeed makes. Handles and device addresses are plain numbers here.

use std::ffi::c_char;
use std::thread;
use std::time::Duration;

use crate::interface::Wait;
use crate::machine::{
    DEVICE_BYTES, DEVICES, Event, FIRST_HANDLE, INVALID_DEVICE, Machine, NOT_FOUND, NOT_READY, Outcome,
    Status, UNKNOWN, machine,
};
use crate::memory::Kind;

/// Counts a call, and fails it if its turn has come.
pub fn call(body: impl FnOnce(&mut Machine) -> Outcome) -> Status {
    numbered(false, body)
}

/// A call without which something cannot be freed, or not safely.
pub fn call_needed_to_free(body: impl FnOnce(&mut Machine) -> Outcome) -> Status {
    numbered(true, body)
}

fn numbered(needed_to_free: bool, body: impl FnOnce(&mut Machine) -> Outcome) -> Status {
    let machine = &mut *machine();
    let fails = machine.failing.contains(&machine.findings.driver_calls);
    machine.findings.driver_calls += 1;
    if fails {
        machine.findings.failed_calls += 1;
        machine.findings.failed_to_free |= needed_to_free;
        return UNKNOWN;
    }
    body(machine).err().unwrap_or(0)
}

/// Holds up a call that needs the device to get on, for as long as that is wedged.
fn wait_while_wedged() {
    while machine().is_wedged {
        thread::sleep(Duration::from_millis(1));
    }
}

/// Gives a call's result to its caller.
pub fn put<T>(out: *mut T, value: T) -> Outcome {
    // SAFETY: this only gets the pointers that CUDA's callers pass for a result of this type.
    unsafe { out.write(value) };
    Ok(())
}

pub fn device_numbered(ordinal: i32) -> Outcome<usize> {
    usize::try_from(ordinal).ok().filter(|&device| device < DEVICES).ok_or(INVALID_DEVICE)
}

#[unsafe(no_mangle)]
extern "C" fn cuInit(_flags: u32) -> Status {
    call(|_| Ok(()))
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(_status: Status, out: *mut *const c_char) -> Status {
    put(out, c"a simulated failure".as_ptr()).err().unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorName(status: Status, out: *mut *const c_char) -> Status {
    let name = if status == UNKNOWN { c"CUDA_ERROR_UNKNOWN" } else { c"another of CUDA's errors" };
    put(out, name.as_ptr()).err().unwrap_or(0)
}

/// NVRTC asks for the driver's private calls, and does without them.
#[unsafe(no_mangle)]
extern "C" fn cuGetExportTable(_table: usize, _id: usize) -> Status {
    NOT_FOUND
}

/// An address that no machine has, so that the devices are on no node.
#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetPCIBusId(out: *mut [u8; 13], _len: i32, _device: i32) -> Status {
    call(|_| put(out, *b"FFFF:FF:FF.F\0"))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize) -> Status {
    call(|machine| machine.context().and(put(free, DEVICE_BYTES)).and(put(total, DEVICE_BYTES)))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetCount(out: *mut i32) -> Status {
    call(|_| put(out, DEVICES as i32))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGet(out: *mut i32, ordinal: i32) -> Status {
    call(|_| put(out, device_numbered(ordinal)? as i32))
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRetain(out: *mut usize, ordinal: i32) -> Status {
    call(|machine| {
        let device = device_numbered(ordinal)?;
        machine.context_holds[device] += 1;
        put(out, FIRST_HANDLE + device)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRelease_v2(ordinal: i32) -> Status {
    call_needed_to_free(|machine| {
        let device = device_numbered(ordinal)?;
        let holds = machine.context_holds[device].checked_sub(1);
        machine.context_holds[device] = holds.ok_or_else(|| machine.misuse("a context is released twice"))?;
        Ok(())
    })
}

/// For libtorch, whose runtime would have made the current device's context current.
#[unsafe(no_mangle)]
extern "C" fn cuCtxGetCurrent(out: *mut usize) -> Status {
    call(|machine| put(out, FIRST_HANDLE + machine.current_device()))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxPushCurrent_v2(context: usize) -> Status {
    call_needed_to_free(|machine| {
        let device = context.wrapping_sub(FIRST_HANDLE);
        if machine.context_holds.get(device).is_none_or(|&holds| holds == 0) {
            return Err(machine.misuse("a context is used without a hold on it"));
        }
        machine.thread().contexts.push(device);
        Ok(())
    })
}

/// It pops even when it fails, as a driver does that is reporting an earlier, asynchronous error.
#[unsafe(no_mangle)]
extern "C" fn cuCtxPopCurrent_v2(out: *mut usize) -> Status {
    let popped = machine().thread().contexts.pop();
    call(|machine| put(out, FIRST_HANDLE + popped.ok_or_else(|| machine.misuse("no context to pop"))?))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSynchronize() -> Status {
    wait_while_wedged();
    call_needed_to_free(|machine| {
        machine.void_capture("the whole device is waited for");
        machine.context().map(|device| machine.wait_for_device(device))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamCreate(out: *mut usize, flags: u32) -> Status {
    const NON_BLOCKING: u32 = 1;
    call(|machine| {
        let device = machine.context()?;
        if flags != NON_BLOCKING {
            return Err(
                machine.misuse("a blocking stream takes turns with the default one, and is not simulated")
            );
        }
        put(out, machine.add_stream(device, true))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamDestroy_v2(stream: usize) -> Status {
    call_needed_to_free(|machine| {
        machine.current_stream(stream).map(|stream| machine.streams[stream].alive = false)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamWaitEvent(stream: usize, event: usize, _flags: u32) -> Status {
    call(|machine| {
        let (stream, recorded) = (machine.current_stream(stream)?, machine.event(event)?.recorded.clone());
        let stream = &mut machine.streams[stream];
        let wait = if stream.is_side { Wait::SideStream } else { Wait::ComputeStream };
        if let Some((_, clock)) = recorded.filter(|_| machine.ignored != Some(wait)) {
            stream.clock.join(&clock);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventCreate(out: *mut usize, _flags: u32) -> Status {
    call(|machine| {
        let (device, handle) = (machine.context()?, machine.new_handle());
        machine.events.insert(handle, Event { device, recorded: None });
        put(out, handle)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventDestroy_v2(event: usize) -> Status {
    call_needed_to_free(|machine| {
        machine.event(event)?;
        machine.events.remove(&event);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventRecord(event: usize, stream: usize) -> Status {
    call(|machine| {
        let stream = machine.current_stream(stream)?;
        machine.enqueue(stream, 0.0);
        machine.event(event)?.recorded = Some((stream, machine.streams[stream].clock.clone()));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventSynchronize(event: usize) -> Status {
    wait_while_wedged();
    call_needed_to_free(|machine| {
        machine.disturb_capture();
        let Some((stream, clock)) = machine.event(event)?.recorded.clone() else {
            machine.may_block();
            return Ok(());
        };
        let wait = if machine.streams[stream].is_side { Wait::HostForCopy } else { Wait::HostForCompute };
        machine.wait_for(&if machine.ignored == Some(wait) { Default::default() } else { clock });
        Ok(())
    })
}

/// Only the older of its two names, as in a CUDA 12.0 driver.
#[unsafe(no_mangle)]
extern "C" fn cuEventElapsedTime(out: *mut f32, start: usize, end: usize) -> Status {
    call(|machine| {
        machine.disturb_capture();
        let mut time = |event| match &machine.event(event)?.recorded {
            Some((_, clock)) => Ok(clock.milliseconds),
            None => Err(machine.misuse("an event is timed that was never recorded")),
        };
        let (start, end) = (time(start)?, time(end)?);
        if start.max(end) > machine.now.max(machine.observed.milliseconds) {
            return Err(NOT_READY);
        }
        put(out, (end - start) as f32)
    })
}

fn allocate(machine: &mut Machine, kind: fn(usize) -> Kind, out: *mut usize, len: usize) -> Outcome {
    let device = machine.context()?;
    machine.may_block();
    machine.disturb_capture();
    machine.findings.allocations += 1;
    put(out, machine.allocate(kind(device), len)?)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostAlloc(out: *mut usize, len: usize, _flags: u32) -> Status {
    wait_while_wedged();
    call(|machine| allocate(machine, |_| Kind::Pinned, out, len))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(out: *mut usize, len: usize) -> Status {
    call(|machine| allocate(machine, Kind::Device, out, len))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFreeHost(start: usize) -> Status {
    call_needed_to_free(|machine| machine.context().and_then(|_| machine.free(Kind::Pinned, start)))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFree_v2(start: usize) -> Status {
    call_needed_to_free(|machine| {
        machine.context().and_then(|device| machine.free(Kind::Device(device), start))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyHtoDAsync_v2(target: usize, source: usize, len: usize, stream: usize) -> Status {
    call(|machine| {
        machine.findings.bytes_to_device += len;
        let stream = machine.current_stream(stream)?;
        // SAFETY: CUDA's callers pass ranges of `len` bytes.
        unsafe { machine.copy(stream, target, source, len) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyDtoDAsync_v2(target: usize, source: usize, len: usize, stream: usize) -> Status {
    call(|machine| {
        let stream = machine.current_stream(stream)?;
        // SAFETY: CUDA's callers pass ranges of `len` bytes.
        unsafe { machine.copy(stream, target, source, len) }
    })
}
