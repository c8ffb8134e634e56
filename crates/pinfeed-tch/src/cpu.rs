//! Lending a buffer to libtorch, which gives it back when the last view of it dies.

use std::ffi::c_void;
use std::ptr;

use pinfeed_batch::{AnyElement, BoxError, HostTensor};
use tch::{Device, Tensor};

use crate::form::Form;

// From libtorch's stable C interface, since 2.11. tch's own `from_blob` takes no deleter.
unsafe extern "C" {
    safe fn aoti_torch_device_type_cpu() -> i32;
    safe fn aoti_torch_layout_strided() -> i32;
    fn torch_from_blob(
        data: *mut c_void,
        rank: i64,
        sizes: *const i64,
        strides: *const i64,
        storage_offset: i64,
        dtype: i32,
        device_type: i32,
        device_index: i32,
        tensor: *mut *mut c_void,
        layout: i32,
        opaque_metadata: *const u8,
        opaque_metadata_size: i64,
        deleter: unsafe extern "C" fn(data: *mut c_void, owner: *mut c_void),
        owner: *mut c_void,
    ) -> i32;
}

/// A tensor over the column's own memory.
pub fn lend(mut column: HostTensor<AnyElement>) -> Result<Tensor, BoxError> {
    let form = Form::of(column.layout())?;
    if column.as_bytes().is_empty() {
        return form.allocate(Device::Cpu);
    }
    let (data, mut tensor) = (column.as_mut_ptr().cast(), ptr::null_mut());
    let owner = Box::into_raw(Box::new(column));
    // SAFETY: the form covers exactly the buffer's bytes, which `owner` keeps until libtorch calls the deleter.
    let status = unsafe {
        torch_from_blob(
            data,
            form.sizes.len() as i64,
            form.sizes.as_ptr(),
            form.strides.as_ptr(),
            0,
            form.code,
            aoti_torch_device_type_cpu(),
            -1,
            &mut tensor,
            aoti_torch_layout_strided(),
            ptr::null(),
            0,
            give_back,
            owner.cast(),
        )
    };
    if status != 0 {
        // libtorch may or may not have called the deleter, so `owner` is left alone.
        return Err(format!("libtorch refused a tensor of {:?}", form.sizes).into());
    }
    // SAFETY: the handle is an `at::Tensor` made with `new`, which is what tch owns and deletes.
    Ok(unsafe { Tensor::from_ptr(tensor.cast()) })
}

/// Called once for each lent buffer, on whichever thread drops its last view.
unsafe extern "C" fn give_back(_data: *mut c_void, owner: *mut c_void) {
    // SAFETY: `owner` is the box that `lend` let go of, and a buffer may be sent between threads.
    drop(unsafe { Box::from_raw(owner.cast::<HostTensor<AnyElement>>()) });
}
