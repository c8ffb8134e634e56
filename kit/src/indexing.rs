//! Padding, cropping, flipping and normalising with torch's indexing, as one would without a loader.
//!
//! It is written to be hard to beat. The data is padded once, an epoch's choices are drawn at once on the
//! device, and the host never waits. So a step launches two kernels: one gathers, and one normalises.

use tch::{Device, Kind, Tensor};

pub const SIDE: i64 = 32;
pub const PADDING: i64 = 4;

/// Those of `pinfeed::CIFAR10`.
pub const MEAN: [f32; 3] = [0.4914, 0.4822, 0.4465];
pub const STD: [f32; 3] = [0.2470, 0.2435, 0.2616];

pub struct Indexing {
    /// Pictures by rows by columns by channels.
    padded: Tensor,
    labels: Tensor,
    scale: Tensor,
    shift: Tensor,
}

impl Indexing {
    pub fn new(pixels: &Tensor, labels: &Tensor, device: Device) -> Self {
        let [mean, std] = [MEAN, STD].map(|levels| Tensor::from_slice(&levels).to(device));
        Self {
            padded: pixels.to(device).constant_pad_nd([0, 0, PADDING, PADDING, PADDING, PADDING]),
            labels: labels.to(device),
            scale: (&std * 255.0).reciprocal().to_kind(Kind::Half),
            shift: (-mean / std).to_kind(Kind::Half),
        }
    }

    /// The whole batches of a shuffled epoch, as f16 with their channels last.
    pub fn epoch(&self, batch_size: i64) -> impl Iterator<Item = (Tensor, Tensor)> {
        let (count, integers) = (self.labels.size()[0], (Kind::Int64, self.labels.device()));
        let draw = |end| Tensor::randint(end, [count, 1], integers);
        let along = Tensor::arange(SIDE, integers);
        let across = along.flip(0).where_self(&draw(2).to_kind(Kind::Bool), &along);

        let order = Tensor::randperm(count, integers);
        let labels = self.labels.index_select(0, &order);
        let rows = (draw(2 * PADDING + 1) + along).view([count, SIDE, 1]);
        let columns = (draw(2 * PADDING + 1) + across).view([count, 1, SIDE]);
        let indices = [order.view([count, 1, 1]), rows, columns];

        (0..count / batch_size).map(move |step| {
            let batch_of = |all: &Tensor| all.narrow(0, step * batch_size, batch_size);
            let crops = self.padded.index(&indices.each_ref().map(|index| Some(batch_of(index))));
            (self.shift.addcmul(&crops, &self.scale).permute([0, 3, 1, 2]), batch_of(&labels))
        })
    }
}
