//! A ring with no loader in front of it. Its batches are one row of equal bytes.

use std::sync::Arc;

use pinfeed_core::internal::{
    Description, OpenSlot, Ring, RingSettings, RingUsage, Run, Ticket, new_scratch,
};
use pinfeed_core::{Backend, Result, Sample};
use pinfeed_tch::Tch;
use tch::Tensor;

pub struct ByteRing<B = Tch> {
    ring: Ring,
    backend: B,
}

impl<B: Backend<Tensor<u8> = Tensor>> ByteRing<B> {
    pub fn open(backend: B, depth: usize) -> Self {
        Self {
            ring: Ring::open(&backend, &RingSettings { depth, ..RingSettings::default() }).unwrap(),
            backend,
        }
    }

    /// A slot of `rows` rows that each hold `len` bytes of `value`.
    pub fn fill(&self, rows: usize, len: usize, value: u8) -> OpenSlot {
        let (row, mut description, scratch) =
            (vec![value; len], Description::default(), &mut new_scratch(Arc::new(()), None));
        row.describe_columns(&mut description, scratch).unwrap();
        let (slot, mut run) = (self.ring.acquire(description, rows, &[]).unwrap(), Run::alone(rows));
        (0..rows).for_each(|number| {
            slot.write_row(&mut run, number, scratch, |writer| row.write_columns(writer)).unwrap()
        });
        slot
    }

    pub fn submit(&self, len: usize, value: u8) -> Ticket {
        Ticket::submit(self.fill(1, len, value), &[])
    }

    pub fn expect_batch(&self) {
        self.ring.expect_batch(&self.backend);
    }

    pub fn deliver(&self, ticket: Ticket) -> Result<Tensor> {
        self.ring.deliver::<Vec<u8>, B>(ticket, &self.backend)
    }

    pub fn usage(&self) -> RingUsage {
        self.ring.usage()
    }

    pub fn close(self) {
        self.ring.close();
    }
}
