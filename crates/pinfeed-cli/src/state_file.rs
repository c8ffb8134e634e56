//! A loader's state in a file.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{self, Path};
use std::str::FromStr;

use anyhow::{Context, Result};

use crate::output::Output;
use crate::terminal;

/// Far above a state of the most lanes. Reading no more than this keeps a wrong file from filling memory.
const MAX_STATE_BYTES: u64 = 64 << 20;

pub fn read<S: FromStr<Err = pinfeed::Error>>(path: &Path) -> Result<S> {
    let read = || -> Result<S> {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_STATE_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).parse()?)
    };
    read().with_context(|| path.display().to_string())
}

/// For a state that is past the epoch that was `asked` for.
pub fn note_finished(asked: u64, saved: u64) {
    let text = format!("epoch {asked} was finished before this state was saved; --epoch {saved} goes on");
    terminal::remark("note", text);
}

/// Replaces `path` in one step, so that it is whole whenever the program is killed.
pub fn write(state: &impl Display, path: &Path) -> Result<()> {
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
