//! One ring for both kinds of device, since `Device` is a run-time value.

use std::ptr::NonNull;

use pinfeed_core::internal::{
    ColumnLayout, CopyObserver, HostColumn, HostRing, HostSlot, Ring, RingUsage, Slot,
};
use pinfeed_core::{BoxError, Error, ErrorKind};
use pinfeed_cuda::{CudaRing, CudaSlot, CudaTicket};
use tch::Tensor;

use crate::cuda::Libtorch;
use crate::{cpu, widen};

const OWN_RING: &str = "a slot or a ticket goes back to the ring that gave it";

pub enum TchRing {
    Cpu(HostRing),
    Cuda(Box<CudaRing<Libtorch>>),
}

pub enum TchSlot {
    Cpu(HostSlot),
    Cuda(CudaSlot),
}

pub enum TchTicket {
    Cpu(Vec<HostColumn>),
    Cuda(CudaTicket),
}

// SAFETY: both are slots, acquired for columns at least as large as the caller's.
unsafe impl Slot for TchSlot {
    #[inline]
    fn column(&self, column: usize) -> NonNull<u8> {
        match self {
            Self::Cpu(slot) => slot.column(column),
            Self::Cuda(slot) => slot.column(column),
        }
    }
}

impl Ring for TchRing {
    type Slot = TchSlot;
    type Ticket = TchTicket;
    type Column = Tensor;

    fn converts(&self) -> bool {
        match self {
            Self::Cpu(ring) => ring.converts(),
            Self::Cuda(ring) => ring.converts(),
        }
    }

    fn acquire(&self, columns: &[ColumnLayout]) -> Result<TchSlot, BoxError> {
        let columns: Vec<_> = columns.iter().map(widen::layout).collect();
        match self {
            Self::Cpu(ring) => ring.acquire(&columns).map(TchSlot::Cpu),
            Self::Cuda(ring) => ring.acquire(&columns).map(TchSlot::Cuda),
        }
    }

    fn submit(&self, slot: TchSlot, written: Vec<ColumnLayout>) -> Result<TchTicket, BoxError> {
        let columns: Vec<_> = written.iter().map(widen::layout).collect();
        for (number, (written, wide)) in written.iter().zip(&columns).enumerate() {
            // SAFETY: `acquire` made room for the widened column, and the slot is ours alone.
            let bytes =
                unsafe { std::slice::from_raw_parts_mut(slot.column(number).as_ptr(), wide.staged_bytes) };
            widen::in_place(written.dtype, bytes)
                .map_err(|cause| Error::new(ErrorKind::Sample, format!("field {number} {cause}")))?;
        }
        match (self, slot) {
            (Self::Cpu(ring), TchSlot::Cpu(slot)) => ring.submit(slot, columns).map(TchTicket::Cpu),
            (Self::Cuda(ring), TchSlot::Cuda(slot)) => ring.submit(slot, columns).map(TchTicket::Cuda),
            _ => unreachable!("{OWN_RING}"),
        }
    }

    fn expect_batch(&self) {
        if let Self::Cuda(ring) = self {
            ring.expect_batch();
        }
    }

    fn deliver(&self, ticket: TchTicket) -> Result<Vec<Tensor>, BoxError> {
        match (self, ticket) {
            (Self::Cpu(ring), TchTicket::Cpu(ticket)) => {
                ring.deliver(ticket)?.into_iter().map(cpu::lend).collect()
            }
            (Self::Cuda(ring), TchTicket::Cuda(ticket)) => ring.deliver(ticket),
            _ => unreachable!("{OWN_RING}"),
        }
    }

    fn close(&self) {
        match self {
            Self::Cpu(ring) => ring.close(),
            Self::Cuda(ring) => ring.close(),
        }
    }

    fn observe_copies(&mut self, observer: CopyObserver) {
        if let Self::Cuda(ring) = self {
            ring.observe_copies(observer);
        }
    }

    fn usage(&self) -> RingUsage {
        match self {
            Self::Cpu(ring) => ring.usage(),
            Self::Cuda(ring) => ring.usage(),
        }
    }
}
