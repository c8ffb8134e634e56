//! What a result may replace: an earlier result of its kind, and never the input or any other file.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::Usage;

/// Each kind's mark lies within this many bytes of the file's start.
const HEAD_BYTES: u64 = 256;

/// A kind of file that the program writes. The library guards the trace.
#[derive(Clone, Copy)]
pub struct Output {
    name: &'static str,
    starts: &'static [&'static [u8]],
    /// What tells ours from other files of the same format, such as the data set's own pictures.
    pub mark: &'static str,
}

impl Output {
    pub const STATE: Self =
        Self { name: "a saved state", starts: &[b"pinfeed-state/", b"pinfeed-lanes/"], mark: "" };
    pub const INDEX: Self = Self { name: "a seek index", starts: &[b"PINFEEDX"], mark: "" };
    pub const BATCH: Self = Self { name: "an exported batch", starts: &[b"\x93NUMPY"], mark: "" };
    pub const SHEET: Self = Self { name: "a contact sheet", starts: &[b"\x89PNG"], mark: "pinfeed preview" };
    pub const TIMELINE: Self = Self {
        name: "a timeline",
        starts: &[b"<svg"],
        mark: r##"font-family="sans-serif" font-size="13" fill="#212529">"##,
    };

    /// Refuses a `path` at which there is anything but an empty file, or one of this kind.
    pub fn check_replaceable(self, path: &Path) -> Result<()> {
        // Whatever else is wrong with the path shows when it is written.
        let Ok(metadata) = fs::metadata(path) else { return Ok(()) };
        let mut head = Vec::new();
        if metadata.is_file() {
            let read = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
            read.with_context(|| path.display().to_string())?;
            let is_ours = self.starts.iter().any(|start| head.starts_with(start))
                && String::from_utf8_lossy(&head).contains(self.mark);
            if is_ours || head.is_empty() {
                return Ok(());
            }
        }
        let (path, name) = (path.display(), self.name);
        bail!(Usage(format!(
            "{path}: this is not marked as {name} from pinfeed, and would be overwritten; move it away, or choose another name"
        )))
    }
}

/// Refuses to write a result over the very file that it is made from.
pub fn refuse_overwriting(input: &Path, out: &Path) -> Result<()> {
    if fs::canonicalize(out).is_ok_and(|out| fs::canonicalize(input).is_ok_and(|input| input == out)) {
        bail!(Usage(format!("{}: this is the input, and would be overwritten", out.display())));
    }
    Ok(())
}
