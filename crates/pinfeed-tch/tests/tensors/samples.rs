//! Samples whose every byte is known, and ways to read them back.

use pinfeed_core::internal::{
    Assembler, ColumnLayout, ColumnSpec, Conversion, Description, Ring, RowWriter, Slot,
};
use pinfeed_core::{Backend, BoxError, DType, Dataset, Host, Loader, Rng, Sample, from_fn};
use pinfeed_tch::Tch;
use tch::{Device, Tensor};

pub const BATCH: usize = 4;

/// Noise, seeded by the sample's index.
pub struct Picture {
    pub index: usize,
    pub height: usize,
    pub width: usize,
    pub conversion: Conversion,
}

impl Sample for Picture {
    type Batch<B: Backend> = B::Tensor<pinfeed_core::AnyElement>;

    fn describe(&self, description: &mut Description) -> Result<(), BoxError> {
        description.push(ColumnSpec::picture(self.height, self.width, self.conversion));
        Ok(())
    }

    fn write(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        let mut rng = Rng::new(self.index as u64);
        row.column(|pixels, _| {
            pixels.fill_with(|| rng.next_u64() as u8);
            Ok(())
        })
    }

    fn assemble<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B> {
        batch.tensor()
    }
}

pub fn normalized(output: DType, channels: usize) -> Conversion {
    Conversion::affine(output, channels, [0.017_124_75, 0.017_507, 0.017_429], [-2.117_9, -2.035_7, -1.804_4])
        .unwrap()
}

/// Pictures with their indices as labels. A batch is large enough for the host ring to pool its buffer.
pub fn labelled(batches: usize) -> impl Dataset<Item = (Picture, i64)> {
    let conversion = normalized(DType::F32, 3);
    from_fn(batches * BATCH, move |index| {
        (Picture { index, height: 40, width: 48, conversion }, index as i64)
    })
}

pub fn loader(batches: usize, device: Device) -> Loader<(Picture, i64), Tch> {
    try_loader(batches, device).unwrap()
}

pub fn try_loader(batches: usize, device: Device) -> pinfeed_core::Result<Loader<(Picture, i64), Tch>> {
    Loader::builder(labelled(batches)).batch_size(BATCH).num_workers(2).prefetch(3).build(Tch::new(device))
}

/// The pictures of each batch of `labelled`, as the `Host` backend gives them.
pub fn expected_pictures(batches: usize) -> Vec<Vec<u8>> {
    let loader = Loader::builder(labelled(batches)).batch_size(BATCH).num_workers(0).build(Host).unwrap();
    (&loader).into_iter().map(|batch| batch.unwrap().0.as_bytes().to_vec()).collect()
}

pub fn expected_labels(batch: usize) -> Vec<i64> {
    (batch * BATCH..(batch + 1) * BATCH).map(|index| index as i64).collect()
}

/// The elements of a contiguous tensor. Reading any other needs a kernel, which the simulator lacks.
pub fn bytes_of(tensor: &Tensor) -> Vec<u8> {
    assert!(tensor.is_contiguous());
    let mut bytes = vec![0; tensor.numel() * tensor.kind().elt_size_in_bytes()];
    tensor.copy_data_u8(&mut bytes, tensor.numel());
    bytes
}

pub fn integers_of(tensor: &Tensor) -> Vec<i64> {
    assert_eq!(tensor.kind(), tch::Kind::Int64);
    bytemuck::pod_collect_to_vec(&bytes_of(tensor))
}

/// Sends `len` bytes of `value` into a ring, with no loader in between.
pub fn submit<R: Ring>(ring: &R, len: usize, value: u8) -> R::Ticket {
    let slot = ring.acquire(&bytes_column(len)).unwrap();
    fill(&slot, len, value);
    ring.submit(slot, bytes_column(len)).unwrap()
}

pub fn bytes_column(len: usize) -> Vec<ColumnLayout> {
    vec![ColumnLayout { dtype: DType::U8, shape: vec![len], conversion: None, staged_bytes: len }]
}

/// `slot` must have been acquired for `bytes_column(len)`.
pub fn fill(slot: &impl Slot, len: usize, value: u8) {
    // SAFETY: the column holds `len` bytes, and the slot has not been submitted.
    unsafe { slot.column(0).write_bytes(value, len) };
}
