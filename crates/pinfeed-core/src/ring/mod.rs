//! The ring: slots that workers fill, and the backends that turn them into tensors.

mod buffer;
mod host;
mod layout;
mod rows;
mod tensor;

use std::fmt::Debug;
use std::ptr::NonNull;
use std::time::{Duration, Instant};

pub use buffer::Buffer;
pub use host::{Host, HostColumn, HostRing, HostSlot};
pub(crate) use layout::BatchLayout;
pub use layout::ColumnLayout;
pub use rows::RowWriter;
pub(crate) use rows::{OpenSlot, Staging};
pub use tensor::HostTensor;

use crate::BoxError;

/// Where batches arrive, and as what: [`Host`], or `Tch` for libtorch's tensors.
///
/// Do not implement this trait: its methods are not part of the public API.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a backend",
    note = "use `Host`, or `Tch::new(device)` with the `tch` feature"
)]
pub trait Backend: Clone + Debug + Send + Sync + Sized + 'static {
    /// A tensor whose elements are `E`.
    type Tensor<E>: Debug;

    #[doc(hidden)]
    type Ring: Ring;

    /// Sets up a ring for a loader that keeps `depth` batches in flight. Called on the user's thread.
    #[doc(hidden)]
    fn open(&self, depth: usize) -> Result<Self::Ring, BoxError>;

    #[doc(hidden)]
    fn tensor<E>(column: <Self::Ring as Ring>::Column) -> Self::Tensor<E>;
}

/// One device's slots. A batch goes through `acquire`, `submit` and `deliver`.
///
/// Batches are acquired and submitted in any order, and delivered in the loop's. A slot or a ticket
/// may be dropped at any point, on any thread, also after `close`, and must then return to the ring.
pub trait Ring: Send + Sync + 'static {
    /// Memory for workers to fill.
    type Slot: Slot;
    /// A filled batch on its way to the device.
    type Ticket: Send + 'static;
    /// A tensor, its element type known at run time.
    type Column;

    /// Whether the device applies conversions. If not, the workers do, as they write.
    fn converts(&self) -> bool;

    /// A slot with `staged_bytes` for each column. Called on a worker.
    ///
    /// It may wait for the device, which is how a busy model holds the workers back. It must never
    /// wait for a slot or a ticket that the loader holds: the loader bounds their number, though a
    /// cancelled batch or a stuck worker can take it past `depth`.
    fn acquire(&self, columns: &[ColumnLayout]) -> Result<Self::Slot, BoxError>;

    /// Starts a filled slot on its way. Called on a worker.
    ///
    /// `columns` are as in `acquire`, or have fewer rows if samples were skipped. Each still starts
    /// where the slot put it.
    fn submit(&self, slot: Self::Slot, columns: Vec<ColumnLayout>) -> Result<Self::Ticket, BoxError>;

    /// Called in `next()`, on the user's thread, before it waits for a batch. A device's idle time
    /// is measured from here to `deliver`.
    fn expect_batch(&self) {}

    /// The batch as tensors that the user owns. Called in `next()`, on the user's thread.
    fn deliver(&self, ticket: Self::Ticket) -> Result<Vec<Self::Column>, BoxError>;

    /// Called as the loader is dropped, to end any wait in `acquire` and any thread of the ring's.
    fn close(&self) {}

    /// Asks a ring that copies to tell `observer` when each copy began and ended. Called once at most,
    /// before the first batch.
    fn observe_copies(&mut self, observer: CopyObserver) {
        let _ = observer;
    }

    /// What the ring holds and has spent so far.
    fn usage(&self) -> RingUsage;
}

/// Is told when a copy to the device began and ended.
pub type CopyObserver = Box<dyn Fn(Instant, Instant) + Send + Sync>;

/// The memory of one batch.
///
/// # Safety
///
/// For each column given to [`Ring::acquire`], `column` must return the same address every time,
/// wherever the slot is moved. It must be aligned to 64 bytes and point to at least `staged_bytes`
/// initialised bytes, which nothing else reads or writes until the slot is submitted or dropped.
pub unsafe trait Slot: Send + Sync + 'static {
    /// Where the column numbered `column` starts.
    fn column(&self, column: usize) -> NonNull<u8>;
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
