//! One GPU as a ring sees it, and the last step of a batch: from its device slot into the user's tensors.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pinfeed_batch::internal::{
    self as batch, Device, Framework, Locality, RingSettings, RingUsage, StagedColumn, within,
};
use pinfeed_batch::{BoxError, DeviceStream, Gpu};

use crate::driver::{Context, Result, SideStream, Stream, check_device};
use crate::idle::IdleMeter;
use crate::kernel::{self, Addresses, Kernels};
use crate::pinned::{self, PinnedSlot, Place};
use crate::pool::Lease;
use crate::resident::Resident;
use crate::transfer::{QueuedCopy, Transfer};
use crate::waits::Wait;

/// The NVIDIA GPU numbered `ordinal`, for a backend's `gpu`. The error says why the driver shows no such device.
pub fn cuda(ordinal: usize) -> std::result::Result<Gpu, BoxError> {
    check_device(ordinal)?;
    Ok(batch::gpu(ordinal, move |settings| Ok(Box::new(Cuda(Arc::new(Shared::open(ordinal, settings)?))))))
}

struct Cuda(Arc<Shared>);

/// What the ring, its slots and its tickets share.
struct Shared {
    idle: Mutex<IdleMeter>,
    locality: Option<Locality>,
    timeout: Option<Duration>,
    transfer: Transfer,
    context: Arc<Context>,
}

impl Shared {
    /// The first batch gives the slots their size.
    fn open(ordinal: usize, settings: &RingSettings) -> Result<Self> {
        let timeout = settings.timeout;
        let (side, address, context) = within(timeout, "opening the device", move || {
            let context = Context::retain(ordinal)?;
            Ok((Arc::new(SideStream::new(&context)?), context.pci_address()?, context))
        })?;
        let upload = |residence| Resident::upload(&context, &side, residence, timeout);
        let (resident, owner) = (settings.residence.as_deref().map(upload).transpose()?, context.clone());
        let kernels = within(timeout, "loading the kernels", move || Kernels::load(&owner, resident))?;
        let transfer = Transfer::start(&context, side, kernels, settings)?;
        Ok(Self {
            idle: Mutex::new(IdleMeter::new(&context)),
            locality: Locality::of_gpu(&address),
            timeout,
            transfer,
            context,
        })
    }

    /// The driver takes the pages from the node of the thread that asks, so that thread is one near the GPU.
    fn pin(&self, bytes: usize) -> Result<PinnedSlot> {
        let (context, locality) = (self.context.clone(), self.locality.clone());
        within(self.timeout, "pinning memory", move || {
            locality.iter().for_each(Locality::enter);
            PinnedSlot::new(&context, bytes)
        })
    }
}

impl Device for Cuda {
    fn acquire(&self, columns: &[StagedColumn]) -> Result<Box<dyn batch::DeviceSlot>> {
        let (Self(shared), (places, bytes)) = (self, pinned::arrange(columns));
        let pinned = shared.transfer.pinned.lend(
            bytes,
            |outgrown| shared.transfer.free(outgrown),
            |bytes| shared.pin(bytes),
        )?;
        Ok(Box::new(Slot { pinned, places, bytes, shared: shared.clone() }))
    }

    fn expect_batch(&self, current_stream: &dyn Fn() -> Result<DeviceStream>) {
        let Shared { context, idle, .. } = &*self.0;
        let begin =
            |compute: Stream| if compute.is_capturing()? { Ok(()) } else { idle.lock().begin(compute) };
        context.note(Stream::of_backend(context, current_stream).and_then(begin));
    }

    fn locality(&self) -> Option<Locality> {
        self.0.locality.clone()
    }

    fn usage(&self) -> RingUsage {
        let Shared { context, idle, transfer, .. } = &*self.0;
        let mut idle = idle.lock();
        context.note(idle.catch_up());
        RingUsage {
            pinned_bytes: context.pinned_bytes.load(Relaxed),
            device_bytes: context.device_bytes.load(Relaxed),
            copy_time: transfer.copy_time(),
            device_wait: Some(idle.total()),
            ..RingUsage::default()
        }
    }

    fn close(&self) {
        self.0.transfer.stop();
    }
}

/// A pinned slot that holds one batch.
struct Slot {
    pinned: Lease<PinnedSlot>,
    places: Vec<Place>,
    bytes: usize,
    /// Dropped last, here and in a ticket.
    shared: Arc<Shared>,
}

impl batch::DeviceSlot for Slot {
    fn columns(&mut self) -> Vec<&mut [u8]> {
        let (mut rest, mut passed) = (self.pinned.parts().0, 0);
        let take = |Place { staged, .. }: &Place| {
            let with_gap =
                rest.split_off_mut(..staged.end - passed).expect("the slot was lent for these places");
            &mut with_gap[staged.start - std::mem::replace(&mut passed, staged.end)..]
        };
        self.places.iter().map(take).collect()
    }

    fn submit(self: Box<Self>, columns: Vec<StagedColumn>) -> Box<dyn batch::DeviceTicket> {
        let Self { mut pinned, places, bytes, shared } = *self;
        for (column, place) in columns.iter().zip(&places) {
            assert!(column.bytes() <= place.staged.len(), "a column is no larger than it was acquired");
            let table = kernel::table_for(column).map(|conversion| conversion.table()).unwrap_or_default();
            pinned.parts().0[place.table.clone()].copy_from_slice(&table);
        }
        Box::new(Ticket { copy: shared.transfer.send(pinned, bytes), columns, places, shared })
    }
}

/// A batch on its way to the device.
struct Ticket {
    copy: QueuedCopy,
    columns: Vec<StagedColumn>,
    places: Vec<Place>,
    shared: Arc<Shared>,
}

impl batch::DeviceTicket for Ticket {
    fn wait(&mut self, deadline: Option<Instant>) -> bool {
        self.copy.wait(deadline)
    }

    fn deliver(self: Box<Self>, framework: &mut Framework<'_>) -> Result<()> {
        let Self { shared, copy, columns, places } = *self;
        let mut lease = copy.receive()?;
        // Asked afresh for every batch, as the user may change it.
        let compute = Stream::of_backend(&shared.context, || framework.current_stream())?;
        if compute.is_capturing()? {
            return Err("a batch cannot be taken while the current stream captures a graph, as each replay would read \
                        a slot that has been reused; take it before the capture, and copy it into the graph's input"
                .into());
        }
        // Nothing has read the slot yet, so after a failure here its old `free` still holds.
        let tensors =
            columns.iter().map(|column| framework.empty(column.layout())).collect::<Result<Vec<_>>>()?;

        let slot = &mut *lease;
        Wait::ComputeForCopy.by(|| compute.wait_for(slot.ready.event()))?;
        shared.idle.lock().end(compute)?;
        slot.free.after(compute, || {
            columns.iter().zip(places).zip(tensors).try_for_each(|((column, place), tensor)| {
                let [staged, table] =
                    [place.staged, place.table].map(|part| slot.memory.start + part.start as u64);
                // SAFETY: the stream has waited for the copy that put the column at its place, and `free`
                // keeps the slot unchanged until this has run. The tensor has room for the column.
                unsafe { slot.kernels.fill(column, Addresses { staged, table, tensor }, compute) }
            })
        })?;
        shared.context.check()
    }
}
