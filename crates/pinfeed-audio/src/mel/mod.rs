//! Log-mel features: frames in a window, their spectra, a bank of filters and a logarithm.

mod bank;
mod extractor;
mod features;
mod fft;
mod logarithm;
mod options;

pub use bank::MelScale;
pub use extractor::Mel;
pub use features::LogMel;
pub use logarithm::MelLog;
pub use options::MelOptions;
