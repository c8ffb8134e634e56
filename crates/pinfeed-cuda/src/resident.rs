//! The arrays that a resident loader keeps on its device.

use std::sync::Arc;
use std::time::Duration;

use pinfeed_batch::internal::{Residence, within};

use crate::driver::{Context, DeviceMemory, Result, SideStream};
use crate::fence::Fence;

/// So little of a large array goes at a time that `device_timeout` need not allow for its size.
const PART_BYTES: usize = 64 << 20;

pub struct Resident {
    pub memory: DeviceMemory,
    uploaded: Fence,
}

impl Resident {
    /// Uploads on `side`, which puts every batch behind it. Arrays that do not fit are refused before they are read.
    pub fn upload(
        context: &Arc<Context>,
        side: &Arc<SideStream>,
        residence: &Residence,
        timeout: Option<Duration>,
    ) -> Result<Self> {
        let (owner, bytes, largest) = (context.clone(), residence.bytes(), residence.largest().to_owned());
        let mut resident =
            within(timeout, "making room for the arrays", move || Self::allocate(&owner, bytes, &largest))?;
        for (offset, array) in residence.load()? {
            let len = (*array).as_ref().len();
            if offset + len as u64 > bytes {
                return Err(format!("an array has grown to {len} bytes since it was opened").into());
            }
            for start in (0..len).step_by(PART_BYTES) {
                let (side, array, target) =
                    (side.clone(), array.clone(), resident.memory.start + offset + start as u64);
                resident = within(timeout, "uploading the arrays", move || {
                    let (side, part) =
                        (side.stream(), &(*array).as_ref()[start..len.min(start + PART_BYTES)]);
                    // SAFETY: the array ends within the memory, and we wait here until the copy has finished.
                    let queued =
                        resident.uploaded.after(side, || unsafe { side.copy_from_host(target, part) });
                    queued.and(resident.uploaded.wait()).map(|()| resident)
                })?;
            }
        }
        Ok(resident)
    }

    fn allocate(context: &Arc<Context>, bytes: u64, largest: &str) -> Result<Self> {
        let ([free, total], ordinal) = (context.memory()?, context.ordinal);
        if bytes > free {
            return Err(format!(
                "`resident(true)` needs {bytes} bytes for the data set's arrays, of which the largest is {largest}, and \
                 CUDA device {ordinal} has {free} of its {total} free; leave `resident` out"
            )
            .into());
        }
        Ok(Self {
            uploaded: Fence::new(context)?,
            memory: DeviceMemory::allocate(context, bytes.max(1) as usize)?,
        })
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        let waited = self.uploaded.wait();
        let context = self.uploaded.event().context();
        // SAFETY: the upload has finished, or the memory is leaked. Whoever launches on it keeps it until then.
        context.note(waited.and_then(|()| unsafe { self.memory.free(context) }));
    }
}
