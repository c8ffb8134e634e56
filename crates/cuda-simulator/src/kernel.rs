//! The driver's calls that load and launch kernels.

use std::ffi::{CStr, c_char};

use crate::driver::{call, call_needed_to_free, put};
use crate::machine::{Module, NOT_FOUND, Status};
use crate::memory::Use;

const KERNELS: [&str; 5] = ["convert_8", "convert_16", "convert_32", "gather_rows", "gather_pictures"];

#[repr(C)]
struct Extents([usize; 3]);

// In `kernel.cpp`.
unsafe extern "C" {
    fn kernel_extents(kernel: u32, shape: *const usize) -> Extents;
    fn run_kernel(kernel: u32, grid_x: u32, grid_y: u32, block_x: u32, arguments: *const *const usize);
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleLoadData(out: *mut usize, ptx: *const c_char) -> Status {
    call(|machine| {
        // SAFETY: PTX is passed as text that ends in a NUL.
        let ptx = unsafe { CStr::from_ptr(ptx) }.to_string_lossy().into_owned();
        let (device, handle) = (machine.current_device(), machine.new_handle());
        machine.may_block();
        machine.modules.insert(handle, Module { device, ptx, launches: Vec::new() });
        put(out, handle)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleUnload(module: usize) -> Status {
    call_needed_to_free(|machine| {
        machine.may_block();
        machine.disturb_capture();
        let module = machine.modules.remove(&module).ok_or_else(|| machine.misuse("a module is dead"))?;
        if !module.launches.iter().all(|&launch| machine.observed.follows(launch)) {
            machine.race("a module is unloaded while a kernel of it may be queued");
        }
        Ok(())
    })
}

/// A function's handle is its module's, followed by a byte with its number.
#[unsafe(no_mangle)]
extern "C" fn cuModuleGetFunction(out: *mut usize, module: usize, name: *const c_char) -> Status {
    call(|machine| {
        // SAFETY: the name ends in a NUL.
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
        machine
            .modules
            .get(&module)
            .filter(|module| module.ptx.contains(&format!(".entry {name}(")))
            .ok_or(NOT_FOUND)?;
        put(out, module << 8 | KERNELS.iter().position(|&known| known == name).ok_or(NOT_FOUND)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuLaunchKernel(
    function: usize,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    _shared_bytes: u32,
    stream: usize,
    arguments: *const *const usize,
    _extra: usize,
) -> Status {
    call(|machine| {
        let (device, stream, kernel) =
            (machine.context()?, machine.current_stream(stream)?, function as u32 & 0xff);
        if machine.modules.get(&(function >> 8)).is_none_or(|module| module.device != device) {
            return Err(machine.misuse("a kernel is dead, or of another context"));
        }
        let in_limits = grid_x >= 1 && (1..=65_535).contains(&grid_y) && (1..=1024).contains(&block_x);
        if !in_limits || [grid_z, block_y, block_z] != [1; 3] {
            return Err(machine.misuse("a launch's grid or block is out of range"));
        }
        // SAFETY: every kernel takes three addresses and a shape.
        let (addresses, Extents(extents)) =
            unsafe { ([0, 1, 2].map(|at| **arguments.add(at)), kernel_extents(kernel, *arguments.add(3))) };
        let work = machine.enqueue(stream, 0.0);
        machine.modules.entry(function >> 8).and_modify(|module| module.launches.push(work));
        for ((start, len), kind) in addresses.into_iter().zip(extents).zip([Use::Read, Use::Read, Use::Write])
        {
            machine.touch(work, kind, start, len)?;
        }
        // SAFETY: the three ranges that the kernel uses have just been checked.
        unsafe { run_kernel(kernel, grid_x, grid_y, block_x, arguments) };
        Ok(())
    })
}
