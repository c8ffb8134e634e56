//! The means and standard deviations that images are normalised with.

use pinfeed_core::internal::Conversion;
use pinfeed_core::{BoxError, DType};

/// Maps a level `v` of each channel to `(v / 255 - mean) / std`, like torchvision's `ToTensor` and
/// then `Normalize`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Normalization {
    scale: [f32; 3],
    shift: [f32; 3],
}

/// The statistics of ImageNet, which torchvision's pretrained models expect.
pub const IMAGENET: Normalization = Normalization::new([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]);

/// The statistics of CIFAR-10's training set.
pub const CIFAR10: Normalization = Normalization::new([0.4914, 0.4822, 0.4465], [0.2470, 0.2435, 0.2616]);

/// The statistics of CIFAR-100's training set.
pub const CIFAR100: Normalization = Normalization::new([0.5071, 0.4865, 0.4409], [0.2673, 0.2564, 0.2762]);

/// The statistics of MNIST's training set.
pub const MNIST: Normalization = Normalization::uniform(0.1307, 0.3081);

/// Only scales the levels to between 0 and 1, like torchvision's `ToTensor`.
pub const UNIT: Normalization = Normalization::uniform(0.0, 1.0);

impl Normalization {
    /// With a mean and a standard deviation for red, green and blue, on a scale of 0 to 1.
    pub const fn new(mean: [f64; 3], std: [f64; 3]) -> Self {
        let (mut scale, mut shift) = ([0.0; 3], [0.0; 3]);
        let mut channel = 0;
        while channel < 3 {
            scale[channel] = (1.0 / (255.0 * std[channel])) as f32;
            shift[channel] = (-mean[channel] / std[channel]) as f32;
            channel += 1;
        }
        Self { scale, shift }
    }

    /// With one mean and standard deviation for all channels. A grey image needs this kind.
    pub const fn uniform(mean: f64, std: f64) -> Self {
        Self::new([mean; 3], [std; 3])
    }

    /// The levels that come nearest to 0.
    pub(super) fn rounded_mean(&self) -> [u8; 3] {
        std::array::from_fn(|channel| libm::roundf(-self.shift[channel] / self.scale[channel]) as u8)
    }

    #[inline]
    pub(super) fn conversion(&self, output: DType, channels: usize) -> Result<Conversion, BoxError> {
        let conversion = Conversion::affine(output, channels, self.scale, self.shift)?;
        if channels == 1 && (self.scale, self.shift) != ([self.scale[0]; 3], [self.shift[0]; 3]) {
            return Err("a grey image cannot be normalised by colour; use `Normalization::uniform`".into());
        }
        Ok(conversion)
    }
}
