//! The folder that an export writes, which never ends up with the batches of two runs.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::npy;
use crate::device::Values;
use crate::output::{Output, refuse_overwriting};
use crate::run::Sink;
use crate::terminal::{self, count};

const LISTING: &str = "samples.jsonl";

/// Far above the length of any path or key.
const MAX_LINE_BYTES: u64 = 1 << 24;

/// One line of the listing.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    batch: usize,
    index: usize,
    source: Option<String>,
}

pub struct Folder {
    path: PathBuf,
    /// What is exported, which may itself be a file of an earlier export.
    input: PathBuf,
    /// As they stand in file names.
    fields: Vec<String>,
    is_resumed: bool,
    source_of: Box<dyn Fn(usize) -> Option<String>>,
    batches: usize,
    samples: usize,
}

impl Folder {
    pub fn new(
        path: PathBuf,
        input: &Path,
        fields: &[impl AsRef<str>],
        is_resumed: bool,
        source_of: impl Fn(usize) -> Option<String> + 'static,
    ) -> Self {
        let fields = fields.iter().map(|field| for_file_name(field.as_ref())).collect();
        Self {
            path,
            input: input.into(),
            fields,
            is_resumed,
            source_of: Box::new(source_of),
            batches: 0,
            samples: 0,
        }
    }

    pub fn summary(&self) -> String {
        let (batches, samples) =
            (count(self.batches, "batch", "batches"), count(self.samples, "sample", "samples"));
        format!("wrote {batches} ({samples}) to {}", self.path.display())
    }

    /// The files of an earlier export of the same fields. Any other that looks like a batch is an error.
    fn earlier_files(&self) -> Result<Vec<PathBuf>> {
        const ADVICE: &str = "move it away, or choose another --out";
        let listed = listed_batches(&self.path.join(LISTING))
            .with_context(|| format!("{LISTING} is there already, and is not an export's; {ADVICE}"))?;
        let mut earlier = Vec::new();
        for entry in fs::read_dir(&self.path)? {
            let name = entry?.file_name();
            let Some((batch, field)) = name.to_str().and_then(batch_and_field) else { continue };
            // A killed run may have begun one batch more than it listed.
            if listed.is_none_or(|listed| batch > listed) || !self.fields.iter().any(|own| own == field) {
                bail!("{name:?} would pass for a batch, but is not from an export of these fields; {ADVICE}");
            }
            earlier.push(self.path.join(name));
        }
        if self.is_resumed && !earlier.is_empty() {
            bail!("it holds batches, and a resumed run numbers its own from 0 again; choose another --out");
        }
        Ok(earlier)
    }

    fn clear(&self) -> Result<()> {
        fs::create_dir_all(&self.path).context("cannot make this folder")?;
        let earlier = self.earlier_files()?;
        refuse_overwriting(&self.input, &self.path.join(LISTING))?;
        for file in &earlier {
            refuse_overwriting(&self.input, file)?;
            Output::BATCH.check_replaceable(file)?;
        }
        if !earlier.is_empty() {
            terminal::remark("note", format_args!("replacing the earlier export in {}", self.path.display()));
        }
        earlier.iter().try_for_each(fs::remove_file)?;
        File::create(self.path.join(LISTING))?;
        Ok(())
    }

    fn list(&self, indices: &[usize]) -> io::Result<()> {
        let mut lines = Vec::new();
        for &index in indices {
            let line = Line { batch: self.batches, index, source: (self.source_of)(index) };
            serde_json::to_writer(&mut lines, &line)?;
            lines.push(b'\n');
        }
        File::options().append(true).open(self.path.join(LISTING))?.write_all(&lines)
    }
}

impl Sink for Folder {
    fn begin(&mut self) -> Result<()> {
        self.clear().with_context(|| self.path.display().to_string())
    }

    /// Lists a batch after its files are written, so that every listed batch is whole.
    fn take(&mut self, indices: &[usize], fields: Vec<Values>) -> Result<()> {
        for (field, values) in self.fields.iter().zip(&fields) {
            let path = self.path.join(format!("{:06}.{field}.npy", self.batches));
            let written = File::create_new(&path).and_then(|file| npy::write(file, values));
            written.with_context(|| path.display().to_string())?;
        }
        self.list(indices).with_context(|| self.path.join(LISTING).display().to_string())?;
        (self.batches, self.samples) = (self.batches + 1, self.samples + indices.len());
        Ok(())
    }
}

/// For a folder beside this run's own, which a run with other ranks wrote.
pub fn warn_of_export_in(folder: &Path) {
    if folder.join(LISTING).exists() {
        let text = format!("{} holds an earlier export, which is not part of this one", folder.display());
        terminal::remark("warning", text);
    }
}

/// An array's name may hold a `/`, which must not lead out of the folder.
fn for_file_name(field: &str) -> String {
    let escape = |c: char| match c {
        '/' | '%' | '\0'..' ' => format!("%{:02X}", c as u8),
        _ => c.to_string(),
    };
    field.chars().map(escape).collect()
}

fn batch_and_field(name: &str) -> Option<(usize, &str)> {
    let (digits, field) = name.strip_suffix(".npy")?.split_once('.')?;
    let batch = digits.parse().ok()?;
    (format!("{batch:06}") == digits).then_some((batch, field))
}

/// How many batches a listing has, or `None` if there is no such file.
fn listed_batches(path: &Path) -> Result<Option<usize>> {
    let mut file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => BufReader::new(file?),
    };
    let (mut batches, mut line) = (0, Vec::new());
    while (&mut file).take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
        match serde_json::from_slice::<Line>(&line) {
            Ok(listed) => batches = listed.batch.saturating_add(1),
            // A full disk leaves the last line cut short.
            Err(error) if error.is_eof() && batches > 0 => {}
            Err(error) => return Err(error.into()),
        }
        line.clear();
    }
    Ok(Some(batches))
}
