//! Lending a column's memory to burn. It returns to the loader when burn drops it.

use std::mem::MaybeUninit;
use std::slice;

use burn_std::{AccessError, AccessPolicy, AllocationController, AllocationProperty, Bytes};
use pinfeed::{AnyElement, HostTensor};

pub fn lend(column: HostTensor<AnyElement>) -> Bytes {
    let len = column.as_bytes().len();
    // SAFETY: all of a column's bytes are initialised. `Bytes` may cross threads, and so may a column.
    unsafe { Bytes::from_controller(Box::new(Lent(column)), len) }
}

struct Lent(HostTensor<AnyElement>);

impl AllocationController for Lent {
    fn alloc_align(&self) -> usize {
        // The most that burn's own allocator gives, which is asked for this when the bytes are cloned.
        align_of::<u128>()
    }

    fn property(&self) -> AllocationProperty {
        AllocationProperty::Other
    }

    fn memory(&self, _: AccessPolicy) -> Result<&[MaybeUninit<u8>], AccessError> {
        let bytes = self.0.as_bytes();
        // SAFETY: the same bytes, for reading.
        Ok(unsafe { slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len()) })
    }

    unsafe fn memory_mut(&mut self, _: AccessPolicy) -> Result<&mut [MaybeUninit<u8>], AccessError> {
        let len = self.0.as_bytes().len();
        // SAFETY: the column is borrowed exclusively, and the caller writes only initialised bytes.
        Ok(unsafe { slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), len) })
    }
}
