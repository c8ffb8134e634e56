//! What a ring needs of a GPU, and what a GPU needs of a backend. `pinfeed-cuda` is the other side.

use std::ffi::c_void;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use crate::layout::StagedColumn;
use crate::locality::Locality;
use crate::residence::Residence;
use crate::{BoxError, ColumnLayout, Error, ErrorKind};

type Open = dyn FnOnce(&RingSettings) -> Result<Box<dyn Device>, BoxError> + Send;

/// A GPU that a loader can feed: what `backend::cuda` returns.
pub struct Gpu {
    pub(crate) ordinal: usize,
    pub(crate) open: Box<Open>,
}

/// The GPU with this number, which `open` opens.
pub fn gpu(
    ordinal: usize,
    open: impl FnOnce(&RingSettings) -> Result<Box<dyn Device>, BoxError> + Send + 'static,
) -> Gpu {
    Gpu { ordinal, open: Box::new(open) }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu").finish_non_exhaustive()
    }
}

/// A backend's new tensor on a GPU, and where the loader may write its elements.
#[derive(Debug)]
pub struct DeviceTensor<T> {
    pub(crate) tensor: T,
    pub(crate) ordinal: usize,
    pub(crate) address: u64,
    pub(crate) bytes: usize,
}

impl<T> DeviceTensor<T> {
    /// `tensor`, whose dense elements start at `address`. With too few `bytes`, or on another GPU than the
    /// loader's, its batch is an error.
    ///
    /// # Safety
    ///
    /// `address` is aligned for the elements, and starts `bytes` of memory in the primary context of the
    /// GPU `ordinal`. Work that is now queued on the backend's current stream may write them, even if the tensor
    /// is dropped before it runs.
    pub unsafe fn new(tensor: T, ordinal: usize, address: u64, bytes: usize) -> Self {
        Self { tensor, ordinal, address, bytes }
    }
}

/// A stream of a GPU, which something else owns.
#[derive(Clone, Copy, Debug)]
pub struct DeviceStream {
    pub(crate) ordinal: usize,
    handle: *mut c_void,
}

impl DeviceStream {
    /// The stream with this `CUstream` handle. Null is the default stream.
    ///
    /// # Safety
    ///
    /// It belongs to the primary context of the GPU `ordinal`, and lives until the loop has its batch.
    pub unsafe fn new(ordinal: usize, handle: *mut c_void) -> Self {
        Self { ordinal, handle }
    }

    /// The `CUstream`.
    pub fn handle(self) -> *mut c_void {
        self.handle
    }
}

/// Is told when a copy to the device began and ended.
pub type CopyObserver = Arc<dyn Fn(Instant, Instant) + Send + Sync>;

/// What a loader asks of a ring.
#[derive(Clone, Default)]
pub struct RingSettings {
    /// The batches that are in flight at first.
    pub depth: usize,
    /// The longest that any one wait for a GPU may take.
    pub timeout: Option<Duration>,
    /// The arrays to keep on the device.
    pub residence: Option<Arc<Residence>>,
    /// For a ring that copies.
    pub observer: Option<CopyObserver>,
}

/// One GPU's slots. A batch goes through `acquire`, `submit` and `deliver`.
///
/// Batches are acquired and submitted in any order, and delivered in the loop's. A slot or a ticket may be
/// dropped at any point, on any thread, also after `close`, and must then return to the device.
pub trait Device: Send + Sync {
    /// A slot for `columns`. Called on a worker, and never waits for a slot or a ticket that the loader holds.
    fn acquire(&self, columns: &[StagedColumn]) -> Result<Box<dyn DeviceSlot>, BoxError>;

    /// Called on the loop's thread before it waits for a batch. Idle time is measured from here to `deliver`.
    fn expect_batch(&self, current_stream: &dyn Fn() -> Result<DeviceStream, BoxError>);

    /// The cores and the memory that are nearest, where the machine has several nodes.
    fn locality(&self) -> Option<Locality>;

    /// What it holds and has spent so far.
    fn usage(&self) -> RingUsage;

    /// Called as the loader is dropped, to abandon the batches that are on their way.
    fn close(&self);
}

/// The host's memory for one batch.
pub trait DeviceSlot: Send + Sync {
    /// The bytes of each column, aligned for any element.
    fn columns(&mut self) -> Vec<&mut [u8]>;

    /// Starts it on its way. `columns` are those that it was acquired for, or have fewer rows.
    fn submit(self: Box<Self>, columns: Vec<StagedColumn>) -> Box<dyn DeviceTicket>;
}

/// A filled slot on its way to the device.
pub trait DeviceTicket: Send {
    /// Waits until `deliver` will not, and says whether that came before `deadline`.
    fn wait(&mut self, deadline: Option<Instant>) -> bool;

    /// Has `framework` make a tensor for each column, and queues their filling on its stream.
    fn deliver(self: Box<Self>, framework: &mut Framework<'_>) -> Result<(), BoxError>;
}

/// A backend as a device sees it. Only this crate makes one, so a device can rely on its addresses.
pub struct Framework<'a> {
    pub(crate) current_stream: &'a dyn Fn() -> Result<DeviceStream, BoxError>,
    pub(crate) empty: &'a mut dyn FnMut(&ColumnLayout) -> Result<u64, BoxError>,
}

impl Framework<'_> {
    /// The stream on which this thread's model runs.
    pub fn current_stream(&self) -> Result<DeviceStream, BoxError> {
        (self.current_stream)()
    }

    /// Makes the batch's next tensor, and gives the address of at least [`ColumnLayout::bytes`] bytes.
    pub fn empty(&mut self, layout: &ColumnLayout) -> Result<u64, BoxError> {
        (self.empty)(layout)
    }
}

/// A ring's part of the report. A ring leaves at their defaults the fields that it cannot know.
#[derive(Clone, Copy, Debug, Default)]
pub struct RingUsage {
    /// Ordinary memory, not counting tensors that the user holds.
    pub host_bytes: u64,
    /// Page-locked memory.
    pub pinned_bytes: u64,
    /// The device's memory.
    pub device_bytes: u64,
    /// How long copies to the device have taken.
    pub copy_time: Duration,
    /// How long the device's compute stream has stood idle for want of a batch. `None` where the
    /// loop's own wait is the measure, as on the CPU.
    pub device_wait: Option<Duration>,
}

/// Runs `call` on a thread of its own, which is left behind if a wedged GPU holds it past `timeout`.
pub fn within<T: Send + 'static>(
    timeout: Option<Duration>,
    action: &str,
    call: impl FnOnce() -> Result<T, BoxError> + Send + 'static,
) -> Result<T, BoxError> {
    let (sender, outcome) = mpsc::channel();
    let thread =
        thread::Builder::new().name("pinfeed-device".into()).spawn(move || drop(sender.send(call())))?;
    let limit = timeout.unwrap_or(Duration::MAX);
    match outcome.recv_timeout(limit) {
        Err(mpsc::RecvTimeoutError::Timeout) => {
            let cause = format!("{action} took over {limit:?}, the `device_timeout`; the GPU may be wedged");
            Err(Error::new(ErrorKind::Timeout, cause).into())
        }
        outcome => {
            let _ = thread.join();
            outcome.map_err(|_| Error::new(ErrorKind::Panic, format!("{action} panicked")))?
        }
    }
}
