//! The networks. `gpukit/networks.py` builds the same two for PyTorch.

use tch::nn::{self, ModuleT};

pub const CLASSES: i64 = 1000;

/// The channels in and out, the kernel's side and the stride of each stage of the small network.
const STAGES: [[i64; 4]; 3] = [[3, 32, 7, 4], [32, 64, 3, 2], [64, 128, 3, 2]];

pub type Network = Box<dyn ModuleT>;

pub fn resnet50(weights: &nn::Path) -> Network {
    Box::new(tch::vision::resnet::resnet50(weights, CLASSES))
}

/// So fast that on a GPU the loader is what is measured.
pub fn small(weights: &nn::Path) -> Network {
    let mut network = nn::seq_t();
    for (number, [inputs, outputs, side, stride]) in STAGES.into_iter().enumerate() {
        let (stage, padding) = (weights / number, side / 2);
        let options = nn::ConvConfig { stride, padding, bias: false, ..Default::default() };
        network = network
            .add(nn::conv2d(&stage / "convolution", inputs, outputs, side, options))
            .add(nn::batch_norm2d(&stage / "norm", outputs, Default::default()))
            .add_fn(|features| features.relu());
    }
    let [.., [_, features, ..]] = STAGES;
    let classifier = nn::linear(weights / "classifier", features, CLASSES, Default::default());
    Box::new(network.add_fn(|features| features.adaptive_avg_pool2d([1, 1]).flat_view()).add(classifier))
}
