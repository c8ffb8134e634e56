//! The time and the memory that opening a large list of pictures takes.
//!
//!     open_large make tree|flat|manifest SAMPLES PATH
//!     open_large open tree|flat|manifest PATH
//!
//! Memory is the process's own resident set, so it includes what the allocator wastes.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use pinfeed::{Dataset, ImageFiles, ImageFolder, ImageManifest};

const CLASSES: usize = 1000;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["make", "tree", samples, path] => make_files(path.as_ref(), samples.parse()?, nested_name),
        ["make", "flat", samples, path] => make_files(path.as_ref(), samples.parse()?, file_name),
        ["make", "manifest", samples, path] => make_manifest(path.as_ref(), samples.parse()?),
        ["open", "tree", path] => measure(|| ImageFolder::open(path), nested_name),
        ["open", "flat", path] => measure(|| ImageFiles::open(path), file_name),
        ["open", "manifest", path] => measure(|| ImageManifest::open(path), nested_name),
        _ => bail!("usage: open_large make KIND SAMPLES PATH, or open_large open KIND PATH"),
    }
}

/// Like ImageNet's names, and all of one length.
fn file_name(sample: usize) -> String {
    format!("n{:08}_{sample:08}.JPEG", sample % CLASSES)
}

fn nested_name(sample: usize) -> String {
    format!("n{:08}/{}", sample % CLASSES, file_name(sample))
}

fn make_files(root: &Path, samples: usize, name: fn(usize) -> String) -> Result<()> {
    for sample in 0..samples {
        let path = root.join(name(sample));
        if sample < CLASSES {
            fs::create_dir_all(path.parent().context("the path has no folder")?)?;
        }
        File::create(path)?;
    }
    Ok(())
}

fn make_manifest(path: &Path, samples: usize) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "path,label")?;
    for sample in 0..samples {
        writeln!(file, "{},{}", nested_name(sample), sample % CLASSES)?;
    }
    Ok(file.flush()?)
}

fn measure<D: Dataset>(open: impl Fn() -> pinfeed::Result<D>, name: fn(usize) -> String) -> Result<()> {
    let (before, start) = (memory("VmRSS")?, Instant::now());
    let source = open()?;
    let seconds = start.elapsed().as_secs_f64();
    let (samples, text) = (source.len(), name(0).len() as f64);
    let beyond_text = |bytes: f64| (bytes - before) / samples as f64 - text;
    let (kept, peak) = (beyond_text(memory("VmRSS")?), beyond_text(memory("VmHWM")?));
    println!(
        "{samples} samples in {seconds:.2} s; bytes each beyond {text} of path: {kept:.1} kept, {peak:.1} at peak"
    );
    Ok(())
}

fn memory(key: &str) -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find(|line| line.starts_with(key)).context("no such line in the status")?;
    Ok(line.split_whitespace().nth(1).context("no figure in the status")?.parse::<f64>()? * 1024.0)
}
