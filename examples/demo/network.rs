//! A convolutional network small enough to learn in a minute on two cores.

use tch::nn::{self, SequentialT};

use crate::SIDE;

/// The channels before the first stage, and after each. A stage halves the picture's side.
const CHANNELS: [i64; 4] = [3, 16, 48, 96];

pub fn new(weights: &nn::Path, classes: usize) -> SequentialT {
    let mut network = nn::seq_t();
    for (stage, channels) in CHANNELS.windows(2).enumerate() {
        let weights = weights / stage;
        let same_size = nn::ConvConfig { padding: 1, bias: false, ..Default::default() };
        let unit_scale = nn::BatchNormConfig { ws_init: nn::Init::Const(1.0), ..Default::default() };
        network = network
            .add(nn::conv2d(&weights / "convolution", channels[0], channels[1], 3, same_size))
            .add_fn(|features| features.max_pool2d_default(2))
            .add(nn::batch_norm2d(&weights / "norm", channels[1], unit_scale))
            .add_fn(|features| features.relu());
    }
    let side = SIDE as i64 >> (CHANNELS.len() - 1);
    let features = CHANNELS[CHANNELS.len() - 1] * side * side;
    let from_zero = nn::LinearConfig { ws_init: nn::Init::Const(0.0), ..Default::default() };
    network.add_fn(|features| features.flatten(1, -1)).add(nn::linear(
        weights / "classifier",
        features,
        classes as i64,
        from_zero,
    ))
}
