//! Samples whose every byte is known, and ways to read them back.

use pinfeed_core::internal::{ColumnSpec, Conversion, SingleColumn, single_column_sample};
use pinfeed_core::{AnyElement, BoxError, DType, Dataset, Host, Loader, Rng, Scratch, from_fn};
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

impl SingleColumn for Picture {
    type Element = AnyElement;

    fn spec(&self, _: &mut Scratch) -> Result<ColumnSpec, BoxError> {
        Ok(ColumnSpec::picture(self.height, self.width, self.conversion))
    }

    fn write_row(&self, pixels: &mut [u8], _: &mut Scratch) -> Result<(), BoxError> {
        // A short run is repeated, so that the host makes a large batch faster than a busy GPU takes it.
        let mut rng = Rng::new(self.index as u64);
        let noise: Vec<u8> = (0..pixels.len().min(1_009)).map(|_| rng.next_u64() as u8).collect();
        pixels.chunks_mut(1_009).for_each(|run| run.copy_from_slice(&noise[..run.len()]));
        Ok(())
    }
}

single_column_sample!([] Picture => AnyElement);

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
