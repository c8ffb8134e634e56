//! The errors that all formats have.

use pinfeed_core::BoxError;

pub type Result<T, E = BoxError> = std::result::Result<T, E>;

pub fn cut_short(format: &str, has: u64, declared: u64, unit: &str) -> BoxError {
    format!(
        "the {format} file is cut short: it holds {has} of the {declared} {unit} that its header declares"
    )
    .into()
}

pub fn cut_in_header(format: &str) -> BoxError {
    format!("the {format} file is cut short: it ends within its header").into()
}

pub fn not_read(what: &str) -> BoxError {
    format!("the file is {what}, which is not read; convert it to FLAC, PCM WAV, MP3 or Ogg Vorbis").into()
}
