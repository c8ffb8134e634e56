//! The ring of one device, and the last step of a batch: from its device slot into the user's tensors.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use cudarc::driver::result;
use parking_lot::Mutex;
use pinfeed_core::internal::{ColumnLayout, CopyObserver, Ring, RingUsage};

use crate::driver::{Context, Result, Stream};
use crate::idle::IdleMeter;
use crate::kernel::{self, Addresses, Kernel};
use crate::pinned::{self, CudaSlot, PinnedSlot, Place};
use crate::shelf::Shelf;
use crate::transfer::{Shipment, Transfer};

/// The library whose tensors a ring fills. Its methods are called on the user's thread.
///
/// # Safety
///
/// The stream and the memory must belong to the primary context of the ring's device. The stream must
/// stay alive, and the memory must be what `allocate` says.
pub unsafe trait Framework: Send + Sync + 'static {
    /// Its tensor.
    type Tensor;

    /// The `CUstream` on which this thread's model runs. Null is the default stream.
    fn compute_stream(&self) -> Result<*mut c_void>;

    /// A new tensor for `column`, and the address of its elements, which are dense and in the column's
    /// order. Work queued on the compute stream may write them, even if the tensor is dropped first.
    fn allocate(&self, column: &ColumnLayout) -> Result<(Self::Tensor, u64)>;
}

/// The slots, streams and kernel that feed one device.
pub struct CudaRing<F> {
    framework: F,
    pinned: Arc<Shelf<PinnedSlot>>,
    idle: Mutex<IdleMeter>,
    /// Dropped before `transfer`, so that the wait to unload it falls to that thread.
    kernel: Arc<Kernel>,
    transfer: Transfer,
    context: Arc<Context>,
}

/// A batch on its way to the device.
pub struct CudaTicket {
    shipment: Shipment,
    columns: Vec<ColumnLayout>,
    places: Vec<Place>,
}

impl<F: Framework> CudaRing<F> {
    /// Opens the device numbered `ordinal`, for `depth` batches in flight. The first batch gives the slots their size.
    pub fn open(ordinal: usize, depth: usize, framework: F) -> Result<Self> {
        let context = Context::retain(ordinal)?;
        let (pinned, kernel) = (Shelf::new(0), Arc::new(Kernel::load(&context)?));
        let transfer = Transfer::start(&context, depth, pinned.clone(), kernel.clone())?;
        Ok(Self { framework, pinned, idle: Mutex::new(IdleMeter::new(&context)), kernel, transfer, context })
    }

    /// Read afresh for every batch, as the user may change it.
    fn compute_stream(&self) -> Result<Stream> {
        // SAFETY: the framework's promise.
        Ok(unsafe { Stream::borrow(self.framework.compute_stream()?) })
    }

    /// Queues the filling of one tensor.
    ///
    /// # Safety
    ///
    /// `at` must hold the column as it was staged, its table and its tensor, all for `compute` to use.
    unsafe fn fill(&self, column: &ColumnLayout, at: Addresses, compute: Stream) -> Result<()> {
        match kernel::needed_for(column) {
            _ if column.staged_bytes == 0 => Ok(()),
            // SAFETY: the caller's promise.
            Some(conversion) => unsafe { self.kernel.launch(column, conversion, at, compute) },
            // SAFETY: the caller's promise. Without the kernel, a tensor is as large as its staged bytes.
            None => self.context.call("filling a tensor", || unsafe {
                result::memcpy_dtod_async(at.tensor, at.values, column.staged_bytes, compute.handle())
            }),
        }
    }
}

impl<F: Framework> Ring for CudaRing<F> {
    type Slot = CudaSlot;
    type Ticket = CudaTicket;
    type Column = F::Tensor;

    fn converts(&self) -> bool {
        true
    }

    fn acquire(&self, columns: &[ColumnLayout]) -> Result<CudaSlot> {
        let (places, bytes) = pinned::arrange(columns);
        let make = |bytes| PinnedSlot::new(&self.context, bytes);
        let pinned = self.pinned.lend(bytes, |outgrown| self.transfer.free(outgrown), make)?;
        Ok(CudaSlot { pinned, places, bytes })
    }

    fn submit(&self, mut slot: CudaSlot, columns: Vec<ColumnLayout>) -> Result<CudaTicket> {
        slot.write_tables(&columns);
        let places = slot.places.clone();
        Ok(CudaTicket { shipment: self.transfer.send(slot), columns, places })
    }

    fn expect_batch(&self) {
        self.context.note(self.compute_stream().and_then(|compute| self.idle.lock().begin(compute)));
    }

    fn deliver(&self, ticket: CudaTicket) -> Result<Vec<F::Tensor>> {
        let CudaTicket { shipment, columns, places } = ticket;
        let mut slot = shipment.receive()?;
        let compute = self.compute_stream()?;
        // Nothing has read the slot yet, so after a failure here its old `free` still holds.
        let tensors = columns.iter().map(|column| self.framework.allocate(column));
        let (tensors, addresses): (Vec<_>, Vec<_>) = tensors.collect::<Result<_>>()?;

        compute.wait_for(slot.ready.event())?;
        self.idle.lock().end(compute)?;
        let start = slot.memory.start;
        slot.free.after(compute, || {
            columns.iter().zip(places).zip(addresses).try_for_each(|((column, place), tensor)| {
                let (values, table) = (start + place.values as u64, start + place.table as u64);
                // SAFETY: the stream has waited for the copy that put the column at its place, and `free`
                // keeps the slot unchanged until this has run. The tensor was made for the column.
                unsafe { self.fill(column, Addresses { values, table, tensor }, compute) }
            })
        })?;
        self.context.check()?;
        Ok(tensors)
    }

    fn close(&self) {
        self.transfer.stop();
    }

    fn observe_copies(&mut self, observer: CopyObserver) {
        self.transfer.observe(observer);
    }

    fn usage(&self) -> RingUsage {
        let mut idle = self.idle.lock();
        self.context.note(idle.catch_up());
        RingUsage {
            pinned_bytes: self.context.pinned_bytes.load(Relaxed),
            device_bytes: self.context.device_bytes.load(Relaxed),
            copy_time: self.transfer.copy_time(),
            device_wait: Some(idle.total()),
            ..RingUsage::default()
        }
    }
}
