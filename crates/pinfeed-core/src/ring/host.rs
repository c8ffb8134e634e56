//! The backend for ordinary memory. Its slots become the tensors, with no copy.

use std::ptr::NonNull;
use std::sync::Arc;

use super::buffer::{Buffer, BufferPool};
use super::{Backend, ColumnLayout, HostTensor, Ring, RingUsage, Slot};
use crate::BoxError;

/// Delivers batches as [`HostTensor`]s in ordinary memory. It needs no libtorch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Host;

impl Backend for Host {
    type Tensor<E> = HostTensor<E>;
    type Ring = HostRing;

    fn open(&self, depth: usize) -> Result<HostRing, BoxError> {
        // Beside the batches in flight, a loop holds the current one and often the one before.
        Ok(HostRing { pool: BufferPool::new(depth.saturating_add(2)) })
    }

    fn tensor<E>(column: HostColumn) -> HostTensor<E> {
        HostTensor::new(column)
    }
}

/// The ring of [`Host`], and of any backend that can adopt a [`Buffer`].
pub struct HostRing {
    pool: Arc<BufferPool>,
}

/// A buffer for each column, so that keeping one tensor does not keep the others.
pub struct HostSlot(Vec<Buffer>);

/// A finished tensor in ordinary memory.
pub struct HostColumn {
    /// Its elements.
    pub buffer: Buffer,
    /// Its type and shape.
    pub layout: ColumnLayout,
}

// SAFETY: each buffer is an aligned allocation of its column's size, which moving the slot does not
// move, and nothing else can reach it before `submit`.
unsafe impl Slot for HostSlot {
    #[inline]
    fn column(&self, column: usize) -> NonNull<u8> {
        self.0[column].as_ptr()
    }
}

impl Ring for HostRing {
    type Slot = HostSlot;
    type Ticket = Vec<HostColumn>;
    type Column = HostColumn;

    fn converts(&self) -> bool {
        false
    }

    fn acquire(&self, columns: &[ColumnLayout]) -> Result<HostSlot, BoxError> {
        let take = |(number, column): (usize, &ColumnLayout)| {
            let bytes = column.staged_bytes;
            self.pool
                .take(number, bytes)
                .map_err(|cause| format!("no memory for a tensor of {bytes} bytes: {cause}"))
        };
        Ok(HostSlot(columns.iter().enumerate().map(take).collect::<Result<_, _>>()?))
    }

    fn submit(&self, slot: HostSlot, columns: Vec<ColumnLayout>) -> Result<Self::Ticket, BoxError> {
        let finish = |(mut buffer, layout): (Buffer, ColumnLayout)| {
            buffer.truncate(layout.staged_bytes);
            HostColumn { buffer, layout }
        };
        Ok(slot.0.into_iter().zip(columns).map(finish).collect())
    }

    fn deliver(&self, mut ticket: Self::Ticket) -> Result<Vec<HostColumn>, BoxError> {
        ticket.iter_mut().for_each(|column| column.buffer.lend(&self.pool));
        Ok(ticket)
    }

    fn usage(&self) -> RingUsage {
        RingUsage { host_bytes: self.pool.bytes(), ..RingUsage::default() }
    }
}
