//! A loader's state in a file.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{self, Path};

use anyhow::{Context, Result};
use pinfeed::State;

use crate::output::Output;

/// A state is one short line. Reading no more than this keeps a wrong file from filling memory.
const MAX_STATE_BYTES: u64 = 1 << 16;

pub fn read(path: &Path) -> Result<State> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_STATE_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).parse()?)
}

/// Replaces `path` in one step, so that it is whole whenever the program is killed.
pub fn write(state: &State, path: &Path) -> Result<()> {
    // Each time, as the run's own files may have taken the name.
    Output::STATE.check_replaceable(path)?;
    replace(path, &format!("{state}\n")).with_context(|| path.display().to_string())
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
    draft.write_all(text.as_bytes())?;
    draft.persist(&path)?;
    Ok(())
}
