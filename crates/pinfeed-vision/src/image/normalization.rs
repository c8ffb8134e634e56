//! The means and standard deviations that images are normalised with.

use pinfeed_core::internal::{Conversion, Extension, ExtensionUsage, SourceFacts, extension_here};
use pinfeed_core::{BoxError, DType, Error, Moments, Result};

/// Maps a level `v` of each channel to `(v / 255 - mean) / std`, like torchvision's `ToTensor` and
/// then `Normalize`.
#[derive(Clone, Copy, Debug)]
pub struct Normalization {
    scale: [f32; 3],
    shift: [f32; 3],
    /// Set if the statistics seem to be on another scale than they were given for.
    doubt: Option<Doubt>,
}

impl PartialEq for Normalization {
    fn eq(&self, other: &Self) -> bool {
        (self.scale, self.shift) == (other.scale, other.shift)
    }
}

/// As an extension, it is a loader's warning.
#[derive(Clone, Copy, Debug)]
enum Doubt {
    AboveOne,
    BelowOne,
}

impl Extension for Doubt {
    fn open(&mut self, _: SourceFacts) -> Result<(), BoxError> {
        Ok(())
    }

    fn usage(&self) -> ExtensionUsage {
        let text = match self {
            Self::AboveOne => {
                "`Normalization::new` and `uniform` take statistics from 0 to 1, and were given one above 1; for \
                 those from 0 to 255, use `Normalization::from_levels`"
            }
            Self::BelowOne => {
                "`Normalization::from_levels` takes statistics from 0 to 255, and was given only ones below 1; for \
                 those from 0 to 1, use `Normalization::new`"
            }
        };
        ExtensionUsage { warnings: vec![("normalization", text.into())], ..ExtensionUsage::default() }
    }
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
    ///
    /// A loader warns of one above 1, which belongs in [`from_levels`](Self::from_levels).
    pub const fn new(mean: [f64; 3], std: [f64; 3]) -> Self {
        let doubt = if largest(mean, std) > 1.0 { Some(Doubt::AboveOne) } else { None };
        Self::scaled(mean, std, 255.0, doubt)
    }

    /// With statistics on a scale of 0 to 255, as MMDetection and Caffe give them: `v` becomes `(v - mean) / std`.
    pub const fn from_levels(mean: [f64; 3], std: [f64; 3]) -> Self {
        let doubt = if largest(mean, std) < 1.0 { Some(Doubt::BelowOne) } else { None };
        Self::scaled(mean, std, 1.0, doubt)
    }

    /// With a data set's own statistics: what [`Moments::per_channel`] gives for `Image`s.
    pub fn from_moments(moments: &Moments) -> Result<Self> {
        let (mean, std) = match (moments.dtype(), moments.mean(), moments.std()) {
            (DType::U8, &[mean], &[std]) => ([mean; 3], [std; 3]),
            (DType::U8, &[red, green, blue], &[a, b, c]) => ([red, green, blue], [a, b, c]),
            (dtype, mean, _) => {
                return Err(Error::argument(format!(
                    "a normalisation needs the moments of 1 or 3 channels of u8, and these are of {} of {dtype}; \
                     take them before `normalize`",
                    mean.len()
                )));
            }
        };
        if let Some(channel) = std.iter().position(|&std| std == 0.0) {
            return Err(Error::argument(format!(
                "channel {channel} has only one level, so it has no deviation to divide by"
            )));
        }
        Ok(Self::scaled(mean, std, 1.0, None))
    }

    /// `unit` is the level that the statistics call 1.
    const fn scaled(mean: [f64; 3], std: [f64; 3], unit: f64, doubt: Option<Doubt>) -> Self {
        let (mut scale, mut shift) = ([0.0; 3], [0.0; 3]);
        let mut channel = 0;
        while channel < 3 {
            scale[channel] = (1.0 / (unit * std[channel])) as f32;
            shift[channel] = (-mean[channel] / std[channel]) as f32;
            channel += 1;
        }
        Self { scale, shift, doubt }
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
        if let Some(doubt) = self.doubt {
            extension_here(|_| doubt);
        }
        Ok(conversion)
    }
}

const fn largest(mean: [f64; 3], std: [f64; 3]) -> f64 {
    mean[0].max(mean[1]).max(mean[2]).max(std[0]).max(std[1]).max(std[2])
}
